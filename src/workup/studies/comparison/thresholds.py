"""The risk at which one acts: the user's, or one chosen on training rows only."""

from dataclasses import replace

import numpy as np

from workup.core.arrays import seed_for
from workup.core.design import Design, Fold, inner_folds
from workup.core.experiment import Predictions, Record
from workup.core.logistic import probabilities, shifted
from workup.core.options import Options
from workup.core.protocols import Recipe
from workup.models.vote import Vote
from workup.stats.repeats import Threshold, training_rates

INNER_FOLDS = 4


def fixed(options: Options, recipe: Recipe) -> float | None:
    """A hard vote's risk is a share of votes, so by default half of them decide."""
    if options.threshold is None and isinstance(recipe, Vote) and recipe.hard:
        return 0.5
    return options.threshold or options.prevalence


def inner_design(design: Design) -> Design:
    """Folds within each fold's training rows; those of the n-th fold have the repeat -2 - n."""
    folds = [
        Fold(outer.train[inner.train], outer.train[inner.test], -2 - position, inner.index)
        for position, outer in enumerate(design.folds)
        for inner in inner_folds(
            design.cohort.take(outer.train), INNER_FOLDS, seed_for(design.seed, position)
        )
    ]
    return replace(design, folds=tuple(folds))


def reaching(sensitivity: float, held_out: Predictions, repeat: int | None = None) -> float:
    """The highest threshold, to three figures, that finds this share of the held-out cases."""
    y = held_out.design.cohort.y
    cases = [
        record.risk[y[fold.test] == 1, 1]
        for fold, record in zip(held_out.design.folds, held_out.records, strict=True)
        if repeat in (None, fold.repeat)
    ]
    falling = -np.sort(-np.concatenate(cases))
    risk = min(falling[int(np.ceil(sensitivity * len(falling) - 1e-9)) - 1], 0.999)
    step = 10 ** (np.floor(np.log10(max(risk, 1e-9))) - 2)
    return float(np.floor(risk / step) * step)


def by_fold(sensitivity: float, inner: Predictions, design: Design) -> tuple[float, ...]:
    return tuple(reaching(sensitivity, inner, -2 - n) for n in range(len(design.folds)))


def at_prevalence(predictions: Predictions, prevalence: float | None) -> Predictions:
    """Each fold's risks, moved from the prevalence in its training rows to the true one."""
    if prevalence is None or predictions.failure:
        return predictions

    def moved(record: Record, rate: float) -> Record:
        return replace(record, risk=probabilities(shifted(record.risk[:, 1:], rate, prevalence)))

    records = map(moved, predictions.records, training_rates(predictions.design))
    return replace(predictions, records=tuple(records))


def as_sampled(
    thresholds: Threshold, design: Design, prevalence: float | None
) -> tuple[float, ...] | None:
    """The same decisions, for risks that have not been moved to the true prevalence."""
    if thresholds is None:
        return None
    cuts = np.broadcast_to(thresholds, len(design.folds))
    if prevalence is not None:
        rates = training_rates(design)
        cuts = np.array([shifted(c, prevalence, r) for c, r in zip(cuts, rates, strict=True)])
    return tuple(cuts.tolist())
