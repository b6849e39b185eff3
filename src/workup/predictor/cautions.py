"""What is wrong with new patients: with one row, or with a column of the whole file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workup.checks import novelty, ranges
from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import DataError, OptionError
from workup.core.labels import with_name
from workup.core.schema import Column, Schema
from workup.core.shell import quote
from workup.core.words import listing
from workup.predictor.other_units import Measurement
from workup.reading.cells import Cells
from workup.reading.numerals import numeral
from workup.reading.profile import Criterion, Profile, Rule
from workup.reading.spelling import SYNONYMS, as_text, key, tidy

_RATIO = 1.8
"""Between medians. Values that also lie beyond those of training need no known conversion."""
_SAMPLE_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Block:
    """Some new patients, read."""

    x: Floats
    strange: Bools
    """The cells that hold something, but no number or known category."""
    bounded: Bools
    """Those that give only a limit, such as <5."""
    guessed: Bools
    """Those that state a unit, where training stated none."""
    cells: Sequence[Cells]
    measurements: Sequence[Measurement | None]


@dataclass(frozen=True, eq=False)
class RowCautions:
    warnings: list[str]
    scorable: Bools
    implausible: Bools
    flagged: Bools
    """The cells whose values a warning speaks of."""
    limits: dict[tuple[int, int], str]
    """By row and predictor, the cells such as <140 that say too little to be scored."""


def is_follow_up(schema: Schema, name: str) -> bool:
    """Whether a name under `--differs` is that of the follow-up, or of one of its columns."""
    whole = str(schema.outcome.summary().get("followup", "")).casefold()
    return name.strip().casefold() in {whole, *whole.split(",")} - {""}


def waived(schema: Schema, profile: Profile, differs: Iterable[str]) -> Profile:
    """The profile for patients who really differ from training in these predictors."""
    rules = list(profile.rules)
    for name in [differs] if isinstance(differs, str) else differs:
        if is_follow_up(schema, str(name)):
            continue
        j = schema.index(str(name))
        if not (limits := rules[j].range):
            raise OptionError(f"--differs is for numbers, and {name!r} is none.", "Leave it out.")
        rules[j] = replace(rules[j], range=replace(limits, least=-np.inf, most=np.inf))
    return replace(profile, rules=tuple(rules))


def by_row(block: Block, schema: Schema, profile: Profile) -> RowCautions:
    """Each row's warnings, and whether it can be scored."""
    x, gaps = block.x, np.isnan(block.x)
    ticks = np.array(["" in rule.spellings for rule in profile.rules])
    empty = (gaps | (ticks & (x == 0) & ~ticks.all())).all(axis=1)
    wild, outside = _beyond(block)
    vague, rounded = _limits(block, profile)
    scorable = ~empty & ~(wild | vague).any(axis=1)
    said, flagged = defaultdict[int, list[str]](list), np.zeros(x.shape, dtype=bool)
    refused = f"No {schema.outcome.quantity}:"
    for row in np.flatnonzero(empty).tolist():
        said[row].append(f"{refused} nothing usable was measured.")
    for mask, sentence in (
        (vague, "{no} {name} is given only as {cell}. Give the measured value."),
        (
            wild & ~vague,
            "{no} {name} is {cell}, far beyond anything plausible (usually {usual}).{hint}",
        ),
        (block.strange, "{name} is {cell!r}, {what}, so it counts as not measured."),
        (rounded & ~wild, "{name} is given only as {cell}, and is read as {value}."),
        (block.guessed, "{name} is read as {value} {unit}, which seems to be the model's unit."),
        (
            outside & ~vague,
            "{name} is {cell}, outside the range seen in training (usually {usual}).{hint}",
        ),
    ):
        flagged |= mask
        for j in np.flatnonzero(mask.any(axis=0)).tolist():
            for row, words in _words(
                block, schema, j, np.flatnonzero(mask[:, j]), "{hint}" in sentence
            ):
                said[row].append(sentence.format(no=refused, **words))
    for row in np.flatnonzero(novelty.unlike(profile.shape, x) & scorable).tolist():
        said[row].append("Taken together, these values are unlike any patient's in training.")
    warnings = _gaps(gaps & ~block.strange & ~empty[:, None], schema)
    for row, sentences in said.items():
        more = [f"There are {len(sentences) - 8:,} more warnings."] if len(sentences) > 8 else []
        warnings[row] = " ".join([*sentences[:8], *more, warnings[row]]).strip()
    limits = {
        (row, j): cell
        for j in np.flatnonzero(vague.any(axis=0)).tolist()
        for rows in [np.flatnonzero(vague[:, j])]
        for row, cell in zip(rows.tolist(), block.cells[j].at(rows), strict=True)
    }
    return RowCautions(warnings, scorable, wild, flagged, limits)


