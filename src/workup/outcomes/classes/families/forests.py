"""A decision tree, and averages of many."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import ModelError
from workup.core.logistic import indicators, probabilities
from workup.models.family import FittedFamily, Training
from workup.outcomes.classes.families.boosting import LightTrees, grow, pooled_rows

ROW_SHARE = 0.632
"""Of the rows, for each tree of a random forest: as many as a bootstrap holds, with no weights."""
EXACT_SPLIT_ROWS = 3000
"""Past this, LightGBM grows the forests on binned values: as good, and faster with every row."""
WALKS = 32_000
"""Rows times trees that are scored at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Forest(FittedFamily):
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
    def of(cls, trees: list[Any], columns: int) -> "Forest":
        """From the `tree_` of scikit-learn's trees. `gains` are their `feature_importances_`."""

        def joined(attribute: str) -> Any:
            return np.concatenate([getattr(tree, attribute) for tree in trees])

        starts = np.cumsum([0, *(tree.node_count for tree in trees)])
        left, right, column = map(joined, ("children_left", "children_right", "feature"))
        impurity = joined("weighted_n_node_samples") * joined("impurity")
        splits, gains = np.flatnonzero(left >= 0), np.zeros((len(trees), columns))
        tree = starts.searchsorted(splits, "right") - 1
        remains = [impurity[side[splits] + starts[tree]] for side in (left, right)]
        np.add.at(gains, (tree, column[splits]), impurity[splits] - remains[0] - remains[1])
        total = gains.sum(axis=1, keepdims=True)
        gains /= np.where(total > 0, total, 1)
        value = joined("value").reshape(len(left), -1)
        value = value[:, 1:].copy() if value.shape[1] == 2 else value
        return cls(starts, left, right, column, joined("threshold"), value, gains)

    def first(self, trees: int) -> "Forest":
        """The forest that growing only this many trees would have given."""
        return replace(self, starts=self.starts[: trees + 1], gains=self.gains[:trees])

    @cached_property
    def _nodes(self) -> tuple[Ints, Ints, NDArray[np.float32], Bools]:
        """Child, column, threshold and whether it splits, at `2 * node + goes_left`.

        A child is twice its node's number in the forest, and a leaf is its own child.
        """
        # These arrays may come from a file, and the walk checks for neither bounds nor circles.
        sizes, damaged = np.diff(self.starts), ModelError("A tree of this model is damaged.")
        if self.starts[0] or sizes.min() < 1 or self.starts[-1] > len(self.left):
            raise damaged
        own = np.arange(self.starts[-1])
        splits, exact = self.left[own] != -1, self.threshold[own]
        children = np.array([self.right[own], self.left[own]]) + self.starts[:-1].repeat(sizes)
        column = self.column[own] * splits
        inside = ~splits | (children > own) & (children < self.starts[1:].repeat(sizes))
        if not np.all(inside & (column >= 0) & (column < self.gains.shape[1])):
            raise damaged
        # Rounded down, a threshold parts single-precision values just as it did unrounded.
        single = exact.astype(np.float32)
        single = np.where(single > exact, np.nextafter(single, -np.inf), single)
        children = 2 * np.where(splits, children, own).T.ravel()
        return children, column.repeat(2), single.repeat(2), splits.repeat(2)

    def leaves(self, z: Floats) -> Ints:
        """By tree and row, the node that it ends in. Rows go down all the trees at once."""
        children, column, threshold, splits = self._nodes
        cells = z.astype(np.float32).ravel()  # As scikit-learn saw them.

        def descend(node: Ints, row: Ints, steps: int) -> Ints:
            for _ in range(steps):  # No index wraps: that mode is the quickest.
                cell = column.take(node, mode="wrap")
                cell += row
                node += cells.take(cell, mode="wrap") <= threshold.take(node, mode="wrap")
                node = children.take(node, mode="wrap")
            return node

        row = np.tile(np.arange(len(z)) * z.shape[1], len(self.gains))
        ends = descend(2 * self.starts[:-1].repeat(len(z)), row, 6)
        going = splits.take(ends).nonzero()[0]
        while len(going):
            ends[going] = node = descend(ends.take(going), row.take(going), 3)
            going = going.compress(splits.take(node))
        return ends.reshape(len(self.gains), len(z)) >> 1

    def predict(self, z: Floats) -> Floats:
        blocks = np.array_split(z, len(z) * len(self.gains) // WALKS + 1)
        values = (self.value.take(self.leaves(rows), axis=0) for rows in blocks)
        # `sum` adds a lone row's values in another order, which would move its last digit.
        totals = [v.sum(axis=0) if v.shape[1] > 1 else v.cumsum(axis=0)[-1] for v in values]
        return probabilities(np.clip(np.concatenate(totals) / len(self.gains), 0, 1))

    def weights(self) -> Floats:
        return np.asarray(self.gains.mean(axis=0))


def _grown(data: Training, tree: Any, count: int, share: float = 1.0) -> Forest:
    """scikit-learn's own forests spend most of their time on small tables cloning and checking."""
    from sklearn import config_context
    from sklearn.base import is_classifier

    random = np.random.RandomState(data.seed)
    tree.random_state = random
    z = pooled_rows(data).astype(np.float32, order="C" if share < 1 else "F")
    target = data.y if is_classifier(tree) else indicators(data.y, data.outputs)
    rows = len(target)

    one_of_each = np.unique(data.y, return_index=True)[1]

    def grow_one() -> Any:
        given: list[Any] = [z, target, data.weights]
        if share < 1:
            some = random.permutation(rows)[: round(share * rows)]
            if target.ndim == 1 and len(np.unique(target[some])) < data.outputs:
                some = np.union1d(some, one_of_each)  # A classifier's leaves list only what it saw.
            given = [None if each is None else each.take(some, axis=0) for each in given]
        return tree.fit(*given, check_input=False).tree_

    trees = [grow_one()]
    with config_context(skip_parameter_validation=True):
        trees += [grow_one() for _ in range(count - 1)]
    return Forest.of(trees, z.shape[1])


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
    targets = indicators(data.y, data.outputs).T.copy()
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
) -> FittedFamily:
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
) -> FittedFamily:
    from sklearn.tree import ExtraTreeRegressor

    leaf, share = leaf or _leaf(data), column_share or data.z.shape[1] ** -0.5
    if len(data.y) > EXACT_SPLIT_ROWS:
        return _binned(data, trees, depth, leaf, column_share or 0.8, extra_trees=True)
    tree = ExtraTreeRegressor(max_depth=depth, min_samples_leaf=leaf, max_features=float(share))
    return _grown(data, tree, trees)
