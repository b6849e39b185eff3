"""A decision tree, and averages of many."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.errors import ModelError
from workup.core.logistic import indicators, probabilities
from workup.models.family import Classifier, Training
from workup.outcomes.classes.families.boosting import LightTrees, grow

ROW_SHARE = 0.632
"""Of the rows, for each tree of a random forest: as many as a bootstrap holds, with no weights."""
EXACT_SPLIT_ROWS = 3000
"""Past this, LightGBM grows the forests on binned values: as good, and faster with every row."""


@dataclass(frozen=True, eq=False)
class Forest(Classifier):
    """Trees as plain arrays, one after another, so that a saved forest outlives any library.

    Tree `t` has the nodes `starts[t]` to `starts[t + 1]`; `left` and `right` count from its root.
    """

    starts: Ints
    left: Ints
    right: Ints
    column: Ints
    threshold: Floats
    value: Floats
    gains: Floats
    """Trees by encoded columns: the impurity that each column removed."""

    @classmethod
    def of(cls, trees: list[Any]) -> "Forest":
        def joined(attribute: str) -> Any:
            return np.concatenate([getattr(tree, attribute) for tree in trees])

        values = joined("value").reshape(-1, trees[0].value[0].size)
        forest = cls(
            np.cumsum([0, *(tree.node_count for tree in trees)]),
            joined("children_left"),
            joined("children_right"),
            joined("feature"),
            joined("threshold"),
            values[:, 1:] if values.shape[1] == 2 else values,
            np.array([tree.compute_feature_importances() for tree in trees]),
        )
        forest.__dict__["_trees"] = trees
        return forest

    def first(self, trees: int) -> "Forest":
        """The forest that growing only this many trees would have given."""
        fewer = replace(self, starts=self.starts[: trees + 1], gains=self.gains[:trees])
        fewer.__dict__["_trees"] = self._trees[:trees]
        return fewer

    @cached_property
    def _trees(self) -> list[Any]:
        return list(self._rebuilt())

    def _rebuilt(self) -> Iterator[Any]:
        """scikit-learn's compiled trees, which find a row's leaf ten times as fast as NumPy."""
        from sklearn.tree._tree import NODE_DTYPE, Tree

        nodes = np.zeros(len(self.left), dtype=NODE_DTYPE)
        nodes["left_child"], nodes["right_child"] = self.left, self.right
        nodes["feature"], nodes["threshold"] = self.column, self.threshold
        for own in np.split(nodes, self.starts[1:])[:-1]:
            _check(own, self.gains.shape[1])
            tree = Tree(self.gains.shape[1], np.ones(1, dtype=np.intp), 1)
            values = np.zeros((len(own), 1, 1))
            state = {"max_depth": len(own), "node_count": len(own), "nodes": own, "values": values}
            tree.__setstate__(state)
            yield tree

    def proba(self, z: Floats) -> Floats:
        rows = np.ascontiguousarray(z, dtype=np.float32)
        total = np.zeros((len(z), self.value.shape[1]))
        for start, tree in zip(self.starts, self._trees, strict=False):
            total += self.value[start:].take(tree.apply(rows), axis=0)
        return probabilities(np.clip(total / len(self._trees), 0, 1))

    def weights(self) -> Floats:
        return np.asarray(self.gains.mean(axis=0))


def _check(nodes: Any, columns: int) -> None:
    """The compiled code checks no bounds, and these arrays may come from a file."""
    at = np.flatnonzero(nodes["left_child"] != -1)
    children = np.array([nodes["left_child"][at], nodes["right_child"][at]])
    used = nodes["feature"][at]
    sound = (children > at) & (children < len(nodes)) & (used >= 0) & (used < columns)
    if not (len(nodes) and sound.all()):
        raise ModelError("A tree of this model is damaged.")


def _grown(data: Training, tree: Any, count: int, share: float = 1.0) -> Forest:
    """scikit-learn's own forests spend most of their time on small tables cloning and checking."""
    from sklearn import config_context
    from sklearn.base import is_classifier

    random = np.random.RandomState(data.seed)
    tree.random_state = random
    z = data.z.astype(np.float32, order="C" if share < 1 else "F")
    target = data.y if is_classifier(tree) else indicators(data.y, data.classes)
    rows = len(target)

    one_of_each = np.unique(data.y, return_index=True)[1]

    def grow_one() -> Any:
        given: list[Any] = [z, target, data.weights]
        if share < 1:
            some = random.permutation(rows)[: round(share * rows)]
            if target.ndim == 1 and len(np.unique(target[some])) < data.classes:
                some = np.union1d(some, one_of_each)  # A classifier's leaves list only what it saw.
            given = [None if each is None else each.take(some, axis=0) for each in given]
        return tree.fit(*given, check_input=False).tree_

    trees = [grow_one()]
    with config_context(skip_parameter_validation=True):
        trees += [grow_one() for _ in range(count - 1)]
    return Forest.of(trees)