def only_for(schema: Schema, criteria: Iterable[Criterion]) -> str:
    """The rules of `--include`, under the labels of their columns."""
    rules = [schema.labels[rule.column] + rule.text.removeprefix(rule.column) for rule in criteria]
    return f"The model is only for patients with {' and '.join(rules)}." if rules else ""


def _beyond(block: Block) -> tuple[Bools, Bools]:
    """The cells that are implausible, and the others that lie outside the range of training."""
    x, anything = block.x, (-np.inf, np.inf) * 2
    least, most, low, high = np.array(
        [(m.range.least, m.range.most, *_seen(m)) if m else anything for m in block.measurements]
    ).T
    wild, outside = (x < least) | (x > most), (x < low) | (x > high)
    for j in np.flatnonzero(outside.any(axis=0)).tolist():
        if measurement := block.measurements[j]:
            wild[:, j] |= outside[:, j] & measurement.impossible(x[:, j])
    return wild, outside & ~wild


def _seen(measurement: Measurement) -> tuple[float, float]:
    """The range of training. In an older model, a wild value may have widened the stored one."""
    low, high = ranges.reach(measurement.column.low, measurement.column.high)
    return max(measurement.range.low, low), min(measurement.range.high, high)


def _limits(block: Block, profile: Profile) -> tuple[Bools, Bools]:
    """Of cells such as <5: those that say too little, and the usable ones that are new in kind."""
    vague, rounded = np.zeros((2, *block.x.shape), dtype=bool)
    for j in np.flatnonzero(block.bounded.any(axis=0)).tolist():
        rows, rule = block.bounded[:, j], profile.rules[j]
        sides = np.array(block.cells[j].sides(rows))
        vague[rows, j] = ~_is_usable(block.x[rows, j], sides == "<", rule)
        rounded[rows, j] = ~vague[rows, j] & ~np.isin(sides, rule.sides or ())
    return vague, rounded


def _is_usable(values: Floats, is_below: Bools, rule: Rule) -> Bools:
    """A limit must be of a kind that training had, or else lie above nearly all of its values."""
    low, middle, high = rule.range.bulk if rule.range else (0.0, 0.0, 0.0)
    if rule.sides is None:
        # Half of a detection limit would be the lowest value of training, or near to zero.
        below = (values <= 1.1 * low) & ((values >= low) | (low <= middle / 2))
    else:
        below = (values <= middle) & ("<" in rule.sides)
    above = values >= 0.9 * (middle if ">" in (rule.sides or ()) else high)
    return np.where(is_below, below, above)


def _words(
    block: Block, schema: Schema, j: int, rows: Ints, hinted: bool
) -> Iterator[tuple[int, dict[str, str]]]:
    """What a sentence may say of each of these cells of one column."""
    column, measurement = schema.columns[j], block.measurements[j]
    known = dict[str, dict[str, str]]()
    for row, cell in zip(rows.tolist(), block.cells[j].at(rows), strict=True):
        if cell not in known:
            value = float(block.x[row, j])
            known[cell] = {
                "name": schema.labels[column.name],
                "cell": _short(cell),
                "value": f"{value:.6g}",
                "usual": _usual(column),
                "unit": measurement.unit if measurement and block.guessed[row, j] else "",
                "what": _what(column, cell),
                "hint": _hint(measurement, value, cell) if measurement and hinted else "",
            }
        yield row, known[cell]


def _what(column: Column, cell: str) -> str:
    if column.is_category:
        return "a category that the model does not know"
    if column.is_date:
        return "not a date"
    return "in a unit that cannot be converted to the model's" if numeral(cell) else "not a number"


