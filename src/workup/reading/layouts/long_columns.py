"""Telling a long table from a wide one with visits, and which of its columns is which."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import DataError
from workup.reading import dates
from workup.reading.cells import Cells
from workup.reading.layouts import events
from workup.reading.layouts.occasions import Occasion
from workup.reading.layouts.rows import Owners, filled, numbered
from workup.reading.names import (
    may_name_a_record,
    names_a_date,
    names_a_patient,
    names_a_person,
    names_a_time,
    words,
)
from workup.reading.spelling import tidy
from workup.reading.table import RawTable, squash

SLIPS = 0.05
"""A column is the patient's own if it differs within no more than this share of them."""

_TEST = re.compile(
    r"(lab|lb|vs|obs|observation|result)?(test|variable|var|param|parameter|parametro|analyte?"
    r"|assay|lab|item|component|concept|(bio)?marker|measure(ment)?|feature|attribute|loinc|key"
    r"|observation|field|question|gene|metabolite|protein|prueba|examen|vital|name|label|code"
    r"|description)(name|type|code|cd|id|label|conceptid)?"
)
_VALUE = re.compile(
    r"(lab|test|obs|observation|measurement|numeric|result|ord|num)*"
    r"(value|val|result|measurement|reading|wert|messwert|ergebnis|valor|resultado|valeur|résultat)"
    r"(num|numeric|asnumber)?|aval|(lb|vs)(stresn|orres)"
)
_UNIT = re.compile(r".*(units?|uom|einheit|unidad|unité)|avalu|(lb|vs)(stresu|orresu)")
_VISIT = re.compile(
    r".*(visit|visite|visita|timepoint|occasion|wave|session|period|cycle).*|.*(time|offset|hours?"
    r"|minutes?)|(a|lb|vs)dy|event"
)
_EPISODE = re.compile(r"(hadm|admission|encounter|episode|(icu|patientunit)?stay)(id|no|number)")
_OF_A_RESULT = re.compile(
    r"\b(ref|reference|range|low|high|upper|lower|limit|lln|uln|flag|base|chg|pchg)\b"
    r"|(seq|nrlo|nrhi|stresc|paramn)$"
)
_ELAPSED = re.compile(r"(\d+):([0-5]\d)(:\d\d)?")
_WIDEST = 30
"""A table wider than this is long only if its names say so."""
_APART = 0.6
"""The share of the variance of the values' ranks that the test explains, if scales differ."""


