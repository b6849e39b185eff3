"""Exact Shapley values of a forest, for many patients at once.

A mixture of a patient and a background row reaches a leaf only if no column of the leaf's path
fails for both. It then needs from the patient the columns that fail for the background row, and
the other way round, and such a game has Shapley values in closed form. Rows that fail the same
columns are alike to the leaf, so each distinct pattern is worked out once.
"""

from collections.abc import Iterator, Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import ModelError
from workup.explain.shapley import Shapley

MOST_ON_A_PATH = 63
_COUNTS = range(MOST_ON_A_PATH + 1)
# By (columns needed from one side, from the other): the weight of each column of the first side.
_WEIGHTS = np.array([[a and 1 / (a * comb(a + b, a)) for b in _COUNTS] for a in _COUNTS])


class Tree(NamedTuple):
    """By node. A leaf has no `left`: it is negative."""

    left: Ints
    right: Ints
    column: Ints
    cut: Floats
    gaps_go_left: Bools
    risks: Floats
    """By class; of two classes, the second alone."""


def scikit_trees(forest: Any) -> list[Tree]:
    """Of scikit-learn's random forest, extra trees or single tree."""
    return [
        Tree(
            *(t.children_left, t.children_right, t.feature, t.threshold),
            *(t.missing_go_to_left, t.value[:, 0, int(forest.n_classes_ == 2) :]),
        )
        for t in (each.tree_ for each in getattr(forest, "estimators_", [forest]))
    ]


def forest_shapley(forest: Any, x: Floats, background: Floats) -> Shapley:
    """For scikit-learn's random forest, extra trees or single tree, fitted to the rows as given.

    Parameters
    ----------
    forest
        The fitted classifier.
    x, background
        The rows to explain, and those that they are compared with.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> x = np.array([[0.0, 5.0], [1.0, 5.0]])
    >>> forest_shapley(DecisionTreeClassifier().fit(x, [0, 1]), x[1:], x[:1]).values[0, :, 1]
    array([1., 0.])
    """
    values = tree_values(scikit_trees(forest), x, background, np.arange(x.shape[1]))
    base = forest.predict_proba(background).mean(axis=0)
    values = values[..., : len(base)]  # A forest may have seen one class only.
    return Shapley(values, np.zeros_like(values), base, forest.predict_proba(x))


def tree_values(trees: Sequence[Tree], x: Floats, background: Floats, players: Ints) -> Floats:
    """By (patient, player, class), for the mean of the trees.

    Columns with the same number in `players` change together and get one value between them.
    """
    # Trees compare in single precision.
    columns = np.vstack([x, background]).astype(np.float32).T.astype(np.float64, order="C")
    values = np.zeros((players.max() + 1, trees[0].risks.shape[1], len(x)))
    if len(x) == 1 and len(values) <= MOST_ON_A_PATH:
        values[..., 0] = sum(_of_one_patient(trees, columns, players))
    else:
        for tree in trees:
            for path, fails, risk in _leaves(tree, columns, players.tolist()):
                shares = _shares(fails[: len(x)], fails[len(x) :], len(path))
                for outcome in np.flatnonzero(risk):
                    values[path, outcome] += risk[outcome] * shares
    if values.shape[1] == 1:  # The first of two classes loses what the second gains.
        values = np.concatenate([-values, values], axis=1)
    return values.transpose(2, 0, 1) / (len(trees) * len(background))


def _of_one_patient(trees: Sequence[Tree], columns: Floats, players: Ints) -> Iterator[Floats]:
    """By (player, class): the shares of the leaves at each depth, summed over the background.

    One patient has no patterns to share. So they go down all trees at once with each background
    row, and both ways where the two part; a bit marks each player that a way needs from either.
    """
    left, right, column, cut, gaps_go_left, risks = map(np.concatenate, zip(*trees, strict=True))
    sizes, places = [len(tree.left) for tree in trees], np.arange(players.max() + 1)[:, None]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.array([left, right]) + np.repeat(roots, sizes)
    ways = np.reshape(np.meshgrid(roots, np.arange(1, columns.shape[1]), 0, 0), (4, -1))
    while ways.size:
        ended = left[ways[0]] < 0
        leaf, _, *needed = ways.compress(ended, axis=1)
        for sign, (own, other) in ((1, needed), (-1, needed[::-1])):
            weights = sign * _WEIGHTS[np.bitwise_count(own), np.bitwise_count(other)]
            yield (own >> places & 1) @ (weights[:, None] * risks[leaf])
        node, row, ours, theirs = ways.compress(~ended, axis=1)
        us, them = (
            children[np.where(np.isnan(v), gaps_go_left[node] == 0, v > cut[node]) * 1, node]
            for v in (columns[column[node], 0], columns[column[node], row])
        )
        bit = (us != them) << players[column[node]]
        with_us = np.compress(theirs & bit == 0, [us, row, ours | bit, theirs], axis=1)
        with_them = np.compress(bit & ~ours, [them, row, ours, theirs | bit], axis=1)
        ways = np.hstack([with_us, with_them])


def _leaves(
    tree: Tree, columns: Floats, players: list[int]
) -> Iterator[tuple[list[int], Ints, Floats]]:
    """Each leaf's players, a bit for each of them that turns a row away, and the leaf's risks."""
    waiting: list[tuple[int, list[int], Ints]] = [(0, [], np.zeros(columns.shape[1], np.int64))]
    while waiting:
        node, path, fails = waiting.pop()
        if tree.left[node] < 0:
            if tree.risks[node].any():
                yield path, fails, tree.risks[node]
            continue
        own, player, cut = columns[tree.column[node]], players[tree.column[node]], tree.cut[node]
        path = path if player in path else [*path, player]
        if len(path) > MOST_ON_A_PATH:
            raise ModelError(
                f"A tree asks about more than {MOST_ON_A_PATH} columns on one path.",
                "Explain it with workup.explain.shapley.shapley, which takes any model.",
            )
        bit = 1 << path.index(player)
        goes_right = own > cut if tree.gaps_go_left[node] else ~(own <= cut)
        waiting.append((tree.left[node], path, fails | goes_right * bit))
        waiting.append((tree.right[node], path, fails | ~goes_right * bit))


def _shares(patients: Ints, background: Ints, width: int) -> Floats:
    """By (column of the path, patient): its share of a leaf worth 1, summed over the background."""
    ours, back = np.unique(patients, return_inverse=True)
    theirs, counts = np.unique(background, return_counts=True)
    reached = ((theirs[:, None] & ours) == 0) * counts[:, None]
    from_us, from_them = np.bitwise_count(theirs)[:, None], np.bitwise_count(ours)
    places = np.arange(width)[:, None]
    gains = (theirs >> places & 1) @ (reached * _WEIGHTS[from_us, from_them])
    losses = (ours >> places & 1) * (reached * _WEIGHTS[from_them, from_us]).sum(axis=0)
    return np.asarray((gains - losses).take(back, axis=1))
