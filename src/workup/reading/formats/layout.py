"""Where the header is, among the first rows of a file, and what below the data is not data."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import zip_longest

from workup.core.findings import Finding
from workup.core.words import counted, listing
from workup.reading.cells import is_folded_gap, is_gap_among_numbers
from workup.reading.formats import headers
from workup.reading.formats.merged import Span, filled_across
from workup.reading.names import may_name_a_record
from workup.reading.numerals import UNIT, numeral
from workup.reading.spelling import fold
from workup.reading.table import squash

HEAD_ROWS = 100
TextRow = list[str]

_COLUMNS = 60
"""Only this many columns at either end are looked at."""
_NUMBER_ROWS = 5
"""More rows of numbers than this above a header are patients: it was sorted in among them."""
_MORE_TIERS = 2
"""A header has at most this many rows above its main one, and as many below."""
_UNIT = re.compile(rf"[(\[]?(?:{UNIT})[)\]]?")
_TOTAL = re.compile(
    r"(grand )?(totals?|totale|sum|summe|suma|somme|gesamt|итого|合计|mean|average|avg|mittelwert"
    r"|media|média|moyenne|median|sd|std|count|min|max):?"
)
_REMARK = re.compile(r"[#*†]|```|\x1a|\(\d+ rows?|(source|notes?|exported|generated)\b|(\S+ ){4}")


@dataclass(frozen=True)
class Layout:
    header: TextRow | None
    start: int
    """The position of the first row of data."""
    notes: tuple[Finding, ...] = ()
    labels: dict[int, str] = field(default_factory=dict)
    """By the position of the column."""


class _Body:
    """What the cells of each column look like, to tell a row of data from a row of names."""

    def __init__(self, rows: Sequence[TextRow]) -> None:
        width = max(map(len, rows))
        columns = sorted({*range(min(width, _COLUMNS)), *range(max(0, width - _COLUMNS), width)})
        folded = ({j: fold(row[j]) for j in columns if j < len(row)} for row in rows)
        self.rows = [{j: c for j, c in row.items() if not is_folded_gap(c)} for row in folded]
        self.dashes = [{j for j in columns if row[j : j + 1] == ["-"]} for row in rows]
        self.seen = {j: Counter(row[j] for row in self.rows if j in row) for j in columns}
        self.numeric, self.categorical = set(), set()
        # In a file of a few patients, the header can reach beyond the middle.
        with_numbers = (k for k, row in enumerate(self.rows[:6]) if any(map(numeral, row.values())))
        later = self.rows[max(len(rows) // 2, min(len(rows) - 1, 2), next(with_numbers, 0)) :]
        for j in columns:
            cells = [row[j] for row in later if j in row]
            if cells and sum(numeral(cell) is not None for cell in cells) > 0.7 * len(cells):
                self.numeric.add(j)
            elif len(set(cells)) < len(cells) / 2:
                self.categorical.add(j)
        self.used = len({j for row in later for j in row})

    def is_wide(self, position: int) -> bool:
        return len(self.rows[position]) > self.used / 2

    def votes(self, position: int) -> tuple[int, int, int]:
        """Cells like the rest of their column, words above numbers, and words seen only here."""
        fits = words = novel = 0
        for j, cell in self.rows[position].items():
            if j in self.numeric and numeral(cell) is None:
                words += 1
            elif j in self.numeric or self.seen[j][cell] > 1:
                fits += 1
            elif j in self.categorical:
                novel += 1
        return fits, words, novel

    def is_data(self, position: int) -> bool:
        fits, words, novel = self.votes(position)
        return fits > 0 and fits >= words + novel

    def is_numbering(self, position: int) -> bool:
        """Printed forms number their columns 1, 2, 3, above or below the names."""
        cells = self.rows[position]
        numbers = {j: cell.strip("()[]") for j, cell in cells.items()}
        if len(cells) < 4 or not all(map(str.isdecimal, numbers.values())):
            return False
        steps = {float(number) - j for j, number in numbers.items()}
        new = sum(self.seen[j][cell] == 1 for j, cell in cells.items())
        counts = len(steps) == 1 and min(map(float, numbers.values())) <= 1
        return counts and 2 * new > len(cells) and self.is_wide(position)

    def repeats_below(self, position: int, names: Set[str]) -> bool:
        cells = self.rows[position].items()
        return any(squash(cell) in names and self.seen[j][cell] > 2 for j, cell in cells)

    def is_names(self, position: int) -> bool:
        fits, words, novel = self.votes(position)
        return words + novel > 3 * fits

    def is_units(self, position: int) -> bool:
        """A second header, of units or of long labels."""
        if not self.rows[position]:
            return self.dashes[position] == self.numeric and 0 < len(self.numeric) < self.used
        fits, words, _ = self.votes(position)
        units = any(_UNIT.fullmatch(self.rows[position].get(j, "")) for j in self.numeric)
        labels = words == len(self.numeric) > 1 and len(self.rows) > 10
        return not fits and words > 0 and (units or labels)

    def is_numbered_header(self, position: int) -> bool:
        """Names that are mostly numbers in order, such as years, doses or 0, 1, 2."""
        _, words, novel = self.votes(position)
        cells = self.rows[position].values()
        numbers = [found.point for found in map(numeral, cells) if found]
        if len(set(cells)) < len(cells) or numbers not in (sorted(numbers), sorted(numbers)[::-1]):
            return False
        counting = (
            len(numbers) > 3
            and numbers[0] in (0, 1)
            and numbers[1:4] == [numbers[0] + step for step in (1, 2, 3)]
        )
        years = len(numbers) > 2 and all(n % 1 == 0 and 1900 < n < 2100 for n in numbers)
        return counting or years or words + novel > 0


def find_layout(rows: Sequence[TextRow], expected: Set[str], merged: Sequence[Span]) -> Layout:
    """`rows` are the first rows of a file; at least one is not blank. `expected` is squashed."""
    body = _Body(rows)
    position = _header_position(rows, body, expected)
    if position is None:
        start = next((k for k in range(len(rows)) if body.is_wide(k)), 0)
        start = next((k for k in range(start) if body.is_data(k)), start)
        message = "The file has no header, so its columns are named column1, column2 and so on."
        return Layout(None, start, (Finding("no-header", (), message, level="note"),))
    top, start = _header_rows(rows, body, position)
    tiers = list(filled_across(rows[:start], merged))[top:]
    header = headers.names(tiers, position - top, expected)
    labels = headers.occasions(tiers, header, expected)
    notes, used = [], 1
    if made := [new for new, old in zip_longest(header, rows[position]) if new and new != old]:
        used = len(tiers)
        message = f"The header has {used} rows, which give names such as {listing(made[:2])}."
        notes.append(Finding("joined-header", (), message, level="note"))
    while start < len(rows) - 1 and (body.is_units(start) or body.is_numbering(start)):
        start += 1
    if _has_row_names(header, rows[start:]):
        header.insert(0, "row")
        labels = {j + 1: label for j, label in labels.items()}
    if skipped := sum(not is_blank(row) for row in rows[:start]) - used:
        message = f"Skipped {counted(skipped, 'line')} of titles or units beside the header."
        notes.append(Finding("skipped-lines", (), message, level="note"))
    return Layout(header, start, tuple(notes), labels)


def _header_position(rows: Sequence[TextRow], body: _Body, expected: Set[str]) -> int | None:
    """The row with the expected names, or else with most different names before the data begin."""
    positions = range(len(rows))
    wide = [k for k in positions if body.is_wide(k)]
    numbering = {k for k in wide[:5] if body.is_numbering(k)}
    data = next((k for k in wide if body.is_data(k) and k not in numbering), len(rows))

    def matches(k: int) -> int:
        return len(expected & set(map(squash, rows[k]))) if expected else 0

    def variety(k: int) -> int:
        return len(set(body.rows[k].values()))

    # Lines that start with # describe the columns, if a line below them names these.
    bare = next((k for k in positions if not "".join(rows[k][:1]).startswith("#")), 0)
    if bare and bare in wide and matches(bare) and body.is_names(bare):
        return bare
    named = [k for k in positions[: data + 1] if matches(k)]
    is_second = len(named) > 1 and named[-1] == data and body.repeats_below(data, expected)
    is_long = (
        named[-1:] == [data]
        and any(k < data for k in wide)
        and (body.repeats_below(data, expected) or matches(data) == 1 < len(expected))
    )
    if is_second or is_long:
        named.pop()  # A category, or a long table's test, with the name of a column.
    if found := [k for k in named if k in wide]:
        return max(found, key=lambda k: (matches(k), k not in numbering, variety(k)))
    # Numbers above the header, such as counts or reference values, look like patients.
    following = [k for k in wide if k > data][:_NUMBER_ROWS] if not named else []
    below = (k for k in following if body.is_names(k) and matches(k))
    if (found_below := next(below, None)) is not None:
        return found_below
    if full := [k for k in wide if k < data and k not in numbering]:
        return max(full[:5], key=variety)
    first = min([data, *numbering])
    if first < len(rows) and body.is_numbered_header(first):
        return first
    return named[-1] if named else None


def _header_rows(rows: Sequence[TextRow], body: _Body, position: int) -> tuple[int, int]:
    """Where the header starts and stops, with rows that name groups of columns or their members."""
    top, stop = position, position + 1
    while (
        top > max(0, position - _MORE_TIERS)
        and headers.may_name_groups(rows[top - 1], rows[position])
        and not (body.is_data(top - 1) or body.is_numbering(top - 1))
    ):
        top -= 1
    while stop < min(len(rows) - 1, position + 1 + _MORE_TIERS) and not body.is_numbering(stop):
        upper, lower = rows[stop - 1], rows[stop]
        has_names = body.is_names(stop) and headers.tells_apart(rows[position:stop], lower)
        if not (has_names or headers.numbers_members(upper, lower, rows[stop + 1])):
            break
        stop += 1
    return top, stop


def _has_row_names(header: TextRow, rows: Sequence[TextRow]) -> bool:
    """R writes no name above its row names."""
    rows = [row for row in rows if row]
    return (
        {len(row) for row in rows} == {len(header) + 1}
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows) > 5
        and not may_name_a_record(header[0])
    )


def is_blank(row: TextRow) -> bool:
    return not "".join(row).strip()


def is_footer(row: TextRow, above: Sequence[TextRow]) -> bool:
    """A row of totals, or a remark: in the first cell, or cut into several by its commas."""
    (place, first), *others = ((j, fold(cell)) for j, cell in enumerate(row) if cell.strip())
    if not _TOTAL.fullmatch(first):
        if place or not others:
            return place == 0 and bool(_REMARK.match(first) or not first)
        is_uneven = bool(above) and len(row) != Counter(map(len, above)).most_common(1)[0][0]
        is_prose = _REMARK.match(fold(",".join(row)))
        return is_uneven and bool(is_prose) and not any(map(numeral, row))
    # "Total" can be a kind of surgery, and "average" a state of health.
    columns = list(zip_longest(*(r for r in above if not is_blank(r)), fillvalue=""))
    if len(columns) <= place or first in map(fold, columns[place]):
        return False
    return all(numeral(cell) or is_gap_among_numbers(cell) for _, cell in others) and any(
        map(_stands_out, row[place + 1 :], columns[place + 1 :])
    )


def _stands_out(cell: str, above: Sequence[str]) -> bool:
    """Empty below words, or what could be the sum of those above, or the mean of counts."""
    numbers = [found.point for found in map(numeral, above) if found]
    if not (found := numeral(cell)):
        return not cell.strip() and not numbers and any(above)
    is_mean = found.point % 1 > 0 and not any(number % 1 for number in numbers)
    return len(numbers) > 2 and (is_mean or found.point >= 0.99 * sum(numbers) > max(numbers))
