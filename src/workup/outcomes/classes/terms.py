"""A model of a wide table, taken apart into terms that each read few columns.

Explaining changes every column in turn, and so costs the square of the columns. A few trees, or a
stretch of a linear score, need only be asked about their own.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from workup.core.arrays import Bools, Floats, Ints, PredictFunction
from workup.core.protocols import Fitted
from workup.explain.scoring import Sum, Term
from workup.models.calibration import AtPrevalence, Recalibrated
from workup.models.family import Encoded, FittedFamily
from workup.models.regression.families import Regression
from workup.models.screening import SelectedFeatures
from workup.models.tuning.search import TunedModel
from workup.models.vote import Voters
from workup.models.wrappers import AfterTransform
from workup.outcomes.classes.families.boosting import LightTrees
from workup.outcomes.classes.families.forests import Forest
from workup.outcomes.classes.families.margins import Margin
from workup.outcomes.classes.families.simple import Linear

_FEW = 100
"""Columns. Below this, a further call costs more than narrower rows save."""
_LINEAR_MARGINS = ("LinearSVC", "RidgeClassifier")


def in_terms(model: Fitted, width: int) -> PredictFunction:
    """`model.risk`, as a `Sum` where that is less work to explain."""
    if width <= _FEW:
        return model.predict

    @lru_cache(maxsize=2)
    def given(gappy: bytes) -> PredictFunction:
        return _cheapest(model, np.frombuffer(gappy, dtype=bool))

    if isinstance(risk := given(bytes(width)), Sum):
        return replace(risk, with_gaps=lambda gappy: given(gappy.tobytes()))
    return risk


def _cheapest(model: Fitted, gappy: Bools) -> PredictFunction:
    """For rows in which only the `gappy` columns have gaps."""
    if (width := len(gappy)) <= _FEW:
        return model.predict
    risk = _split(model, gappy)
    return risk if _work(risk, width) < width**2 else model.predict


def _work(risk: PredictFunction, width: int) -> int:
    if isinstance(risk, Sum):
        return sum(_work(term.function, len(term.columns)) for term in risk.terms)
    return width**2


class _StandIn(Fitted, FittedFamily):
    """A plain function, in the place of a wrapper's model or of an encoder's classifier."""

    def __init__(self, function: Callable[[Floats], Floats]) -> None:
        self._function = function

    def predict(self, x: Floats) -> Floats:
        return self._function(x)


def _split(model: Fitted, gappy: Bools) -> PredictFunction:
    columns = np.arange(len(gappy))
    match model:
        case TunedModel() | Recalibrated() | AtPrevalence():
            inner = Term(columns, _split(model.model, gappy))
            return Sum(model.predict, [inner], replace(model, model=_StandIn(np.asarray)).predict)
        case Voters(hard=False):
            shares = zip(model.members, np.divide(model.weights, sum(model.weights)), strict=True)
            return Sum(model.predict, [Term(columns, _split(m, gappy), w) for m, w in shares])
        case AfterTransform(transform=SelectedFeatures(places=places)):
            kept = Term(np.array(places), _cheapest(model.model, gappy[list(places)]))
            return Sum(model.predict, [kept])
        case Encoded(fitted=Forest() as forest):
            return Sum(model.predict, _groves(model, forest, gappy))
        case Encoded(fitted=LightTrees() as trees):
            return Sum(model.predict, [_boosted(model, trees, gappy)])
        case Encoded(fitted=Linear(coefficients=slopes) as linear, draws=False):
            link = replace(linear, coefficients=np.eye(len(slopes))).predict
            return _linear(model, slopes, link, gappy)
        case Encoded(fitted=Regression(basis, slopes, intercept, link), draws=False) if not (
            len(basis.curved) or len(basis.pairs)
        ):
            return _linear(model, slopes, lambda scores: link(scores + intercept), gappy)
        case Encoded(fitted=Margin(own, line), draws=False) if (
            type(own).__name__ in _LINEAR_MARGINS
        ):
            return _linear(
                model, np.atleast_2d(own.coef_), lambda s: line(s + own.intercept_), gappy
            )
    return model.predict


def _narrowed(model: Encoded, used: Ints, predict: PredictFunction, gappy: Bools) -> Term:
    """The model with `predict`, a function of the `used` encoded columns alone, in its place."""
    columns, encoder, places = model.encoder.narrowed(used, gappy)
    is_all = len(places) == len(encoder.source)
    fitted = _StandIn(predict if is_all else lambda z: predict(z.take(places, axis=1)))
    return Term(columns, replace(model, encoder=encoder, fitted=fitted).predict)


def _linear(model: Encoded, slopes: Floats, link: Callable[[Floats], Floats], gappy: Bools) -> Sum:
    """`link` gives probabilities from the weighted sums of the encoded columns."""

    def stretch(used: Ints) -> Term:
        columns, encode, places = model.encoder.narrowed(used, gappy)
        own = np.zeros((len(encode.source), len(slopes)))
        own[places] = slopes[:, used].T
        return Term(columns, lambda x: encode(x) @ own)

    order = np.argsort(model.encoder.source, kind="stable")
    stretches = [stretch(used) for used in np.array_split(order, 2 * len(order) // _FEW + 1)]
    return Sum(model.predict, stretches, replace(model, fitted=_StandIn(link)).of_encoded)


def _groves(model: Encoded, forest: Forest, gappy: Bools) -> list[Term]:
    """The trees, in groups of whichever size is least work."""
    count, starts = len(forest.starts) - 1, forest.starts

    def asked(first: int, last: int) -> Ints:
        """A leaf's column is negative. It counts as column 0, so that no term is left empty."""
        return np.unique(forest.column[starts[first] : starts[last]].clip(0))

    def grove(first: int, last: int) -> Term:
        used, nodes = asked(first, last), slice(starts[first], starts[last])
        trees = Forest(
            starts[first : last + 1] - starts[first],
            forest.left[nodes],
            forest.right[nodes],
            used.searchsorted(forest.column[nodes]),
            forest.threshold[nodes],
            forest.value[nodes],
            forest.gains[first:last, used],
        )
        return _narrowed(model, used, trees.predict, gappy)._replace(weight=(last - first) / count)

    groupings = (list(pairwise([*range(0, count, size), count])) for size in (count, 25, 10, 3))
    best = min(groupings, key=lambda groups: sum(len(asked(*g)) ** 2 + _FEW**2 for g in groups))
    return [grove(*group) for group in best]


def _boosted(model: Encoded, trees: LightTrees, gappy: Bools) -> Term:
    """LightGBM takes rows of its full width only, but they may be sparse."""
    from scipy.sparse import csr_matrix

    splits = sum(booster.feature_importance("split") for booster in trees.boosters)
    used = np.union1d(np.flatnonzero(splits), [0])

    def proba(z: Floats) -> Floats:
        cells: Any = z.ravel(), np.tile(used, len(z)), np.arange(len(z) + 1) * len(used)
        return trees.predict(csr_matrix(cells, (len(z), len(model.encoder.source))))

    return _narrowed(model, used, proba, gappy)
