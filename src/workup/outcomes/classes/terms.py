"""A model of a wide table, taken apart into terms that each read few columns.

Explaining changes every column in turn, and so costs the square of the columns. A few trees, or a
stretch of a linear score, need only be asked about their own.
"""

from collections.abc import Callable
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints, PredictFunction
from workup.core.protocols import Fitted
from workup.explain.scoring import Sum, Term
from workup.models.calibration import AtPrevalence, Recalibrated
from workup.models.encoding import Encoder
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
    risk = _split(model, np.arange(width))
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


def _split(model: Fitted, columns: Ints) -> PredictFunction:
    match model:
        case TunedModel() | Recalibrated() | AtPrevalence():
            inner = Term(columns, _split(model.model, columns))
            return Sum(model.predict, [inner], replace(model, model=_StandIn(np.asarray)).predict)
        case Voters(hard=False):
            shares = zip(model.members, np.divide(model.weights, sum(model.weights)), strict=True)
            return Sum(model.predict, [Term(columns, _split(m, columns), w) for m, w in shares])
        case AfterTransform(transform=SelectedFeatures(places=places)):
            kept = Term(np.array(places), in_terms(model.model, len(places)))
            return Sum(model.predict, [kept])
        case Encoded(fitted=Forest() as forest):
            return Sum(model.predict, _groves(model, forest))
        case Encoded(fitted=LightTrees() as trees):
            return Sum(model.predict, [_boosted(model, trees)])
        case Encoded(fitted=Linear(coefficients=slopes) as linear):
            return _linear(model, slopes, replace(linear, coefficients=np.eye(len(slopes))).predict)
        case Encoded(fitted=Regression(basis, slopes, intercept, link)) if not (
            len(basis.curved) or len(basis.pairs)
        ):
            return _linear(model, slopes, lambda scores: link(scores + intercept))
        case Encoded(fitted=Margin(own, line)) if type(own).__name__ in _LINEAR_MARGINS:
            return _linear(model, np.atleast_2d(own.coef_), lambda s: line(s + own.intercept_))
    return model.predict


def _narrowed(encoder: Encoder, used: Ints) -> tuple[Ints, Encoder]:
    """The raw columns behind these encoded ones, and an encoder from those alone to these."""
    columns, source = np.unique(encoder.source[used], return_inverse=True)
    kept = {field.name: getattr(encoder, field.name)[used] for field in fields(encoder)}
    return columns, replace(Encoder(**kept), source=source)


def _linear(model: Encoded, slopes: Floats, link: Callable[[Floats], Floats]) -> Sum:
    """`link` gives probabilities from the weighted sums of the encoded columns."""

    def stretch(used: Ints) -> Term:
        columns, encode = _narrowed(model.encoder, used)
        return Term(columns, lambda x: encode(x) @ slopes[:, used].T)

    order = np.argsort(model.encoder.source, kind="stable")
    stretches = [stretch(used) for used in np.array_split(order, 2 * len(order) // _FEW + 1)]
    return Sum(model.predict, stretches, replace(model, fitted=_StandIn(link)).of_encoded)


def _groves(model: Encoded, forest: Forest) -> list[Term]:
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
        columns, encoder = _narrowed(model.encoder, used)
        risk = replace(model, encoder=encoder, fitted=trees).predict
        return Term(columns, risk, (last - first) / count)

    groupings = (list(pairwise([*range(0, count, size), count])) for size in (count, 25, 10, 3))
    best = min(groupings, key=lambda groups: sum(len(asked(*g)) ** 2 + _FEW**2 for g in groups))
    return [grove(*group) for group in best]


def _boosted(model: Encoded, trees: LightTrees) -> Term:
    """LightGBM takes rows of its full width only, but they may be sparse."""
    from scipy.sparse import csr_matrix

    splits = sum(booster.feature_importance("split") for booster in trees.boosters)
    used = np.union1d(np.flatnonzero(splits), [0])
    columns, encoder = _narrowed(model.encoder, used)

    def proba(z: Floats) -> Floats:
        cells: Any = z.ravel(), np.tile(used, len(z)), np.arange(len(z) + 1) * len(used)
        return trees.predict(csr_matrix(cells, (len(z), len(model.encoder.source))))

    return Term(columns, replace(model, encoder=encoder, fitted=_StandIn(proba)).predict)
