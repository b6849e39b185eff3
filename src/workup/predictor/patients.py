"""New patients, read by the rules of a model's own table. No row is dropped or moved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from workup.checks.identifiers import judge
from workup.core.arrays import Bools, Floats
from workup.core.errors import DataError, nearest
from workup.core.schema import Column, Schema
from workup.core.words import listing
from workup.predictor import cautions
from workup.reading import clinical_codes, criteria, dates, names
from workup.reading.categories import look_up
from workup.reading.cells import Cells, is_gap_among_numbers, prefetch
from workup.reading.formats import Source
from workup.reading.labelled import unanswered
from workup.reading.layouts import is_reshaped, reshape_new
from workup.reading.numerals import unit_in
from workup.reading.profile import Profile, Rule
from workup.reading.spelling import as_text, fold
from workup.reading.table import RawTable
from workup.reading.variables import variable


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

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def ids(self) -> pd.DataFrame:
        """The input's identifier columns, as written."""
        return self.written.frame(self.identifiers)

    def values(self, column: str) -> pd.Series:
        """Any column of the input, as numbers, dates or categories."""
        return variable(self.written, self.written.find(column)).series(self.written.mark)


def read_patients(source: Any, schema: Schema, profile: Profile) -> Patients:
    """All rows of a path, a frame, a list of dicts, or a `Source` that says how to open one."""
    table = reshape_new(_source(source, schema).read(), schema.names, schema.target)
    return next(_read(iter([table]), schema, profile))


def stream_patients(source: Any, schema: Schema, profile: Profile) -> Iterator[Patients]:
    """The same in blocks, to bound memory.

    A missing column is refused before the first block. Other units may show only once a long file
    has been read, and are then refused in place of the last block: keep no output before that.
    """
    return _read(_in_patients(_source(source, schema).blocks(), schema), schema, profile)


def _in_patients(blocks: Iterator[RawTable], schema: Schema) -> Iterator[RawTable]:
    first = next(blocks)
    if is_reshaped(first, schema.names):
        first = reshape_new(RawTable.joined([first, *blocks]), schema.names, schema.target)
    yield first
    yield from blocks


def _source(given: Any, schema: Schema) -> Source:
    source = given if isinstance(given, Source) else Source(given)
    return replace(source, expected=schema.names)


def _read(tables: Iterator[RawTable], schema: Schema, profile: Profile) -> Iterator[Patients]:
    check = cautions.FileCheck(schema, profile)
    table: RawTable | None = next(tables)
    identifiers = None
    while table is not None:
        following = next(tables, None)
        table = _named(table, schema, profile)
        found = _find(table, schema)
        block = _block(table, found, schema, profile)
        check.add(block)
        if following is None or identifiers is None:
            check.judge(whole=following is None)
        if identifiers is None:
            identifiers = _identifiers(table, {*found, table.match(schema.target)}, profile)
        warnings, scorable = cautions.by_row(block, schema, profile)
        eligible = np.ones(len(table), bool)
        for rule in (rule for rule in profile.criteria if table.match(rule.column)):
            meets, fails = criteria.judge(rule, table)
            eligible &= meets
            said = f"The model is only for patients with {rule.text}."
            for row in np.flatnonzero(fails).tolist():
                warnings[row] = f"{said} {warnings[row]}".strip()
        yield Patients(
            block.x,
            warnings,
            scorable,
            schema,
            profile,
            table,
            identifiers,
            block.strange,
            eligible,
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


def _find(table: RawTable, schema: Schema) -> list[str]:
    """The table's name for each predictor."""
    exact = table.columns.keys() & set(schema.names)
    found = {name: table.match(name) for name in schema.names}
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


def _block(table: RawTable, found: list[str], schema: Schema, profile: Profile) -> cautions.Block:
    x = np.empty((len(table), len(found)))
    strange = np.empty(x.shape, dtype=bool)
    cells = [table.columns[n].without(r.missing) for n, r in zip(found, profile.rules, strict=True)]
    prefetch(c for c, column in zip(cells, schema.columns, strict=True) if not column.is_category)
    for j, (column, rule) in enumerate(zip(schema.columns, profile.rules, strict=True)):
        read = _category if column.is_category else _number
        x[:, j], strange[:, j] = read(cells[j], column, rule, table)
    return cautions.Block(x, strange, cells)


def _category(cells: Cells, column: Column, rule: Rule, table: RawTable) -> tuple[Floats, Bools]:
    cells = cells.without(tuple(map(as_text, rule.codes)))
    codes = clinical_codes.placed(cells, rule.spellings, look_up(cells, rule.spellings))
    return np.where(codes < 0, np.nan, codes), codes == -2


def _number(cells: Cells, column: Column, rule: Rule, table: RawTable) -> tuple[Floats, Bools]:
    if rule.is_date:
        values = dates.days(column.name, cells, table.mark, rule.day_first)
        gaps = np.array([is_gap_among_numbers(cell) for cell in cells.distinct])[cells.codes]
        return values, np.isnan(values) & ~gaps
    unit = rule.unit or fold(column.unit) or unit_in(column.name)
    read = partial(cells.numbers, unit=unit, convert=bool(rule.unit))
    numbers = read(table.mark, fallback=rule.mark)
    if numbers.guessed and rule.range:
        # Only training can say what 1,234 means here.
        other = read("", fallback="." if rule.mark == "," else ",")
        low, high = rule.range.low, rule.range.high
        fits = [np.sum((n.values >= low) & (n.values <= high)) for n in (numbers, other)]
        numbers = other if fits[1] > fits[0] else numbers
    ends = (rule.range.low, rule.range.high) if rule.range else None
    values, codes = numbers.values, rule.codes + unanswered(cells, ends)
    values = np.where(np.isin(values, codes), np.nan, values) if codes else values
    if rule.spellings:
        below = look_up(cells, rule.spellings) == 0
        return np.where(below, 0.0, values), numbers.unreadable & ~below
    return values, numbers.unreadable
