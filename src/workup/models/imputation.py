"""Gaps filled from the other predictors, by chained equations that never see the outcome.

A regression takes each gap's conditional mean. Any other model could tell such a mean from a
measured value, and so learn who was measured; and a tree would take 0.4 of a yes for a no. Those
get values that similar patients had (predictive mean matching): one in training, and several for a
new patient, whose predictions are averaged. A forest is an average already, so each of its trees
takes just one.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from workup.core.arrays import Bools, Floats, Ints, rng_for
from workup.core.findings import SMALLEST_GROUP
from workup.models.pooling import pooled

DRAWS = 8
PASSES = 8
MOST_READ = 100
"""Terms that others may be filled from. The limit keeps the work in proportion to the columns."""
MOST_PATIENTS = 3000
_NEIGHBOURS, _NEIGHBOURS_IF_WIDE = 16, 3
_PATIENTS_A_NEIGHBOUR = 10
"""So the weights are at most a tenth as many as the table's cells: too few to rebuild a row."""
_MOST_BANDS, _PATIENTS_A_BAND = 16, 16
_RIDGE = 3.0
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Imputer:
    """Each array has a row for each term, which is an encoded and standardised column."""

    neighbours: Ints
    weights: Floats
    constant: Floats
    low: Floats
    high: Floats
    """The ends of the measured values. A drawn level takes them to the last bit: a tree's
    threshold can lie so close to a value that a rounding error would cross it."""
    is_read: Bools
    """Whether it may be a neighbour. These are filled first, in turn, `passes` times over."""
    edges: Floats
    """They cut a term's conditional means into bands."""
    values: Floats
    """By (term, band, draw): evenly spaced quantiles of the values measured in that band."""
    category: Ints
    """Equal for the levels of one category, of which a draw has just one; otherwise -1."""
    passes: int

    @classmethod
    def fit(
        cls, z: Floats, ends: Floats, source: Ints, is_level: Bools, is_gap: Bools
    ) -> "Imputer":
        """From one row a patient, with NaN for a gap. Terms of one `source` go missing together.

        `ends` are each term's lowest and highest value.
        """
        measured = ~np.isnan(z)
        is_wide = np.count_nonzero(~is_gap) > MOST_READ
        shuffled = rng_for(0, "neighbours").permutation(np.flatnonzero(~is_gap))
        fullest = shuffled[np.argsort(-measured.sum(axis=0)[shuffled], kind="stable")]
        read = np.sort(fullest[:MOST_READ])
        most = min(_NEIGHBOURS_IF_WIDE if is_wide else _NEIGHBOURS, len(read))
        count = int(np.clip(len(z) // _PATIENTS_A_NEIGHBOUR, 1, most))
        neighbours = _most_related(z, source, read, count)
        constant, weights, _ = regressions(z, neighbours, source, len(read))
        known = np.nan_to_num(z)
        means = constant + sum(
            known[:, n] * w for n, w in zip(neighbours.T, weights.T, strict=True)
        )
        edges, values = _bands(np.where(measured, means, np.nan), _shareable(z))
        low, high = ends
        is_read = np.isin(np.arange(len(source)), read)
        category = np.where(
            is_level & (np.bincount(source[is_level], minlength=source.max() + 1)[source] > 1),
            source,
            -1,
        )
        passes = 1 if is_wide else PASSES
        return cls(
            neighbours, weights, constant, low, high, is_read, edges, values, category, passes
        )

    @property
    def content(self) -> bytes:
        return b"".join(np.asarray(getattr(self, field.name)).tobytes() for field in fields(self))

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        """A mean is held within the measured values. A level's share may run from -1 to 2, so that
        a category's shares still add up to 1: a sum that differed would mark the gap."""
        room = np.where(self.category >= 0, self.high - self.low, 0)
        return self.low - room, self.high + room

    @cached_property
    def _chain(self) -> Floats:
        """Among the terms that are read: a row of weights for each, and then its constant."""
        read = np.flatnonzero(self.is_read)
        chain = np.zeros((len(read), len(read) + 1))
        places = read.searchsorted(self.neighbours[read])
        np.add.at(chain, (np.arange(len(read))[:, None], places), self.weights[read])
        chain[:, -1] = self.constant[read]
        return chain

    def fill(self, z: Floats, gaps: Bools) -> None:
        """Put conditional means into the `gaps` of `z`, which hold their starting values."""
        read = np.flatnonzero(self.is_read)
        counts = gaps[:, read].sum(axis=1)
        # A lone gap is settled by one pass.
        for rows, passes in ((counts == 1, 1), (counts > 1, self.passes)):
            if not rows.any():
                continue
            cells = np.ix_(rows, read)
            blank = np.ascontiguousarray(gaps[cells].T)
            terms = np.ones((len(read) + 1, blank.shape[1]))
            terms[:-1] = z[cells].T
            some = np.flatnonzero(blank.any(axis=1))
            # A measured value is its own lower and upper end, and so stays.
            ends = (np.where(blank[some], e[read[some], None], terms[some]) for e in self.limits)
            steps = list(zip((terms[j] for j in some), self._chain[some], *ends, strict=True))
            for own, weights, low, high in steps * passes:
                np.minimum(np.maximum(weights.dot(terms), low), high, out=own)
            z[cells] = terms[:-1].T
        at, term = np.nonzero(gaps & ~self.is_read)
        sums = (z[at[:, None], self.neighbours[term]] * self.weights[term]).sum(axis=1)
        z[at, term] = np.clip(sums + self.constant[term], *(end[term] for end in self.limits))

    def draws(self, z: Floats, gaps: Bools) -> Floats:
        """By (gap, draw), for the gaps of filled rows in reading order."""
        row, term = np.nonzero(gaps)
        means = z[row, term]
        drawn: Floats = self.values[term, (means[:, None] > self.edges[term]).sum(axis=1)]
        for category in np.setdiff1d(self.category[term], -1):
            own = np.flatnonzero(self.category == category)
            cells = np.flatnonzero(self.category[term] == category).reshape(-1, len(own))
            low, high = self.low[own], self.high[own]
            span = high - low
            totals = ((means[cells] - low) / np.where(span > 0, span, 1)).clip(0).cumsum(axis=1)
            points = totals[:, -1:] * _shares(rng_for(int(category), "levels"), 1)
            chosen = (totals[:, :-1, None] < points[:, None]).sum(axis=1, keepdims=True)
            drawn[cells] = np.where(
                chosen == np.arange(len(own))[:, None], high[:, None], low[:, None]
            )
        return drawn

    def of(self, terms: Ints) -> "Imputer":
        """For these terms alone, in order. It fills as before those whose neighbours are kept."""
        kept = {f.name: getattr(self, f.name)[terms] for f in fields(self) if f.name != "passes"}
        places = terms.searchsorted(kept["neighbours"]).clip(max=len(terms) - 1)
        return replace(self, **kept | {"neighbours": places})


@dataclass(frozen=True, eq=False)
class Filled:
    """Encoded rows with conditional means in their `gaps`. Without an imputer, nothing is drawn."""

    z: Floats
    gaps: Bools
    imputer: Imputer | None

    @cached_property
    def _draws(self) -> Floats | None:
        return self.imputer.draws(self.z, self.gaps) if self.imputer and self.gaps.any() else None

    def drawn(self, patient: Ints) -> Floats:
        """Training rows with one draw in each gap.

        A tree would soon know the imputer's few `values`, so these come from the rows themselves.
        """
        if self.imputer is None or not self.gaps.any():
            return self.z
        imputer, z, rng = self.imputer, self.z.copy(), rng_for(0, "draws")
        levels = self.gaps & (imputer.category >= 0)
        row, picks = np.nonzero(levels)[0], rng.integers(DRAWS, size=len(z))
        z[levels] = imputer.draws(self.z, levels)[np.arange(len(row)), picks[row]]
        partly = self.gaps.any(axis=0) & ~self.gaps.all(axis=0)
        for j in np.flatnonzero(partly & (imputer.category < 0)):
            means, gaps = self.z[:, imputer.neighbours[j]] @ imputer.weights[j], self.gaps[:, j]
            z[gaps, j] = _matched(self.z[:, j], gaps, means, patient, rng)
        return z

    def dealt(self, predict: Callable[[Floats], Floats]) -> Floats:
        """For a mean of many members, among which `predict` deals out the draws. It is given the
        rows that have gaps by (row, draw, term)."""
        if self._draws is None:
            return predict(self.z)
        has_gaps = self.gaps.any(axis=1)
        rows, (row, term) = np.flatnonzero(has_gaps), np.nonzero(self.gaps[has_gaps])
        parts = [] if has_gaps.all() else [predict(self.z[~has_gaps])]
        for first in range(0, len(rows), step := self._rows_at_once):
            cells = slice(*row.searchsorted([first, first + step]))
            z = self.z[rows[first : first + step], None].repeat(DRAWS, axis=1)
            z[row[cells] - first, :, term[cells]] = self._draws[cells]
            parts.append(predict(z))
        return np.concatenate(parts)[has_gaps.argsort(kind="stable").argsort()]

    @property
    def _rows_at_once(self) -> int:
        return max(64, _CELLS_AT_ONCE // (DRAWS * int(self.z.shape[1])))

    def average(self, predict: Callable[[Floats], Floats]) -> Floats:
        """Each row's mean prediction over the draws."""
        if self._draws is None:
            return predict(self.z)
        copies = np.where(self.gaps.any(axis=1), DRAWS, 1)
        row, term = np.nonzero(self.gaps)
        step, means = self._rows_at_once, []
        for first in range(0, len(copies), step):
            counts, cells = (
                copies[first : first + step],
                slice(*row.searchsorted([first, first + step])),
            )
            z, starts = (
                self.z[first : first + step].repeat(counts, axis=0),
                counts.cumsum() - counts,
            )
            z[starts[row[cells] - first, None] + np.arange(DRAWS), term[cells, None]] = self._draws[
                cells
            ]
            predicted = np.asarray(predict(z), dtype=np.float64)
            means.append(np.add.reduceat(predicted, starts) / counts[:, None])
        return np.concatenate(means)


def regressions(
    z: Floats, neighbours: Ints, source: Ints, candidates: int
) -> tuple[Floats, Floats, Floats]:
    """Each term's constant, weights and residual variance, from the rows in which it was measured.

    A neighbour's own gaps are at its mean, 0. The weights are shrunk by the share of their fit
    that chance would give, counting that the neighbours were the best of `candidates`. Terms of
    one `source` are shrunk alike and never read each other.
    """
    usable = source[neighbours] != source[:, None]
    measured, known = ~np.isnan(z.T), np.ascontiguousarray(np.nan_to_num(z.T))
    rows, size = np.maximum(measured.sum(axis=1), 1), neighbours.shape[1]
    centre = known.sum(axis=1) / rows
    own = (known - centre[:, None]) * measured
    others = known[neighbours]
    others *= measured[:, None]
    centres = others.sum(axis=2) / rows[:, None]
    products = (
        others @ others.swapaxes(1, 2) - rows[:, None, None] * centres[:, None] * centres[..., None]
    )
    products *= usable[:, None] & usable[..., None]
    moments = (others @ own[..., None]) * usable[..., None]
    weights = np.linalg.solve(products + _RIDGE * np.eye(size), moments)[..., 0]
    total, explained = (own * own).sum(axis=1), (weights * moments[..., 0]).sum(axis=1)
    freedom = usable.sum(axis=1) * (1 + np.log(candidates / size))
    by_chance = freedom * (total - explained) / np.maximum(rows - 1 - size, 1)
    chance, found = (np.bincount(source, each)[source] for each in (by_chance, explained))
    kept = np.clip(1 - chance / np.maximum(found, 1e-12), 0, 1)
    kept *= rows >= max(SMALLEST_GROUP, 2 * size)
    weights *= kept[:, None]
    residual = (total - explained * kept * (2 - kept)) / np.maximum(rows - 1, 1)
    return centre - (weights * centres).sum(axis=1), weights, residual


def _matched(
    values: Floats, gaps: Bools, means: Floats, patient: Ints, rng: np.random.Generator
) -> Floats:
    """For each gap, the value of a donor whose conditional mean is near its own.

    A value that few share is pooled and then spread again: it must neither pass for one that five
    patients have, nor stand out from those that were measured.
    """
    order = np.lexsort((rng.random(len(means)), means))
    donors, places = order[~gaps[order]], np.empty(len(order), dtype=np.int64)
    places[order] = np.cumsum(~gaps[order])
    window = min(_PATIENTS_A_BAND, len(donors))
    first = np.clip(places[gaps] - window // 2, 0, len(donors) - window)
    chosen = first + rng.integers(window, size=len(first))
    shared = pooled(values[donors, None], np.unique(patient[donors], return_inverse=True)[1])[:, 0]
    centres = np.unique(shared)
    spread = centres.searchsorted(shared[chosen]) + rng.uniform(-0.5, 0.5, len(chosen))
    is_rare = shared[chosen] != values[donors[chosen]]
    between: Floats = np.interp(spread, np.arange(len(centres)), centres)
    return np.where(is_rare, between, shared[chosen])


def _most_related(z: Floats, source: Ints, read: Ints, count: int) -> Ints:
    """For each term, the `count` of `read` that go with its predictor most, its own terms last."""
    known = np.nan_to_num(z)
    others = known[:, read]
    squares = (known.T @ others) ** 2 / np.maximum((others * others).sum(axis=0), 1e-12)
    order = np.argsort(source, kind="stable")
    strength = np.add.reduceat(squares[order], np.unique(source[order], return_index=True)[1])
    strength[source[read], np.arange(len(read))] = -1
    best = np.sort(np.argpartition(-strength, count - 1, axis=1)[:, :count], axis=1)
    return np.asarray(read[best][source])


def _shareable(z: Floats) -> Floats:
    """Each measured value as one that stands for five patients."""
    measured, made = ~np.isnan(z), z.copy()
    if (full := measured.all(axis=0)).any():
        made[:, full] = pooled(z[:, full], np.arange(len(z)))
    for j in np.flatnonzero(~full & measured.any(axis=0)):
        rows = np.flatnonzero(measured[:, j])
        made[rows, j] = pooled(z[rows, j, None], np.arange(len(rows)))[:, 0]
    return made


def _bands(means: Floats, z: Floats) -> tuple[Floats, Floats]:
    """`Imputer.edges` and `values`. Patients with equal means stay in one band."""
    rows, terms = (~np.isnan(z)).sum(axis=0), np.arange(z.shape[1])[:, None]
    bands = np.clip(rows // _PATIENTS_A_BAND, 1, _MOST_BANDS)[:, None]
    ordered, cuts = np.sort(means.T), np.arange(1, bands.max())
    around = np.minimum(cuts * rows[:, None] // bands, len(z) - 3)[..., None] + np.arange(-3, 3)
    # The margin keeps rounding errors from deciding the band of a mean that many patients share.
    edges = np.where(cuts < bands, ordered[terms[..., None], around].mean(axis=2) + 1e-9, np.inf)
    band = np.where(np.isnan(z), bands.max(), sum((means > edge for edge in edges.T), start=0))
    ends = np.array([(band <= b).sum(axis=0) for b in range(bands.max())]).T
    starts = np.column_stack([np.zeros_like(rows), ends[:, :-1]])
    # A band that ties have left too small borrows from those beside it.
    sizes = np.maximum(ends - starts, np.minimum(rows, _PATIENTS_A_BAND // 2)[:, None])
    starts = np.minimum(starts, rows[:, None] - sizes)
    places = starts[..., None] + sizes[..., None] * _shares(rng_for(0, "bands"), len(rows))[:, None]
    reach = 2 * np.abs(np.nan_to_num(z)).max() + 1
    order = np.argsort((band * reach + z).T)
    values = z.T[terms[..., None], order[terms[..., None], places.astype(int)]]
    return edges, np.nan_to_num(values)


def _shares(rng: np.random.Generator, terms: int) -> Floats:
    """Evenly spaced between 0 and 1, in another order for each term: a Latin hypercube."""
    return rng.permuted(np.tile((np.arange(DRAWS) + 0.5) / DRAWS, (terms, 1)), axis=1)
