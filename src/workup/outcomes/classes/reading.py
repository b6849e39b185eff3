"""The outcome: its classes, which of two is the positive one, and which rows have none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from shlex import quote

import numpy as np

from workup.core.arrays import Bools, Ints
from workup.core.counting import patients_by_code
from workup.core.errors import DataError, OptionError, nearest
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.labels import told_apart
from workup.core.words import counted, listing
from workup.outcomes.classes import no_outcome
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.column import OutcomeColumn
from workup.reading.categories import Categories
from workup.reading.cells import Cells
from workup.reading.choices import Choices
from workup.reading.numerals import numeral
from workup.reading.profile import Rule
from workup.reading.spelling import GAPS, NO, YES, code_key, key
from workup.reading.table import RawTable

MOST_NUMBERS = 10
"""An outcome of more different numbers than this is a measurement."""
MOST_CLASSES = 50


@dataclass(eq=False)
class _Values:
    """The different outcomes of a table, in order, and how many patients have each."""

    target: str
    categories: Categories
    patients: Ints
    levels: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.levels = self.categories.arranged(range(len(self.categories.keys)))[0]

    def common(self, levels: list[int]) -> list[int]:
        return [level for level in levels if self.patients[level] >= SMALLEST_GROUP]

    def label(self, levels: list[int]) -> str:
        labels = [self.categories.label(level) for level in levels]
        return " or ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))

    def counts(self) -> str:
        return listing((f"{self.label([k])!r} ({self.patients[k]:,})" for k in self.levels), 12)


def read_classes(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    cells = table.columns[choices.target]
    absent = no_outcome.find(cells, choices)
    missing, gaps = absent.missing, GAPS - set(map(key, choices.positive))
    spell = code_key if cells.has_spelled_codes else key
    categories = Categories.of(cells.without(missing), gaps, spell)
    _require_classes(categories, choices)
    patients = patients_by_code(categories.codes, patient, len(categories.keys))
    values = _Values(choices.target, categories, patients)
    findings = list(_unclear(values, absent.unclear, need_positive))
    classes, others, is_clear = _merged(values, choices) if choices.positive else _unmerged(values)
    if not is_clear and need_positive:
        raise OptionError(
            f"{choices.target!r} holds {values.counts()}, and nothing says which is of interest.",
            f"Add --positive {quote(values.label(classes[1]))}, or the other value.",
        )
    labels = [values.label(levels) for levels in classes]
    named = [level for levels in classes for level in levels]
    if others == 0:
        labels[0], named = f"not {labels[1]}", values.common(classes[0]) + classes[1]
        # Any other value of an external table is negative, but not these.
        missing |= no_outcome.unused_codes(categories.keys)
    class_of = np.full(len(patients) + 1, -1)
    for position, levels in enumerate(classes):
        class_of[levels] = position
    spellings = {word: int(class_of[named[k]]) for word, k in categories.spellings(named).items()}
    y = class_of[categories.codes]
    rare = (y < 0) & (categories.codes >= 0)
    rule = Rule(tuple(sorted(missing)), spellings=spellings)
    titles = told_apart(dict.fromkeys(table.columns, "") | choices.labels)
    outcome = Classes(choices.target, tuple(labels), rule, others, titles[choices.target])
    findings += _left_out(cells, y, rare, patient, choices.target)
    findings += _findings(outcome, int(rare.sum()), is_clear)
    return OutcomeColumn(outcome, y, rare, tuple(findings))


def _left_out(cells: Cells, y: Ints, rare: Bools, patient: Ints, target: str) -> Iterator[Finding]:
    """Names each value that is read as no outcome, if enough patients share it."""
    written = Categories.of(cells, frozenset({""}))
    codes = np.where((y < 0) & ~rare, written.codes, -1)
    held = patients_by_code(codes, patient, len(written.keys))
    if shared := np.flatnonzero(held >= SMALLEST_GROUP).tolist():
        values = [f"{written.label(k)!r} ({counted(np.sum(codes == k), 'row')})" for k in shared]
        message = f"Read as no outcome in {target}, and left out: {listing(values, len(values))}."
        advice = (
            "If one is the outcome of interest, name it under --positive. If a code or an "
            f"abbreviation is a class, add --keep {quote(target)}."
        )
        is_plain = all(written.keys[k] in GAPS for k in shared)
        yield Finding(
            "not-an-outcome", (target,), message, advice, "note" if is_plain else "warning"
        )


def _unclear(values: _Values, words: frozenset[str], refuse: bool) -> Iterator[Finding]:
    target, keys = values.target, values.categories.keys
    if found := values.common([level for level in values.levels if keys[level] in words]):
        message = (
            f"Nothing says whether {values.label(found)!r} is an outcome or the lack of one: "
            f"{target!r} holds {values.counts()}."
        )
        advice = (
            f"Add --missing {quote(f'{target}={values.label(found[:1])}')} to leave those rows "
            f"out, or --keep {quote(target)} to count them."
        )
        if refuse:
            raise OptionError(message, advice)
        yield Finding("outcome-unclear", (target,), message, advice)


def _require_classes(categories: Categories, choices: Choices) -> None:
    target, count = choices.target, len(categories.keys)
    if count < 2:
        raise DataError(
            f"{target!r} has one class only: every patient has the outcome {categories.label(0)!r}."
            if count
            else f"{target!r} is empty.",
            "A model needs patients with the outcome and without it. If an empty cell means "
            "'no', fill it in.",
        )
    numeric = sum(numeral(word) is not None for word in categories.keys[:100]) > min(count, 100) / 2
    allowed = MOST_NUMBERS if numeric and target not in choices.categorical else MOST_CLASSES
    if count > (1000 if choices.positive else allowed):
        raise DataError(
            f"{target!r} has {count:,} different values, so it is "
            + ("a continuous measurement" if numeric else "not a set of classes")
            + ", and workup predicts classes.",
            "Name another --target, or add a column that divides it into classes."
            + (
                f" If these are classes, add --categorical {quote(target)}."
                if count <= MOST_CLASSES
                else ""
            ),
        )


def _merged(values: _Values, choices: Choices) -> tuple[list[list[int]], int, bool]:
    """Two classes, from the values that the user named. Gives also the class of other values."""
    known = values.categories.spellings(range(len(values.levels)))
    positive = set()
    for given in choices.positive:
        for part in [given] if {key(given), code_key(given)} & known.keys() else given.split(","):
            word = code_key(part) if code_key(part) in known else key(part)
            if word not in known:
                raise OptionError(
                    f"No patient has the outcome {part!r}: {values.target!r} holds "
                    f"{values.counts()}.",
                    nearest(part, (values.label([level]) for level in values.levels)),
                )
            positive.add(known[word])
    rest = [level for level in values.levels if level not in positive]
    if not rest:
        raise OptionError(
            f"--positive names every value of {values.target!r}, which leaves one class only.",
            "Name only the outcomes of interest.",
        )
    if (
        len(common := values.common(rest)) == 1
        and values.patients[rest].sum() < 1.25 * values.patients[common[0]]
    ):
        rest = common  # The stray values are as likely to be misspelt positives.
    is_open = len(rest) > 3 or (len(rest) > 1 and rest != common)
    return (
        [rest, [level for level in values.levels if level in positive]],
        0 if is_open else -1,
        True,
    )


def _unmerged(values: _Values) -> tuple[list[list[int]], int, bool]:
    """Each value is a class, unless it is too rare to learn."""
    levels = values.common(values.levels)
    if values.patients[levels].sum() < values.patients.sum() / 2 and len(values.levels) > 2:
        raise DataError(
            f"Most outcomes in {values.target!r} are shared by fewer than {SMALLEST_GROUP} "
            f"patients: {values.counts()}.",
            f"Each class needs at least {SMALLEST_GROUP}. Merge values with --positive, or name "
            "another --target.",
        )
    if len(levels) < 2:
        largest = sorted(values.levels, key=lambda level: -values.patients[level])[:2]
        levels = [level for level in values.levels if level in largest]
    keys = [values.categories.keys[level] for level in levels]
    is_answer = keys[0] in NO | {"-", "-1"} and keys[1] in YES and keys != ["n", "t"]
    is_clear = len(levels) > 2 or is_answer
    if not is_clear:
        levels.sort(key=lambda level: -values.patients[level])
    return [[level] for level in levels], -1, is_clear


def _findings(outcome: Classes, rare: int, is_clear: bool) -> Iterator[Finding]:
    if rare:
        message = (
            f"Left out {counted(rare, 'row')} with an outcome that fewer than {SMALLEST_GROUP} "
            "patients share."
        )
        advice = "Mend the spelling, or merge rare classes with others by repeating --positive."
        yield Finding("rare-class", (outcome.target,), message, advice)
    if not is_clear:
        first, second = outcome.labels
        message = f"Nothing says whether {first!r} or {second!r} is the outcome of interest."
        advice = f"A run needs --positive {quote(second)}, or the other value."
        yield Finding("positive-unclear", (outcome.target,), message, advice)
