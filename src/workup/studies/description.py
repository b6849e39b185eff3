"""The cohort as a paper describes it. Each patient counts once, and no group is under five."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.core.association import with_outcome
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.dataset import Dataset
from workup.reading.spelling import as_text
from workup.stats import association, masking

Groups = Sequence[Floats | None]
MOST_HISTOGRAMS = 12
MOST_IN_MATRIX = 32
BINS = 16
FOR_QUARTILES = 10
"""Patients from which on a median or quartile is neither a minimum nor a maximum."""


@dataclass(frozen=True)
class Characteristic:
    """A line of Table 1: figures for everyone, then for each stratum. None is hidden."""

    column: Column
    statistic: Literal["count", "median", "mean"]
    """A count comes with its share, a median with the quartiles, and a mean with the SD."""
    figures: list[tuple[float, ...] | None]
    level: str = ""
    decimals: int = 0


@dataclass(frozen=True, eq=False)
class Description:
    dataset: Dataset

    @cached_property
    def grouped(self) -> Cohort:
        """Every row. Its strata are the groups by which the patients are described."""
        return self.dataset.cohort.schema.outcome.described(self.dataset.cohort)

    @property
    def groups(self) -> tuple[str, ...]:
        """Their labels; none where the patients are described as a whole."""
        labels = self.grouped.schema.outcome.labels
        return labels if labels[1:] else ()

    @cached_property
    def _rows(self) -> Ints:
        cohort = self.grouped
        pairs = cohort.patient * len(cohort.counts) + cohort.row_strata
        first = np.unique(pairs, return_index=True)[1]
        is_own = cohort.row_strata[first] == cohort.strata[cohort.patient[first]]
        return np.asarray(first if self.by_rows else first[is_own])

    @property
    def by_rows(self) -> bool:
        """Whether so many patients have several outcomes, as matched sets do, that counting each
        under one would all but empty another. Their first row of each outcome is described."""
        cohort = self.grouped
        own = np.bincount(cohort.strata, minlength=len(cohort.counts))
        return self.mixed and bool(own.min() < SMALLEST_GROUP)

    @cached_property
    def patients(self) -> Cohort:
        """A row for each patient: the first. Of several outcomes, the first with the rarest."""
        return self.grouped.take(self._rows)

    @cached_property
    def _variables(self) -> list[tuple[Column, Floats, Floats]]:
        """The outcome where it makes no groups, and each predictor: with the patients' values,
        and those that are plausible."""
        cohort = self.dataset.cohort
        own = [] if self.groups else [(cohort.schema.outcome.columns[0], cohort.y[self._rows])]
        predictors = zip(cohort.schema.columns, self.patients.x.T, self.plausible.x.T, strict=True)
        return [*((column, y, y) for column, y in own), *predictors]

    @cached_property
    def plausible(self) -> Cohort:
        """`patients`, with a gap for each wild value: a mean, SD or correlation would show it."""
        ranges = [rule.range for rule in self.dataset.profile.rules]
        least, most = np.array([(r.least, r.most) if r else (-np.inf, np.inf) for r in ranges]).T
        x = self.patients.x
        return replace(self.patients, x=np.where((x < least) | (x > most), np.nan, x))

    @property
    def wild(self) -> list[Column]:
        """The predictors that are described without some wild value."""
        lost = (np.isnan(self.plausible.x) & ~np.isnan(self.patients.x)).any(axis=0)
        return [self.patients.schema.columns[j] for j in np.flatnonzero(lost)]

    @property
    def mixed(self) -> bool:
        """Whether some patient has rows of several outcomes."""
        return bool(self.grouped.patients_by_stratum.sum() > self.grouped.patients)

    @property
    def flow(self) -> pd.DataFrame:
        """`stage` is read, left out, analysed or outcome."""
        cohort, flow = self.grouped, dict(self.dataset.flow)
        steps = [("read", "", flow.pop("read"), None)]
        steps += [("left out", why, rows, None) for why, rows in flow.items()]
        patients = [None] * len(cohort.counts) if self.by_rows else self.patients.counts.tolist()
        outcomes = zip(self.groups, cohort.counts, patients, strict=False)
        return pd.DataFrame(
            [
                *steps,
                ("analysed", "", len(cohort), cohort.patients),
                *(("outcome", *outcome) for outcome in outcomes),
            ],
            columns=["stage", "detail", "rows", "patients"],
        ).astype({"patients": "Int64"})

    @cached_property
    def characteristics(self) -> list[Characteristic]:
        """Table 1. A wild value moves no quartile, so only the means are without them."""
        patients, found = self.patients, list[Characteristic]()
        for column, values, tame in self._variables:
            if column.is_category:
                found += _levels(column, values, patients)
                continue
            plausible = _by_stratum(tame, patients)
            pairs = zip(plausible, _may_be_averaged(plausible), strict=True)
            groups = [g if len(g) >= FOR_QUARTILES else None for g in _by_stratum(values, patients)]
            found += _numbers(
                column, plausible[0], groups, [g if may else None for g, may in pairs]
            )
        return found

    @property
    def unmasked(self) -> list[Characteristic]:
        """Table 1 with nothing hidden or left out. Private."""
        patients, found = self.patients, list[Characteristic]()
        for column, values, _ in self._variables:
            if column.is_category:
                found += _levels(*self._with_rare(column, values), patients, masked=False)
                continue
            groups = _by_stratum(values, patients)
            some, several = ([g if len(g) >= n else None for g in groups] for n in (1, 2))
            found += _numbers(column, values, some, several)
        return found

    def _with_rare(self, column: Column, values: Floats) -> tuple[Column, Floats]:
        """With the categories that are too rare for a model, to which they are gaps."""
        if not (gaps := np.isnan(values)).any():
            return column, values
        codes, rare = pd.factorize(self.dataset.values(column.name).iloc[self._rows[gaps]])
        values = values.copy()
        values[gaps] = np.where(codes < 0, np.nan, codes + len(column.levels))
        names = (as_text(each) if isinstance(each, float) else str(each) for each in rare)
        return replace(column, levels=(*column.levels, *names)), values

    @cached_property
    def missing(self) -> list[Characteristic]:
        """The predictors with gaps, worst first."""
        patients, found = self.patients, []
        gaps, sizes = np.isnan(patients.x), patients.counts
        counts = np.array([gaps[patients.row_strata == k].sum(axis=0) for k in range(len(sizes))])
        totals = counts.sum(axis=0)
        for j in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]:
            overall = _count(totals[j], sizes.sum(), masking.is_small(totals[j]))
            hide = masking.is_small(counts[:, j]).any()
            each = (_count(*cell, hide) for cell in zip(counts[:, j], sizes, strict=True))
            found.append(Characteristic(patients.schema.columns[j], "count", [overall, *each]))
        return found

    @property
    def complete(self) -> float:
        """The share of patients without a gap."""
        return float(np.mean(~np.isnan(self.patients.x).any(axis=1)))

    @cached_property
    def histograms(self) -> pd.DataFrame:
        """Of the numbers most associated with the outcome; `share` is of those measured."""
        patients, columns = self.patients, self.patients.schema.columns
        own = len(self._variables) - len(columns)
        numbers = [j for j in self._strongest if not (columns[j].is_category or columns[j].is_date)]
        drawn = sorted([*range(own), *(own + j for j in numbers)][:MOST_HISTOGRAMS])
        bars = [
            (column.name, label, *bar)
            for column, values, tame in (self._variables[j] for j in drawn)
            for k, label in enumerate(patients.schema.outcome.labels)
            for bar in _bars(values[patients.row_strata == k], _edges(column, tame))
        ]
        return pd.DataFrame(bars, columns=["column", "outcome", "from", "to", "patients", "share"])

    @cached_property
    def matrices(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Pearson's and Cramér's, of the predictors most associated with the outcome."""
        names = self.patients.schema.names
        few = replace(self._ungrouped, x=self.plausible.x).select(
            [names[j] for j in sorted(self._strongest[:MOST_IN_MATRIX])]
        )
        matrices, schema = (association.correlations(few), association.v_matrix(few)), few.schema
        for column, values in zip(schema.columns, few.x.T, strict=True):
            # With its totals, one association gives all four cells of a two-by-two table.
            is_square = len(few.counts) == 2 and len(column.levels) == 2
            tables = (_crossed(column, values, rows) for rows in (few, self.patients))
            if is_square and any(masking.is_small(table).any() for table in tables):
                for m in matrices:
                    m.loc[column.name, schema.target] = m.loc[schema.target, column.name] = np.nan
        return matrices

    @cached_property
    def _ungrouped(self) -> Cohort:
        """`patients`, with the outcome itself."""
        return self.dataset.cohort.take(self._rows)

    @cached_property
    def _strongest(self) -> list[int]:
        return list(np.argsort(-with_outcome(self._ungrouped), kind="stable"))


