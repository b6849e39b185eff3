"""The measures of a predicted number, and of its interval."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.estimate import Estimate, ratio, wilson
from workup.core.measure import Measure, Repeat, Scores
from workup.outcomes.classes.measures import CALIBRATION_INDEX
from workup.outcomes.classes.pooled import totals
from workup.outcomes.number.calibration import COVERAGE


def _of_repeat(repeat: Repeat, unit: float) -> dict[str, Floats]:
    """Sums are taken in single precision, so they are of centred values in a `unit` near 1."""
    predicted, low, high = repeat.predicted.T
    error, count = (repeat.y - predicted) / unit, max(len(predicted), 1)
    y, p = ((each - each.sum() / count) / unit for each in (repeat.y, predicted))
    inside = np.where(np.isnan(low), np.nan, (low <= repeat.y) & (repeat.y <= high))
    terms = [y**0, y, p, y * y, p * p, y * p, error, error**2, abs(error), inside]
    sums = totals(np.column_stack([*terms, (high - low) / unit]), repeat.weights)
    y, p, yy, pp, yp, bias, squared, absolute, coverage, width = ratio(sums[1:], sums[0])

    def over(top: Floats, squares: Floats, mean: Floats) -> Floats:
        """Divided by a variance, unless that is only rounding error."""
        variance = squares - mean * mean
        return ratio(top, np.where(variance > 1e-5 * squares + 1e-20, variance, 0))

    return {
        "r2": 1 - over(squared, yy, y),
        "rmse": np.sqrt(squared) * unit,
        "mae": absolute * unit,
        "mse": squared * unit**2,
        "slope": over(yp - y * p, pp, p),
        "intercept": bias,
        "coverage": coverage,
        "width": width * unit,
    }


def _all(scores: Scores) -> dict[str, Estimate]:
    """Predictions that never vary within a fold have no slope."""
    cohort, predictions = scores.cohort, scores.predictions
    each = [_of_repeat(repeat, float(cohort.y.std()) or 1.0) for repeat in scores.repeats()]
    found = {name: Estimate.of(np.mean([own[name] for own in each], axis=0)) for name in each[0]}
    if not any((r.predicted != r.predicted[:1]).any() for r in predictions.records):
        found["slope"] = scores.undefined
    patients, held = len(np.unique(cohort.patient[predictions.resampling.held_out])), "coverage"
    return found | {held: replace(found[held], at_least=wilson(found[held].value, patients))}


def _one(name: str, scores: Scores) -> Estimate:
    return scores.once(_all)[name]


def _measure(name: str, title: str, **traits: Any) -> Measure:
    return Measure(name, title, partial(_one, name), **traits)


MEASURES = {
    measure.name: measure
    for measure in (
        _measure("r2", "R²", chance=0),
        _measure("rmse", "RMSE", greater_is_better=False),
        _measure("mae", "Mean absolute error", greater_is_better=False),
        _measure("mse", "Mean squared error", greater_is_better=False),
        _measure("slope", "Calibration slope", ideal=1),
        _measure("intercept", "Calibration intercept (SD)", ideal=0),
        CALIBRATION_INDEX,
        _measure("coverage", "Coverage of the interval", ideal=COVERAGE),
        _measure("width", "Width of the interval", greater_is_better=False, ideal=0),
    )
}