@dataclass(frozen=True, eq=False)
class LongTable:
    table: RawTable
    patients: tuple[str, ...]
    owners: Owners
    test: str
    value: str
    unit: str | None
    time: str | None

    @classmethod
    def found(cls, table: RawTable, target: str) -> "LongTable | None":
        """By the names of its columns, or else by values whose scale depends on the test."""
        outcome = table.match(target)
        names = [name for name in table.columns if name != outcome]
        if len(names) > _WIDEST and not any(_VALUE.fullmatch(name.lower()) for name in names):
            return None
        patients = _patient_columns(names)
        if not patients or len(table.columns[patients[-1]].counts) > len(table) / 1.5:
            return None
        owners = _owners(table, patients)
        varying = [n for n in names if n not in patients and _varies(table.columns[n], owners)]
        time, unit = _time(table, varying), next(iter(_matching(_UNIT, varying)), None)
        rest = [n for n in varying if n != unit and not _is_time(n, table.columns[n])]
        measured = _measurements(table, rest, owners, time)
        named = _by_fullness(table, _matching(_VALUE, rest))
        if not named and len(measured) != 1:
            return None
        value = (named or measured)[0]
        others = [name for name in measured if name != value and name not in named]
        for test in _by_detail(table, [n for n in rest if n != value and n not in named]):
            long = cls(table, patients, owners, test, value, unit, time)
            if long._is_long(outcome, target, bool(named), others):
                return long._complete()
        return None

    @classmethod
    def given(cls, table: RawTable, test: str, known: Sequence[str]) -> "LongTable":
        """New patients, who may be too few to show a layout. `known` are the model's columns."""
        taken = {test, *map(table.match, known)}
        names = [name for name in table.columns if name not in taken]
        patients = _patient_columns(names)
        names = [name for name in names if name not in patients]
        rest = [name for name in names if not _is_time(name, table.columns[name])]
        owners = _owners(table, patients)
        values = _by_fullness(table, _matching(_VALUE, rest)) or [
            name
            for name in _measurements(table, rest, owners, None)
            if _varies(table.columns[name], owners)
        ]
        if not (patients and values):
            raise DataError(
                f"This is a long table, with the names of tests in {test!r}, but it does not show "
                f"which column holds the {'result' if patients else 'patient'}.",
                f"Call that column {'value' if patients else 'patient_id'}.",
            )
        time = _time(table, [n for n in names if _varies(table.columns[n], owners)])
        unit = next(iter(_matching(_UNIT, rest)), None)
        return cls(table, patients, owners, test, values[0], unit, time)._complete()

    @property
    def introduction(self) -> str:
        return f"This is a long table: {self.test!r} names a test and {self.value!r} is its result."

    @cached_property
    def measured(self) -> Bools:
        return filled(self.table.columns[self.value])

    def tests(self) -> dict[str, Ints]:
        return named_tests(self.table, self.test, self.measured)

    def first_occasion(self) -> tuple[Bools, Floats]:
        """The rows of each patient's first visit or first 24 hours, and times to sort them by."""
        if self.time is None:
            return np.ones(len(self.table), dtype=bool), np.zeros(len(self.table))
        times, window = self._times(self.time)
        start = np.full(self.owners.count, np.nan)
        np.fmin.at(start, self.owners.patient[self.measured], times[self.measured])
        first = np.nanmin(start, initial=np.inf)
        if not window and (start == first).mean() > 0.5:
            start[:] = first  # Whoever missed the first visit has no baseline.
        since = times - start[self.owners.patient]
        # What is never dated, such as sex, holds from the start.
        test = self.table.columns[self.test].codes
        is_undated = np.bincount(test, weights=~np.isnan(times))[test] == 0
        return (since == 0) | (since < window) | is_undated, times

    def _times(self, name: str) -> tuple[Floats, float]:
        """Each row's time, and the length of a day on that scale if it is a clock."""
        cells = self.table.columns[name]
        clock = [_ELAPSED.fullmatch(cell.strip()) for cell in cells.distinct]
        if sum(map(bool, clock)) > len(clock) / 2:
            hours = [int(found[1]) + int(found[2]) / 60 if found else np.nan for found in clock]
            return np.array(hours)[cells.codes], 24
        if dates.text_is_dates(cells) or (names_a_date(name) and _is_numeric(cells)):
            return dates.days(name, cells, self.table.mark), 1
        if _is_numeric(cells):
            spelt = squash(name)
            day = 24 if "hour" in spelt else 1440 if re.search("minute|offset", spelt) else 0
            return cells.numbers(self.table.mark).values, day
        visit, visits = numbered(cells)
        first, *others = events.earliest(visits, visit, self.owners)
        if others:
            raise DataError(
                f"{self.introduction} Nothing shows which {name} is the first.",
                "Number the visits, or keep only the results known when you predict.",
            )
        return np.where(visit < 0, np.nan, visit != first), 0

    def _is_long(self, outcome: str | None, target: str, is_named: bool, others: list[str]) -> bool:
        cells = self.table.columns[self.test]
        has_name = bool(_TEST.fullmatch(squash(self.test)))
        if _is_numeric(cells) and not (has_name and is_named):
            return False
        test, names = numbered(cells)
        pairs = len(pd.unique(self.owners.patient * (len(names) + 1) + test))
        if pairs < 1.5 * self.owners.count or pairs < 2 * len(names):
            return False
        if outcome is None and squash(target) not in map(squash, names):
            return False
        if not _is_numeric(cells) and _are_occasions(names):
            return False
        # A wide table can have `test` and `result` beside its other measurements.
        others = [
            n for n in others if n != self.test and _varies(self.table.columns[n], Owners.of(test))
        ]
        if has_name and is_named and not others:
            return True
        if outcome and _varies(self.table.columns[outcome], self.owners):
            return False
        is_suggested = has_name or is_named
        if (others and not (has_name and is_named)) or len(names) < (2 if is_suggested else 3):
            return False
        return (is_suggested or pairs > 2.5 * self.owners.count) and self._scales_differ(test)

    def _scales_differ(self, test: Ints) -> bool:
        """Some tests give words and others numbers, or their numbers lie apart."""
        numbers = self.table.columns[self.value].numbers(self.table.mark)
        ranks = pd.Series(numbers.values).rank()
        is_word = pd.Series(numbers.unreadable)[numbers.unreadable | ranks.notna()]
        worded = is_word.groupby(test[is_word.index]).mean()
        within = (ranks - ranks.groupby(test).transform("mean")).var()
        is_mixed = worded.min() < SLIPS and worded.max() > 1 - SLIPS
        return bool(is_mixed or within < (1 - _APART) * ranks.var())

    def _complete(self) -> "LongTable":
        for name in self.patients[:1]:
            if (blank := ~filled(self.table.columns[name]) & self.measured).any():
                raise DataError(
                    f"{self.introduction} Row {blank.argmax() + 1:,} has no {name!r}.",
                    "Name the patient in every row.",
                )
        return self


