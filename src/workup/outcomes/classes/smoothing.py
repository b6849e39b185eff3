"""The smooth calibration curve, and its mean distance from the diagonal.

The curve is a regression of the outcome on a restricted cubic spline of the prediction: logistic on
the log odds of a risk, and linear for a number. The distance is the integrated calibration index.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from workup.core.arrays import Draws, Floats
from workup.core.estimate import Estimate, ratio
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import logit, newton, sigmoid
from workup.core.measure import Scores
from workup.models.regression.basis import OUTER_KNOT, restricted_cubic
from workup.outcomes.classes.pooled import totals
from workup.stats import masking

EDGE = 1e-4
FOURTH_KNOT = 100
"""Rows with the rarer outcome, or of a number half of all, from which a curve has four knots."""
RIDGE = 1e-6
"""Added to the curvature, so that outcomes which the predictions separate still have a curve."""
SAMPLE = 50
"""Rows, spread evenly over the predictions, at which each draw's curve is compared."""
POINTS = 41


@dataclass(frozen=True, eq=False)
class Spline:
    is_risk: bool
    centre: float
    spread: float
    """Of the predictions, risks as log odds. It is 0 where the curve is to be level."""
    knots: Floats
    """In those standard deviations. With fewer than three it is a straight line."""

    @classmethod
    def of(cls, predicted: Floats, size: int, *, is_risk: bool, varies: bool) -> "Spline":
        score, count = logit(predicted, EDGE) if is_risk else predicted, 3 + (size >= FOURTH_KNOT)
        centre, spread = float(score.mean()), float(score.std()) if varies else 0.0
        shares = np.linspace(OUTER_KNOT[count], 1 - OUTER_KNOT[count], count)
        knots = np.unique(np.quantile((score - centre) / (spread or np.inf), shares).round(9))
        return cls(is_risk, centre, spread, knots)

    def terms(self, predicted: Floats) -> Floats:
        score, knots = logit(predicted, EDGE) if self.is_risk else predicted, self.knots
        z = ((score - self.centre) / (self.spread or np.inf))[:, None]
        bends = [restricted_cubic(z, knots[:-2], *knots[[0, -2, -1]])] if len(knots) > 2 else []
        return np.hstack([np.ones_like(z), z, *bends])

    def mean(self, scores: Floats) -> Floats:
        return sigmoid(scores) if self.is_risk else scores


@dataclass(frozen=True, eq=False)
class SmoothCurve:
    """Of one repeat. Each draw takes one Newton step from the fit to all rows."""

    spline: Spline
    coefficients: Floats
    """Terms by draws, after the fit itself."""
    index: Floats
    """The integrated calibration index, and then that of each draw."""
    noise: Floats
    """The mean distance of each draw's curve from the fit."""

    @classmethod
    def fit(cls, spline: Spline, predicted: Floats, y: Floats, weights: Draws) -> "SmoothCurve":
        terms, own = spline.terms(predicted), weights[:, 0].astype(np.float64)
        found, curvature = (_logistic if spline.is_risk else _linear)(terms, y, own)
        fitted = spline.mean(terms @ found)
        # Sums of draws are in single precision, so the step is taken row by row before them.
        pulls = (terms * (y - fitted)[:, None]) @ np.linalg.inv(curvature)
        *steps, apart, total = totals(
            np.column_stack([pulls, abs(fitted - predicted), np.ones(len(y))]), weights
        )
        coefficients = found[:, None] + ratio(np.array(steps), total / total[0])
        order = np.argsort(predicted)
        shares = (np.arange(SAMPLE) + 0.5) / SAMPLE
        some = order[own[order].cumsum().searchsorted(shares * own.sum())]
        curves = spline.mean(terms[some] @ coefficients)
        distance = abs(curves - predicted[some, None]).mean(axis=0)
        index = np.maximum(ratio(apart, total) + distance - distance[0], 0)
        return cls(spline, coefficients, index, abs(curves - curves[:, :1]).mean(axis=0))

    def __call__(self, predicted: Floats) -> Floats:
        """What is observed at these predictions, by draw."""
        return self.spline.mean(self.spline.terms(predicted) @ self.coefficients)


def _logistic(terms: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    for *found, step in islice(newton(terms, y, weights=weights, ridge=RIDGE), 25):  # noqa: B007
        if abs(step).max() < 1e-4:
            break
    coefficients, _, curvature = found
    return np.asarray(coefficients), np.asarray(curvature)


def _linear(terms: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    weighted = terms.T * weights
    curvature = weighted @ terms + RIDGE * np.eye(terms.shape[1])
    return np.asarray(np.linalg.solve(curvature, weighted @ y), np.float64), curvature


def _curves(scores: Scores) -> dict[int, list[SmoothCurve]]:
    """By output, one for each repeat; none where a repeat has a single outcome."""
    outcome, records = scores.cohort.schema.outcome, scores.predictions.records
    is_risk, repeats = outcome.predicts_risks, list(scores.repeats())
    found: dict[int, list[SmoothCurve]] = {}
    for k in (view.output for view in scores.views):
        varies, found[k] = any((r.predicted[:, k] != r.predicted[:1, k]).any() for r in records), []
        for repeat in repeats:
            predicted, y = repeat.predicted[:, k], outcome.observed(repeat.y)[:, k]
            counted = y[repeat.weights[:, 0] > 0]
            size = int(min(counted.sum(), (1 - counted).sum())) if is_risk else len(counted) // 2
            if not size:
                found[k] = []
                break
            spline = Spline.of(predicted, size, is_risk=is_risk, varies=varies)
            found[k].append(SmoothCurve.fit(spline, predicted, y, repeat.weights))
    return found


def calibration_index(scores: Scores) -> Estimate:
    """A distance is never negative, so chance alone raises it, and raises it again in a draw. The
    interval therefore reaches down by as much as chance moves the curve."""
    by_view = scores.once(_curves).values()
    if not all(by_view):
        return scores.undefined
    curves = [curve for own in by_view for curve in own]
    found = Estimate.of(np.mean([curve.index for curve in curves], axis=0))
    noise = Estimate.of(np.mean([curve.noise for curve in curves], axis=0))
    return replace(found, at_least=(max(found.value - noise.high, 0), -np.inf))


def smooth_curve(scores: Scores, output: int) -> pd.DataFrame:
    """With its 95% band, averaged over the repeats, for all but the outermost 1% at either end."""
    curves, predicted = scores.once(_curves)[output], scores.predictions.mean()[:, output]
    at = _span(predicted[~np.isnan(predicted)]) if curves else np.empty(0)
    values: Sequence[Floats] = np.mean([curve(at) for curve in curves], axis=0) if len(at) else []
    rows = [(x, e.value, e.low, e.high) for x, e in zip(at, map(Estimate.of, values), strict=True)]
    return pd.DataFrame(rows, columns=["predicted", "observed", "low", "high"], dtype=float)


def _span(predicted: Floats) -> Floats:
    """Neither end is one patient's prediction."""
    if len(predicted) < 2 * SMALLEST_GROUP:
        return np.empty(0)
    low, high = masking.quantiles(predicted, (0.01, 0.99)).tolist()
    return np.unique(np.linspace(low, high, POINTS))
