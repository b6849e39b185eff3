"""A rule about one number, as a table: the stretches of the number line that it treats alike."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Floats

T = TypeVar("T")
Zone = tuple[str, float, T]
"""A sign, a bound and a verdict, such as `("<", 40, refused)`. The first that holds is taken, and
the last, whose sign is empty, always holds."""

_DECADES, _STEPS = 5, 2000
_PARTS = 128


def zones(breaks: Iterable[float], judge: Callable[[Floats], Sequence[T]]) -> list[Zone[T]]:
    """For a `judge` whose verdict changes only at some of the `breaks`."""
    bounds = np.unique([bound for bound in breaks if np.isfinite(bound)] or [0.0])
    margin = 1 + np.abs(bounds).max()
    ends = np.concatenate([[bounds[0] - margin], bounds, [bounds[-1] + margin]])
    values = np.empty(2 * len(bounds) + 1)
    values[::2], values[1::2] = (ends[:-1] + ends[1:]) / 2, bounds
    verdicts = judge(values)
    found = [
        ("<=" if k % 2 else "<", float(bounds[k // 2]), verdict)
        for k, verdict in enumerate(verdicts[:-1])
        if verdict != verdicts[k + 1]
    ]
    return [*found, ("", 0.0, verdicts[-1])]


def changes(judge: Callable[[Floats], NDArray[Any]], around: float) -> list[float]:
    """The last value before each change of a verdict, to the last bit.

    The search starts from steps of about 1%, over five powers of ten either side of `around`.
    """
    sizes = (abs(around) or 1) * np.logspace(-_DECADES, _DECADES, _STEPS)
    rows, found = np.concatenate([-sizes[::-1], [0], sizes])[None], []
    while rows.size:
        verdicts = judge(rows.ravel()).reshape(rows.shape)
        differs = verdicts[:, 1:] != verdicts[:, :-1]
        low, high = rows[:, :-1][differs], rows[:, 1:][differs]
        is_found = (np.nextafter(low, high) == high) | (high - low < 1e-20 * sizes[0])
        found += low[is_found].tolist()
        rows = np.linspace(low[~is_found], high[~is_found], _PARTS, axis=1)
    return found
