"""A decision tree, and averages of many."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.errors import ModelError
from workup.core.logistic import indicators, probabilities
from workup.models.family import FittedFamily, Training
from workup.models.trees.arrays import Trees
from workup.models.trees.boosters import Boosters
from workup.models.trees.forests import EXACT_SPLIT_ROWS, MOST_LEAVES, bagged, grown, randomised
from workup.outcomes.classes.families.boosting import LightTrees

EXACT_ROWS_OF_TWO = 1000
"""Binning pays sooner for two classes, which take one forest where more take one each."""
FEWEST_LEAVES, ROWS_A_LEAF = 32, 200
"""A row says little about a risk, so more leaves only cost time. An amount needs them all."""
FEWEST_RANDOM_LEAVES = 48
"""A split at a random threshold achieves less."""


@dataclass(frozen=True, eq=False)
class Forest(Trees):
    """Each leaf holds the share of each class, or of the second of two."""

    def predict(self, z: Floats) -> Floats:
        return probabilities(np.clip(super().predict(z), 0, 1))


def _of_classes(data: Training, fitted: Trees | Boosters) -> FittedFamily:
    """As arrays where one forest serves: its trees can then share out the draws for a gap."""
    if isinstance(fitted, Boosters) and data.outputs == 2:
        prevalence = float(np.average(data.y, weights=data.weights))
        fitted = Trees.of_lightgbm(fitted.boosters[0], prevalence)
    if isinstance(fitted, Boosters):
        return LightTrees(fitted.boosters, fitted.trees)
    value = fitted.value[:, 1:].copy() if fitted.value.shape[1] == 2 else fitted.value
    return Forest(**vars(replace(fitted, value=value)))


def _as_indicators(data: Training) -> Training:
    return replace(data, y=indicators(data.y, data.outputs))


def _tree(data: Training, criterion: str, **settings: Any) -> tuple[Training, Any]:
    """Least squares on the outcome's indicators is the Gini criterion, with less to check."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    if criterion not in ("gini", "entropy"):
        raise ModelError(f"A tree's criterion is gini or entropy, not {criterion!r}.")
    if criterion == "gini":
        return _as_indicators(data), DecisionTreeRegressor(**settings)
    return data, DecisionTreeClassifier(criterion=criterion, **settings)


def exact_rows(
    outputs: int, leaf: int | None = None, split: int = 2, criterion: str = "gini", **_: Any
) -> int:
    """The most on which a forest splits exactly. One whose trees are specified keeps to them."""
    is_usual = (outputs, leaf, split, criterion) == (2, None, 2, "gini")
    return EXACT_ROWS_OF_TWO if is_usual else EXACT_SPLIT_ROWS


def _leaves(data: Training, leaf: int | None, **settings: Any) -> int | None:
    """Of a binned tree; None where splits are exact."""
    if data.cohort.real_rows <= exact_rows(data.outputs, leaf, **settings):
        return None
    usual = int(np.clip(len(data.y) // ROWS_A_LEAF, FEWEST_LEAVES, MOST_LEAVES))
    return MOST_LEAVES if leaf else usual


def decision_tree(
    data: Training,
    *,
    depth: int | None = 6,
    leaf: int | None = None,
    split: int = 2,
    criterion: str = "gini",
) -> FittedFamily:
    leaf = leaf or max(5, round(np.sqrt(len(data.y)) / 2))
    settings = {"max_depth": depth, "min_samples_leaf": leaf, "min_samples_split": split}
    return _of_classes(data, grown(*_tree(data, criterion, **settings), 1))


def random_forest(
    data: Training,
    *,
    trees: int | None = None,
    depth: int | None = None,
    leaf: int | None = None,
    split: int = 2,
    column_share: float | None = None,
    criterion: str = "gini",
) -> FittedFamily:
    rows, tree = _tree(data, criterion, min_samples_split=split)
    leaves = _leaves(data, leaf, split=split, criterion=criterion)
    rows = _as_indicators(data) if leaves else rows
    return _of_classes(data, bagged(rows, tree, trees, depth, leaf, column_share, leaves))


def extra_trees(
    data: Training,
    *,
    trees: int | None = None,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float | None = None,
) -> FittedFamily:
    leaves = _leaves(data, leaf)
    leaves = leaves and max(leaves, FEWEST_RANDOM_LEAVES)
    return _of_classes(
        data, randomised(_as_indicators(data), trees, depth, leaf, column_share, leaves)
    )
