"""Find the rules that hold in every real row, where chance would have broken them.

A rule rests on at least five patients, and holds no value that is one patient's.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.extremes import outer_means
from workup.core.findings import SMALLEST_GROUP
from workup.synthesis.constraints import GAP, Conditional, Constraint, Domain, FixedSum, Inequality
from workup.synthesis.margins import Marginal, is_discrete

REACH = 100
"""Columns further apart than this are not compared, so that the cost grows with the table."""
FALSE_RULES = 0.01
"""At most this chance, for each of the three kinds, that independent columns yield a rule."""
SPARE_ROWS = 20
"""Rows beyond the number of columns, without which some sum would hold by chance."""


def find_constraints(real: Cohort, safe: Cohort) -> list[Constraint]:
    """`safe` is `real` without extreme values or rare categories: mended cells come from it."""
    search = _Search(real, safe)
    sums = sorted(search.sums(), key=lambda rule: rule.columns[-1])
    uses = Counter(j for rule in sums for j in rule.columns)
    sums = [replace(rule, overlaps=any(uses[j] > 1 for j in rule.columns)) for rule in sums]
    return [*sums, *search.conditionals(), *search.inequalities()]


@dataclass(frozen=True, eq=False)
class _Search:
    real: Cohort
    safe: Cohort

    @cached_property
    def cells(self) -> Floats:
        return np.asfortranarray(np.column_stack([self.real.x, self.real.row_strata]))

    @cached_property
    def domains(self) -> list[Domain]:
        columns, x = self.safe.schema.columns, self.safe.x
        found = [
            Domain(Marginal.of(values, discrete, column.decimals), column.is_category)
            for column, values, discrete in zip(columns, x.T, is_discrete(columns, x), strict=True)
        ]
        return [*found, Domain(Marginal.of(self.cells[:, -1], True), True)]

    @cached_property
    def shown(self) -> Bools:
        """The predictors that have values in the synthetic table."""
        return np.asarray(~np.isnan(self.safe.x).all(axis=0))

    @cached_property
    def numbers(self) -> Bools:
        return np.asarray(self.shown & [not domain.is_category for domain in self.domains[:-1]])

    def is_beyond_chance(self, log_chance: Floats, tests: float) -> Bools:
        """By Bonferroni's bound. Several rows of one patient count as one."""
        share = self.real.patients / len(self.real)
        return np.asarray(log_chance * share < np.log(FALSE_RULES / max(tests, 1)))

    def is_common(self, rows: Bools) -> bool:
        return int(np.count_nonzero(np.bincount(self.real.patient[rows]))) >= SMALLEST_GROUP

    def inequalities(self) -> Iterator[Inequality]:
        numbers, x = np.flatnonzero(self.numbers), self.cells
        ordered = np.sort(x.T[numbers])
        counts = (~np.isnan(ordered)).sum(axis=1)
        tests = len(numbers) * min(len(numbers) - 1, 2 * REACH)
        for place, j in enumerate(numbers):
            near = np.flatnonzero((np.abs(numbers - j) <= REACH) & (numbers != j))
            near = near[~(x[:50, [j]] > x[:50, numbers[near]]).any(axis=0)]
            near = near[ordered[near, 0] <= ordered[place, counts[place] - 1]]
            own, others = x[:, [j]], x[:, numbers[near]]
            holds = ~(own > others).any(axis=0)
            near, others = near[holds], others[:, holds]
            strict, both = ~(own == others).any(axis=0), (own <= others).sum(axis=0)
            # The share of pairs that would keep the rule if the two columns were shuffled.
            lesser = ordered[place, : counts[place]]
            kept = [
                lesser.searchsorted(ordered[k, : counts[k]], "left" if s else "right").mean()
                for k, s in zip(near, strict, strict=True)
            ]
            log_chance = both * np.log(np.maximum(kept, 0.5) / len(lesser))
            found = self.is_beyond_chance(log_chance, tests)
            for k, is_strict in zip(numbers[near[found]], strict[found], strict=True):
                if self.is_common(x[:, j] <= x[:, k]):
                    yield Inequality((int(j), k), (self.domains[j], self.domains[k]), is_strict)

    def conditionals(self) -> Iterator[Conditional]:
        x, width = self.cells, self.real.x.shape[1]
        states = np.column_stack([d.states(v) for d, v in zip(self.domains, x.T, strict=True)])
        given = [
            (j, state)
            for j in [width, *np.flatnonzero(self.shown)]
            for state in np.unique(states[:, j])
            if self.is_common(rows := states[:, j] == state) and self.is_common(~rows)
        ]
        if not given:
            return
        owner, state_of = np.array(given).T
        members = np.asfortranarray(states[:, owner] == state_of)
        sizes = members.sum(axis=0)
        tests = len(given) * (len(given) + 2 * self.numbers.sum()) * min(2 * REACH / width, 1)
        for (j, state), rows in zip(given, members.T, strict=True):
            near = self.shown & ((np.abs(np.arange(width) - j) <= REACH) | (j == width))
            near &= np.arange(width) != j
            others = np.flatnonzero(np.append(near, False)[owner])
            others = others[~members[:, others][rows].any(axis=0)]
            log_chance = _log_apart(len(x), rows.sum(), sizes[others])
            barred = others[self.is_beyond_chance(log_chance, tests)]
            bounded = self._bounded(rows, np.flatnonzero(near & self.numbers), tests)
            for k in sorted({*owner[barred], *bounded}):
                own = state_of[barred[owner[barred] == k]]
                yield self._conditional(
                    (j, k), state, rows, own, bounded.get(k, np.zeros(2, dtype=bool))
                )

    def _bounded(self, rows: Bools, numbers: Ints, tests: float) -> dict[int, Bools]:
        """For each number that these rows keep clear of an end of: whether the low, the high."""
        x = self.cells[:, numbers]
        own = x[rows]
        beyond = np.array(
            [(x < np.fmin.reduce(own)).sum(axis=0), (x > np.fmax.reduce(own)).sum(axis=0)]
        )
        measured = (~np.isnan(x)).sum(axis=0), (~np.isnan(own)).sum(axis=0)
        ends = self.is_beyond_chance(_log_apart(*measured, beyond), tests)
        ends &= beyond >= SMALLEST_GROUP
        return {numbers[k]: ends[:, k] for k in np.flatnonzero(ends.any(axis=0))}

    def _conditional(
        self, columns: tuple[int, int], state: int, rows: Bools, barred: Ints, ends: Bools
    ) -> Conditional:
        """A bound is the mean of these rows' five outermost patients, not the furthest's value."""
        j, k = columns
        domain, values, bounds = self.domains[k], self.safe.x[rows, k], [-np.inf, np.inf]
        is_common = self.is_common(rows & ~np.isnan(self.safe.x[:, k]))
        if any(ends) and is_common:
            outermost = np.ravel(outer_means(values[:, None], self.real.patient[rows]))
            bounds = np.where(ends, domain.nearest(outermost), bounds).tolist()
        values = np.clip(values, bounds[0], bounds[1])
        values = values[~np.isin(domain.states(values), barred)]
        if not is_common and GAP not in barred:
            values = values[:0]  # Mended cells would repeat the values of these few.
        gaps = float(np.isnan(values).mean()) if len(values) else 1.0
        margin = Marginal.of(values, domain.margin.discrete, domain.margin.decimals)
        return Conditional(
            columns, (self.domains[j], domain), state, barred, bounds[0], bounds[1], margin, gaps
        )

    def sums(self) -> Iterator[FixedSum]:
        """Sought in overlapping stretches of the columns, among the rows that have them all."""
        columns, x = self.real.schema.columns, self.cells
        usable = [
            j
            for j in np.flatnonzero(self.shown)
            if (columns[j].ordered or len(columns[j].levels) <= 2)
            and self.domains[j].margin.values[0] < self.domains[j].margin.values[-1]
        ]
        size = max(min(REACH, self.real.patients - SPARE_ROWS), 2)
        seen = set()
        for start in range(0, max(len(usable) - size // 2, 1), size // 2):
            for stretch in _well_measured(x, np.array(usable[start : start + size], dtype=int)):
                for weights in _dependencies(x[:, stretch]):
                    used = np.flatnonzero(weights)
                    used = used[np.argsort(stretch[used])]
                    involved = tuple(stretch[used].tolist())
                    if involved not in seen and (rule := self._sum(involved, weights[used])):
                        seen.add(involved)
                        yield rule

    def _sum(self, columns: tuple[int, ...], weights: Floats) -> FixedSum | None:
        terms = self.cells[:, columns] * weights
        totals, tolerance = terms.sum(axis=1), 1e-9 * float(np.nanmax(np.abs(terms)))
        total, known = float(np.nanmedian(totals)), ~np.isnan(totals)
        varied = (known & (term != np.median(term[known])) for term in terms.T)
        if np.ptp(totals[known]) > tolerance or not all(map(self.is_common, varied)):
            return None
        return FixedSum(columns, tuple(self.domains[j] for j in columns), weights, total, tolerance)


def _log_apart(rows: Ints | int, some: Ints | int, others: Ints) -> Floats:
    """The log of the chance that two random sets of these sizes share no row."""
    rest = np.subtract(rows, some)
    ways = gammaln(rest + 1) - gammaln(rest - others + 1)
    return np.asarray(ways - gammaln(rows + 1) + gammaln(rows - others + 1))


def _well_measured(x: Floats, columns: Ints) -> Iterator[Ints]:
    """Those without gaps; then as many more, fullest first, as leave enough complete rows."""
    gaps = np.isnan(x[:, columns])
    order = np.argsort(gaps.sum(axis=0), kind="stable")
    complete = (~np.logical_or.accumulate(gaps[:, order], axis=1)).sum(axis=0)
    enough = complete > np.arange(len(columns)) + SPARE_ROWS
    counts = {int((enough & (complete >= share * len(x))).sum()) for share in (1, 0.5, 0)}
    yield from (columns[order[:count]] for count in sorted(counts) if count > 1)


def _dependencies(x: Floats) -> Iterator[Floats]:
    """For each column that earlier ones settle, whole weights of a sum that may be constant."""
    x = x[~np.isnan(x).any(axis=1)]
    varies = np.ptp(x, axis=0) > 0
    scale = np.where(varies, x.std(axis=0), 1)
    r = np.asarray(np.linalg.qr((x - x.mean(axis=0)) / scale, mode="r"))
    settled = np.abs(np.diag(r)) < 1e-8 * np.sqrt(len(x))
    for j in np.flatnonzero(settled & varies):
        free, weights = np.flatnonzero(~settled[:j]), np.zeros(x.shape[1])
        weights[j], weights[free] = -1, np.linalg.lstsq(r[:, free], r[:, j])[0]
        weights = np.where(np.abs(weights) > 1e-6, weights / scale, 0)
        yield np.round(weights / np.abs(weights[weights != 0]).min())
