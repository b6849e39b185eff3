"""The outcome: its classes, which of two is the positive one, and which rows have none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workup.core.arrays import Bools, Ints
from workup.core.counting import patients_by_code
from workup.core.errors import DataError, OptionError, nearest
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.labels import told_apart
from workup.core.shell import quote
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
class OutcomeValues:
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

    def named(self, options: Sequence[str]) -> list[int]:
        """The levels that an option names. Commas part them, unless a value has that very name."""
        known = self.categories.spellings(range(len(self.levels)))
        found = set()
        for given in options:
            is_whole = {key(given), code_key(given)} & known.keys()
            for part in [given] if is_whole else given.split(","):
                word = code_key(part) if code_key(part) in known else key(part)
                if word not in known:
                    raise OptionError(
                        f"No patient has the outcome {part!r}: {self.target!r} holds "
                        f"{self.counts()}.",
                        nearest(part, (self.label([level]) for level in self.levels)),
                    )
                found.add(known[word])
        return [level for level in self.levels if level in found]

    def counts(self) -> str:
        return listing((f"{self.label([k])!r} ({self.patients[k]:,})" for k in self.levels), 12)


def read_classes(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    cells = table.columns[choices.target]
    absent = no_outcome.find(cells, choices)
    missing = absent.missing
    values = outcome_values(cells, missing, choices, patient)
    _require_classes(values.categories, choices)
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
        missing |= no_outcome.unused_codes(values.categories.keys)
    column = as_column(table, choices, patient, values, classes, labels, named, missing, others)
    findings += column.findings
    if not is_clear:
        message = f"Nothing says whether {labels[0]!r} or {labels[1]!r} is the outcome of interest."
        advice = f"A run needs --positive {quote(labels[1])}, or the other value."
        findings.append(Finding("positive-unclear", (choices.target,), message, advice))
    return replace(column, findings=tuple(findings))


def outcome_values(
    cells: Cells, missing: frozenset[str], choices: Choices, patient: Ints
) -> OutcomeValues:
    gaps = GAPS - set(map(key, choices.positive))
    spell = code_key if cells.has_spelled_codes else key
    categories = Categories.of(cells.without(missing), gaps, spell)
    patients = patients_by_code(categories.codes, patient, len(categories.keys))
    return OutcomeValues(choices.target, categories, patients)


def as_column(
    table: RawTable,
    choices: Choices,
    patient: Ints,
    values: OutcomeValues,
    classes: list[list[int]],
    labels: list[str],
    named: list[int],
    missing: frozenset[str],
    others: int = -1,
    known: Mapping[str, int] | None = None,
) -> OutcomeColumn:
    """`classes` holds the levels of each. A model keeps the spellings of those that are `named`,
    beside any that are `known` anyway. A level in no class is left out as rare."""
    categories, target = values.categories, choices.target
    class_of = np.full(len(values.levels) + 1, -1)
    for position, levels in enumerate(classes):
        class_of[levels] = position
    spellings = {word: int(class_of[named[k]]) for word, k in categories.spellings(named).items()}
    y = class_of[categories.codes]
    rare = (y < 0) & (categories.codes >= 0)
    rule = Rule(tuple(sorted(missing)), spellings={**(known or {}), **spellings})
    titles = told_apart(dict.fromkeys(table.columns, "") | choices.labels)
    outcome = Classes(target, tuple(labels), rule, others, titles[target])
    findings = (*left_out(table.columns[target], y, rare, patient, target), *_rare(target, rare))
    return OutcomeColumn(outcome, y, rare, findings)


def left_out(cells: Cells, y: Ints, rare: Bools, patient: Ints, target: str) -> Iterator[Finding]:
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


def _unclear(values: OutcomeValues, words: frozenset[str], refuse: bool) -> Iterator[Finding]:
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
            + ".",
            ("Add --outcome-kind number" if numeric else "Name another --target")
            + ", or add a column that divides it into classes."
            + (
                f" If these are classes, add --categorical {quote(target)}."
                if count <= MOST_CLASSES
                else ""
            ),
        )


def _merged(values: OutcomeValues, choices: Choices) -> tuple[list[list[int]], int, bool]:
    """Two classes, from the values that the user named. Gives also the class of other values."""
    positive = values.named(choices.positive)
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
    return [rest, positive], 0 if is_open else -1, True


def _unmerged(values: OutcomeValues) -> tuple[list[list[int]], int, bool]:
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


def _rare(target: str, rows: Bools) -> Iterator[Finding]:
    if count := int(rows.sum()):
        message = (
            f"Left out {counted(count, 'row')} with an outcome that fewer than {SMALLEST_GROUP} "
            "patients share."
        )
        advice = "Mend the spelling, or merge rare classes with others by repeating --positive."
        yield Finding("rare-class", (target,), message, advice)
