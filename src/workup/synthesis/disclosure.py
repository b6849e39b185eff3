"""Disclosure control: values that can be shown because they point to no one patient."""

from dataclasses import replace

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.findings import SMALLEST_GROUP


def shared_ranges(cohort: Cohort) -> Floats:
    """`reached_ranges` within each column's usual range, for wild values may be more than four."""
    usual = np.array([(column.low, column.high) for column in cohort.schema.columns])
    return np.asarray(np.clip(reached_ranges(cohort), usual[:, :1], usual[:, 1:]))


def reached_ranges(cohort: Cohort) -> Floats:
    """For each column, bounds with at least five patients at or beyond each; NaN with too few.

    A bound that five patients do not share is rounded inwards, so as not to quote anyone.
    """
    low, shares_low = _fifth_lowest(cohort.x, cohort)
    high, shares_high = _fifth_lowest(-cohort.x, cohort)
    return np.array(list(map(_inwards, low, -high, shares_low, shares_high)))


def _fifth_lowest(x: Floats, cohort: Cohort) -> tuple[Floats, Bools]:
    """In each column, the value at which the fifth patient appears, and whether five have it."""

    def by_patient(join: np.ufunc, cells: np.ndarray) -> np.ndarray:
        if cohort.patients == len(cohort):
            return cells
        order = np.argsort(cohort.patient)
        return join.reduceat(cells[order], np.unique(cohort.patient[order], return_index=True)[1])

    fifth = np.full(x.shape[1], np.nan)
    if cohort.patients >= SMALLEST_GROUP:
        fifth = np.sort(by_patient(np.fmin, x).T)[:, SMALLEST_GROUP - 1]
    return fifth, by_patient(np.logical_or, x == fifth).sum(axis=0) >= SMALLEST_GROUP


def _inwards(low: float, high: float, shares_low: bool, shares_high: bool) -> tuple[float, float]:
    if not low < high:
        return (low, high) if low == high and shares_low else (np.nan, np.nan)
    digits = -int(np.floor(np.log10((high - low) / 10)))
    unit = 10.0**-digits
    return (
        low if shares_low else float(np.round(np.ceil(low / unit - 1e-9) * unit, digits)),
        high if shares_high else float(np.round(np.floor(high / unit + 1e-9) * unit, digits)),
    )


def patients_sharing(values: np.ndarray, patient: Ints) -> Ints:
    """For each row, how many patients have its value."""
    kind, kinds = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(patients_by_code(kind, patient, len(kinds))[kind])


def suppress_rare_values(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """The rows with extreme numbers drawn in, and rare categories swapped for common ones.

    A column that has nothing left to show becomes empty.
    """
    x = np.clip(cohort.x, *shared_ranges(cohort).T)
    for j, column in enumerate(cohort.schema.columns):
        if column.is_category:
            x[:, j] = codes = cohort.x[:, j]
            measured = ~np.isnan(codes)
            rare = measured & (patients_sharing(codes, cohort.patient) < SMALLEST_GROUP)
            common = codes[measured & ~rare]
            x[rare, j] = rng.choice(common, rare.sum()) if len(common) else np.nan
    return replace(cohort, x=x)