def column_of_tests(table: RawTable, predictors: Sequence[str]) -> str | None:
    """The column whose cells name predictors that the table has no column for."""
    absent = {squash(name) for name in predictors if table.match(name) is None}
    if not absent:
        return None
    held = {
        name: len(absent.intersection(squash(_title(table, name, c)) for c in cells.distinct))
        for name, cells in table.columns.items()
        if name not in predictors and (not cells.is_plain or _TEST.fullmatch(squash(name)))
    }
    # A wide table that lacks `diabetes` can have that word under `diagnosis`.
    enough = max(2, len(absent) / 2)
    has_values = bool(_matching(_VALUE, table.columns))
    found = [n for n in held if held[n] >= (1 if has_values and _matching(_TEST, [n]) else enough)]
    return max(found, key=held.__getitem__, default=None)


def named_tests(table: RawTable, column: str, measured: Bools) -> dict[str, Ints]:
    """The rows with a result of each test. Spellings of one name are one test."""
    codes, written = numbered(table.columns[column])
    titles: dict[str, str] = {}
    names = [titles.setdefault(squash(t), t) for t in (_title(table, column, w) for w in written)]
    rows = np.flatnonzero(measured & (codes >= 0))
    groups = pd.Series(rows).groupby(np.array(names, dtype=object)[codes[rows]], sort=False)
    return {str(name): found.to_numpy() for name, found in groups}


def _title(table: RawTable, column: str, cell: str) -> str:
    """A number is no name for a column, nor is the name of another."""
    name = tidy(cell)
    return f"{column}_{name}" if name.isdecimal() or table.match(name) else name


