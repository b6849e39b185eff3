"""How far a prediction moves when the model is refitted on a bootstrap sample of patients.

A refit scores only the patients that it did not draw. A forest knows those that it drew, and would
move their risks further than it moves a new patient's.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.experiment import Experiment, Predictions
from workup.core.findings import SMALLEST_GROUP
from workup.core.resampling import Fold, Purpose
from workup.engine import Engine
from workup.predictor.model import RiskRange
from workup.stats import masking
from workup.studies import calibration, thresholds
from workup.studies.setup import Choice

FEWEST_REFITS = 10
SECONDS_A_REFIT = 1.0
"""A slower learner gets fewer refits."""
FEW_PATIENTS = 500
"""The range pools the patients, so more of them need fewer refits: down to a third."""
MOST_WATCHED = 3000
EDGES = np.array([0.01, 0.03, 0.06, *np.arange(1, 10) / 10, 0.94, 0.97, 0.99])
BAND = 20
"""The fewest patients in a band of risk, in a cohort of a hundred or more."""
DECILES = np.arange(1, 10) / 10
GRID = np.sin(np.linspace(0, np.pi / 2, 41)) ** 2


@dataclass(frozen=True, eq=False)
class Instability:
    refits: int
    failed: int
    bands: pd.DataFrame
    """`patients` near each `risk`, or each `prediction` where that is no risk, and the `low` and
    `high` that hold 95% of their refits."""
    shift: float
    """The mean distance of a refit's prediction from the patient's mean."""
    disagreement: float | None
    """How often two refits give one patient different decisions, if they give any."""

    @property
    def range(self) -> RiskRange | None:
        """Between and beyond the bands, on a scale where a risk's spread hardly depends on it."""
        if "risk" not in self.bands:
            return None
        risk, low, high = (_even(self.bands[name].to_numpy()) for name in ("risk", "low", "high"))
        at = _even(GRID)
        return RiskRange(GRID, *(_risk(at + np.interp(at, risk, e - risk)) for e in (low, high)))


def plan(choice: Choice) -> list[Experiment]:
    cohort, options, learner = choice.cohort, choice.options, choice.learner
    affordable = SECONDS_A_REFIT / max(learner.seconds(*cohort.x.shape), 1e-9)
    share = min(1, affordable, max(FEW_PATIENTS / cohort.patients, 1 / 3))
    refits = max(FEWEST_REFITS, round(share * options.work.refits))
    watched = np.sort(rng_for(options.seed, "watched").permutation(len(cohort))[:MOST_WATCHED])
    folds = tuple(_bootstrap(cohort, watched, options.seed, index) for index in range(refits))
    return [Experiment(replace(choice.resampling, folds=folds), learner)]


def study(choice: Choice, engine: Engine, threshold: float | None) -> Instability | None:
    """None where most refits fail, or where hardly a patient is left out twice."""
    [ran] = engine.run(plan(choice), "Refitting for instability")
    good = [place for place, record in enumerate(ran.records) if not record.failure]
    if 2 * len(good) <= len(ran.records):
        return None
    resampling = replace(ran.resampling, folds=tuple(ran.resampling.folds[place] for place in good))
    kept = Predictions(resampling, tuple(ran.records[place] for place in good))
    kept = calibration.of_chosen(choice, engine).as_saved(kept)
    kept = thresholds.at_prevalence(kept, choice.options.prevalence)
    return measure(kept, threshold, len(ran.records) - len(good))


def measure(refits: Predictions, threshold: float | None, failed: int = 0) -> Instability | None:
    """It follows each patient's leading output."""
    cohort, rows = refits.resampling.cohort, refits.resampling.held_out
    outcome, twice = cohort.schema.outcome, np.bincount(rows)[rows] > 1
    predicted = np.concatenate([record.predicted for record in refits.records])[twice]
    rows = rows[twice]
    if len(np.unique(cohort.patient[rows])) < SMALLEST_GROUP:
        return None
    there, back = (_even, _risk) if outcome.predicts_risks else (_same, _same)
    values = there(predicted[np.arange(len(rows)), outcome.leading(refits.mean()[rows])])
    _, row, times = np.unique(rows, return_inverse=True, return_counts=True)
    centre = (np.bincount(row, values) / times)[row]
    # A mean of few refits leans towards each of them.
    apart = (values - centre) * np.sqrt(times / (times - 1))[row]
    edges = _even(EDGES) if outcome.predicts_risks else np.quantile(centre, DECILES)
    patients, ends = _bands(centre, apart, cohort.patient[rows], edges)
    names = ["risk" if outcome.predicts_risks else "prediction", "low", "high"]
    votes = np.zeros((len(times), len(cohort.counts)))
    np.add.at(votes, (row, outcome.decide(predicted, threshold)), 1)
    agreement = np.mean((votes * (votes - 1)).sum(axis=1) / (times * (times - 1)))
    return Instability(
        len(refits.records),
        failed,
        pd.DataFrame({"patients": patients, **dict(zip(names, back(ends).T, strict=True))}),
        float(np.mean(np.abs(back(centre + apart) - back(centre)))),
        float(1 - agreement) if outcome.decides else None,
    )


def _bands(centre: Floats, apart: Floats, patient: Ints, edges: Floats) -> tuple[list[int], Floats]:
    """The patients in each; and by band, its mean and the ends of its refits."""
    narrow = np.searchsorted(edges, centre)
    order = rng_for("bands").permutation(len(patient))  # First visits may all lie in one band.
    first = order[np.unique(patient[order], return_index=True)[1]]
    least = int(np.clip(len(first) // 5, SMALLEST_GROUP, BAND))
    kept = masking.merged(np.bincount(narrow[first], minlength=len(edges) + 1), least)
    band = np.searchsorted(kept, narrow, "right")
    patients, ends = [], []
    for own in (band == each for each in np.unique(band[first])):
        low, high = np.quantile(apart[own], [0.025, 0.975])
        patients.append(int(own[first].sum()))
        ends.append(centre[own].mean() + np.array([0, min(low, 0), max(high, 0)]))
    return patients, np.array(ends)


def _bootstrap(cohort: Cohort, watched: Ints, seed: int, index: int) -> Fold:
    """A drawn patient brings all their rows. A draw without two of each stratum is made again."""
    rng, sizes = rng_for(seed, "refit", index), np.bincount(cohort.strata)
    while True:
        drawn = rng.integers(cohort.patients, size=cohort.patients)
        times = np.bincount(drawn, minlength=cohort.patients)
        present = np.bincount(cohort.strata[times > 0], minlength=len(sizes))
        if (present >= np.minimum(sizes, 2)).all():
            train = np.repeat(np.arange(len(cohort)), times[cohort.patient])
            return Fold(
                train, watched[times[cohort.patient[watched]] == 0], 0, index, Purpose.INSTABILITY
            )


def _same(values: Floats) -> Floats:
    return values


def _even(risk: Floats) -> Floats:
    return np.asarray(np.arcsin(np.sqrt(np.clip(risk, 0, 1))))


def _risk(even: Floats) -> Floats:
    return np.asarray(np.sin(np.clip(even, 0, np.pi / 2)) ** 2)
