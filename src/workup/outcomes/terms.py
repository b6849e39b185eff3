"""A model of a wide table, taken apart into terms that each read few columns.

Explaining changes every column in turn, and so costs the square of the columns. A few trees, or a
stretch of a linear score, need only be asked about their own.
"""

from collections.abc import Callable, Iterator, Sequence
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
from workup.models.trees.arrays import Trees
from workup.models.trees.boosters import Boosters
from workup.models.tuning.search import TunedModel
from workup.models.vote import Voters
from workup.models.wrappers import AfterTransform

_FEW = 100
"""Columns. Below this, a further call costs more than narrower rows save."""

OwnTerms = Callable[[Encoded, Bools], Sum | None]
"""Takes apart the families that only one kind of outcome has, given the columns with gaps."""


def in_terms(model: Fitted, width: int, own: OwnTerms | None = None) -> PredictFunction:
    """`model.predict`, as a `Sum` where that is less work to explain."""
    if width <= _FEW:
        return model.predict

    @lru_cache(maxsize=2)
    def given(gappy: bytes) -> PredictFunction:
        return _cheapest(model, np.frombuffer(gappy, dtype=bool), own)

    if isinstance(risk := given(bytes(width)), Sum):
        return replace(risk, with_gaps=lambda gappy: given(gappy.tobytes()))
    return risk


def _cheapest(model: Fitted, gappy: Bools, own: OwnTerms | None) -> PredictFunction:
    """For rows in which only the `gappy` columns have gaps."""
    if (width := len(gappy)) <= _FEW:
        return model.predict
    risk = _split(model, gappy, own)
    return risk if _work(risk, width) < width**2 else model.predict


def _work(risk: PredictFunction, width: int) -> int:
    if isinstance(risk, Sum):
        return sum(_work(term.function, len(term.columns)) for term in risk.terms)
    return width**2


class StandIn(Fitted, FittedFamily):
    """A plain function, in the place of a wrapper's model or of an encoder's family."""

    def __init__(self, function: Callable[[Floats], Floats], deals_draws: bool = False) -> None:
        self._function, self._deals_draws = function, deals_draws

    @property
    def deals_draws(self) -> bool:
        return self._deals_draws

    def predict(self, x: Floats) -> Floats:
        return self._function(x)


def _split(model: Fitted, gappy: Bools, own: OwnTerms | None) -> PredictFunction:
    columns = np.arange(len(gappy))
    match model:
        case TunedModel() | Recalibrated() | AtPrevalence():
            inner = Term(columns, _split(model.model, gappy, own))
            return Sum(model.predict, [inner], replace(model, model=StandIn(np.asarray)).predict)
        case Voters(hard=False):
            shares = zip(model.members, np.divide(model.weights, sum(model.weights)), strict=True)
            return Sum(model.predict, [Term(columns, _split(m, gappy, own), w) for m, w in shares])
        case AfterTransform(transform=SelectedFeatures(places=places)):
            kept = Term(np.array(places), _cheapest(model.model, gappy[list(places)], own))
            return Sum(model.predict, [kept])
        case Encoded(fitted=Trees() as forest):
            return in_groves(model, forest, gappy)
        case Encoded(fitted=Boosters() as trees):
            return _on_used_columns(model, trees.boosters, gappy)
        case Encoded(fitted=Regression(basis, slopes, intercept, link), draws=False) if not (
            len(basis.curved) or len(basis.pairs)
        ):
            return in_stretches(model, slopes, lambda scores: link(scores + intercept), gappy)
        case Encoded() if own:
            return own(model, gappy) or model.predict
    return model.predict


def _narrowed(model: Encoded, used: Ints, predict: PredictFunction, gappy: Bools) -> Term:
    """The model with `predict`, a function of the `used` encoded columns alone, in its place."""
    columns, encoder, places = model.encoder.narrowed(used, gappy)
    is_all = len(places) == len(encoder.source)
    narrow = predict if is_all else lambda z: predict(z.take(places, axis=-1))
    fitted = StandIn(narrow, model.fitted.deals_draws)
    return Term(columns, replace(model, encoder=encoder, fitted=fitted).predict)