def _hint(measurement: Measurement, value: float, cell: str) -> str:
    """The likely unit of one odd value that states none."""
    if measurement.column.is_date:
        return ""
    if not (found := measurement.likely(value)) or ((read := numeral(cell)) and read.unit):
        return ""
    if not measurement.analyte:
        is_sure = measurement.impossible(np.array([value]))[0]
        return f" It may be in {measurement.in_words(found)}." if is_sure else ""
    cure = ": write its unit after it to have it converted" if measurement.unit else ""
    return f" It may be in {measurement.in_words(found)}{cure}."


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

    def __init__(self, schema: Schema, training: Floats | None) -> None:
        """`training` holds its rows, real or made up."""
        self.schema = schema
        self.training = np.empty((0, len(schema.columns))) if training is None else training
        self.measurements: Sequence[Measurement | None] = ()
        self.x = np.empty((0, len(schema.columns)))
        self.strange = np.empty(self.x.shape, dtype=bool)
        self.stride = 1

    def add(self, block: Block) -> None:
        """Keeps an evenly spaced sample of the rows."""
        self.measurements = block.measurements
        self.x = np.concatenate([self.x, block.x[:: self.stride]])
        self.strange = np.concatenate([self.strange, block.strange[:: self.stride]])
        while len(self.x) > 1000 and self.x.size > _SAMPLE_CELLS:
            self.x, self.strange, self.stride = self.x[::2], self.strange[::2], self.stride * 2

    def judge(self, *, whole: bool) -> None:
        """Before the `whole` file is seen, its order may mislead, so only gross faults count."""
        if len(self.x) < 3:
            return
        rescaled = {
            measurement.column.name: fault
            for measurement, values, training in zip(
                self.measurements, self.x.T, self.training.T, strict=True
            )
            if measurement and (fault := _other_units(measurement, values, training, whole))
        }
        recoded = map(_other_coding, self.schema.columns, self.x.T, self.strange.T)
        if found := [*rescaled.values(), *filter(None, recoded)]:
            cure = "Convert it to what the model was trained on."
            if flags := " ".join(f"--differs {quote(name)}" for name in list(rescaled)[:5]):
                cure += f" If the unit is right and these patients really differ, add {flags}."
            raise DataError(" ".join(found[:5]), cure)


def _other_units(measurement: Measurement, values: Floats, training: Floats, whole: bool) -> str:
    limits, column = measurement.range, measurement.column
    values, training = (each[~np.isnan(each) & (each != 0)] for each in (values, training))
    if limits.is_waived or column.is_date or len(values) < 3:
        return ""

    def beyond(low: float, high: float) -> float:
        return max(np.count_nonzero(values < low), np.count_nonzero(values > high)) / len(values)

    low, middle, high = limits.bulk
    wild = (values < limits.least) | (values > limits.most) | measurement.impossible(values)
    is_other, median = bool(wild.mean() > 0.6), float(np.median(values))
    ratio = median / middle if low > 0 and middle else 1.0
    if whole and not 1 / _RATIO < ratio < _RATIO:
        is_other |= beyond(limits.low, limits.high) >= 0.75
        is_other |= len(values) >= 20 and beyond(low, high) >= 0.6
    if whole and not is_other and not 0.8 < ratio < 1.2:
        is_other = measurement.is_rescaled(values, training)
    if not is_other or len(np.unique(values[:1000])) < 3:
        return ""
    here = _span(
        *(float(f"{end:.4g}") for end in np.quantile(values, [0.01, 0.99], method="nearest"))
    )
    said = (
        f"{_named(column)} seems to be in other units: it runs from {here} here, and from "
        f"{_usual(column)} in training."
    )
    if len(training) >= 5 and low > 0:
        middle = float(np.median(training))
    if low > 0 and middle:
        said += f" Its median is {median:.3g}, against about {middle:.3g}."
    if found := measurement.likely(median, middle):
        said += f" The likely unit is {measurement.in_words(found)}."
    return said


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
    if column.is_date:
        return f"{column.show(column.low)} to {column.show(column.high)}"
    return f"{_span(column.low, column.high)} {column.unit}".strip()


def _span(low: float, high: float) -> str:
    return f"{as_text(float(low))} to {as_text(float(high))}"
