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
from workup.models.trees.forests import EXACT_SPLIT_ROWS, bagged, grown, randomised
from workup.outcomes.classes.families.boosting import LightTrees


@dataclass(frozen=True, eq=False)
class Forest(Trees):
    """Each leaf holds the share of each class, or of the second of two."""

    def predict(self, z: Floats) -> Floats:
        return probabilities(np.clip(super().predict(z), 0, 1))


def _of_classes(fitted: Trees | Boosters) -> FittedFamily:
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
    return _of_classes(grown(*_tree(data, criterion, **settings), 1))


def random_forest(
    data: Training,
    *,
    trees: int = 100,
    depth: int | None = None,
    leaf: int | None = None,
    split: int = 2,
    column_share: float | None = None,
    criterion: str = "gini",
) -> FittedFamily:
    rows, tree = _tree(data, criterion, min_samples_split=split)
    rows = _as_indicators(data) if len(data.y) > EXACT_SPLIT_ROWS else rows
    return _of_classes(bagged(rows, tree, trees, depth, leaf, column_share))


def extra_trees(
    data: Training,
    *,
    trees: int = 100,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float | None = None,
) -> FittedFamily:
    return _of_classes(randomised(_as_indicators(data), trees, depth, leaf, column_share))