def in_stretches(model: Encoded, slopes: Floats, link: PredictFunction, gappy: Bools) -> Sum:
    """`link` gives predictions from the weighted sums of the encoded columns."""

    def stretch(used: Ints) -> Term:
        columns, encode, places = model.encoder.narrowed(used, gappy)
        own = np.zeros((len(encode.source), len(slopes)))
        own[places] = slopes[:, used].T
        return Term(columns, lambda x: encode(x) @ own)

    order = np.argsort(model.encoder.source, kind="stable")
    stretches = [stretch(used) for used in np.array_split(order, 2 * len(order) // _FEW + 1)]
    return Sum(model.predict, stretches, replace(model, fitted=StandIn(link)).of_encoded)


def _groups(count: int, asked: Callable[[int, int], Ints]) -> list[tuple[int, int]]:
    """Runs of trees, of whichever length is least work. `asked` gives a run's columns."""
    groupings = (list(pairwise([*range(0, count, size), count])) for size in (count, 25, 10, 3))
    return min(groupings, key=lambda groups: sum(len(asked(*g)) ** 2 + _FEW**2 for g in groups))


def in_groves(
    model: Encoded,
    forest: Trees,
    gappy: Bools,
    family: Callable[[Trees], FittedFamily] = lambda trees: trees,
) -> Sum:
    """The `family` of a forest must predict the mean of what it would with each tree."""
    count, starts = len(forest.gains), forest.starts

    def asked(first: int, last: int) -> Ints:
        """A leaf's column is negative. It counts as column 0, so that no term is left empty."""
        return np.unique(forest.column[starts[first] : starts[last]].clip(0))

    def grove(first: int, last: int) -> Term:
        used, nodes = asked(first, last), slice(starts[first], starts[last])
        trees = type(forest)(
            starts[first : last + 1] - starts[first],
            forest.left[nodes],
            forest.right[nodes],
            used.searchsorted(forest.column[nodes]),
            forest.threshold[nodes],
            forest.value[nodes],
            forest.gains[first:last, used],
        )

        def predict(z: Floats) -> Floats:
            """Each tree gets the draw that it has in the whole forest."""
            return family(trees).predict(np.roll(z, -first, axis=1) if z.ndim == 3 else z)

        term = _narrowed(model, used, predict, gappy)
        return term._replace(weight=(last - first) / count)

    return Sum(model.predict, [grove(*group) for group in _groups(count, asked)])


def _widened(model: Encoded, z: Floats, used: Ints) -> Any:
    """LightGBM takes rows of its full width only, but they may be sparse."""
    from scipy.sparse import csr_matrix

    cells: Any = z.ravel(), np.tile(used, len(z)), np.arange(len(z) + 1) * len(used)
    return csr_matrix(cells, (len(z), len(model.encoder.source)))


def _split_on(splits: Ints) -> Ints:
    """Column 0 always counts, so that no term is left empty."""
    return np.union1d(np.flatnonzero(splits), [0])


def _on_used_columns(model: Encoded, boosters: Sequence[Any], gappy: Bools) -> Sum:
    """One term, for a family that shows its rows to nothing but these LightGBM models."""
    used = _split_on(np.sum([each.feature_importance("split") for each in boosters], axis=0))
    term = _narrowed(model, used, lambda z: model.fitted.predict(_widened(model, z, used)), gappy)
    return Sum(model.predict, [term])


def by_booster(
    model: Encoded,
    parts: Sequence[Boosters],
    finish: PredictFunction,
    gappy: Bools,
    *,
    are_sums: bool = False,
) -> Sum:
    """`finish` gives predictions from the scores of all `parts`, side by side.

    If those `are_sums` of their trees, with no link, each LightGBM model is taken apart too.
    """
    boosters = [(booster, part.trees) for part in parts for booster in part.boosters]
    if model.draws and gappy.any():  # The mean over a gap's draws is taken after `finish`.
        return _on_used_columns(model, [booster for booster, _ in boosters], gappy)

    def terms(booster: Any, trees: int, place: Floats) -> Iterator[Term]:
        count = max(min(trees, booster.current_iteration()), 1)

        @lru_cache
        def splits(trees: int) -> Any:
            return booster.feature_importance("split", trees) if trees else 0

        def asked(first: int, last: int) -> Ints:
            return _split_on(splits(last) - splits(first))

        def run(first: int, last: int) -> Term:
            columns, encode, places = model.encoder.narrowed(used := asked(first, last), gappy)

            def scores(x: Floats) -> Floats:
                z = _widened(model, encode(x).take(places, axis=1), used)
                return np.outer(booster.predict(z, first, last - first, num_threads=1), place)

            return Term(columns, scores)

        return (run(*group) for group in (_groups(count, asked) if are_sums else [(0, count)]))

    places = zip(boosters, np.eye(len(boosters)), strict=True)
    found = [term for each, place in places for term in terms(*each, place)]
    return Sum(model.predict, found, replace(model, fitted=StandIn(finish)).of_encoded)
