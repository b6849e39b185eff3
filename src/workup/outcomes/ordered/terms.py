"""The trees of a wide table's levels, taken apart. See `outcomes/terms.py`."""

from typing import cast

import numpy as np

from workup.core.arrays import Bools, PredictFunction
from workup.core.protocols import Fitted
from workup.explain.scoring import Sum
from workup.models.family import Encoded
from workup.models.trees.arrays import Trees
from workup.models.trees.boosters import Boosters
from workup.outcomes import terms
from workup.outcomes.ordered.catalogue import AtEachCut


def in_terms(model: Fitted, width: int) -> PredictFunction:
    return terms.in_terms(model, width, _own)


def _own(model: Encoded, gappy: Bools) -> Sum | None:
    match model.fitted:
        case AtEachCut(Trees() as forest):  # The risks in one leaf never cross.
            return terms.in_groves(model, forest, gappy, AtEachCut)
        case AtEachCut(Boosters() as cuts):
            finish = AtEachCut(cast(Boosters, terms.StandIn(np.asarray))).predict
            return terms.by_booster(model, [cuts], finish, gappy)
    return None
