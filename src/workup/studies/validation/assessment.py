"""Predictions that something else produced, judged on a table that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.errors import DataError, OptionError
from workup.core.estimate import Estimate
from workup.core.measure import Scores
from workup.core.options import Options
from workup.core.outcome import Outcome
from workup.core.shell import quote
from workup.core.words import listing
from workup.dataset import Dataset
from workup.stats import masking
from workup.stats.scorer import Scorer
from workup.studies.validation import scale
from workup.studies.validation.external_data import require_enough
from workup.studies.validation.grouping import subgroupings
from workup.studies.validation.groups import Groups
from workup.studies.validation.result import Performance, as_predictions

ROUNDING = 0.01
"""By which each outcome's risk may be off, so that they need not add up to exactly 1."""
MOST_CUT_OFFS = 30
DECILES = tuple(tenth / 10 for tenth in range(1, 10))


class RankScores(Scores):
    """Of a score that is no risk: any measure that needs more than its order is undefined."""

    def __getitem__(self, name: str) -> Estimate:
        by_rank = self.cohort.schema.outcome.measures[name].by_rank
        return super().__getitem__(name) if by_rank else self.undefined


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Performance):
    dataset: Dataset
    columns: tuple[str, ...]
    """One for each output that is `supplied`."""
    certainty: float | None
    """What they were divided by: 100 for per cents. None for a score that only ranks."""
    known: Bools
    """The rows of the dataset's cohort that have a prediction."""
    subgroups: tuple[Groups, ...]
    written: Floats
    """The scored rows' values in those columns, as the table has them."""
    cut_off: float | None = None
    """Of a score that is no risk, the value from which the user would act."""

    @property
    def certainties(self) -> int:
        """The rows with a risk of exactly 0 or 1, which was taken to be rounded."""
        if not (self.certainty and self.cohort.schema.outcome.predicts_risks):
            return 0
        return int(np.isin(self.written, [0, self.certainty]).any(axis=1).sum())

    @cached_property
    def cut_offs(self) -> dict[float, Scores]:
        """Of a score for an event: the figures of acting from each of some of its values."""
        if self.certainty or not self.cohort.schema.outcome.event:
            return {}
        values, scores = self.written[:, 0], self.scores
        cuts = _cut_offs(values, self.cohort.patient) if self.cut_off is None else [self.cut_off]
        ranks = _ranks(self.written, 1)[:, 0]
        return {
            cut: Scores(scores.predictions, scores.weights, float(ranks[values >= cut].min()))
            for cut in cuts
        }

    @property
    def flow(self) -> dict[str, int]:
        lost = {"no prediction": int((~self.known).sum()), "scored": len(self.cohort)}
        return self.dataset.flow | lost

    @property
    def predictions(self) -> pd.DataFrame:
        """Each scored row, with its prediction as it was read and its outcome. Private."""
        outcome, predicted = self.cohort.schema.outcome, self.scores.predictions.mean()
        own = {
            "row": self.dataset.rows[self.known],
            **{v.heading: predicted[:, v.output] for v in outcome.supplied if self.certainty},
            "outcome": pd.Categorical.from_codes(self.cohort.row_strata, outcome.labels),
        }
        ids = self.dataset.ids[self.known].reset_index(drop=True)
        ids = ids.rename(columns={name: f"input_{name}" for name in own})
        return ids.assign(**own)


def assess(
    dataset: Dataset, names: Sequence[str], options: Options, threshold: float | None
) -> Assessment:
    """`threshold` is a risk or, for a score that is none, one of its values."""
    whole, outcome = dataset.cohort, dataset.cohort.schema.outcome
    outcome.check_options(options)
    if scale.has_unknown_horizon(dataset, options.horizon):
        raise OptionError(
            f"{outcome.target} is a time to an event, and nothing says by when {names[0]} is the "
            "risk.",
            "Add --horizon T, with the time for which it was made. To ignore the follow-up, give "
            "--outcome-kind classes.",
        )
    columns = _in_order(outcome, [dataset.written.find(name) for name in names])
    values = np.column_stack([scale.as_numbers(dataset.values(c), "--risk") for c in columns])
    known = np.asarray(~np.isnan(values).any(axis=1))
    require_enough(whole.take(known), f"{known.sum():,} of {len(known):,} rows have a prediction")
    values, cut_off = values[known], None
    certainty = _certainty(dataset, columns, values, options.prevalence or whole.rate)
    if certainty or not outcome.event:
        outcome.check_options(options := replace(options, threshold=threshold))
    elif threshold is not None:
        cut_off = _checked_cut_off(float(threshold), values[:, 0], columns[0])
    outcome, predicted = outcome.from_supplied(_supplied(outcome, values, certainty))
    cohort = replace(whole.take(known), schema=replace(whole.schema, outcome=outcome))
    threshold = _threshold(cohort, options, certainty)
    weights = Scorer(cohort, options.seed, prevalence=options.prevalence).weights
    kind = Scores if certainty else RankScores
    scores = kind(as_predictions(cohort, predicted), weights, threshold)
    groupings = subgroupings((dataset.values(str(n))[known] for n in options.subgroup), cohort)
    groups = tuple(Groups(each, scores, scores.primary) for each in groupings)
    read = columns, certainty, known, groups, values, cut_off
    return Assessment(scores, threshold, options.prevalence, dataset, *read)