def _binned(
    data: Training, trees: int, depth: int | None, leaf: int, columns: float, **parameters: Any
) -> LightTrees:
    """With few leaves, and nodes that stop at a useless draw, each split needs more columns."""
    settings = {
        "boosting": "rf",
        "objective": "l2",
        "bagging_freq": 1,
        "bagging_fraction": ROW_SHARE,
        "num_leaves": 128,
        "max_depth": depth or -1,
        "min_data_in_leaf": leaf,
        "feature_fraction_bynode": columns,
        **parameters,
    }
    targets = indicators(data.y, data.classes).T.copy()
    return LightTrees(tuple(grow(data, target, trees, **settings) for target in targets), trees)


def _tree(criterion: str, **settings: Any) -> Any:
    """Least squares on the outcome's indicators is the Gini criterion, with less to check."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    if criterion not in ("gini", "entropy"):
        raise ModelError(f"A tree's criterion is gini or entropy, not {criterion!r}.")
    if criterion == "gini":
        return DecisionTreeRegressor(**settings)
    return DecisionTreeClassifier(criterion=criterion, **settings)


def _leaf(data: Training) -> int:
    return max(3, round(np.sqrt(len(data.y)) / 10))


def decision_tree(
    data: Training,
    *,
    depth: int | None = 6,
    leaf: int | None = None,
    split: int = 2,
    criterion: str = "gini",
) -> Forest:
    leaf = leaf or max(5, round(np.sqrt(len(data.y)) / 2))
    tree = _tree(criterion, max_depth=depth, min_samples_leaf=leaf, min_samples_split=split)
    return _grown(data, tree, 1)


def random_forest(
    data: Training,
    *,
    trees: int = 100,
    depth: int | None = None,
    leaf: int | None = None,
    split: int = 2,
    column_share: float | None = None,
    criterion: str = "gini",
) -> Classifier:
    leaf, share = leaf or _leaf(data), column_share or data.z.shape[1] ** -0.5
    if len(data.y) > EXACT_SPLIT_ROWS:
        return _binned(data, trees, depth, leaf, column_share or max(share, 0.4))
    tree = _tree(
        criterion,
        max_depth=depth,
        min_samples_leaf=leaf,
        min_samples_split=split,
        max_features=float(share),
    )
    return _grown(data, tree, trees, ROW_SHARE)


def extra_trees(
    data: Training,
    *,
    trees: int = 100,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float | None = None,
) -> Classifier:
    from sklearn.tree import ExtraTreeRegressor

    leaf, share = leaf or _leaf(data), column_share or data.z.shape[1] ** -0.5
    if len(data.y) > EXACT_SPLIT_ROWS:
        return _binned(data, trees, depth, leaf, column_share or 0.8, extra_trees=True)
    tree = ExtraTreeRegressor(max_depth=depth, min_samples_leaf=leaf, max_features=float(share))
    return _grown(data, tree, trees)
