"""Exact Shapley values of the catalogue's forests and the user's own, for the raw columns."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.protocols import Fitted
from workup.explain.forest import Tree, scikit_trees, tree_values
from workup.models.family import Encoded, FittedFamily
from workup.models.tuning.search import TunedModel
from workup.outcomes.classes.families.forests import Forest
from workup.outcomes.classes.families.simple import Estimator

ExactRoute = Callable[[Floats, Floats, Ints], Floats]
"""From patients, background rows and each column's player to values by (patient, player, class).
No row may have a gap."""


def exact_route(model: Fitted, most_leaves: int) -> ExactRoute | None:
    """None unless the risk is the plain mean of trees, with few enough leaves: they set the cost.

    Recalibration and another prevalence bend that mean, so its values would no longer add up.
    """
    if isinstance(model, TunedModel):
        return exact_route(model.model, most_leaves)
    if not (isinstance(model, Encoded) and (trees := trees_of(model.fitted))):
        return None
    leaves = sum(np.count_nonzero(tree.left < 0) for tree in trees)
    return partial(_values, model, trees) if leaves <= most_leaves else None


def trees_of(classifier: FittedFamily) -> list[Tree]:
    """The trees whose mean it is; none if it is anything else."""
    match classifier:
        case Forest() as f:
            no_gaps = np.zeros(len(f.left), dtype=bool)
            by_node: Any = f.left, f.right, f.column, f.threshold, no_gaps, f.value
            return [Tree(*(each[a:b] for each in by_node)) for a, b in pairwise(f.starts)]
        case Estimator(own) if _is_plain_forest(own):
            return scikit_trees(own)
    return []


def _is_plain_forest(estimator: Any) -> bool:
    """A subclass does not count: it may predict in another way."""
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    return type(estimator) in (RandomForestClassifier, ExtraTreesClassifier, DecisionTreeClassifier)


def _values(
    model: Encoded, trees: list[Tree], x: Floats, background: Floats, players: Ints
) -> Floats:
    """The columns that encode a category all play for their raw predictor."""
    if np.isnan(x).any() or np.isnan(background).any():
        raise ValueError("A gap is filled from other columns, which the trees' paths do not show.")
    encoder = model.encoder
    found = tree_values(trees, encoder(x), encoder(background), players[encoder.source])
    values = np.zeros((*found.shape[:2], model.outputs))
    values[..., model.seen] = found
    return values
