"""Hold out the latest patients, or each site, and train the chosen learner on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats
from workup.core.cohort import Cohort
from workup.core.errors import ModelError, OptionError
from workup.core.experiment import Experiment, Predictions
from workup.core.findings import SMALLEST_GROUP
from workup.core.resampling import Fold
from workup.stats import Estimate, masking
from workup.stats.repeats import fold_thresholds
from workup.studies.comparison import thresholds
from workup.studies.context import Context
from workup.studies.evidence.grouping import Grouping
from workup.studies.evidence.validation import Validation, as_predictions

LATEST = 0.25
BY_TIME, BY_SITE = -1001, -1002
"""The `repeat` of these folds, which seeds them."""


@dataclass(frozen=True, eq=False)
class TemporalSplit:
    fold: Fold
    start: str
    """Roughly where the latest patients begin; empty if no five patients would say so."""
    undated: int


def by_time(values: pd.Series, cohort: Cohort) -> TemporalSplit:
    """Training ends before the first row of any held-out patient. Equal times stay together."""
    times = _as_numbers(values)
    first = pd.Series(times).groupby(cohort.patient).min().to_numpy()
    starts, counts = np.unique(first[~np.isnan(first)], return_counts=True)
    later = 1 - np.cumsum(counts)[:-1] / max(counts.sum(), 1)
    cut = starts[1 + np.abs(later - LATEST).argmin()] if len(later) else np.nan
    train, test = times < cut, (first[cohort.patient] >= cut) & ~np.isnan(times)
    for side, rows in (("earlier", train), ("latest", test)):
        if not _holds_every_class(cohort, rows):
            raise OptionError(
                f"By {values.name}, the {side} patients do not hold five with each outcome.",
                "--time needs the date or year of each patient's entry, and enough patients.",
            )
    fold = Fold(np.flatnonzero(train), np.flatnonzero(test), BY_TIME)
    shared = int(counts[starts == cut][0]) >= SMALLEST_GROUP
    return TemporalSplit(fold, _start(values, times, cut, shared), int(np.isnan(times).sum()))


def _as_numbers(values: pd.Series) -> Floats:
    if isinstance(values.dtype, pd.CategoricalDtype):
        if values.cat.ordered:
            return np.where(values.isna(), np.nan, values.cat.codes)
        raise OptionError(
            f"--time {values.name} holds neither dates nor numbers.",
            f"Write dates as 2024-01-31, or give the order with --ordinal {values.name}=a,b,c.",
        )
    if values.dtype.kind == "M":
        return np.asarray((values - values.min()) / pd.Timedelta(days=1), dtype=np.float64)
    return np.asarray(values, dtype=np.float64)


def _start(values: pd.Series, times: Floats, cut: float, shared: bool) -> str:
    value = values.iloc[int(np.argmax(times == cut))]
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m}"
    if not isinstance(value, float):
        return str(value) if shared else ""
    return f"{value if shared else round(value, masking.decimals_for(times) - 1):.12g}"


def by_site(sites: Grouping, recorded: Bools, cohort: Cohort) -> tuple[Fold, ...]:
    """A patient seen at the held-out site is not trained on, nor is a row of unknown site."""
    folds = []
    for code in range(len(sites.labels)):
        test = sites.codes == code
        train = recorded & ~np.isin(cohort.patient, cohort.patient[test])
        if _holds_every_class(cohort, test) and _holds_every_class(cohort, train):
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test), BY_SITE, code))
    if not folds:
        raise OptionError(
            f"By {sites.column}, no site can be left out: it and the rest must each hold five "
            "patients with each outcome.",
            "Join small sites into regions, or leave --site out.",
        )
    return tuple(folds)


def _holds_every_class(cohort: Cohort, rows: Bools) -> bool:
    return bool(cohort.take(rows).patients_by_class.min() >= SMALLEST_GROUP)


def experiments(context: Context, folds: Sequence[Fold]) -> list[Experiment]:
    resampling = replace(context.resampling, folds=tuple(folds))
    inner = [thresholds.inner_resampling(resampling)] if context.options.sensitivity else []
    return [Experiment(each, context.learners[context.chosen]) for each in (resampling, *inner)]


def held_out(
    context: Context, folds: Sequence[Fold], label: str
) -> tuple[Predictions, tuple[float, ...]]:
    """Risks on the saved model's scale, and each fold's threshold, from its training rows."""
    options, ran = context.options, context.engine.run(experiments(context, folds), label)
    for failure in filter(None, (predictions.failure for predictions in ran)):
        raise ModelError(f"{label}: {failure}.", "Try other --models.")
    outer, *inner = (thresholds.at_prevalence(each, options.prevalence) for each in ran)
    if options.sensitivity:
        return outer, thresholds.by_fold(options.sensitivity, inner[0], outer.resampling)
    fixed = thresholds.fixed(options, context.plain[context.chosen])
    return outer, tuple(fold_thresholds(outer, fixed).tolist())


def on_the_latest(context: Context, latest: TemporalSplit, expected: Estimate) -> Validation:
    cohort, options, fold = context.cohort, context.options, latest.fold
    predictions, [cut] = held_out(context, [fold], "Validating on the latest")
    earlier, dated = cohort.take(fold.train), len(cohort) - latest.undated
    flow = {
        "analysed": len(cohort),
        "no time recorded": latest.undated,
        "earlier, trained on": len(fold.train),
        "later rows of earlier patients": dated - len(fold.train) - len(fold.test),
        "scored": len(fold.test),
    }
    details = {"column": options.time, "from": latest.start, "training_patients": earlier.patients}
    return Validation(
        "temporal",
        as_predictions(cohort.take(fold.test), predictions.records[0].predicted),
        cut,
        (expected.value, expected.low, expected.high),
        earlier.x,
        earlier.patients,
        flow,
        options.seed,
        options.prevalence,
        details=details,
    )
