"""A long table, with a row for each patient and test, as one row a patient."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.dictionary import Entry
from workup.core.errors import DataError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.words import counted, listing, paragraph
from workup.reading.cells import Cells
from workup.reading.layouts.long_columns import SLIPS, LongTable, column_of_tests, named_tests
from workup.reading.layouts.rows import Owners, filled, numbered, picked
from workup.reading.spelling import fold
from workup.reading.table import RawTable, squash

_STRAY_UNITS = 0.05
_MANY_PATIENTS = 100
"""Among so many, a test that the model uses is not absent by chance."""


def for_training(table: RawTable, target: str) -> RawTable:
    if (long := LongTable.found(table, target)) is None:
        return table
    tests, (early, times) = long.tests(), long.first_occasion()
    columns = _of_the_patient(long, early)
    outcome = table.match(target) or next(n for n in tests if squash(n) == squash(target))
    columns[outcome] = _outcome(long, outcome, tests)
    tests.pop(outcome, None)
    declared = {name: entry for name, entry in table.declared.items() if name in columns}
    for name in long.patients:
        said = declared.get(name, Entry())
        declared[name] = said.amended(Entry("identifier", reason="names the patient"))
    done = {name: int(long.owners.having(rows).sum()) for name, rows in tests.items()}
    common = {name: tests[name] for name in tests if done[name] >= SMALLEST_GROUP}
    kept = strays = 0
    for name, rows in common.items():
        unit, usual = _in_one_unit(long, name, rows[early[rows]])
        strays += int(early[rows].sum()) - len(usual)
        kept += int(long.owners.having(usual).sum())
        if len(usual):
            columns[name] = _results(long, name, usual, times)
            declared[name] = Entry(unit=unit)
    if kept <= sum(done[name] for name in common) / 2:
        raise DataError(
            f"{long.introduction} Most tests were not done at a patient's first {long.time}, so "
            "it does not show which results are known when you predict."
            if common
            else f"{long.introduction} No test was done in {SMALLEST_GROUP} patients.",
            "Keep one result for each patient and test, known by then, and remove the times.",
        )
    late = sum(int((~early[rows]).sum()) for rows in common.values())
    note = _finding(long, columns, late, strays, rare=len(tests) - len(common))
    return replace(table, columns=columns, declared=declared).noting(note)


def for_prediction(table: RawTable, predictors: Sequence[str], target: str) -> RawTable:
    if (test := column_of_tests(table, predictors)) is None:
        return table
    long = LongTable.given(table, test, [*predictors, target])
    tests, (early, times) = named_tests(table, test, long.measured), long.first_occasion()
    columns = _of_the_patient(long, early)
    by_spelling = {squash(name): rows for name, rows in tests.items()}
    for name in predictors:
        rows = by_spelling.get(squash(name), np.arange(0))
        if table.match(name) is None and (len(rows) or long.owners.count < _MANY_PATIENTS):
            usual = _in_one_unit(long, name, rows[early[rows]])[1]
            columns[name] = _results(long, name, usual, times)
    if outcome := table.match(target) or next(
        (n for n in tests if squash(n) == squash(target)), ""
    ):
        columns.pop(outcome, None)
        with suppress(DataError):  # Only validation needs it, and says so if it is absent.
            columns[outcome] = _outcome(long, outcome, tests)
    return replace(table, columns=columns)


def _of_the_patient(long: LongTable, early: Bools) -> dict[str, Cells]:
    """The other columns, where a patient has one value: throughout, or on the first occasion."""
    columns = {}
    for name, cells in long.table.columns.items():
        if name in (long.test, long.value, long.unit, long.time):
            continue
        for rows in (np.arange(len(cells)), np.flatnonzero(early)):
            if (own := _own_value(cells, rows, long.owners)) is not None:
                columns[name] = own
                break
    return columns


def _own_value(cells: Cells, rows: Ints, owners: Owners) -> Cells | None:
    """It stands in each of a patient's rows or in the first. A result's flag stands anywhere."""
    held = rows[filled(cells)[rows]]
    first, unlike = owners.first(held), owners.having(owners.differing(cells, held))
    is_scattered = (first >= 0) & (first != owners.first(rows))
    if (unlike | is_scattered).sum() > SLIPS * (first >= 0).sum():
        return None
    return picked(cells, np.where(unlike, -1, first))


def _outcome(long: LongTable, name: str, tests: dict[str, Ints]) -> Cells:
    cells = long.table.columns[long.value if name in tests else name]
    rows = tests[name] if name in tests else np.flatnonzero(filled(cells))
    if clash := long.owners.clash(cells, rows):
        raise DataError(
            f"{long.introduction} Rows {clash} are one patient's, but differ in {name!r}.",
            "Give each patient one outcome, or give each test a column and each visit a row.",
        )
    return picked(cells, long.owners.first(rows))


def _in_one_unit(long: LongTable, name: str, rows: Ints) -> tuple[str, Ints]:
    """A test's usual unit, and its rows without the few in another."""
    if long.unit is None:
        return "", rows
    codes, units = numbered(long.table.columns[long.unit].take(rows))
    if not units:
        return "", rows
    spelling = np.array([fold(unit).replace(" ", "").replace("μ", "u") for unit in units])
    commonest = int(np.bincount(codes[codes >= 0]).argmax())
    is_usual = (codes < 0) | (spelling == spelling[commonest])[codes]
    if (~is_usual).mean() > _STRAY_UNITS:
        raise DataError(
            f"{long.introduction} {name!r} is given in more than one unit, as in rows "
            f"{rows[np.argmax(codes == commonest)] + 1:,} and {rows[is_usual.argmin()] + 1:,}.",
            "Convert its results to one unit.",
        )
    return units[commonest], rows[is_usual]


def _results(long: LongTable, name: str, rows: Ints, times: Floats) -> Cells:
    cells = long.table.columns[long.value]
    if long.time is None and (clash := long.owners.clash(cells, rows)):
        raise DataError(
            f"{long.introduction} Rows {clash} give one patient two results of {name!r}, and no "
            "date says which came first.",
            "Add the date of each result, or keep only those known when you predict.",
        )
    return picked(cells, long.owners.first(rows[np.argsort(times[rows], kind="stable")]))


def _finding(
    long: LongTable, columns: dict[str, Cells], late: int, strays: int, rare: int
) -> Finding:
    used = (*columns, long.test, long.value, long.unit, long.time)
    others = [name for name in long.table.columns if name not in used]
    left_out = {
        f"{counted(late, 'result')} from after the first {long.time}": late,
        f"{counted(strays, 'result')} in an unusual unit": strays,
        f"{counted(rare, 'test')} done in fewer than {SMALLEST_GROUP} patients": rare,
        f"columns that differ from test to test ({listing(others)})": len(others),
    }
    parts = [text for text, count in left_out.items() if count]
    message = paragraph(
        long.introduction,
        f"Its {counted(len(long.table), 'row')} were turned into {long.owners.count:,}, one for "
        f"each {listing(long.patients)}, with a column for each test.",
        f"Left out: {listing(parts)}." if parts else "",
    )
    advice = "To use later results, keep one for each patient and test, and remove the times."
    return Finding(
        "long-table",
        (long.test, long.value),
        message,
        advice if late else "",
        "warning" if late or strays else "note",
    )
