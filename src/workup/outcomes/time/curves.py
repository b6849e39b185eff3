"""Curves over time, and the decision curve, as frames. None shows fewer than five patients."""

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints
from workup.core.counting import patients_by_code
from workup.core.estimate import as_columns, ratio, wilson
from workup.core.findings import SMALLEST_GROUP
from workup.core.measure import Scores
from workup.outcomes.classes import pooled
from workup.outcomes.classes.curves import THRESHOLDS, benefit_frame
from workup.outcomes.time.censoring import follow_up_quantiles, is_case, is_known, pseudo_values
from workup.outcomes.time.horizon import horizon_of, output_of, scored_rows, times_of
from workup.outcomes.time.incidence import COMPETING, EVENT
from workup.outcomes.time.measures import observed_risk
from workup.stats import masking

MOST_TIMES = 10
"""Of the grid, at which the AUC is drawn."""
STEPS = 8
"""Of a curve of observed risk, between two of its numbers at risk."""
GROUP_NAMES = {
    1: ("all",),
    2: ("lower", "higher"),
    3: ("low", "middle", "high"),
    4: ("lowest", "low", "high", "highest"),
}


def decision_curve(scores: Scores) -> pd.DataFrame:
    """From the observed risk among those flagged. Its draws are of pseudo-values."""
    horizon, values = horizon_of(scores), []
    for r in scores.repeats():
        flagged = r.predicted[:, [output_of(scores)]] >= THRESHOLDS
        had = pseudo_values(r.y, flagged * r.weights[:, :1], horizon)
        gain = flagged * (had - THRESHOLDS) / (1 - THRESHOLDS)
        values.append(ratio(pooled.totals(gain, r.weights), r.weights.sum(axis=0, dtype=float)))
    return benefit_frame(np.mean(values, axis=0), scores.once(observed_risk).value)


