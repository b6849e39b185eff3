"""Values that can be shown because they point to no one patient."""

from dataclasses import replace

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP


def shared_range(values: Floats, patient: Ints) -> tuple[float, float]:
    """Bounds with at least five patients at or beyond each; NaN where there are too few.

    A bound that five patients do not share is rounded inwards, so as not to quote anyone.
    """
    measured = ~np.isnan(values)
    order = np.argsort(values[measured], kind="stable")
    values, patient = values[measured][order], patient[measured][order]
    if len(np.unique(patient)) < SMALLEST_GROUP:
        return np.nan, np.nan
    low, high = _fifth(values, patient), _fifth(values[::-1], patient[::-1])
    shares_low, shares_high = (
        len(np.unique(patient[values == bound])) >= SMALLEST_GROUP for bound in (low, high)
    )
    if low >= high:
        return (low, high) if low == high and shares_low else (np.nan, np.nan)
    digits = -int(np.floor(np.log10((high - low) / 10)))
    unit = 10.0**-digits
    return (
        low if shares_low else float(np.round(np.ceil(low / unit - 1e-9) * unit, digits)),
        high if shares_high else float(np.round(np.floor(high / unit + 1e-9) * unit, digits)),
    )


def _fifth(values: Floats, patient: Ints) -> float:
    """The value at which the fifth patient first appears."""
    return float(values[np.sort(np.unique(patient, return_index=True)[1])[SMALLEST_GROUP - 1]])


def holders(values: np.ndarray, patient: Ints) -> Ints:
    """For each row, how many patients have its value."""
    kinds, kind = np.unique(values, return_inverse=True)
    pairs = np.unique(patient * len(kinds) + kind)
    return np.bincount(pairs % len(kinds))[kind]


def blunted(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """The rows with extreme numbers drawn in, and rare categories swapped for common ones.

    A column that has nothing left to show becomes empty.
    """
    x = cohort.x.copy()
    for column, values in zip(cohort.schema.columns, x.T, strict=True):
        if column.is_category:
            measured = ~np.isnan(values)
            rare = measured & (holders(values, cohort.patient) < SMALLEST_GROUP)
            common = values[measured & ~rare]
            values[rare] = rng.choice(common, rare.sum()) if len(common) else np.nan
        else:
            values[:] = np.clip(values, *shared_range(values, cohort.patient))
    return replace(cohort, x=x)
