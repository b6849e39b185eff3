"""From rows of text, as a CSV file or a sheet has them, to blocks of columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from workup.core.dictionary import Entry
from workup.core.errors import DataError
from workup.core.findings import Finding
from workup.core.words import counted
from workup.reading.cells import Cells
from workup.reading.formats import turned
from workup.reading.formats.layout import HEAD_ROWS, TextRow, find_layout, is_blank, is_footer
from workup.reading.formats.merged import Span, filled_across, filled_down
from workup.reading.limits import MOST_COLUMNS, block_rows, within_limits
from workup.reading.numerals import decimal_mark, numeral
from workup.reading.table import RawTable, squash

_FOOTER_ROWS = 20


def blocks(
    rows: Iterable[TextRow], count: int, expected: Sequence[str], merged: Sequence[Span] = ()
) -> Iterator[RawTable]:
    """`count` is about how many rows there are. The last block carries the notes on all."""
    rows = iter(rows)
    top, first = next(((k, row) for k, row in enumerate(rows) if not is_blank(row)), (0, []))
    if not first:
        raise DataError("The table is empty.", "Check that the export finished.")
    within_limits(columns=len(first))
    head = [first, *islice(rows, HEAD_ROWS)]
    within_limits(rows=count - HEAD_ROWS, columns=max(map(len, head)))
    wanted, merged = {squash(name) for name in expected} - {""}, [s.moved(top) for s in merged]
    if turned.may_be(list(filled_across(head, merged)), wanted):
        held = turned.hold(chain(head, islice(rows, MOST_COLUMNS)))
        if table := turned.read(held, wanted, merged):
            within_limits(columns=len(held))
            yield table
            return
        rows = chain((row.to_pylist() for row in held[len(head) :]), rows)
    filled = max(k for k, row in enumerate(head) if not is_blank(row)) + 1
    layout = find_layout(head[:filled], wanted, merged)
    header = layout.header or [""] * max(map(len, head[layout.start :]))
    sample = {cell for row in head[layout.start :] for cell in row[:100] if not cell.isdigit()}
    mark = decimal_mark(map(numeral, sample))
    cutter = _Cutter(header, named=layout.header is not None)
    rows = chain(head[layout.start :], rows)
    if merged:
        rows = filled_down(rows, [span.moved(layout.start) for span in merged])
    for block in cutter.cut(rows):
        within_limits(rows=cutter.rows, columns=len(header))
        table = RawTable.headed(header, columns(block, len(header)))
        names = list(table.columns)
        declared = {names[j]: Entry(label=label) for j, label in layout.labels.items()}
        table = replace(table, mark=mark, named=cutter.named, declared=declared)
        yield table.noting(*layout.notes, *cutter.notes())


class _Cutter:
    """Makes all rows as long as the header, and leaves out what is not a row of the table."""

    def __init__(self, header: TextRow, named: bool) -> None:
        self.header, self.named = header, named
        self.needed = max(
            (k for k, name in enumerate(header, 1) if name.strip()), default=len(header)
        )
        self.rows = self.short = self.skipped = 0

    def cut(self, rows: Iterator[TextRow]) -> Iterator[list[TextRow]]:
        size = block_rows(len(self.header))
        held: list[TextRow] = []
        while more := list(islice(rows, size)):
            held += more
            # What may turn out to be the end of the table waits for the next block.
            last = next((k for k in range(len(held), 0, -1) if not is_blank(held[k - 1])), 0)
            if len(more) == size and (ready := last - _FOOTER_ROWS) > 0:
                yield self._even(held[:ready])
                del held[:ready]
        if self.rows or not all(map(is_blank, held)):
            self._trim(held)
        yield self._even(held)

    def _trim(self, rows: list[TextRow]) -> None:
        while rows and (
            is_blank(rows[-1]) or (len(self.header) > 1 and is_footer(rows[-1], rows[-200:-1]))
        ):
            if not is_blank(rows.pop()):
                self.skipped += 1

    def _even(self, rows: list[TextRow]) -> list[TextRow]:
        width = len(self.header)
        if self.named and self.header in rows:  # Files that were joined end to end.
            self.skipped += rows.count(self.header)
            rows = [row for row in rows if row != self.header]
        if set(map(len, rows)) != {width}:
            rows = [row for row in rows if len(row) >= min(width, 2) or not is_blank(row)]
            for number, row in enumerate(rows, self.rows + 1):
                if not is_blank(row[width:]):
                    raise DataError(
                        f"Row {number:,} has {len(row):,} cells, but the header has {width:,}.",
                        "Put quotation marks around any cell that holds the separator, such as a "
                        "number with a decimal comma.",
                    )
                if len(row) < self.needed and not is_blank(row):
                    self.short += 1
                row[:] = row[:width] + [""] * (width - len(row))
        self.rows += len(rows)
        return rows

    def notes(self) -> Iterator[Finding]:
        if self.skipped:
            message = (
                f"Skipped {counted(self.skipped, 'line')} of totals, remarks or repeated headers."
            )
            yield Finding("skipped-lines", (), message, level="note")
        if self.short:
            yield Finding(
                "short-rows",
                (),
                f"The last cells are absent from {counted(self.short, 'row')}, and read as empty.",
                "If a separator is missing in the middle of a row, its values are in the wrong "
                "columns: mend the file.",
            )


def columns(rows: list[TextRow], width: int) -> Iterator[Cells]:
    cells = pa.array(list(chain.from_iterable(rows)), pa.large_string())
    by_column = cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel())
    return (Cells(by_column.slice(j * len(rows), len(rows))) for j in range(width))
