"""The trees of a wide table's hazards, taken apart. See `outcomes/terms.py`."""

from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from workup.core.arrays import Bools, PredictFunction
from workup.core.protocols import Fitted
from workup.explain.scoring import Sum
from workup.models.family import Encoded
from workup.outcomes import terms
from workup.outcomes.time.trees import HazardTrees


def in_terms(model: Fitted, width: int) -> PredictFunction:
    return terms.in_terms(model, width, _own)


def _own(model: Encoded, gappy: Bools) -> Sum | None:
    if not isinstance(trees := model.fitted, HazardTrees):
        return None
    edges = pairwise(np.cumsum([0, *(len(cause.boosters) for cause in trees.causes)]))
    scores: Any = tuple(terms.StandIn(itemgetter(np.s_[:, first:last])) for first, last in edges)
    finish = replace(trees, causes=scores).predict
    return terms.by_booster(model, trees.causes, finish, gappy, are_sums=True)
