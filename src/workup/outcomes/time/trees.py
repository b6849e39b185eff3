"""Forests and boosting of each cause's hazard."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from workup.core.arrays import Bools, Floats
from workup.models.family import FittedFamily, Training
from workup.models.trees.boosters import Boosters
from workup.models.trees.forests import ROW_SHARE
from workup.models.trees.held_out import Slopes, cross_fitted, out_of_bag
from workup.outcomes.time.calibration import shrunk_slope
from workup.outcomes.time.cox import Breslow, Cox
from workup.outcomes.time.families import baseline, early, response

LEAST_HAZARD = 1e-3
"""Relative to the average patient's."""


@dataclass(frozen=True, eq=False)
class HazardTrees(FittedFamily):
    causes: tuple[Boosters, ...]
    is_forest: bool
    """A forest gives the relative hazard less one, and boosting its logarithm."""
    slopes: Floats
    link: Breslow

    def predict(self, z: Floats) -> Floats:
        values = np.column_stack([trees.predict(z).mean(axis=1) for trees in self.causes])
        return self.link(self.slopes * _scores(values, self.is_forest))

    def weights(self) -> Floats:
        return self.causes[0].weights()


def _scores(values: Floats, is_forest: bool) -> Floats:
    return np.asarray(np.log(np.maximum(1 + values, LEAST_HAZARD))) if is_forest else values


def _fitted(
    data: Training,
    cut: float | None,
    grown: Callable[[Cox], tuple[Boosters, Floats]],
    is_forest: bool,
) -> HazardTrees:
    """The slopes and the baseline come from scores that did not see their patients."""
    likelihoods = response(early(data, cut)).likelihoods
    causes, values = zip(*map(grown, likelihoods), strict=True)
    scores = _scores(np.column_stack(values), is_forest)
    slopes = np.array([shrunk_slope(*pair) for pair in zip(likelihoods, scores.T, strict=True)])
    return HazardTrees(causes, is_forest, slopes, baseline(data, slopes * scores))


def _slopes(cox: Cox, score: Floats) -> Slopes:
    expected = cox.expected(score)
    return expected - cox.observed, expected


def _forest(
    data: Training,
    trees: int,
    depth: int | None,
    leaf: int | None,
    column_share: float,
    cut: float | None,
    is_randomised: bool,
) -> HazardTrees:
    """Relative-risk trees (LeBlanc and Crowley 1992). A leaf holds its events over those that
    Nelson and Aalen's hazard expects, with one added to each."""
    rows = len(data.y)

    def grown(cox: Cox) -> tuple[Boosters, Floats]:
        return out_of_bag(
            data,
            _slopes(cox, np.zeros(rows)),
            trees,
            ROW_SHARE,
            num_leaves=int(np.clip(np.sqrt(rows) / 3, 32, 96)),
            max_depth=depth or -1,
            min_data_in_leaf=leaf or max(3 if is_randomised else 12, round(np.sqrt(rows) / 10)),
            lambda_l2=1.0,
            feature_fraction_bynode=column_share,
            extra_trees=is_randomised,
        )

    return _fitted(data, cut, grown, is_forest=True)


def random_forest(
    data: Training,
    *,
    trees: int = 100,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float | None = None,
    cut: float | None = None,
) -> HazardTrees:
    share = column_share or max(data.z.shape[1] ** -0.5, 0.3)
    return _forest(data, trees, depth, leaf, share, cut, is_randomised=False)


def extra_trees(
    data: Training,
    *,
    trees: int = 100,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float = 0.6,
    cut: float | None = None,
) -> HazardTrees:
    return _forest(data, trees, depth, leaf, column_share, cut, is_randomised=True)


def gradient_boosting(
    data: Training,
    *,
    trees: int = 50,
    depth: int = 3,
    rate: float | None = None,
    leaf: int = 10,
    cut: float | None = None,
) -> HazardTrees:
    """On the slope of Cox's likelihood. Random thresholds add up to smooth curves."""

    def grown(cox: Cox) -> tuple[Boosters, Floats]:
        def slopes_among(rows: Bools) -> Callable[[Floats], Slopes]:
            return partial(_slopes, replace(cox, weights=cox.weights * rows))

        return cross_fitted(
            data,
            slopes_among,
            trees,
            learning_rate=rate or float(np.clip(0.12 * (len(data.y) / 500) ** 0.25, 0.12, 0.35)),
            max_depth=depth,
            num_leaves=2**depth,
            min_data_in_leaf=leaf,
            lambda_l2=5.0,
            max_delta_step=2.0,
            feature_fraction_bynode=0.5,
            extra_trees=True,
        )

    return _fitted(data, cut, grown, is_forest=False)
