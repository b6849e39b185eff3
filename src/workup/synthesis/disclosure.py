"""Disclosure control: values that can be shown because they point to no one patient."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.errors import DataError
from workup.core.findings import SMALLEST_GROUP
from workup.synthesis.flat import flattened, restored

MOST_FURTHER_DIGITS = 12


def shared_ranges(cohort: Cohort) -> Floats:
    """`reached_ranges` within each column's usual range, for wild values may be more than four."""
    usual = np.array([(column.low, column.high) for column in cohort.schema.columns])
    return np.asarray(np.clip(reached_ranges(cohort), usual[:, :1], usual[:, 1:]))


def reached_ranges(cohort: Cohort) -> Floats:
    """For each column, bounds with at least five patients at or beyond each; NaN with too few.

    A bound that five patients do not share is rounded inwards, so as not to quote anyone.
    """
    ends = (_lowest(x, cohort) for x in (cohort.x, -cohort.x))
    return np.array([_inwards(low, high) for low, high in zip(*ends, strict=True)])


class _End(NamedTuple):
    """The low end of a column, or of its negative."""

    fifth: float
    """The value at which the fifth patient appears."""
    is_shared: bool
    """Whether five have it."""
    inner: float
    """Five patients further in, or a hundredth of them. Rounding must not pass it."""

    def rounded(self, digits: int) -> float:
        """Upwards, to as few digits from these on as will do."""
        if self.is_shared:
            return self.fifth
        for own in range(digits, digits + MOST_FURTHER_DIGITS):
            unit = 10.0**-own
            if not (found := np.round(np.ceil(self.fifth / unit - 1e-9) * unit, own)) > self.inner:
                break
        return float(found)


def _lowest(x: Floats, cohort: Cohort) -> Iterator[_End]:
    def by_patient(join: np.ufunc, cells: np.ndarray) -> np.ndarray:
        if cohort.patients == len(cohort):
            return cells
        order = np.argsort(cohort.patient)
        return join.reduceat(cells[order], np.unique(cohort.patient[order], return_index=True)[1])

    fifth = inner = np.full(x.shape[1], np.nan)
    if cohort.patients >= SMALLEST_GROUP:
        ordered = np.sort(by_patient(np.fmin, x).T)
        measured = (~np.isnan(ordered)).sum(axis=1)
        fifth = ordered[:, SMALLEST_GROUP - 1]
        # In a skewed column, a round bound may have half of the patients beyond it.
        place = (ordered <= fifth[:, None]).sum(axis=1) + np.maximum(
            SMALLEST_GROUP, measured // 100
        )
        inner = ordered[np.arange(len(ordered)), np.minimum(place, measured) - 1]
    is_shared = by_patient(np.logical_or, x == fifth).sum(axis=0) >= SMALLEST_GROUP
    return map(_End, fifth.tolist(), is_shared.tolist(), inner.tolist())


def _inwards(low: _End, high: _End) -> tuple[float, float]:
    if not (span := -high.fifth - low.fifth) > 0:
        return (low.fifth, low.fifth) if span == 0 and low.is_shared else (np.nan, np.nan)
    digits = -int(np.floor(np.log10(span / 10)))
    return low.rounded(digits) + 0.0, 0.0 - high.rounded(digits)


def patients_sharing(values: np.ndarray, patient: Ints) -> Ints:
    """For each row, how many patients have its value."""
    kind, kinds = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(patients_by_code(kind, patient, len(kinds))[kind])


def suppress_rare_values(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """The rows with extreme numbers drawn in, and rare categories swapped for common ones.

    A column that has nothing left to show becomes empty. An outcome's amount is also smoothed, as
    the day of a death says more about whose it is than a blood pressure does.
    """
    from workup.synthesis.margins import rounded  # It loads SciPy, which predicting does not need.

    safe = _suppressed(flattened(cohort), rng)
    if cohort.schema.outcome.has_amount:
        if np.isnan(safe.x[:, 0]).any():
            raise DataError(
                f"Too few patients differ in {safe.schema.names[0]} to hide their values.",
                f"At least {2 * SMALLEST_GROUP} are needed.",
            )
        for own in (safe.y == state for state in np.unique(safe.y)):
            amounts = _smoothed(safe.x[own, 0], safe.patient[own])
            safe.x[own, 0] = rounded(amounts, safe.schema.columns[0].decimals)
    return restored(safe, cohort.schema)


def _smoothed(values: Floats, patient: Ints) -> Floats:
    """Values that five patients share stay. The others move, by their rank, onto the line through
    the means of groups of neighbours (microaggregation)."""
    pairs, place = np.unique(np.column_stack([values, patient]), axis=0, return_inverse=True)
    starts = np.array(_group_starts(pairs[:, 1]))
    sizes = np.diff(starts, append=len(pairs))
    line = starts + (sizes - 1) / 2, np.add.reduceat(pairs[:, 0], starts) / sizes
    is_shared = patients_sharing(values, patient) >= SMALLEST_GROUP
    return np.where(is_shared, values, np.interp(place.ravel(), *line))


def _group_starts(patient: Floats) -> list[int]:
    """Groups hold five patients or more. They grow towards the middle, where values lie so close
    that the mean of five would be one of them."""
    starts, end, count = [0], 0, len(patient)
    from_last = np.sort(np.unique(patient[::-1], return_index=True)[1])
    latest = count - 1 - from_last[:SMALLEST_GROUP][-1]
    while (end := end + max(SMALLEST_GROUP, int(2 * np.sqrt(min(end, count - end))))) <= latest:
        if len(np.unique(patient[starts[-1] : end])) >= SMALLEST_GROUP:
            starts.append(end)
    return starts


def _suppressed(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    x = np.clip(cohort.x, *shared_ranges(cohort).T)
    for j, column in enumerate(cohort.schema.columns):
        if column.is_category:
            x[:, j] = codes = cohort.x[:, j]
            measured = ~np.isnan(codes)
            rare = measured & (patients_sharing(codes, cohort.patient) < SMALLEST_GROUP)
            common = codes[measured & ~rare]
            x[rare, j] = rng.choice(common, rare.sum()) if len(common) else np.nan
    return replace(cohort, x=x)
