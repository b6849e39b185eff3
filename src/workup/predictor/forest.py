"""Exact Shapley values of workup's own forests, for the user's raw columns."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.protocols import Fitted
from workup.explain.forest import Tree, tree_values
from workup.models.families.forests import Forest
from workup.models.learner import Encoded
from workup.models.tuning.search import Chosen

ExactRoute = Callable[[Floats, Floats, Ints], Floats]
"""From patients, background rows and each column's player to values by (patient, player, class)."""


def exact_route(model: Fitted, most_leaves: int) -> ExactRoute | None:
    """None unless the risk is the plain mean of trees, with few enough leaves: they set the cost.

    Recalibration and another prevalence bend that mean, so its values would no longer add up.
    """
    if isinstance(model, Chosen):
        return exact_route(model.model, most_leaves)
    if not (isinstance(model, Encoded) and isinstance(forest := model.classifier, Forest)):
        return None
    leaves = np.count_nonzero(forest.left[: forest.starts[-1]] < 0)
    return partial(_values, model, forest) if leaves <= most_leaves else None


def trees_of(forest: Forest) -> list[Tree]:
    no_gaps = np.zeros(len(forest.left), dtype=bool)
    by_node: Any = forest.left, forest.right, forest.column, forest.threshold, no_gaps, forest.value
    return [Tree(*(each[start:end] for each in by_node)) for start, end in pairwise(forest.starts)]


def _values(model: Encoded, forest: Forest, x: Floats, background: Floats, players: Ints) -> Floats:
    """The columns that encode a category or a gap all play for their raw predictor."""
    encoder = model.encoder
    found = tree_values(trees_of(forest), encoder(x), encoder(background), players[encoder.source])
    if found.shape[2] == 1:  # Of two classes, the leaves hold the second alone.
        found = np.concatenate([-found, found], axis=2)
    values = np.zeros((*found.shape[:2], model.classes))
    values[..., model.seen] = found
    return values
