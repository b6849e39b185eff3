"""Sequential CART: each column is drawn from real patients who resemble the row so far."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.synthesis.augmenters import new_patients
from workup.synthesis.margins import Marginal, is_discrete, normal_scores

MOST_PARENTS = 20
"""A tree sees the outcome and this many earlier columns: those most correlated with its own."""


@dataclass(frozen=True)
class Cart:
    """Holds thresholds, interactions and U-shapes, at the price of rows nearer to real ones."""

    def draw(self, train: Cohort, counts: Ints, rng: np.random.Generator) -> Cohort:
        y = np.repeat(np.arange(len(counts)), counts)
        x = np.empty((len(y), train.x.shape[1]))
        for j, tree in enumerate(train.once(self, lambda: _fit_trees(train))):
            x[:, j] = tree.draw(np.column_stack([y, x[:, tree.parents]]), rng)
        return new_patients(train, x, y)


@dataclass(frozen=True, eq=False)
class ConditionalTree:
    """One column given the outcome and some earlier columns."""

    parents: Ints
    tree: Any
    leaves: Ints
    """The leaf of each real row, in rising order."""
    ranks: Floats
    """The rank of each such row's value, from 0; NaN for a gap."""
    margin: Marginal

    def draw(self, given: Floats, rng: np.random.Generator) -> Floats:
        """A value from the same leaf, moved within its own rank so that it is not a copy."""
        leaf = self.tree.apply(given)
        first, end = np.searchsorted(self.leaves, leaf), np.searchsorted(self.leaves, leaf, "right")
        ranks = self.ranks[rng.integers(first, end)]
        shares = (np.nan_to_num(ranks) + rng.random(len(ranks))) / len(self.margin.values)
        return np.where(np.isnan(ranks), np.nan, self.margin.at(shares))


def _fit_trees(train: Cohort) -> list[ConditionalTree]:
    from scipy.stats import rankdata
    from sklearn.tree import DecisionTreeRegressor

    scores = np.nan_to_num(normal_scores(train.x))
    discrete = is_discrete(train.schema.columns, train.x)
    ranks = rankdata(train.x, "ordinal", axis=0, nan_policy="omit") - 1.0
    # Several rows of one patient must not fill a leaf on their own.
    leaf_rows = round(SMALLEST_GROUP * len(train) / train.patients)
    trees = []
    for j, column in enumerate(train.schema.columns):
        margin = Marginal.of(train.x[:, j], discrete[j], column.decimals)
        parents = np.argsort(-np.abs(scores[:, j] @ scores[:, :j]), kind="stable")[:MOST_PARENTS]
        given = np.column_stack([train.y, train.x[:, parents]])
        tree = DecisionTreeRegressor(min_samples_leaf=leaf_rows, random_state=0)
        tree.fit(given, _targets(column, train.x[:, j], scores[:, j]))
        leaves = tree.apply(given)
        order = np.argsort(leaves, kind="stable")
        trees.append(ConditionalTree(parents, tree, leaves[order], ranks[order, j], margin))
    return trees


def _targets(column: Column, values: Floats, scores: Floats) -> Floats:
    """What a leaf should be uniform in: the value, and whether it was measured."""
    value = values[:, None] == np.arange(len(column.levels)) if column.is_category else scores
    return np.column_stack([value, np.isnan(values)]).astype(float)