def _matching(pattern: re.Pattern[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(squash(name))]


def _patient_columns(names: list[str]) -> tuple[str, ...]:
    """The patient, and the admission if there is one: each admission has its own outcome."""
    tests = _matching(_TEST, names)
    if len(tests) > 1 and tests[0] == names[0]:  # The patient's `name`, before the test's.
        del tests[0]
    names = [name for name in names if name not in tests and not _VISIT.fullmatch(squash(name))]
    episodes = _matching(_EPISODE, names)[:1]
    for says in (
        lambda name: names_a_patient(name, surely=True) and words(name) != ("id",),
        names_a_patient,
        names_a_person,
        lambda name: not episodes and name == names[0] and may_name_a_record(name),
    ):
        if found := [name for name in names if name not in episodes and says(name)]:
            return found[0], *episodes
    return tuple(episodes)


def _owners(table: RawTable, patients: tuple[str, ...]) -> Owners:
    patient = np.zeros(len(table), dtype=np.int64)
    for name in patients:
        patient = patient * (len(table) + 1) + numbered(table.columns[name])[0] + 1
    return Owners.of(patient)


def _varies(cells: Cells, owners: Owners) -> bool:
    rows = np.flatnonzero(filled(cells))
    unlike = cells.codes[rows] != cells.codes[owners.first(rows)[owners.patient[rows]]]
    return bool(owners.having(rows[unlike]).mean() > SLIPS)


def _is_numeric(cells: Cells) -> bool:
    return _share_of_numbers(cells) > 0.5


def _share_of_numbers(cells: Cells) -> float:
    some = cells.take(np.flatnonzero(filled(cells))[:: max(1, len(cells) // 997)])
    return float(np.isfinite(some.numbers("").values).sum() / max(len(some), 1))


def _is_time(name: str, cells: Cells) -> bool:
    if _VALUE.fullmatch(squash(name)):
        return False
    is_named = names_a_date(name) or names_a_time(name) or _VISIT.fullmatch(squash(name))
    return bool(is_named) or (not cells.is_plain and dates.text_is_dates(cells))


def _time(table: RawTable, names: list[str]) -> str | None:
    """A visit says best which results belong together, then a date, then any other time."""

    def rank(name: str) -> tuple[bool, bool, bool]:
        cells = table.columns[name]
        is_dated = names_a_date(name) or dates.text_is_dates(cells)
        is_clock = all(map(_ELAPSED.fullmatch, cells.sample() or [""]))
        is_visit = "visit" in squash(name) and not is_dated and "id" not in words(name)
        return not is_visit, is_clock or not is_dated, not _is_numeric(cells)

    return min((n for n in names if _is_time(n, table.columns[n])), key=rank, default=None)


def _measurements(table: RawTable, names: list[str], owners: Owners, time: str | None) -> list[str]:
    """The columns with numbers that are neither a code, a reference range nor a visit's own."""
    found = [
        name
        for name in names
        if not (may_name_a_record(name) or _OF_A_RESULT.search(" ".join(words(name))))
        and _share_of_numbers(table.columns[name]) > SLIPS
    ]
    if time is None:
        return found
    visits = Owners.of(owners.patient * len(table) + table.columns[time].codes)
    if visits.count > len(table) / 1.5:
        return found
    return [name for name in found if _varies(table.columns[name], visits)]


def _by_fullness(table: RawTable, names: list[str]) -> list[str]:
    """The fullest first: `value` may hold words where `valuenum` is empty."""
    return sorted(names, key=lambda name: -int(filled(table.columns[name]).sum()))


def _by_detail(table: RawTable, names: list[str]) -> list[str]:
    """Columns named like a test first, and of those words before codes."""

    def rank(name: str) -> tuple[bool, bool, int]:
        cells = table.columns[name]
        return not _TEST.fullmatch(squash(name)), cells.is_plain, -len(cells.counts)

    return sorted(names, key=rank)


def _are_occasions(names: list[str]) -> bool:
    """`baseline` and `week 4`, or `t1` and `t2`: one measurement at several visits."""
    when = [Occasion.named(name) for name in names[:50]]
    # `preop_age` and `preop_bmi` are two tests on one occasion.
    timed = {str(w) for w in when if w.is_start or w.is_after or w.series == "days"}
    series = {w.series for w in when}
    return len(timed) > len(when) / 2 or series in ({"t #"}, {"v #"}, {"visit #"}, {"time #"})
