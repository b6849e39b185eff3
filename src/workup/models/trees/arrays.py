"""A forest as plain arrays."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import ModelError
from workup.models.family import FittedFamily

WALKS = 32_000
"""Rows times trees that are scored at once: few enough to stay in the processor's cache."""
FEWEST_DEALT = 32
"""Trees. In a smaller forest, each tree is given every draw for a gap."""


@dataclass(frozen=True, eq=False)
class Trees(FittedFamily):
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
    def of(cls, trees: list[Any], columns: int) -> Self:
        """From the `tree_` of scikit-learn's trees. `gains` are their `feature_importances_`."""

        def joined(attribute: str) -> Any:
            return np.concatenate([getattr(tree, attribute) for tree in trees])

        starts = np.cumsum([0, *(tree.node_count for tree in trees)])
        left, right, column = map(joined, ("children_left", "children_right", "feature"))
        impurity = joined("weighted_n_node_samples") * joined("impurity")
        splits = np.flatnonzero(left >= 0)
        tree = starts.searchsorted(splits, "right") - 1
        remains = [impurity[side[splits] + starts[tree]] for side in (left, right)]
        gain = impurity[splits] - remains[0] - remains[1]
        gains = _shares_of_gain((len(trees), columns), tree, column[splits], gain)
        value = joined("value").reshape(len(left), -1)
        return cls(starts, left, right, column, joined("threshold"), value, gains)

    @classmethod
    def of_lightgbm(cls, booster: Any, mean: float) -> Self:
        """From its forest of one number. A tree that found no split is given its `mean`."""
        text = booster.model_to_string()

        def joined(name: str, kind: type = float) -> Any:
            return np.fromstring(" ".join(re.findall(f"\n{name}=(.*)", text)), kind, sep=" ")

        inner = joined("num_leaves", int) - 1
        starts, tree = np.cumsum([0, *2 * inner + 1]), np.arange(len(inner)).repeat(inner)
        # Each tree's splits come first, and then its leaves, which LightGBM numbers from -1 down.
        splits = np.arange(starts[-1]) < (starts[:-1] + inner).repeat(2 * inner + 1)
        left, right, column = np.full((3, len(splits)), -1)
        for side, name in ((left, "left_child"), (right, "right_child")):
            child = joined(name, int)
            side[splits] = np.where(child < 0, inner[tree] + ~child, child)
        threshold, value = np.zeros((2, len(splits)))
        column[splits], threshold[splits] = joined("split_feature", int), joined("threshold")
        value[splits], value[~splits] = joined("internal_value"), joined("leaf_value")
        value[starts[:-1][inner == 0]] = mean
        shape = len(inner), booster.num_feature()
        gains = _shares_of_gain(shape, tree, column[splits], joined("split_gain"))
        return cls(starts, left, right, column, threshold, value[:, None], gains)

    def first(self, trees: int) -> Self:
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

    @property
    def deals_draws(self) -> bool:
        return len(self.gains) >= FEWEST_DEALT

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

        draws = z.shape[1] if z.ndim == 3 else 1
        draw = np.arange(len(self.gains))[:, None] % draws
        row = ((np.arange(len(z)) * draws + draw) * z.shape[-1]).ravel()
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
        return np.asarray(np.concatenate(totals) / len(self.gains))

    def weights(self) -> Floats:
        return np.asarray(self.gains.mean(axis=0))


def _shares_of_gain(shape: tuple[int, int], tree: Ints, column: Ints, gain: Floats) -> Floats:
    """`Trees.gains`, from those of each split."""
    gains = np.zeros(shape)
    np.add.at(gains, (tree, column), gain)
    total = gains.sum(axis=1, keepdims=True)
    return np.asarray(gains / np.where(total > 0, total, 1))
