"""An outcome of ordered classes: whether it is one, its order, and its rare levels."""

from collections.abc import Iterator

import numpy as np

from workup.checks.timing_names import vocabulary
from workup.core.arrays import Ints
from workup.core.counting import patients_by_code
from workup.core.errors import DataError, OptionError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.labels import told_apart
from workup.core.shell import quote
from workup.core.words import counted, listing
from workup.outcomes.classes import no_outcome
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.reading import MOST_CLASSES, MOST_NUMBERS, left_out
from workup.outcomes.column import OutcomeColumn
from workup.outcomes.ordered.outcome import Ordered
from workup.reading.categories import Categories
from workup.reading.choices import Choices
from workup.reading.names import words
from workup.reading.numerals import numeral
from workup.reading.profile import Rule
from workup.reading.scales import names_an_order
from workup.reading.spelling import GAPS, code_key, key
from workup.reading.table import RawTable

_DEGREES = vocabulary(
    "minimal slight mild moderate moderately marked considerable severe much very improved "
    "improvement better worse deterioration poor fair good excellent"
)
"""Numbered labels with such words are steps, as in "5 moderate improvement", and not codes."""


def is_ordered(table: RawTable, choices: Choices) -> bool:
    """Only on evidence: a stated order, a known scale of words, or a name such as `stage`."""
    target, cells = choices.target, table.columns[choices.target]
    if choices.positive or target in choices.categorical:
        return False
    if target in choices.ordinal:
        return len(choices.ordinal[target]) > 2
    if len(cells.counts) > 4 * MOST_CLASSES:
        return False
    categories, _ = _categories(table, choices)
    levels, is_known = _arranged(categories, choices)
    rows = np.bincount(categories.codes + 1, minlength=len(categories.keys) + 1)[1:]
    if len(_joined(rows[levels].tolist())) < 3 or rows[levels].sum() < 0.95 * rows.sum():
        return False
    is_named = names_an_order(target) or names_an_order(choices.labels.get(target, ""))
    graded = sum(not _DEGREES.isdisjoint(words(categories.label(level))) for level in levels)
    is_named |= graded > len(levels) / 2
    is_stated = choices.types.get(target) == "ordered"
    return is_known or is_stated or (is_named and len(levels) <= MOST_NUMBERS)