def _crossed(column: Column, values: Floats, patients: Cohort) -> Ints:
    """Levels by strata."""
    known, strata = ~np.isnan(values), len(patients.schema.outcome.labels)
    cells = values[known].astype(int) * strata + patients.row_strata[known]
    return np.bincount(cells, minlength=len(column.levels) * strata).reshape(-1, strata)


def _levels(
    column: Column, values: Floats, patients: Cohort, *, masked: bool = True
) -> Iterator[Characteristic]:
    """A small count is hidden like those beside it: knowing which it is can give it away."""
    counts = _crossed(column, values, patients)
    hidden, hidden_in_all = masking.hidden_rows(counts), masking.hidden_rows(counts.sum(1)[:, None])
    for level, row, hide, hide_all in zip(
        column.levels, counts, hidden & masked, hidden_in_all & masked, strict=True
    ):
        each = (
            _count(*cell, hide or hide_all) for cell in zip(row, counts.sum(axis=0), strict=True)
        )
        yield Characteristic(
            column, "count", [_count(row.sum(), counts.sum(), hide_all), *each], level
        )


def _count(count: int, total: int, hide: Any) -> tuple[float, ...] | None:
    return None if hide else (count, count / max(total, 1))


def _by_stratum(values: Floats, patients: Cohort) -> list[Floats]:
    """The measured values of everyone, then those of each stratum."""
    known, strata = ~np.isnan(values), range(len(patients.schema.outcome.labels))
    return [values[known], *(values[known & (patients.row_strata == k)] for k in strata)]


