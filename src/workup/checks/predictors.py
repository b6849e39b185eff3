"""From a column to a predictor: its codes, then its levels, then what a model keeps of it."""

from dataclasses import replace

import numpy as np

from workup.checks import codes, mixed_units, ranges
from workup.checks.notices import LISTED, Messages, Notices
from workup.core.arrays import Floats, Ints
from workup.core.counting import patients_by_code
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.core.words import counted
from workup.reading import clinical_codes, nominal, undetected
from workup.reading.cells import Cells
from workup.reading.choices import Choices
from workup.reading.profile import Rule
from workup.reading.spelling import NO, YES, as_text, fold, key
from workup.reading.variables import Variable

WORDING: Messages = {
    "zeros-as-missing": (
        "warning",
        "Zeros far below all other values are read as not measured in {columns}.",
        "If they are real, add --keep {first}.",
    ),
    "missing-codes": (
        "warning",
        "Codes are read as not measured in {columns}.",
        "If they are real values, add --keep {first}.",
    ),
    "wild-values": (
        "warning",
        "Values far beyond all others are in {columns}. They were left as they are.",
        f"Mend or empty them; {LISTED}",
    ),
    "mixed-units": (
        "warning",
        "Values fall into two groups far apart, as if in two units, in {columns}.",
        "If so, convert them to one unit.",
    ),
    "unreadable-cells": (
        "warning",
        "Cells that are not numbers are read as not measured in {columns}.",
        f"Mend them; {LISTED} If the column holds categories, add --categorical {{first}}.",
    ),
    "ambiguous-numbers": (
        "warning",
        "Nothing shows whether the separator in numbers such as 1,234 marks decimals or thousands "
        "in {columns}.",
        "Say which is the decimal mark with --decimal . or --decimal ,",
    ),
    "detection-limit": (
        "note",
        "Values below a limit are read as half the limit (<x) or as 0 ('undetectable'), and those "
        "above one (>x) as the limit, in {columns}.",
        "",
    ),
    "rare-categories": (
        "note",
        "Categories that fewer than five patients share are read as not measured in {columns}.",
        f"Mend or merge them; {LISTED}",
    ),
    "unknown-as-missing": (
        "note",
        "Answers such as 'unknown' and 'not done' are read as not measured in {columns}.",
        "If that is a finding in its own right, add --keep {first}.",
    ),
    "codes-grouped": (
        "note",
        "Rare clinical codes join the group or chapter above them in {columns}.",
        "",
    ),
    "coded-categories": (
        "note",
        "Numbers are read as codes for categories in {columns}.",
        "If they are amounts, add --keep {first}.",
    ),
    "converted-units": (
        "note",
        "Cells that name another unit are converted to the commonest in {columns}.",
        "",
    ),
    "blanks-as-no": (
        "note",
        "Only ticks and empty cells are in {columns}, so an empty cell is read as a category.",
        "",
    ),
}
MOST_LEVELS = 100
_TICKS = YES | {"x", "✓", "✔", "present"}
_UNMEASURED = frozenset(
    {"unknown", "unk", "not known", "not done", "pending", "unbekannt", "missing", "not assessed"}
    | {"not asked", "not stated", "not evaluated", "no answer", "don't know", "dont know"}
)
"""As a category, these would be an indicator of a gap. ND and NR may be real answers."""


def interpret(v: Variable, mark: str, choices: Choices, notices: Notices) -> Variable:
    """Give a column the kind that the user or its name asks for, and read its codes as gaps."""
    is_number = choices.is_number(v.name)
    if not is_number and choices.types.get(v.name) != "date":
        if v.numbers and v.cells.is_text and clinical_codes.is_coded_diagnosis(v):
            # As numbers, 428.0 would be 428, and V45 a typing error.
            return replace(v, numbers=None).as_category()
        is_declared = choices.types.get(v.name) in ("category", "ordered")
        if is_declared or choices.is_category(v.name) or _holds_codes(v):
            return v.as_category(choices.ordinal.get(v.name, ()))
    if v.kind == "date":
        return v.in_days(mark)
    v = undetected.as_zeros(v)
    if v.numbers:
        notices.flag(v.name, "unreadable-cells", v.numbers.unreadable, "not a number")
        notices.flag(v.name, "detection-limit", v.numbers.bounded)
        if v.numbers.guessed:
            notices.note(v.name, "ambiguous-numbers", f"decimal mark taken as {v.rule.mark!r}")
        if v.numbers.converted:
            notices.note(v.name, "converted-units", counted(v.numbers.converted, "row"))
    is_doubted = v.name not in choices.as_written
    if is_doubted and (found := codes.sentinels(v)):
        notices.note(v.name, "missing-codes", ", ".join(map(as_text, found)))
        v = v.without(found)
    if not is_number and nominal.is_nominal(v) and not _is_a_pair(v):
        notices.note(v.name, "coded-categories")
        return replace(v, cells=Cells(v.stored, v.cells.labels), numbers=None).as_category()
    if is_doubted and v.numbers and not v.rule.spellings and codes.zeros_are_gaps(v):
        notices.flag(v.name, "zeros-as-missing", v.values == 0)
        v = v.without((0.0,))
    return v