def over_time(scores: Scores, *names: str, outputs: Ints | None = None) -> pd.DataFrame:
    """Measures at the times of these outputs. A time needs five cases and five controls."""
    cohort, times = scores.cohort.take(scored_rows(scores)), times_of(scores.cohort)
    if outputs is None:
        outputs = np.argsort(times)[:: -(-len(times) // (MOST_TIMES + 2))]
        outputs = np.union1d(outputs, [view.output for view in cohort.schema.outcome.reported])
    rows = []
    for output in outputs[np.argsort(times[outputs])]:
        case, known = is_case(cohort.y, times[output]), is_known(cohort.y, times[output])
        sizes = _by_code(case[known].astype(np.int64), cohort.patient[known], 2)
        if sizes.min() >= SMALLEST_GROUP:
            own = scores.on(cohort.schema.outcome.outputs[output])
            rows.append({"time": times[output], **as_columns({n: own[n] for n in names})})
    columns = as_columns(dict.fromkeys(names, scores.undefined))
    return pd.DataFrame(rows, columns=["time", *columns]).dropna(subset=names[0])


def follow_up(scores: Scores) -> dict[str, float]:
    """Of the scored patients: its quartiles by reverse Kaplan-Meier, and how it ended."""
    cohort, horizon = scores.cohort.take(scored_rows(scores)), horizon_of(scores)
    quartiles = follow_up_quantiles(cohort.y, (0.25, 0.5, 0.75))
    if cohort.patients < 2 * SMALLEST_GROUP:
        quartiles[:] = np.nan
    time, state = cohort.y.T
    ends = {
        "events": is_case(cohort.y, horizon),
        "competing": (state == COMPETING) & (time <= horizon),
        "censored": ~is_known(cohort.y, horizon),
    }
    counts = {name: _patients(cohort.patient, rows) for name, rows in ends.items()}
    return dict(zip(("lower", "median", "upper"), quartiles.tolist(), strict=True)) | counts


def by_risk_group(scores: Scores) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The observed and the mean predicted risk of up to four groups over time; and their numbers
    at risk. A patient's prediction is the mean over the repeats."""
    rows, times = scored_rows(scores), times_of(scores.cohort)
    cohort, predicted = scores.cohort.take(rows), scores.predictions.mean()[rows]
    ticks = _ticks(float(times.max()))
    fine = np.union1d(np.linspace(0, ticks[-1], STEPS * (len(ticks) - 1) + 1).round(9), times)
    group = _groups(predicted[:, 0], cohort.cases, cohort.patient)
    curves, at_risk = [], []
    for code, name in enumerate(GROUP_NAMES[group.max() + 1]):
        y, patient = cohort.y[group == code], cohort.patient[group == code]
        observed = _observed(y, patient, fine)
        mean = pd.DataFrame({"time": times, "predicted": predicted[group == code].mean(axis=0)})
        mean = pd.concat([pd.DataFrame({"time": [0.0], "predicted": 0.0}), mean])
        curves.append(observed.merge(mean, "outer", "time").assign(group=name))
        counts = pd.array(_at_risk(y, patient, ticks), dtype="Int64")
        at_risk.append(pd.DataFrame({"group": name, "time": ticks, "at_risk": counts}))
    columns = ["group", "time", "observed", "low", "high", "predicted"]
    return pd.concat(curves, ignore_index=True)[columns], pd.concat(at_risk, ignore_index=True)


def _ticks(last: float) -> Floats:
    """Round times from 0, in at most nine steps."""
    power = 10 ** np.floor(np.log10(last / 9))
    step = next(power * k for k in (1, 2, 5, 10) if last / (power * k) <= 9)
    return np.asarray(np.arange(last / step + 1e-9) * step).round(9)


def _groups(risk: Floats, case: Bools, patient: Ints) -> Ints:
    """Equal shares by risk, joined until each has no case or at least five."""
    count = int(np.clip(_patients(patient, risk >= 0) // 40, 2, len(GROUP_NAMES)))
    edges = np.quantile(risk, np.arange(1, count) / count)
    group = np.unique(edges.searchsorted(risk), return_inverse=True)[1]
    for rows in (case, risk >= 0):
        kept = masking.merged(_by_code(group[rows], patient[rows], group.max() + 1))
        group = np.searchsorted(kept, group, "right") - 1
    return group


def _observed(y: Floats, patient: Ints, times: Floats) -> pd.DataFrame:
    """At those of `times` between which no patient or at least five had the event, for as long as
    five were followed."""
    last = np.sort(pd.Series(y[:, 0]).groupby(patient).max())[::-1][:SMALLEST_GROUP].min()
    times = times[times <= last]
    step = np.maximum(times.searchsorted(y[:, 0]) - 1, 0)
    had = (y[:, 1] == EVENT) & (y[:, 0] <= times[-1]) & (len(times) > 1)
    counts = _by_code(step[had], patient[had], len(times))[:-1]
    rows, ones = [(0.0, 0.0, 0.0, 0.0)], np.ones((len(y), 1), dtype=np.float32)
    # After its last event a curve stays level.
    edges = sorted({*masking.merged(np.trim_zeros(counts, "b")), len(counts)} - {0})
    for time in () if masking.is_small(counts.sum()) else times[edges]:
        values = pseudo_values(y, ones, time)[:, 0]
        risk = float(np.clip(values.mean(), 0, 1))
        variance = np.square(np.bincount(patient, values - risk)).sum() / len(y) ** 2
        size = risk * (1 - risk) / variance if variance else _patients(patient, y[:, 0] >= time)
        rows.append((time, risk, *wilson(risk, size)))
    return pd.DataFrame(rows, columns=["time", "observed", "low", "high"])


def _at_risk(y: Floats, patient: Ints, times: Floats) -> list[int | None]:
    """None where it is one to four, or that far from the last that is shown."""
    shown: list[int | None] = []
    last = None
    for count in (_patients(patient, y[:, 0] >= time) for time in times):
        is_hidden = masking.is_small(count) or (last is not None and masking.is_small(last - count))
        shown.append(None if is_hidden else count)
        last = last if is_hidden else count
    return shown


def _by_code(codes: Ints, patient: Ints, count: int) -> Ints:
    return patients_by_code(codes, np.unique(patient, return_inverse=True)[1], count)


def _patients(patient: Ints, rows: Bools) -> int:
    return len(np.unique(patient[rows]))
