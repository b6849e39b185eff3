"""Which predictors differ between the training patients and others."""

import numpy as np
import pandas as pd

from workup.checks import ranges
from workup.core.arrays import Bools, Floats
from workup.core.estimate import critical
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column, Schema
from workup.stats import masking

NOTABLE = 0.25
"""A standardised difference that matters, if it is beyond chance."""
GAPS = "share not measured"

Shift = tuple[str, float, float, float]
"""What is compared, its value in training and in the new rows, and their standardised gap."""


def shifts(
    schema: Schema, training: Floats, new: Floats, patients: tuple[int, int]
) -> pd.DataFrame:
    """Largest first. `training` may be made-up rows that stand for `patients[0]` real ones."""
    rows, made_up = [], patients[0] > len(training)
    for column, before, after in zip(schema.columns, training.T, new.T, strict=True):
        gaps = np.isnan(before), np.isnan(after)
        measured = [n * np.mean(~gap) for n, gap in zip(patients, gaps, strict=True)]
        if min(measured) >= SMALLEST_GROUP:
            compare = _category if column.is_category else _number
            line = compare(column, before[~gaps[0]], after[~gaps[1]], made_up)
            rows.append((column.name, *line, sum(1 / n for n in measured) ** 0.5))
        # Made-up rows have gaps only where the model learns from them.
        if gaps[0].any() or (gaps[1].any() and not made_up):
            line = _share(GAPS, *gaps, made_up)
            rows.append((column.name, *line, sum(1 / n for n in patients) ** 0.5))
    frame = pd.DataFrame(rows, columns=["column", "what", "training", "new", "difference", "error"])
    least = np.maximum(critical(len(frame)) * frame.pop("error"), NOTABLE)
    frame["shifted"] = frame.difference.abs() > least
    return frame.sort_values(
        "difference", key=abs, ascending=False, ignore_index=True, kind="stable"
    )


def _number(column: Column, before: Floats, after: Floats, _: bool) -> Shift:
    before, after = masking.without_few(before), masking.without_few(after)
    # A wild value counts as the limit that it passed: beside Table 1's, a mean would give it away.
    limits = ranges.measure(column.name, np.sort(before), 1)
    least, most = min(limits.least, column.low), max(limits.most, column.high)
    before, after = (np.clip(v, least, most) for v in (before, after))
    span = (column.high - column.low) or np.inf
    before, after = (np.clip(v, column.low - span, column.high + span) for v in (before, after))
    spread = np.sqrt((before.var() + after.var()) / 2)
    return "mean", before.mean(), after.mean(), _standardised(after.mean() - before.mean(), spread)


def _category(column: Column, before: Floats, after: Floats, made_up: bool) -> Shift:
    """The level that differs most; the last of two."""
    lines = [
        _share(f"share {level}", before == code, after == code, made_up)
        for code, level in enumerate(column.levels)
    ]
    return max(reversed(lines), key=lambda line: round(abs(line[3]), 9))


def _share(what: str, before: Bools, after: Bools, made_up: bool) -> Shift:
    old, new = (masking.blurred(int(v.sum()), len(v)) / len(v) for v in (before, after))
    old = float(before.mean()) if made_up else old
    spread = np.sqrt((old * (1 - old) + new * (1 - new)) / 2)
    return what, old, new, _standardised(new - old, spread)


def _standardised(difference: float, spread: float) -> float:
    """At most 10, which also stands for two groups that have nothing in common."""
    return float(np.clip(difference / max(spread, 1e-12), -10, 10))
