"""New patients, read by the rules of a model's own table. No row is dropped or moved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from workup.checks.identifiers import judge
from workup.core.arrays import Bools, Floats
from workup.core.errors import DataError, nearest
from workup.core.schema import Schema
from workup.core.words import listing
from workup.predictor import cautions
from workup.predictor.other_units import Measurement
from workup.reading import clinical_codes, criteria, dates, names, units
from workup.reading.categories import look_up
from workup.reading.cells import Cells, Numbers, is_gap_among_numbers, prefetch
from workup.reading.formats import Source
from workup.reading.labelled import unanswered
from workup.reading.layouts import is_reshaped, reshape_new
from workup.reading.profile import Profile, Rule
from workup.reading.spelling import as_text, fold
from workup.reading.table import RawTable, squash
from workup.reading.variables import variable

Measurements = Sequence[Measurement | None]
"""For each predictor; None for a category."""


@dataclass(frozen=True, eq=False, repr=False)
class Patients:
    x: Floats
    """Like `Cohort.x`."""
    warnings: list[str]
    """For each row; empty if there is nothing to say."""
    scorable: Bools
    schema: Schema
    profile: Profile
    written: RawTable
    identifiers: tuple[str, ...]
    strange: Bools
    """The cells of `x` for which the input holds something, but no number or known category."""
    eligible: Bools
    """The rows that meet each criterion of training whose column the input has."""
    implausible: Bools
    """The cells of `x` whose values keep their rows from being scored."""
    flagged: Bools
    """The cells of `x` whose values a warning speaks of."""
    limits: Mapping[tuple[int, int], str]
    """By their place in `x`, the cells such as <140 that say too little to be scored."""

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def ids(self) -> pd.DataFrame:
        """The input's identifier columns, as written."""
        return self.written.frame(self.identifiers)

    @property
    def notes(self) -> list[str]:
        """Of the table as a whole: how it was read, and the criteria that it could not show."""
        notes = [note.message for note in self.written.notes]
        if absent := [c for c in self.profile.criteria if not self.written.match(c.column)]:
            unchecked = "That was not checked, as the table has no such column."
            notes.append(f"{cautions.only_for(self.schema, absent)} {unchecked}")
        return notes

    def values(self, column: str) -> pd.Series:
        """Any column of the input, as numbers, dates or categories."""
        return variable(self.written, self.written.find(column)).series(self.written.mark)


def read_patients(
    source: Any, schema: Schema, profile: Profile, training: Floats | None = None
) -> Patients:
    """All rows of a path, a frame, a list of dicts, or a `Source` that says how to open one.

    With `training` rows, real or made up, other units show in fewer patients.
    """
    table = reshape_new(_source(source, schema).read(), schema.names, schema.target)
    return next(_read(iter([table]), schema, profile, training))


def stream_patients(
    source: Any, schema: Schema, profile: Profile, training: Floats | None = None
) -> Iterator[Patients]:
    """The same in blocks, to bound memory.

    A missing column is refused before the first block. Other units may show only once a long file
    has been read, and are then refused in place of the last block: keep no output before that.
    """
    return _read(_in_patients(_source(source, schema).blocks(), schema), schema, profile, training)


def _in_patients(blocks: Iterator[RawTable], schema: Schema) -> Iterator[RawTable]:
    first = next(blocks)
    if is_reshaped(first, schema.names):
        first = reshape_new(RawTable.joined([first, *blocks]), schema.names, schema.target)
    yield first
    yield from blocks


def _source(given: Any, schema: Schema) -> Source:
    source = given if isinstance(given, Source) else Source(given)
    return replace(source, expected=schema.names)


