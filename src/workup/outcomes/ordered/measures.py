"""Measures that respect the order of the levels."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.estimate import Estimate, ratio
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import probabilities
from workup.core.measure import Measure, Scores
from workup.outcomes.classes import pooled, ranking
from workup.outcomes.classes.measures import CALIBRATION_INDEX
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.ordered.levels import at_cuts, mean_level, median_level


def by_cut(scores: Scores) -> dict[str, Scores]:
    """Each level or higher as an outcome of two classes, on the same folds and draws."""
    cohort, predictions = scores.cohort, scores.predictions
    outcome, found = cohort.schema.outcome, {}
    for cut, view in enumerate(outcome.outputs[len(outcome.labels) :]):
        two = Classes(outcome.target, ("lower", view.label), label=outcome.title)
        y = (cohort.y > cut).astype(np.int64)
        rows = replace(cohort, schema=replace(cohort.schema, outcome=two), y=y)
        records = tuple(
            replace(record, predicted=probabilities(at_cuts(record.predicted)[:, [cut]]))
            for record in predictions.records
        )
        own = replace(predictions, resampling=replace(predictions.resampling, cohort=rows))
        found[view.label] = Scores(replace(own, records=records), scores.weights, 0.5)
    return found


def _mean_over_cuts(name: str, scores: Scores) -> Estimate:
    return Estimate.mean([own[name] for own in scores.once(by_cut).values()])


def judged_cuts(scores: Scores) -> dict[str, Scores]:
    """Those with five scored patients on either side: a site or a subgroup may lack some level."""
    rows = np.unique(scores.predictions.resampling.held_out)
    return {
        label: own
        for label, own in scores.once(by_cut).items()
        if own.cohort.take(rows).patients_by_stratum.min() >= SMALLEST_GROUP
    }


def _calibration(name: str, scores: Scores) -> Estimate:
    if not (found := [own[name] for own in scores.once(judged_cuts).values()]):
        return scores.undefined
    floor = float(np.mean([each.at_least[0] for each in found]))
    return replace(Estimate.mean(found), at_least=(floor, -np.inf))


def concordance(scores: Scores) -> Estimate:
    """Of the pairs within a fold whose levels differ, those whose mean predicted levels agree."""
    cohort, resampling = scores.cohort, scores.predictions.resampling
    sums = np.zeros((2, scores.weights.shape[1]))
    for fold, record in zip(resampling.folds, scores.predictions.records, strict=True):
        y, expected = cohort.y[fold.test], mean_level(record.predicted).round(12)
        for level in np.unique(y)[1:]:
            own = y <= level
            sums += ranking.pairs(expected[own], y[own] == level, scores.weights, fold.test[own])
    estimate = Estimate.of(ratio(sums[0], sums[1]))
    if not estimate.error > 1e-6 and estimate.value == 0.5:
        return estimate
    # It is at least as sure as the AUC of the cut that parts the patients most evenly.
    below = cohort.take(resampling.held_out).patients_by_stratum.cumsum()
    fewer = int(np.minimum(below, below[-1] - below).max())
    floor = ranking.auc_floor(estimate.value, fewer, int(below[-1]) - fewer)
    return replace(estimate, at_least=floor)


def _decisions(scores: Scores) -> dict[str, Estimate]:
    levels = np.arange(len(scores.cohort.schema.outcome.labels))
    apart, found = np.abs(levels[:, None] - levels), []

    def mean(of: Any, shares: Floats) -> Floats:
        return np.asarray(np.einsum("jk,jkd->d", of.astype(float), shares))

    for repeat in scores.repeats():
        decision = median_level(repeat.predicted)
        counts = pooled.confusion(repeat.y, decision, len(levels), repeat.weights)
        shares = ratio(counts, counts.sum(axis=(0, 1)))
        by_chance = shares.sum(axis=1)[:, None] * shares.sum(axis=0)
        found.append(
            {
                "kappa": 1 - ratio(mean(apart**2, shares), mean(apart**2, by_chance)),
                "level_error": mean(apart, shares),
                "accuracy": mean(apart == 0, shares),
                "within_one": mean(apart <= 1, shares),
            }
        )
    return {name: Estimate.of(np.mean([own[name] for own in found], axis=0)) for name in found[0]}


def _of_decisions(name: str, scores: Scores) -> Estimate:
    return scores.once(_decisions)[name]


def _measure(of: Any, name: str, title: str, **traits: Any) -> Measure:
    return Measure(name, title, partial(of, name), **traits)


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("auc", "C index", concordance, chance=0.5, by_rank=True),
        _measure(_mean_over_cuts, "brier", "Ranked probability score", greater_is_better=False),
        _measure(_calibration, "slope", "Calibration slope", ideal=1),
        _measure(_calibration, "intercept", "Calibration intercept", ideal=0),
        _measure(_calibration, "observed_to_expected", "Observed over expected", ideal=1),
        replace(CALIBRATION_INDEX, score=partial(_calibration, "ici")),
        _measure(_of_decisions, "kappa", "Weighted kappa", chance=0),
        _measure(_of_decisions, "level_error", "Error in levels", greater_is_better=False),
        _measure(_of_decisions, "accuracy", "Accuracy"),
        _measure(_of_decisions, "within_one", "Within one level"),
    )
}
