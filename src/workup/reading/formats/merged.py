"""Merged cells. A file holds the value only in the first, though it is shown for them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Span(NamedTuple):
    rows: range
    columns: range

    def moved(self, up: int, left: int = 0) -> "Span":
        return Span(
            range(self.rows.start - up, self.rows.stop - up),
            range(self.columns.start - left, self.columns.stop - left),
        )


def filled_down(rows: Iterable[list[str]], spans: Iterable[Span]) -> Iterator[list[str]]:
    """Cells merged within one column, such as a patient's number beside several visits."""
    starting = _by_first_row(s for s in spans if len(s.columns) == 1)
    running: dict[int, tuple[str, int]] = {}
    for position, row in enumerate(rows):
        for column, (cell, stop) in running.items():
            if position < stop and any(row):
                row[column] = cell
        for down, (column,) in starting.get(position, ()):
            if column < len(row):
                running[column] = row[column], down.stop
        yield row


def filled_across(rows: Iterable[list[str]], spans: Iterable[Span]) -> Iterator[list[str]]:
    """Cells merged over several columns, such as the name of a group of them."""
    starting = _by_first_row(spans)
    for position, given in enumerate(rows):
        row = list(given)
        for _, across in starting.get(position, ()):
            for column in across[1 : max(len(row) - across.start, 0)]:
                row[column] = row[across.start]
        yield row


def _by_first_row(spans: Iterable[Span]) -> dict[int, list[Span]]:
    starting = defaultdict(list)
    for span in spans:
        if span.columns.start >= 0:
            starting[span.rows.start].append(span)
    return starting
