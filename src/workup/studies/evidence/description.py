"""The cohort as a paper describes it. A patient counts once an outcome; no group is under five."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.core.association import with_outcome
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.dataset import Dataset
from workup.stats import association, masking

MOST_HISTOGRAMS = 12
MOST_IN_MATRIX = 32
BINS = 16
LEFT_OUT = {
    "empty": "empty",
    "no outcome": "no outcome recorded",
    "rare outcome": "an outcome of fewer than five patients",
}
SET_ASIDE = {"reserved": "used for validation", "dropped": "by our choice"}


@dataclass(frozen=True, eq=False)
class Description:
    reading: Dataset

    @cached_property
    def patients(self) -> Cohort:
        """A row for each patient: the first. One with several outcomes has the first of each."""
        cohort = self.reading.cohort
        pairs = cohort.patient * len(cohort.schema.classes) + cohort.y
        return cohort.take(np.unique(pairs, return_index=True)[1])

    @property
    def mixed(self) -> bool:
        """Whether some patient has rows of several outcomes."""
        return len(self.patients) > self.patients.patients

    @property
    def flow(self) -> pd.DataFrame:
        """`stage` is read, left out, analysed or outcome."""
        cohort, flow = self.reading.cohort, dict(self.reading.flow)
        steps = [("read", "", flow.pop("read"), None)]
        steps += [("left out", LEFT_OUT.get(why, why), rows, None) for why, rows in flow.items()]
        outcomes = zip(cohort.schema.classes, cohort.counts, self.patients.counts, strict=True)
        return pd.DataFrame(
            [
                *steps,
                ("analysed", "", len(cohort), cohort.patients),
                *(("outcome", *outcome) for outcome in outcomes),
            ],
            columns=["stage", "detail", "rows", "patients"],
        ).astype({"patients": "Int64"})

    @property
    def set_aside(self) -> dict[str, str]:
        """Why each column is no predictor, in words."""
        excluded = self.reading.excluded.items()
        return {name: SET_ASIDE.get(why, why.replace("-", " ")) for name, why in excluded}

    @cached_property
    def characteristics(self) -> pd.DataFrame:
        """Table 1, as text."""
        patients = self.patients
        schema, sizes = patients.schema, patients.counts
        heads = [f"{schema.target} = {label}" for label in schema.classes]
        rows = [("Patients", "n", *(f"{size:,}" for size in (sizes.sum(), *sizes)))]
        for column, values in zip(schema.columns, patients.x.T, strict=True):
            describe = _levels if column.is_category else _numbers
            lines = describe(column, values, patients.y, len(sizes))
            rows += [(column.title, *line) for line in lines]
        return pd.DataFrame(rows, columns=["Characteristic", "Shown as", "All", *heads])

    @cached_property
    def missing(self) -> pd.DataFrame:
        """The predictors with gaps, worst first: the share in all patients, then by outcome."""
        patients = self.patients
        schema, gaps = patients.schema, np.isnan(patients.x)
        counts = np.array([gaps[patients.y == k].sum(axis=0) for k in range(len(schema.classes))])
        totals = counts.sum(axis=0)
        rows = [
            (schema.columns[j].title, *_shares(counts[:, j], patients.counts))
            for j in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        ]
        heads = [f"{schema.target} = {label}" for label in schema.classes]
        return pd.DataFrame(rows, columns=["Predictor", "All", *heads])

    @property
    def complete(self) -> float:
        """The share of patients without a gap."""
        return float(np.mean(~np.isnan(self.patients.x).any(axis=1)))

    @cached_property
    def histograms(self) -> pd.DataFrame:
        """Of the numbers most associated with the outcome; `share` is of those measured."""
        patients, columns = self.patients, self.patients.schema.columns
        numbers = [j for j in self._strongest if not (columns[j].is_category or columns[j].is_date)]
        bars = [
            (columns[j].title, label, *bar)
            for j in sorted(numbers[:MOST_HISTOGRAMS])
            for k, label in enumerate(patients.schema.classes)
            for bar in _bars(patients.x[patients.y == k, j], _edges(columns[j], patients.x[:, j]))
        ]
        return pd.DataFrame(bars, columns=["column", "outcome", "from", "to", "patients", "share"])

    @cached_property
    def matrices(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Pearson's and Cramér's, of the predictors most associated with the outcome."""
        names = self.patients.schema.names
        few = self.patients.select([names[j] for j in sorted(self._strongest[:MOST_IN_MATRIX])])
        matrices, schema = (association.correlations(few), association.v_matrix(few)), few.schema
        for column, values in zip(schema.columns, few.x.T, strict=True):
            # With its totals, one association gives all four cells of a two-by-two table.
            is_square = schema.is_binary and len(column.levels) == 2
            if is_square and masking.is_small(_crossed(column, values, few.y, 2)).any():
                for m in matrices:
                    m.loc[column.name, schema.target] = m.loc[schema.target, column.name] = np.nan
        return matrices

    @cached_property
    def _strongest(self) -> list[int]:
        return list(np.argsort(-with_outcome(self.patients), kind="stable"))


