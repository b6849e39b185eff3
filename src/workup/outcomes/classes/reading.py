"""The outcome: its classes, which of two is the positive one, and which rows have none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from shlex import quote

import numpy as np

from workup.core.arrays import Ints
from workup.core.counting import patients_by_code
from workup.core.errors import DataError, OptionError, nearest
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.words import counted, listing
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.column import OutcomeColumn
from workup.reading.categories import Categories
from workup.reading.cells import Cells
from workup.reading.choices import Choices
from workup.reading.numerals import numeral
from workup.reading.profile import Rule
from workup.reading.spelling import GAPS, NO, NO_ANSWER, UNKNOWNS, YES, key
from workup.reading.table import RawTable

MOST_NUMBERS = 10
"""An outcome of more different numbers than this is a measurement."""
MOST_CLASSES = 50
_CODES = frozenset({"9", "99", "999", "9999", "-9", "-99", "-999", "77", "88", "98"})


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
    missing = _missing(cells, choices)
    categories = Categories.of(
        cells.without(missing), GAPS | UNKNOWNS - set(map(key, choices.positive))
    )
    _require_classes(categories, choices)
    patients = patients_by_code(categories.codes, patient, len(categories.keys))
    values = _Values(choices.target, categories, patients)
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
    class_of = np.full(len(patients) + 1, -1)
    for position, levels in enumerate(classes):
        class_of[levels] = position
    spellings = {word: int(class_of[named[k]]) for word, k in categories.spellings(named).items()}
    y = class_of[categories.codes]
    rare = (y < 0) & (categories.codes >= 0)
    outcome = Classes(choices.target, tuple(labels), Rule(missing, spellings=spellings), others)
    return OutcomeColumn(outcome, y, rare, tuple(_findings(outcome, int(rare.sum()), is_clear)))


def _missing(cells: Cells, choices: Choices) -> tuple[str, ...]:
    """What the user named, unless it is one of two outcomes; and codes or excuses beside those."""
    keys = set(map(key, cells.distinct[:200])) - GAPS - UNKNOWNS
    missing = set(choices.missing.get(choices.target, ()))
    if len(keys - missing - choices.missing.get(None, set())) > 1:
        missing |= choices.missing.get(None, set())
    excuses = set(filter(NO_ANSWER.search, keys))
    rest = keys - missing - _CODES - excuses - {"none"}
    is_answer = rest & YES and rest & NO and rest <= YES | NO
    if is_answer or (len(rest) > 1 and rest <= {"-1", "0", "1", "2", "3", "4", "5"}):
        missing |= keys - rest
    elif len(rest) == 2 and not any(map(numeral, rest)):
        missing |= keys - rest - {"none"}
    return tuple(sorted(missing - set(map(key, choices.positive))))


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
        for part in [given] if key(given) in known else given.split(","):
            if key(part) not in known:
                raise OptionError(
                    f"No patient has the outcome {part!r}: {values.target!r} holds "
                    f"{values.counts()}.",
                    nearest(part, (values.label([level]) for level in values.levels)),
                )
            positive.add(known[key(part)])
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
