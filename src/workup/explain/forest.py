"""Exact Shapley values of a scikit-learn forest, for many patients at once.

A mixture of a patient and a background row reaches a leaf only if no column of the leaf's path
fails for both. It then needs from the patient the columns that fail for the background row, and
the other way round, and such a game has Shapley values in closed form. Rows that fail the same
columns are alike to the leaf, so each distinct pattern is worked out once.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import beta

from workup.core.arrays import Floats, Ints
from workup.core.errors import ModelError
from workup.explain.shapley import Shapley

_MOST_ON_A_PATH = 63
_PLACES = np.arange(_MOST_ON_A_PATH + 1)
# By (columns needed from one side, from the other): the weight of each column of the first side.
_WEIGHTS = np.where(_PLACES[:, None] > 0, beta(np.maximum(_PLACES, 1)[:, None], _PLACES + 1), 0)


def forest_shapley(forest: Any, x: Floats, background: Floats) -> Shapley:
    """For a fitted random forest, extra trees or single tree that classifies the rows as given."""
    trees = getattr(forest, "estimators_", [forest])
    # Trees compare in single precision.
    columns = np.vstack([x, background]).astype(np.float32).T.astype(np.float64, order="C")
    values = np.zeros((x.shape[1], len(forest.classes_), len(x)))
    for tree in trees:
        for path, fails, risk in _leaves(tree.tree_, columns):
            shares = _shares(fails[: len(x)], fails[len(x) :], len(path))
            for outcome in np.flatnonzero(risk):
                values[path, outcome] += risk[outcome] * shares
    values = values.transpose(2, 0, 1) / (len(trees) * len(background))
    base = forest.predict_proba(background).mean(axis=0)
    return Shapley(values, np.zeros_like(values), base, forest.predict_proba(x))


def _leaves(tree: Any, columns: Floats) -> Iterator[tuple[list[int], Ints, Floats]]:
    """Each leaf's columns, a bit for each of them that turns a row away, and the leaf's risks."""
    left, right, asked, cut = tree.children_left, tree.children_right, tree.feature, tree.threshold
    gaps_go_left, risks = tree.missing_go_to_left, tree.value[:, 0]
    waiting: list[tuple[int, list[int], Ints]] = [(0, [], np.zeros(columns.shape[1], np.int64))]
    while waiting:
        node, path, fails = waiting.pop()
        if left[node] < 0:
            yield path, fails, risks[node]
            continue
        column = int(asked[node])
        path = path if column in path else [*path, column]
        if len(path) > _MOST_ON_A_PATH:
            raise ModelError(
                f"A tree asks about more than {_MOST_ON_A_PATH} columns on one path.",
                "Explain it with workup.explain.shapley.shapley, which takes any model.",
            )
        own, bit = columns[column], 1 << path.index(column)
        goes_right = own > cut[node] if gaps_go_left[node] else ~(own <= cut[node])
        waiting.append((left[node], path, fails | goes_right * bit))
        waiting.append((right[node], path, fails | ~goes_right * bit))


def _shares(patients: Ints, background: Ints, width: int) -> Floats:
    """By (column of the path, patient): its share of a leaf worth 1, summed over the background."""
    ours, back = np.unique(patients, return_inverse=True)
    theirs, counts = np.unique(background, return_counts=True)
    reached = ((theirs[:, None] & ours) == 0) * counts[:, None]
    from_us, from_them = np.bitwise_count(theirs)[:, None], np.bitwise_count(ours)
    places = _PLACES[:width, None]
    gains = (theirs >> places & 1) @ (reached * _WEIGHTS[from_us, from_them])
    losses = (ours >> places & 1) * (reached * _WEIGHTS[from_them, from_us]).sum(axis=0)
    return np.asarray((gains - losses).take(back, axis=1))
