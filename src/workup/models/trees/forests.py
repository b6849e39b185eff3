"""Averages of regression trees. `Training.y` is rows by the numbers to predict."""

from typing import Any

import numpy as np

from workup.models.family import Training
from workup.models.trees.arrays import Trees
from workup.models.trees.boosters import Boosters, grow, pooled_rows

ROW_SHARE = 0.632
"""Of the rows, for each tree of a random forest: as many as a bootstrap holds, with no weights."""
EXACT_SPLIT_ROWS = 3000
"""Past this, LightGBM grows the forests on binned values: as good, and faster with every row."""
TREES, BINNED_TREES = 64, 40
"""A tree on many rows is steady by itself, so more of them would add nothing."""
MOST_LEAVES = 128
BINNED = (EXACT_SPLIT_ROWS, f"every row, but binned values and at most {MOST_LEAVES} leaves a tree")
_EVERY_ROW = {"bagging_freq": 0, "feature_fraction": 0.85}
"""LightGBM grows a forest only if each tree lacks some rows or some columns. Extra trees of classes
do better with every row, and those of an amount with every column."""


def grown(data: Training, tree: Any, count: int, share: float = 1.0) -> Trees:
    """scikit-learn's own forests spend most of their time on small tables cloning and checking.

    A classifier takes `y` as a vector of classes.
    """
    from sklearn import config_context
    from sklearn.base import is_classifier

    random = np.random.RandomState(data.seed)
    tree.random_state = random
    z, rows = pooled_rows(data).astype(np.float32, order="C" if share < 1 else "F"), len(data.y)
    one_of_each = np.unique(data.y, return_index=True)[1] if is_classifier(tree) else None

    def grow_one() -> Any:
        given: list[Any] = [z, data.y, data.weights]
        if share < 1:
            some = random.permutation(rows)[: round(share * rows)]
            if one_of_each is not None and len(np.unique(data.y[some])) < len(one_of_each):
                some = np.union1d(some, one_of_each)  # A classifier's leaves list only what it saw.
            given = [None if each is None else each.take(some, axis=0) for each in given]
        return tree.fit(*given, check_input=False).tree_

    trees = [grow_one()]
    with config_context(skip_parameter_validation=True):
        trees += [grow_one() for _ in range(count - 1)]
    return Trees.of(trees, z.shape[1])


def _binned(
    data: Training,
    trees: int | None,
    depth: int | None,
    leaf: int,
    leaves: int | None,
    columns: float,
    **parameters: Any,
) -> Boosters:
    """With few leaves, and nodes that stop at a useless draw, each split needs more columns."""
    trees = trees or BINNED_TREES
    settings = {
        "boosting": "rf",
        "objective": "l2",
        "bagging_freq": 1,
        "bagging_fraction": ROW_SHARE,
        "num_leaves": leaves or MOST_LEAVES,
        "max_depth": depth or -1,
        "min_data_in_leaf": leaf,
        "feature_fraction_bynode": columns,
        **parameters,
    }
    return Boosters(tuple(grow(data, y, trees, **settings) for y in data.y.T.copy()), trees)


def _leaf(data: Training) -> int:
    return max(3, round(np.sqrt(len(data.y)) / 10))


def bagged(
    data: Training,
    tree: Any,
    trees: int | None,
    depth: int | None,
    leaf: int | None,
    column_share: float | None,
    leaves: int | None = None,
) -> Trees | Boosters:
    """A random forest of scikit-learn's `tree`. With `leaves` it is binned on any table."""
    leaf, share = leaf or _leaf(data), column_share or data.z.shape[1] ** -0.5
    if leaves or data.cohort.real_rows > EXACT_SPLIT_ROWS:
        return _binned(data, trees, depth, leaf, leaves, column_share or max(share, 0.4))
    tree.set_params(max_depth=depth, min_samples_leaf=leaf, max_features=float(share))
    return grown(data, tree, trees or TREES, ROW_SHARE)


def randomised(
    data: Training,
    trees: int | None,
    depth: int | None,
    leaf: int | None,
    column_share: float | None,
    leaves: int | None = None,
) -> Trees | Boosters:
    """Extremely randomised trees. With `leaves` they are binned on any table."""
    from sklearn.tree import ExtraTreeRegressor

    leaf, share = leaf or _leaf(data), column_share or data.z.shape[1] ** -0.5
    if leaves or data.cohort.real_rows > EXACT_SPLIT_ROWS:
        sampling = _EVERY_ROW if leaves else {}
        share = column_share or 1.0
        return _binned(data, trees, depth, leaf, leaves, share, extra_trees=True, **sampling)
    tree = ExtraTreeRegressor(max_depth=depth, min_samples_leaf=leaf, max_features=float(share))
    return grown(data, tree, trees or TREES)