def read_ordered(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    target = choices.target
    if choices.positive:
        raise OptionError(
            f"--positive makes two classes, and {target!r} is to be read as ordered.",
            "Leave out --positive, or --outcome-kind.",
        )
    categories, missing = _categories(table, choices)
    levels, _ = _arranged(categories, choices)
    _require_order(categories, levels, patient, choices)
    class_of, groups = _classes(categories, levels, patient)
    if len(groups) < 2:
        raise DataError(
            f"{target!r} has no two levels that {SMALLEST_GROUP} patients each share.",
            "A model needs more patients, or another --target.",
        )
    names = [[categories.label(level) for level in group] for group in groups]
    labels = tuple(n[0] if len(n) == 1 else f"{n[0]} to {n[-1]}" for n in names)
    spellings = {w: int(class_of[levels[k]]) for w, k in categories.spellings(levels).items()}
    title = told_apart(dict.fromkeys(table.columns, "") | choices.labels)[target]
    classes = Classes(target, labels, Rule(tuple(sorted(missing)), spellings=spellings), -1, title)
    y = class_of[categories.codes]
    below = np.bincount(y[y >= 0]).cumsum()
    middle = 1 + int(np.abs(below[:-1] - below[-1] / 2).argmin())
    stray = (y < 0) & (categories.codes >= 0)
    findings = [
        *left_out(table.columns[target], y, stray, patient, target),
        *_findings(
            classes, [n for n, own in zip(labels, names, strict=True) if own[1:]], stray.sum()
        ),
    ]
    outcome = Ordered(classes, tuple(n[0] for n in names), middle)
    return OutcomeColumn(outcome, y, stray, tuple(findings), amounts=y.astype(float))


def _categories(table: RawTable, choices: Choices) -> tuple[Categories, frozenset[str]]:
    """With the values that are no outcome. Whatever the user lists in an order is a level."""
    cells = table.columns[choices.target]
    listed = set(map(key, choices.ordinal.get(choices.target, ()))) - {""}
    missing = no_outcome.find(cells, choices).missing - listed
    spell = code_key if cells.has_spelled_codes else key
    return Categories.of(cells.without(missing), GAPS - listed, spell), missing


def _arranged(categories: Categories, choices: Choices) -> tuple[list[int], bool]:
    """The levels that have a place in the order, and whether more than their numbers gives it."""
    keys, every = categories.keys, list(range(len(categories.keys)))
    if order := choices.ordinal.get(choices.target):
        listed = {*map(key, order), *map(code_key, order)}
        return categories.arranged([k for k in every if keys[k] in listed], order)
    rows = np.bincount(categories.codes + 1, minlength=len(keys) + 1)[1:]
    common = [k for k in every if rows[k] >= SMALLEST_GROUP]
    if categories.arranged(common)[1]:  # A stray spelling must not hide a scale.
        for level in sorted({*every} - {*common}):
            common += [level] if categories.arranged([*common, level])[1] else []
        return categories.arranged(common)
    if (whole := categories.arranged(every))[1]:
        return whole
    codes = {key(name): code for code, name in categories.cells.names.items()}
    places = {k: numeral(codes.get(keys[k], keys[k])) for k in every}
    values = {k: found.point for k, found in places.items() if found and found.point is not None}
    if values and rows[list(values)].sum() >= 0.95 * rows.sum():
        return sorted(values, key=values.__getitem__), False
    # Such as G1 to G3, T1a to T4, or "2 - slight disability".
    stems = {word[: next((i for i, c in enumerate(word) if c.isdigit()), 0)] for word in keys}
    is_numbered = len(stems) == 1 and all(any(map(str.isdigit, word)) for word in keys)
    return (whole[0] if is_numbered else []), False


def _require_order(
    categories: Categories, levels: list[int], patient: Ints, choices: Choices
) -> None:
    target, held = choices.target, patients_by_code(categories.codes, patient, len(categories.keys))
    if len(held) > MOST_CLASSES:
        raise DataError(
            f"{target!r} has {len(held):,} different values, which is too many for levels.",
            "Leave out --outcome-kind to predict it as a number.",
        )
    unplaced = [k for k in np.flatnonzero(held >= SMALLEST_GROUP).tolist() if k not in levels]
    if unplaced:
        values = listing(repr(categories.label(level)) for level in unplaced)
        raise OptionError(
            f"Nothing says where the order of {target!r} has {values}.",
            f"List every level from the lowest, as in --ordinal {quote(f'{target}=a,b,c')}, and "
            "name under --missing any value that is none.",
        )


def _joined(held: list[int]) -> list[list[int]]:
    """Places in the order, in groups. The rarest joins its smaller neighbour until none is rare."""
    groups = [[place] for place in range(len(held))]
    while len(groups) > 1:
        sizes = [sum(held[place] for place in group) for group in groups]
        if sizes[rare := int(np.argmin(sizes))] >= SMALLEST_GROUP:
            break
        beside = min({rare - 1, rare + 1} & {*range(len(groups))}, key=lambda k: (sizes[k], k))
        first = min(rare, beside)
        groups[first : first + 2] = [groups[first] + groups[first + 1]]
    return groups


def _classes(
    categories: Categories, levels: list[int], patient: Ints
) -> tuple[Ints, list[list[int]]]:
    """The class of each of the `categories`, and then of a gap; and the levels in each class."""
    held = patients_by_code(categories.codes, patient, len(categories.keys))
    groups = [[levels[place] for place in group] for group in _joined(held[levels].tolist())]
    class_of = np.full(len(held) + 1, -1)
    for position, group in enumerate(groups):
        class_of[group] = position
    return class_of, groups


def _findings(classes: Classes, joined: list[str], strays: int) -> Iterator[Finding]:
    columns = (classes.target,)
    message = f"{classes.target} is read as ordered: {' < '.join(classes.labels)}."
    advice = "If its classes have no order, add --outcome-kind classes."
    yield Finding("ordered-outcome", columns, message, advice, "note")
    if joined:
        message = (
            f"Levels that fewer than {SMALLEST_GROUP} patients share joined a neighbour: "
            f"{listing(map(repr, joined))}."
        )
        yield Finding("levels-joined", columns, message, level="note")
    if strays:
        message = (
            f"Left out {counted(strays, 'row')} with a rare value that has no place in the order."
        )
        yield Finding(
            "rare-class", columns, message, "Mend the spelling, or list it under --ordinal."
        )