def _in_order(outcome: Outcome, columns: list[str]) -> tuple[str, ...]:
    """The risks of several outcomes are told apart by their names, and those of times by order."""
    views = outcome.supplied
    if len(columns) == len(outcome.views) == 1 and not outcome.event:
        return tuple(columns)
    if len(set(columns)) != len(views):
        wanted = listing((view.subject for view in views), 12)
        raise OptionError(
            f"--risk needs a column for {'each of ' if len(views) > 1 else ''}{wanted}, and names "
            f"{len(set(columns))}.",
            "Assess one at a time."
            if len(views) == 1
            else "Give --risk once for each, in that order."
            if outcome.event
            else "Give --risk once for each, or name one outcome with --positive.",
        )
    if outcome.event:
        return tuple(columns)
    labels = sorted((view.label for view in views), key=len, reverse=True)
    named = {
        next((k for k in labels if column.casefold().endswith(k.casefold())), ""): column
        for column in columns
    }
    if named.keys() != {*labels}:
        raise OptionError(
            "The names of the --risk columns do not say which outcome each is for.",
            f"End each name with its outcome, as in {listing(view.heading for view in views)}.",
        )
    return tuple(named[view.label] for view in views)


def _certainty(
    dataset: Dataset, columns: tuple[str, ...], values: Floats, rate: float
) -> float | None:
    outcome = dataset.cohort.schema.outcome
    if not np.ptp(values, axis=0).any():
        raise DataError(f"{columns[0]} is the same for every patient.", "Name another --risk.")
    if not outcome.predicts_risks:
        return 1
    if len(columns) < len(outcome.supplied):  # One score, for levels in an order.
        return None
    if not outcome.event:
        total = 100 if np.median(values.sum(axis=1)) > 10 else 1
        is_off = abs(values.sum(axis=1) / total - 1) > ROUNDING * len(columns)
        if is_off.any() or values.min() < 0:
            raise DataError(
                f"{listing(columns)} are not risks that add up to 1, or to 100, in every row.",
                "Give the risk of each outcome itself, or name one outcome with --positive.",
            )
        return total
    first, *others = (scale.certainty(name, dataset, rate, declared=True) for name in columns)
    if others and (first is None or {*others} != {first}):
        raise DataError(
            f"{listing(columns)} are not all risks on one scale.",
            "Write them all as fractions, or assess one horizon at a time.",
        )
    return first


def _supplied(outcome: Outcome, values: Floats, certainty: float | None) -> Floats:
    if not certainty:
        return _ranks(values, len(outcome.supplied))
    return scale.unrounded(values / certainty) if outcome.predicts_risks else values


def _cut_offs(values: Floats, patient: Ints) -> list[float]:
    """Each value of a short score, or else its deciles. At least five patients lie below the
    first, between any two, and from the last."""
    cuts = np.unique(values)
    if len(cuts) > MOST_CUT_OFFS:
        decimals = masking.decimals_for(values)
        decimals = decimals if (values % 1).any() else min(decimals, 0)
        cuts = np.unique(masking.quantiles(values, DECILES).round(decimals))
    firsts = values[np.unique(patient, return_index=True)[1]]
    counts = np.bincount(cuts.searchsorted(firsts, "right"), minlength=len(cuts) + 1)
    return [float(cuts[edge - 1]) for edge in masking.merged(counts)[1:-1] if counts[:edge].any()]


def _checked_cut_off(threshold: float, values: Floats, name: str) -> float:
    if not values.min() < threshold <= values.max():
        raise OptionError(
            f"--threshold {threshold:g} has all the patients on one side: {name} was read as a "
            "score, so its threshold is one of its own values.",
            f"If the column is a risk in per cent, add {quote(f'--units.{name}')} %.",
        )
    return threshold


def _ranks(values: Floats, width: int) -> Floats:
    """As risks, which the measures of ranking take: of the event, or of the highest of several
    levels against the lowest."""
    risks = np.zeros((len(values), width))
    ranks = pd.Series(values[:, 0]).rank() / (len(values) + 1)
    risks[:, 0], risks[:, -1] = 1 - ranks, ranks
    return risks


def _threshold(cohort: Cohort, options: Options, certainty: float | None) -> float | None:
    if not (cohort.schema.outcome.event and certainty):
        return None
    return options.threshold or options.prevalence or float(f"{cohort.rate:.3g}")