def _numbers(
    column: Column, values: Floats, ranked: Groups, averaged: Groups
) -> Iterator[Characteristic]:
    """The medians of some groups, and the means of others. None stands for a hidden group."""
    fine = max(masking.decimals_for(values), 0)
    recorded = fine if column.decimals is None else min(fine, column.decimals)
    medians = [None if g is None else tuple(np.quantile(g, (0.5, 0.25, 0.75))) for g in ranked]
    yield Characteristic(column, "median", list(medians), decimals=recorded)
    if not column.is_date:
        means = [None if g is None else (g.mean(), g.std(ddof=1)) for g in averaged]
        yield Characteristic(column, "mean", list(means), decimals=fine)


def _may_be_averaged(groups: list[Floats]) -> list[bool]:
    shown = [len(group) >= SMALLEST_GROUP for group in groups]
    if any(masking.is_small(len(group)) for group in groups):
        shown[0] = False  # With the other strata's figures, it would give the few away.
    if any(map(_rests_on_few, groups)):
        return [shown[0] and not _rests_on_few(groups[0]), *(False for _ in groups[1:])]
    return shown


def _rests_on_few(values: Floats) -> bool:
    return len(masking.without_few(values)) < len(values) or masking.is_dominated(values)


def _edges(column: Column, values: Floats) -> Floats:
    """Round edges over the bulk of the values; whole numbers lie in the middle of their bars."""
    known = values[~np.isnan(values)]
    low, high = masking.quantiles(known, (0.01, 0.99)) if len(known) >= SMALLEST_GROUP else (0, 1)
    rough = ((high - low) or 1) / BINS
    unit = 10 ** np.floor(np.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= 0.75 * rough)
    grain = 0 if column.decimals is None else 10.0**-column.decimals
    step = max(step, grain)
    edges = np.arange(np.floor(low / step), np.floor(high / step) + 2) * step
    return np.asarray(np.round(edges - (grain / 2 if step == grain else 0), 12))


def _bars(values: Floats, edges: Floats) -> Iterator[tuple[float, float, int, float]]:
    """The end bars hold whatever lies beyond them."""
    known = values[~np.isnan(values)]
    if len(known) < SMALLEST_GROUP:
        return
    kept = edges[masking.merged(np.histogram(np.clip(known, edges[0], edges[-1]), edges)[0])]
    counts = np.histogram(np.clip(known, edges[0], edges[-1]), kept)[0]
    yield from zip(kept[:-1], kept[1:], counts, counts / len(known), strict=True)
