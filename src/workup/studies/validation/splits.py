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
from workup.core.measure import Threshold
from workup.core.resampling import Fold, Purpose
from workup.core.words import listing
from workup.engine import Engine
from workup.stats import masking
from workup.stats.scorer import Scorer
from workup.studies import calibration, thresholds
from workup.studies.comparison.result import Comparison
from workup.studies.setup import Choice
from workup.studies.validation.grouping import Grouping
from workup.studies.validation.result import Validation, as_predictions

LATEST = 0.25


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
        if not _is_enough(cohort, rows):
            outcome = cohort.schema.outcome
            lack = f"do not hold five with each outcome ({listing(outcome.labels)})"
            lack = lack if outcome.decides else "are too few"
            raise OptionError(
                f"By {values.name}, the {side} patients {lack}.",
                outcome.why_unscorable(cohort.y[rows])
                or "--time needs the date or year of each patient's entry, and enough patients.",
            )
    fold = Fold(np.flatnonzero(train), np.flatnonzero(test), purpose=Purpose.LATEST)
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
        if _is_enough(cohort, test) and _is_enough(cohort, train):
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test), 0, code, Purpose.SITE))
    if not folds:
        least = "five with each outcome" if cohort.schema.outcome.decides else "ten patients"
        raise OptionError(
            f"By {sites.column}, no site can be left out: it and the rest must each hold {least}.",
            "Join small sites into regions, or leave --site out.",
        )
    return tuple(folds)


def _is_enough(cohort: Cohort, rows: Bools) -> bool:
    return cohort.take(rows).fewest >= SMALLEST_GROUP


def experiments(choice: Choice, folds: Sequence[Fold]) -> list[Experiment]:
    resampling = replace(choice.resampling, folds=tuple(folds))
    inner = [thresholds.inner_resampling(resampling)] if choice.options.sensitivity else []
    own = calibration.plan(choice, resampling, [choice.learner])
    return [*own, *(Experiment(each, choice.learner) for each in inner)]


def held_out(
    choice: Choice, engine: Engine, folds: Sequence[Fold], label: str
) -> tuple[Predictions, Threshold]:
    """Predictions on the saved model's scale, and the thresholds that their training rows give."""
    options, ran = choice.options, engine.run(experiments(choice, folds), label)
    for failure in filter(None, (ran[0].failure, options.sensitivity and ran[-1].failure)):
        raise ModelError(f"{label}: {failure}.", "Try other --models.")
    [lines] = calibration.lines(choice, engine, ran[0].resampling, [choice.learner])
    outer = thresholds.at_prevalence(lines.held_out, options.prevalence)
    if options.sensitivity:
        inner = thresholds.at_prevalence(lines.within(ran[-1]), options.prevalence)
        return outer, thresholds.by_fold(options.sensitivity, inner, outer.resampling)
    return outer, thresholds.fixed(options, choice.plain)


@dataclass(frozen=True, eq=False, repr=False)
class TemporalValidation(Validation):
    name = "temporal"
    column: str
    start: str


def on_the_latest(
    comparison: Comparison, engine: Engine, split: TemporalSplit
) -> TemporalValidation:
    choice, fold = comparison.choice, split.fold
    cohort, options = choice.cohort, choice.options
    ran = comparison.scorer(*held_out(choice, engine, [fold], "Validating on the latest"))
    cut = float(ran.thresholds[0]) if choice.outcome.event else None
    earlier, latest = cohort.take(fold.train), cohort.take(fold.test)
    flow = {
        "analysed": len(cohort),
        "no time recorded": split.undated,
        "earlier, trained on": len(earlier),
        "later rows of earlier patients": len(cohort) - split.undated - len(earlier) - len(latest),
        "scored": len(latest),
    }
    scorer = Scorer(latest, options.seed, prevalence=options.prevalence)
    return TemporalValidation(
        scorer(as_predictions(latest, ran.predictions.records[0].predicted), cut),
        cut,
        options.prevalence,
        comparison.headline.interval,
        earlier.x,
        earlier.patients,
        flow,
        str(options.time),
        split.start,
    )
