"""Tables with a column for each patient and a row for each variable, as is usual for genes.

They are known by the expected names, which stand in one of the first columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workup.core.errors import DataError
from workup.core.findings import Finding
from workup.core.words import counted
from workup.reading.cells import Cells, is_gap_among_numbers
from workup.reading.formats.layout import HEAD_ROWS, TextRow, is_blank, is_footer
from workup.reading.formats.merged import Span, filled_across
from workup.reading.limits import MOST_COLUMNS
from workup.reading.numerals import decimal_mark, numeral
from workup.reading.spelling import fold
from workup.reading.table import RawTable, squash

FIRST = 3
"""The names are in one of this many columns on the left."""
_SAMPLE = 200
_LETTER = re.compile(r"[^\W\d_]")
_BY_POSITION = re.compile(r"column\d+")


def may_be(head: Sequence[TextRow], expected: Set[str]) -> bool:
    """Whether no row of `head` is a header with an expected name, and a column could list them."""
    if all(map(_BY_POSITION.fullmatch, expected)):
        return False
    down = {squash(cell) for row in head for cell in row[:FIRST]} & expected
    any_numbered = not all(map(_LETTER.search, expected))
    for row in head:
        names = [squash(cell) if any_numbered or _LETTER.search(cell) else "" for cell in row]
        counts = Counter(names)  # A name that a row repeats is a category there.
        places = [j for j, name in enumerate(names) if name in expected and counts[name] == 1]
        if not places or len(down) > len(places):
            continue
        if len(places) > 1 or places[0] >= FIRST or _are_names(row[places[0] + 1 :]):
            return False
    return any(_differ(_column(head, j)) for j in range(FIRST))


def lists_names(head: Sequence[TextRow], expected: Set[str]) -> bool:
    """Whether an expected name stands in a column of different words, as in a codebook."""
    return any(
        squash(cell) in expected for j in _name_columns(head, expected) for cell in _column(head, j)
    )


def hold(rows: Iterable[TextRow]) -> list[Any]:
    """Each row as Arrow text, which takes a fraction of the memory."""
    return [pa.array(row, pa.large_string()) for row in rows]


def read(held: list[Any], expected: Set[str], merged: Sequence[Span] = ()) -> RawTable | None:
    """The table turned round; None if no column has the expected names."""
    head = [row.to_pylist() for row in held[:HEAD_ROWS]]
    starts = [[squash(cell) for cell in row[:FIRST].to_pylist()] for row in held]
    named = (row for row, start in zip(held, starts, strict=True) if not expected.isdisjoint(start))
    sample = head + [row.to_pylist() for row in islice(named, 3) if len(held) > HEAD_ROWS]
    found = {
        j: [name for name in _column(starts, j) if name in expected]
        for j in _name_columns(sample, expected)
    }
    place = max(found, key=lambda j: len(set(found[j])), default=None)
    # Names that come again and again are those of a long table, with a row for each result.
    if place is None or not 0 < len(found[place]) <= 2 * len(set(found[place])):
        return None
    held = list(held)
    for span in merged:
        if span.columns.start > place and span.rows.start in range(len(held)):
            row = held[span.rows.start].to_pylist()
            (held[span.rows.start],) = hold(filled_across([row], [span.moved(span.rows.start)]))
    return _table(held, place, _first_patient(head, place), expected)


def if_needed(table: RawTable, expected: Sequence[str]) -> RawTable:
    """The same for a frame, whose own names are those of the patients."""
    if not 0 < len(table) <= MOST_COLUMNS or any(map(table.match, expected)):
        return table
    wanted = set(map(squash, expected)) - {""}
    first = [cells for cells in list(table.columns.values())[:FIRST] if cells.is_text]
    if not any(squash(cell) in wanted for cells in first for cell in cells.distinct):
        return table
    rows = zip(*(cells.at(np.arange(len(table))) for cells in table.columns.values()), strict=True)
    return read(hold([list(table.columns), *map(list, rows)]), wanted) or table


def is_turned(table: RawTable) -> bool:
    return any(note.code == "patients-in-columns" for note in table.notes)


def _column(rows: Sequence[TextRow], position: int) -> list[str]:
    return [row[position] if position < len(row) else "" for row in rows]


def _are_names(cells: Sequence[str]) -> bool:
    """Mostly different words."""
    filled = [fold(cell) for cell in cells[:_SAMPLE] if not is_gap_among_numbers(cell)]
    words = {cell for cell in filled if not numeral(cell)}
    return len(words) > 0.5 * len(filled) or not filled


def _differ(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(filled) > 1 and len(set(filled)) >= 0.7 * len(filled)


def _name_columns(head: Sequence[TextRow], expected: Set[str]) -> list[int]:
    """Those of different words; or of different numbers, such as wavelengths, and an expected name
    whose own row repeats a few values."""
    found = []
    for j in range(FIRST):
        if not _differ(cells := _column(head, j)):
            continue
        named = (row[j + 1 :] for row in head if j < len(row) and squash(row[j]) in expected)
        if _are_names(cells) or any(4 * len(set(row)) < len(row) for row in named):
            found.append(j)
    return found


def _first_patient(head: Sequence[TextRow], place: int) -> int:
    """Units or descriptions may follow the names: they have words where patients have numbers."""
    numeric = [row for row in head if len(row) > place + 2 and numeral(row[-1])]
    first = place + 1
    while len(numeric) > 2:
        cells = [cell for cell in _column(numeric, first) if not is_gap_among_numbers(cell)]
        if not cells or 2 * sum(numeral(cell) is not None for cell in cells) >= len(cells):
            break
        first += 1
    return first


def _table(held: list[Any], place: int, first: int, expected: Set[str]) -> RawTable:
    lengths = Counter(len(row) for row in held if len(row) > first)
    width = max(lengths, key=lambda length: (lengths[length], length), default=first)
    (empty,) = hold([[""] * (width - first)])
    header, columns, skipped = list[str](), list[Any](), 0
    for number, row in enumerate(held, 1):
        if not header and len(row) == width - 1 > first:
            row = pa.concat_arrays([*hold([[""]]), row])  # R writes nothing above the names.
        name = row[place].as_py() if len(row) > place else ""
        filled = _filled(row[first:])
        is_even = len(row) >= width and not filled[width - first :].any()
        is_title = not header and not (is_even and filled.sum() >= min(2, width - first))
        if squash(name) not in expected and (is_title or not filled.any()):
            skipped += int(_filled(row).any())
        elif is_even or not filled.any():
            header.append(name)
            columns.append(row[first:width] if is_even else empty)
        else:
            raise DataError(
                f"Line {number:,} has {len(row):,} cells, but most have {width:,}.",
                "With a column for each patient, every line needs a cell for each of them.",
            )
    return _upright(header, columns, width - first, skipped)


def _filled(cells: Any) -> Any:
    return np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) > 0


def _upright(header: list[str], columns: list[Any], patients: int, skipped: int) -> RawTable:
    present = np.zeros(patients, bool)
    for cells in columns:
        present |= _filled(cells)
        if present.all():
            break
    count = int(np.flatnonzero(present).max(initial=-1)) + 1
    last = (cells[:count][-_SAMPLE:].to_pylist() for cells in columns[:HEAD_ROWS])
    rows = [list(row) for row in zip(*last, strict=True)]
    while len(rows) > 1 and not is_blank(rows[-1]) and is_footer(rows[-1], rows[:-1]):
        rows.pop()
        count, skipped = count - 1, skipped + 1
    sample = {cell for row in rows for cell in row}
    table = RawTable.headed(header, (Cells(cells[:count]) for cells in columns))
    message = (
        "The file has a column for each patient, so it was turned round: "
        f"{counted(count, 'patient')} and {counted(len(header), 'variable')}."
    )
    notes = [Finding("patients-in-columns", (), message, level="note")]
    if skipped:
        message = f"Skipped {counted(skipped, 'line')} of titles or totals, or with no value."
        notes.append(Finding("skipped-lines", (), message, level="note"))
    return replace(table, mark=decimal_mark(map(numeral, sample))).noting(*notes)