def _read(
    tables: Iterator[RawTable], schema: Schema, profile: Profile, training: Floats | None
) -> Iterator[Patients]:
    check = cautions.FileCheck(schema, training)
    measurements = [
        Measurement(column, rule.range, rule.unit, len(schema.columns)) if rule.range else None
        for column, rule in zip(schema.columns, profile.rules, strict=True)
    ]
    table: RawTable | None = next(tables)
    identifiers = None
    while table is not None:
        following = next(tables, None)
        table = _named(table, schema, profile)
        found = _find(table, schema, measurements)
        block = _block(table, found, schema, profile, measurements)
        check.add(block)
        if following is None or identifiers is None:
            check.judge(whole=following is None)
        if identifiers is None:
            identifiers = _identifiers(table, {*found, table.match(schema.target)}, profile)
        rows = cautions.by_row(block, schema, profile)
        eligible = np.ones(len(table), bool)
        for rule in (rule for rule in profile.criteria if table.match(rule.column)):
            meets, fails = criteria.judge(rule, table)
            eligible &= meets
            said = cautions.only_for(schema, [rule])
            for row in np.flatnonzero(fails).tolist():
                rows.warnings[row] = f"{said} {rows.warnings[row]}".strip()
            if rule.column in schema.names:
                rows.flagged[fails, schema.index(rule.column)] = True
        yield Patients(
            block.x,
            rows.warnings,
            rows.scorable,
            schema,
            profile,
            table,
            identifiers,
            block.strange,
            eligible,
            rows.implausible,
            rows.flagged,
            rows.limits,
        )
        table = following


def _named(table: RawTable, schema: Schema, profile: Profile) -> RawTable:
    """Without a header, columns go by position, with or without the outcome among them."""
    if table.named:
        return table
    header = [f"column{number}" for number in range(1, profile.unnamed + 1)]
    if len(table.columns) == len(header) - 1:
        header.remove(schema.target)
    if len(table.columns) != len(header):
        raise DataError(
            f"The table has {len(table.columns)} columns and no header.",
            f"Add a first row that names the columns. The model needs {listing(schema.names, 25)}.",
        )
    return replace(table, columns=dict(zip(header, table.columns.values(), strict=True)))


def _find(table: RawTable, schema: Schema, measurements: Measurements) -> list[str]:
    """The table's name for each predictor."""
    exact = table.columns.keys() & set(schema.names)
    found = {name: table.match(name) for name in schema.names}
    if None in found.values():
        spare = [name for name in table.columns if name not in found.values()]
        found |= _in_other_units(spare, [m for m in measurements if m and not found[m.column.name]])
    used = set(found.values())
    if absent := [
        n for n, match in found.items() if match is None or (match != n and match in exact)
    ]:
        spare = [name for name in table.columns if name not in used]
        hint = nearest(absent[0], spare) if spare else ""
        raise DataError(
            f"The table lacks {listing(map(repr, absent))}, which the model needs.",
            f"{hint if 'Did you' in hint else ''} Add or rename the column; leave it empty where "
            "it was not measured.".strip(),
        )
    for repeat, name in table.repeats.items():
        if name in used and repeat not in used:
            raise DataError(f"The table has two columns named {name!r}.", "Remove or rename one.")
    return [match for match in found.values() if match is not None]


def _in_other_units(spare: list[str], absent: list[Measurement]) -> dict[str, str | None]:
    """For each predictor, the one column that has its name with another unit at the end."""
    by_stem = defaultdict[str, list[tuple[str, str]]](list)
    for name in spare:
        stem, unit = units.split(name)
        if unit:
            by_stem[squash(stem)].append((name, unit))
    found: dict[str, str | None] = {}
    for measurement in absent if by_stem else ():
        wanted, analyte = measurement.column.name, measurement.analyte
        for name, unit in by_stem[squash(units.split(wanted)[0])]:
            if units.converted(1.0, unit, measurement.unit, analyte) is not None:
                found[wanted] = None if wanted in found else name
            elif not measurement.unit:
                raise DataError(
                    f"The table has {name!r}, but the model does not know the unit of {wanted!r}.",
                    f"If the unit is that of the training table, rename the column {wanted!r}. "
                    "A run with --units records it.",
                )
    return found


def _identifiers(table: RawTable, used: set[str | None], profile: Profile) -> tuple[str, ...]:
    """Those of training, and any further column that is one by its name or its values."""
    known = set(map(table.match, profile.identifiers))
    return tuple(
        name
        for name in table.columns
        if name not in used
        and (
            name in known
            or names.may_name_a_record(name)
            or names.names_a_person(name)
            or (len(table) >= 10 and judge(variable(table, name)) == "identifier")
        )
    )


