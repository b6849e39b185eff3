"""What is wrong with new patients: with one row, or with a column of the whole file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup.checks import novelty
from workup.core.arrays import Bools, Floats
from workup.core.errors import DataError
from workup.core.labels import with_name
from workup.core.schema import Column, Schema
from workup.core.words import listing
from workup.reading.cells import Cells
from workup.reading.profile import Profile, Range
from workup.reading.spelling import SYNONYMS, as_text, key, tidy

_ANYTHING = Range(-np.inf, np.inf, -np.inf, np.inf, (-np.inf, 0, np.inf))
_RATIO = 1.8
"""The closest common pair of units, pounds and kilograms, are 2.2 apart."""
_SAMPLE_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Block:
    """Some new patients, read."""

    x: Floats
    strange: Bools
    """The cells that hold something, but no number or known category."""
    cells: Sequence[Cells]


def by_row(block: Block, schema: Schema, profile: Profile) -> tuple[list[str], Bools]:
    """Each row's warnings, and whether it can be scored."""
    x, columns = block.x, schema.columns
    limits = [rule.range or _ANYTHING for rule in profile.rules]
    least, most, low, high = np.array([(r.least, r.most, r.low, r.high) for r in limits]).T
    gaps, wild = np.isnan(x), (x < least) | (x > most)
    outside = ((x < low) | (x > high)) & ~wild
    ticks = np.array(["" in rule.spellings for rule in profile.rules])
    empty = (gaps | (ticks & (x == 0) & ~ticks.all())).all(axis=1)
    scorable = ~empty & ~wild.any(axis=1)
    said = defaultdict[int, list[str]](list)
    for row in np.flatnonzero(empty).tolist():
        said[row].append("No risk: nothing usable was measured.")
    for mask, sentence in (
        (wild, "No risk: {name} is {value}, far beyond anything plausible (usually {usual})."),
        (block.strange, "{name} is {value!r}, {what}, so it counts as not measured."),
        (outside, "{name} is {value}, outside the range seen in training (usually {usual})."),
    ):
        for j in np.flatnonzero(mask.any(axis=0)).tolist():
            rows, column = np.flatnonzero(mask[:, j]), columns[j]
            what = (
                "a category that the model does not know" if column.is_category else "not a number"
            )
            words = {"name": schema.labels[column.name], "what": what, "usual": _usual(column)}
            for row, cell in zip(rows.tolist(), block.cells[j].at(rows), strict=True):
                said[row].append(sentence.format(value=_short(cell), **words))
    for row in np.flatnonzero(novelty.unlike(profile.shape, x) & scorable).tolist():
        said[row].append("Taken together, these values are unlike any patient's in training.")
    warnings = _gaps(gaps & ~block.strange & ~empty[:, None], schema)
    for row, sentences in said.items():
        more = [f"There are {len(sentences) - 8:,} more warnings."] if len(sentences) > 8 else []
        warnings[row] = " ".join([*sentences[:8], *more, warnings[row]]).strip()
    return warnings, scorable


def _short(cell: str) -> str:
    """Without the long tail of digits that a calculation leaves."""
    text = tidy(cell)[:60]
    return f"{float(text):.6g}" if re.fullmatch(r"-?\d+\.\d{7,}", text) else text


def _gaps(gaps: Bools, schema: Schema) -> list[str]:
    warnings, known = [""] * len(gaps), dict[bytes, str]()
    for row in np.flatnonzero(gaps.any(axis=1)).tolist():
        if (pattern := gaps[row].tobytes()) not in known:
            names = (schema.columns[j].name for j in np.flatnonzero(gaps[row]))
            known[pattern] = f"Not measured: {schema.labels.listing(names)}."
        warnings[row] = known[pattern]
    return warnings


class FileCheck:
    """Watches a file's blocks go by, and refuses a column that is not what training had."""

    def __init__(self, schema: Schema, profile: Profile) -> None:
        self.schema, self.profile = schema, profile
        self.x = np.empty((0, len(schema.columns)))
        self.strange = np.empty(self.x.shape, dtype=bool)
        self.stride = 1

    def add(self, block: Block) -> None:
        """Keeps an evenly spaced sample of the rows."""
        self.x = np.concatenate([self.x, block.x[:: self.stride]])
        self.strange = np.concatenate([self.strange, block.strange[:: self.stride]])
        while len(self.x) > 1000 and self.x.size > _SAMPLE_CELLS:
            self.x, self.strange, self.stride = self.x[::2], self.strange[::2], self.stride * 2

    def judge(self, *, whole: bool) -> None:
        """Before the `whole` file is seen, its order may mislead, so only gross faults count."""
        if len(self.x) < 3:
            return
        faults = [
            _other_units(column, rule.range, values, whole)
            or _other_coding(column, values, strange)
            for column, rule, values, strange in zip(
                self.schema.columns, self.profile.rules, self.x.T, self.strange.T, strict=True
            )
        ]
        if found := [fault for fault in faults if fault]:
            raise DataError(
                " ".join(found[:5]),
                "Convert it to what the model was trained on. If it is right as it is, these "
                "patients are too different for this model.",
            )


def _other_units(column: Column, limits: Range | None, values: Floats, whole: bool) -> str:
    values = values[~np.isnan(values) & (values != 0)]
    if limits is None or len(values) < 3:
        return ""

    def beyond(low: float, high: float) -> float:
        return max(np.count_nonzero(values < low), np.count_nonzero(values > high)) / len(values)

    low, middle, high = limits.bulk
    wild = np.count_nonzero((values < limits.least) | (values > limits.most))
    is_other = wild > 0.6 * len(values)
    if whole and (
        beyond(limits.low, limits.high) >= 0.75 or (len(values) >= 20 and beyond(low, high) >= 0.6)
    ):
        ratio = float(np.median(values)) / middle if low > 0 and middle else 1.0
        is_other |= not 1 / _RATIO < ratio < _RATIO
    if not is_other or len(np.unique(values[:1000])) < 3:
        return ""
    here = _span(
        *(float(f"{end:.4g}") for end in np.quantile(values, [0.01, 0.99], method="nearest"))
    )
    return (
        f"{_named(column)} seems to be in other units: it runs from {here} here, and from "
        f"{_usual(column)} in training."
    )


def _other_coding(column: Column, values: Floats, strange: Bools) -> str:
    """With 0/1 for 1/2, the ones would be read as the wrong category."""
    if (count := np.count_nonzero(strange)) < 5:
        return ""
    filled = np.count_nonzero(strange | ~np.isnan(values))
    if not column.is_category and count > 0.8 * filled:
        return f"{_named(column)} held numbers in training, but holds text or units here."
    words = set(map(key, column.levels))
    is_coded = len(words) == 2 and all(word.lstrip("-").isdigit() for word in words)
    is_shifted = (
        is_coded and count >= 0.1 * filled and len(np.unique(values[~np.isnan(values)])) < 2
    )
    # There can be a new hospital, but a pair such as yes and no or a scale has no new values.
    is_closed = column.ordered or any(words <= first | second for first, second in SYNONYMS)
    if is_shifted or (is_closed and count > 0.8 * filled):
        levels = listing(column.levels)
        return f"{_named(column)} seems to be coded differently: training had {levels}."
    return ""


def _named(column: Column) -> str:
    """For a fault that must be mended in the file."""
    return with_name(column.label, column.name) if column.label else repr(column.name)


def _usual(column: Column) -> str:
    return f"{_span(column.low, column.high)} {column.unit}".strip()


def _span(low: float, high: float) -> str:
    return f"{as_text(float(low))} to {as_text(float(high))}"
