"""Scores that are set beside those of the same model on the real rows, as they are."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from workup.core.cohort import Cohort
from workup.core.estimate import Estimate
from workup.core.measure import Threshold
from workup.core.options.effort import Effort
from workup.core.resampling import Resampling
from workup.stats.scorer import Scorer
from workup.studies.setup import Setup
from workup.studies.thresholds import as_sampled, fixed

DRAWS = 400
"""Of the bootstrap, for each of hundreds of changes. A standard error is then right within 4%."""
FEWEST_FOLDS, ENOUGH_PATIENTS, FEWEST_EVENTS = 3, 1000, 200
"""A change is paired, so these held-out patients measure it to about 0.01."""


def scarcest(cohort: Cohort) -> int:
    """The patients of the rarest outcome, or what stands for them."""
    return cohort.schema.outcome.fewest(np.bincount(cohort.strata, minlength=len(cohort.counts)))


def enough_folds(resampling: Resampling, effort: Effort) -> Resampling:
    """The first few that hold out enough patients, unless the effort asks for repeats.

    Each trains as before.
    """
    for count in range(FEWEST_FOLDS, len(resampling.folds) if effort.study_repeats == 1 else 0):
        first = replace(resampling, folds=resampling.folds[:count])
        held_out = resampling.cohort.take(first.held_out)
        if held_out.patients >= ENOUGH_PATIENTS and scarcest(held_out) >= FEWEST_EVENTS:
            return first
    return resampling


def scorer_of(setup: Setup, cohort: Cohort) -> Scorer:
    is_quick = cohort is setup.cohort and setup.scorer.draws <= DRAWS
    return setup.scorer if is_quick else Scorer(cohort, setup.options.seed, DRAWS)


def threshold_of(setup: Setup, resampling: Resampling, model: str) -> Threshold:
    """As in the comparison, `--sensitivity` apart, for risks at the table's own share of cases."""
    options = setup.options
    return as_sampled(fixed(options, setup.candidates.plain[model]), resampling, options.prevalence)


def spread(change: Estimate, prefix: str = "") -> dict[str, float]:
    """A change and its interval as cells of a table. The primary measure's have no prefix."""
    return {
        f"{prefix}change": change.value,
        f"{prefix}low": change.low,
        f"{prefix}high": change.high,
    }


def prefixes(measures: Iterable[str]) -> dict[str, str]:
    """For `spread`, of measures that start with the primary one."""
    return {name: f"{name}_" if place else "" for place, name in enumerate(measures)}