def _block(
    table: RawTable, found: list[str], schema: Schema, profile: Profile, measurements: Measurements
) -> cautions.Block:
    x = np.empty((len(table), len(found)))
    strange, bounded, guessed = np.zeros((3, *x.shape), dtype=bool)
    cells = [table.columns[n].without(r.missing) for n, r in zip(found, profile.rules, strict=True)]
    prefetch(c for c, column in zip(cells, schema.columns, strict=True) if not column.is_category)
    for j, (measurement, rule) in enumerate(zip(measurements, profile.rules, strict=True)):
        if measurement is None:
            x[:, j], strange[:, j] = _category(cells[j], rule)
        elif rule.is_date:
            x[:, j], strange[:, j] = _date(cells[j], found[j], rule, table)
        else:
            read, guessed[:, j] = _number(cells[j], found[j], measurement, rule, table)
            x[:, j], strange[:, j], bounded[:, j] = read.values, read.unreadable, read.bounded
    return cautions.Block(x, strange, bounded, guessed, cells, measurements)


def _category(cells: Cells, rule: Rule) -> tuple[Floats, Bools]:
    cells = cells.without(tuple(map(as_text, rule.codes)))
    codes = clinical_codes.placed(cells, rule.spellings, look_up(cells, rule.spellings))
    return np.where(codes < 0, np.nan, codes), codes == -2


def _date(cells: Cells, name: str, rule: Rule, table: RawTable) -> tuple[Floats, Bools]:
    values = dates.days(name, cells, table.mark, rule.day_first)
    gaps = np.array([is_gap_among_numbers(cell) for cell in cells.distinct])[cells.codes]
    return values, np.isnan(values) & ~gaps


def _number(
    cells: Cells, name: str, measurement: Measurement, rule: Rule, table: RawTable
) -> tuple[Numbers, Bools]:
    """In the unit of training; and the rows whose values rest on a guess at that unit."""
    unit = _unit_of_column(name, measurement, table)
    numbers = _in_unit(cells, unit, measurement, rule, table)
    worded = np.full(len(cells), bool(unit))
    if not unit and not cells.is_bare:
        bare, numbers = numbers, _in_unit(cells, measurement.unit or "%", measurement, rule, table)
        worded = bare.unreadable & ~numbers.unreadable
    limits = measurement.range
    values, codes = numbers.values, rule.codes + unanswered(cells, (limits.low, limits.high))
    values = np.where(np.isin(values, codes), np.nan, values) if codes else values
    if unit:
        distinct, places = np.unique(values, return_inverse=True)
        to = measurement.unit, measurement.analyte
        values = np.array([units.converted(v, unit, *to) for v in distinct.tolist()], float)[places]
    below = look_up(cells, rule.spellings) == 0 if rule.spellings else np.zeros(len(cells), bool)
    is_read = ~np.isnan(values) & ~below
    numbers = Numbers(
        np.where(below, 0.0, values), numbers.unreadable & ~below, numbers.bounded & is_read
    )
    is_guess = bool(worded.any() and measurement.unit and not measurement.stated)
    return numbers, worded & is_read & is_guess


def _unit_of_column(name: str, measurement: Measurement, table: RawTable) -> str:
    """The unit that the header or the file's layout states, where it can be converted."""
    unit = entry.unit if (entry := table.declared.get(name)) else ""
    if not unit and name != measurement.column.name:
        unit = units.split(name)[1]
    if unit and units.converted(1.0, unit, measurement.unit, measurement.analyte) is not None:
        return unit
    return ""


def _in_unit(
    cells: Cells, unit: str, measurement: Measurement, rule: Rule, table: RawTable
) -> Numbers:
    read = partial(cells.numbers, unit=fold(unit), analyte=measurement.analyte if unit else None)
    numbers = read(table.mark, fallback=rule.mark)
    if not numbers.guessed:
        return numbers
    # Only training can say what 1,234 means here.
    other = read("", fallback="." if rule.mark == "," else ",")
    low, high = measurement.range.low, measurement.range.high
    fits = [np.sum((n.values >= low) & (n.values <= high)) for n in (numbers, other)]
    return other if fits[1] > fits[0] else numbers
