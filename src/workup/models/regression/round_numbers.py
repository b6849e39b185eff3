"""The round values at which a scale is marked or cut. A date is counted in years."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from workup.core.arrays import Floats
from workup.core.schema import Column

YEAR = 365.2425


def steps(most: float, least: float = 0.0, digits: Sequence[int] = (5, 2, 1)) -> Iterator[float]:
    """Falling from `most` to `least`, such as 50, 20, 10, 5."""
    for power in count(int(np.floor(np.log10(most))), -1):
        for step in (float(f"{digit}e{power}") for digit in digits):
            if step < max(least, most * 1e-9):
                return
            if step <= most:
                yield step


def multiples(step: float, low: float, high: float) -> Floats:
    """Those of a round `step` from `low` to `high`, each exactly as it is written."""
    times = np.arange(np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6) + 1)
    return np.asarray(np.round(times * step, 1 - int(np.floor(np.log10(step)))) + 0.0)


def roundest(low: float, high: float, least: float = 0.0) -> float | None:
    """From `low` to `high`, in steps no finer than `least`. Of equals, the nearest the middle."""
    for step in steps(10 * max(abs(low), abs(high), 1e-300), least):
        if len(found := multiples(step, low, high)):
            return float(found[np.abs(found - (low + high) / 2).argmin()])
    return None


def finest(column: Column) -> float:
    """The least step that means anything: no finer than it was recorded."""
    if column.is_date:
        return 0.01
    return 0.0 if column.decimals is None else float(f"1e{-column.decimals}")


def on_scale(column: Column, values: Floats) -> Floats:
    return 1970 + values / YEAR if column.is_date else values


def off_scale(column: Column, values: Floats) -> Floats:
    """As `Cohort.x` holds them."""
    return (values - 1970) * YEAR if column.is_date else values