def _crossed(column: Column, values: Floats, y: Ints, classes: int) -> Ints:
    """Levels by outcomes."""
    known = ~np.isnan(values)
    cells = values[known].astype(int) * classes + y[known]
    return np.bincount(cells, minlength=len(column.levels) * classes).reshape(-1, classes)


def _levels(column: Column, values: Floats, y: Ints, classes: int) -> Iterator[tuple[str, ...]]:
    counts = _crossed(column, values, y, classes)
    hidden, hidden_in_all = masking.hidden_rows(counts), masking.hidden_rows(counts.sum(1)[:, None])
    for level, row, hide, hide_all in zip(
        column.levels, counts, hidden, hidden_in_all, strict=True
    ):
        overall = _count(row.sum(), counts.sum(), hide_all)
        measured = zip(row, counts.sum(axis=0), strict=True)
        yield f"{level}, n (%)", overall, *(_count(*cell, hide or hide_all) for cell in measured)


def _count(count: int, total: int, hide: bool) -> str:
    """A small count reads like those hidden beside it: knowing which it is can give it away."""
    return "hidden" if hide else f"{count:,} ({count / max(total, 1):.1%})"


def _shares(counts: Ints, totals: Ints) -> list[str]:
    hide = bool(masking.is_small(counts).any())
    by_outcome = [_count(count, total, hide) for count, total in zip(counts, totals, strict=True)]
    few = masking.is_small(counts.sum())
    return [f"<{SMALLEST_GROUP}" if few else _count(counts.sum(), totals.sum(), False), *by_outcome]


def _numbers(column: Column, values: Floats, y: Ints, classes: int) -> Iterator[tuple[str, ...]]:
    known = ~np.isnan(values)
    groups = [values[known], *(values[known & (y == k)] for k in range(classes))]
    fine = max(masking.decimals_for(values), 0)
    recorded = fine if column.decimals is None else min(fine, column.decimals)

    def median(group: Floats) -> str:
        middle, low, high = masking.quantiles(group, (0.5, 0.25, 0.75))
        if column.is_date:
            return f"{_month(column, middle)} ({_month(column, low)} to {_month(column, high)})"
        text = f"{middle:.{recorded}f} ({low:.{recorded}f} to {high:.{recorded}f})"
        return text.replace("-", "−")

    def mean(group: Floats) -> str:
        return f"{group.mean():.{fine}f} ({group.std(ddof=1):.{fine}f})".replace("-", "−")

    summaries = {"median (quartiles)": median} | ({} if column.is_date else {"mean (SD)": mean})
    for name, summary in summaries.items():
        cells = [summary(g) if len(g) >= SMALLEST_GROUP else "hidden" for g in groups]
        if any(masking.is_small(len(group)) for group in groups):
            cells[0] = "hidden"  # With the other outcomes' figures, it would give the few away.
        if summary is mean and any(map(_rests_on_few, groups)):
            cells = ["hidden" if _rests_on_few(groups[0]) else cells[0], *["hidden"] * classes]
        yield name, *cells


def _month(column: Column, day: float) -> str:
    return column.show(day)[:-3]


def _rests_on_few(values: Floats) -> bool:
    return len(masking.without_few(values)) < len(values)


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
