"""What value labels say of a column: that it holds categories, or that a number is no value."""

import re

import numpy as np

from workup.reading.cells import Cells
from workup.reading.spelling import as_text, fold, says_no_value

_CUSTOMARY = re.compile(r"9+\d|([5-9])\1+\d?|9+\.9+")
"""The likes of 97, 888888 and 99.9."""


def is_labelled(cells: Cells) -> bool:
    """Labels for most values make categories; for a few, such as a scale's ends, they do not."""
    if not cells.labels:
        return False
    held = np.unique(cells.raw[~np.isnan(cells.raw)])
    if np.isin(held, list(cells.labels)).all() and len(held):
        return True
    held = np.setdiff1d(held, unanswered(cells))
    return bool(np.isin(held, list(cells.labels)).sum() > 0.75 * len(held))


def unanswered(cells: Cells, ends: tuple[float, float] | None = None) -> tuple[float, ...]:
    """The labelled numbers that stand for no value, whether or not a row holds them.

    A label says so, or, in any language, its number lies far outside the `ends` of the
    measurement. By default those come from the values that have no label.
    """
    if not cells.labels:
        return ()
    if ends is None:
        held = cells.raw[np.isfinite(cells.raw)]
        measured = held[~np.isin(held, list(cells.labels))]
        if len(np.unique(measured)) >= max(2, len(np.unique(held)) / 4):
            low, high = np.quantile(measured, [0.01, 0.99], method="nearest")
            ends = float(low), float(high)
    return tuple(
        code
        for code, label in cells.labels.items()
        if says_no_value(fold(label)) or (ends and _is_outside(code, cells.labels, *ends))
    )


def _is_outside(code: float, labels: dict[float, str], low: float, high: float) -> bool:
    if low <= code <= high or code == 0:
        return False
    if code < 0:
        # A scale from -3 to 3 has a label at either end.
        return -code not in labels if low >= 0 else code < low - 3 * (high - low)
    if code < low:
        return False
    # "90 or older" is the top of the measurement.
    is_top = any(
        0.9 * code <= float(n) <= 1.1 * code for n in re.findall(r"\d+", _said(labels[code]))
    )
    if is_top and code < 10 * high:
        return False
    if _CUSTOMARY.fullmatch(as_text(code)) or code in (7, 8, 9):
        return code >= 10 or code >= high + 3
    return code > max(high + 3 * (high - low), 2 * high) and code not in (10, 100)


def _said(label: str) -> str:
    """Without the code that some files repeat in front, as in "99. Refused"."""
    return re.sub(r"^\W*\d+[.:=)\]] ", "", label).replace(",", "")
