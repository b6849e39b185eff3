"""How large a table may be. Each reader checks before it holds the table in memory."""

from workup.core.errors import DataError

MOST_BYTES = 2**30
MOST_ROWS = 5_000_000
MOST_COLUMNS = 60_000
MOST_CELLS = 200_000_000
BLOCK_CELLS = 500_000
"""Long files are read in blocks of about this many cells."""


def within_limits(*, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for found, most, noun in (
        (size, MOST_BYTES, "bytes when unpacked"),
        (columns, MOST_COLUMNS, "columns"),
        (rows, MOST_ROWS, "rows"),
        (cells or rows * columns, MOST_CELLS, "cells"),
    ):
        if found > most:
            raise DataError(
                f"The table has more than {most:,} {noun}, which is the limit.",
                "Remove the rows or columns that you do not need, or split the file.",
            )


def block_rows(columns: int) -> int:
    return max(100, BLOCK_CELLS // max(columns, 1))