def _holds_codes(v: Variable) -> bool:
    return nominal.is_code(v) or clinical_codes.is_coded_diagnosis(v)


def choose_levels(v: Variable, patient: Ints, choices: Choices, notices: Notices) -> Variable:
    """Choose a category's levels, now that patients can be counted. 0/1 and 1/2 are categories."""
    if not choices.is_number(v.name) and _is_coded(v, patient):
        v = replace(v, cells=Cells(v.stored), numbers=None).as_category()
    if not (categories := v.categories):
        return v
    order = choices.ordinal.get(v.name, ())
    if not order and (system := clinical_codes.system_of(v)):
        return _choose_codes(v, system, patient, notices)
    level, rows = categories.codes, categories.cells.encoded
    held = patients_by_code(level, patient, len(categories.keys))
    unknown = np.array([fold(categories.label(k)) in _UNMEASURED for k in range(len(held))], bool)
    is_kept = bool(order) or choices.types.get(v.name) == "as written"
    unknown &= not is_kept and np.count_nonzero(held[~unknown] >= SMALLEST_GROUP) > 1
    held, unanswered = held * ~unknown, np.append(unknown, False)[level]
    notices.flag(v.name, "unknown-as-missing", unanswered)
    common = np.argsort(-held, kind="stable")[:MOST_LEVELS]
    levels, ordered = v.arranged(common[held[common] >= SMALLEST_GROUP].tolist(), order)
    ordered &= bool(order) or v.name not in choices.categorical
    position = np.full(len(held) + 1, np.nan)
    position[levels] = np.arange(len(levels))
    values, blank = position[categories.of_cell], level < 0
    labels, spellings = tuple(map(categories.label, levels)), categories.spellings(levels)
    rare = np.isnan(position)[level] & ~blank & ~unanswered
    notices.flag(v.name, "rare-categories", rare, "rare category")
    is_tick = len(held) == len(levels) == 1 and key(labels[0]) in _TICKS
    if is_tick and blank.sum() >= max(SMALLEST_GROUP, 0.3 * len(blank)):
        notices.note(v.name, "blanks-as-no")
        values, labels = (categories.of_cell >= 0).astype(float), ("(empty)", *labels)
        spellings = dict.fromkeys(["", *sorted(NO)], 0) | dict.fromkeys(sorted(_TICKS), 1)
    rule = replace(v.rule, spellings=spellings)
    return replace(v, stored=rows.recoded(values), levels=labels, ordered=ordered, rule=rule)


def _choose_codes(v: Variable, system: str, patient: Ints, notices: Notices) -> Variable:
    groups = clinical_codes.grouped(v.cells, system, patient, MOST_LEVELS)
    notices.flag(v.name, "codes-grouped", groups.joined)
    notices.flag(v.name, "rare-categories", (groups.codes < 0) & (v.codes >= 0), "rare category")
    values = np.where(groups.codes < 0, np.nan, groups.codes)
    rule = replace(v.rule, spellings=groups.spellings)
    return replace(v, stored=values, levels=groups.labels, rule=rule)


def _is_a_pair(v: Variable) -> bool:
    return (
        v.is_whole and len(v.distinct) < 3 and v.distinct.tolist() in ([0, 1], [1, 2], [-1, 1], [1])
    )


def _is_coded(v: Variable, patient: Ints) -> bool:
    if not _is_a_pair(v):
        return False
    return bool(patients_by_code(v.codes, patient, len(v.distinct)).min() >= SMALLEST_GROUP)


def describe(
    v: Variable, patient: Ints, columns: int, choices: Choices, notices: Notices
) -> tuple[Column, Rule]:
    """What a model keeps of one of its `columns` predictors."""
    label, unit = choices.labels.get(v.name, ""), choices.units.get(v.name, v.rule.unit)
    named = Column(v.name, label=label, unit=unit, indicator=v.name in choices.indicators)
    if v.kind == "category":
        return replace(named, kind="category", levels=v.levels, ordered=v.ordered), v.rule
    limits = ranges.measure(v.name, np.repeat(v.distinct, v.counts), columns)
    if v.name not in notices.excluded:
        wild = np.append((v.distinct < limits.least) | (v.distinct > limits.most), False)
        wild = wild.take(v.narrow_codes)
        notices.flag(v.name, "wild-values", wild, "far beyond the other values")
        if mixed_units.has_two_scales(v.name, v.distinct, v.counts):
            notices.note(v.name, "mixed-units")
    values = np.sort(first_per_patient(v, patient))
    sound = ranges.within(values, limits.least, limits.most)
    decimals = ranges.decimals(v.distinct)
    low, high = ranges.usual(sound if len(sound) else values, decimals)
    column = replace(named, low=low, high=high, decimals=decimals, is_date=v.rule.is_date)
    sides = sorted(set(v.cells.sides(v.numbers.bounded))) if v.numbers else []
    return column, replace(v.rule, range=limits, sides=tuple(sides))


def first_per_patient(v: Variable, patient: Ints) -> Floats:
    """Each patient's first measured value."""
    measured = v.narrow_codes >= 0
    if patient.max() + 1 == len(patient):
        return v.values[measured]
    return v.values[measured][np.unique(patient[measured], return_index=True)[1]]
