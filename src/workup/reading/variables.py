"""What kind of thing a column holds: numbers, categories or dates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workup.core.arrays import Floats, Ints
from workup.core.errors import OptionError
from workup.core.findings import SMALLEST_GROUP
from workup.core.words import listing
from workup.reading import dates
from workup.reading.categories import Categories, grades
from workup.reading.cells import Cells, Numbers
from workup.reading.encoded import Indexed, decoded, factorize, narrow
from workup.reading.labelled import is_labelled, unanswered
from workup.reading.numerals import numeral, unit_in
from workup.reading.profile import Rule
from workup.reading.spelling import GAPS, as_text, code_key, fold, key
from workup.reading.table import RawTable


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    kind: Literal["number", "category", "date"]
    cells: Cells
    stored: Floats | Indexed
    rule: Rule
    numbers: Numbers | None = None
    categories: Categories | None = None
    levels: tuple[str, ...] = ()
    ordered: bool = False

    @property
    def values(self) -> Floats:
        """Numbers, or positions in `levels`, or levels of `categories` until those are chosen."""
        values: Floats = decoded(self.stored)
        return values

    @cached_property
    def _tally(self) -> tuple[Floats, NDArray[Any] | Indexed, NDArray[Any]]:
        codes, distinct = factorize(self.stored)
        counts = np.bincount(decoded(codes) + 1, minlength=1)[1:]
        return distinct, codes, narrow(counts, int(counts.max(initial=0)))

    @property
    def distinct(self) -> Floats:
        """The different values, in order."""
        return self._tally[0]

    @property
    def codes(self) -> Ints:
        """Each row's position in `distinct`; -1 for a gap."""
        return self.narrow_codes.astype(np.int64)

    @property
    def narrow_codes(self) -> NDArray[Any]:
        """The same in less memory, to index and compare by. Multiplying them may overflow."""
        return np.asarray(decoded(self._tally[1]))

    @property
    def counts(self) -> Ints:
        """How many rows hold each distinct value."""
        return self._tally[2].astype(np.int64)

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def is_whole(self) -> bool:
        return self.kind == "number" and bool((np.floor(self.distinct) == self.distinct).all())

    def without(self, codes: tuple[float, ...]) -> "Variable":
        """The same, with these numbers read as gaps from now on."""
        if not codes:
            return self
        rule = replace(self.rule, codes=tuple(dict.fromkeys(self.rule.codes + codes)))
        if self.categories:
            return _category(self.name, self.cells.without(tuple(map(as_text, codes))), rule)
        values = self.values
        return replace(self, stored=np.where(np.isin(values, codes), np.nan, values), rule=rule)

    def as_category(self, order: Sequence[str] = ()) -> "Variable":
        """From the cells; but a number stays a gap where it was read as one.

        Whatever the user lists in an `order` is a category, even a dash.
        """
        listed = GAPS & set(map(key, order)) - {""}
        if self.categories and not listed:
            return self
        cells, numbers = self.cells, self.numbers
        is_exact = numbers and not (
            numbers.unit or numbers.unreadable.any() or numbers.bounded.any()
        )
        if is_exact and not (listed or cells.has_spelled_codes):
            cells = Cells(self.stored)
        else:
            cells = cells.without(tuple(map(as_text, self.rule.codes)))
        return _category(self.name, cells, self.rule, GAPS - listed)

    def in_days(self, mark: str) -> "Variable":
        """A date as a number of days."""
        rule = replace(self.rule, is_date=True, day_first=dates.day_first(self.cells))
        return Variable(
            self.name, "number", self.cells, dates.days(self.name, self.cells, mark), rule
        )

    def arranged(self, levels: Sequence[int], order: Sequence[str]) -> tuple[list[int], bool]:
        """These levels of a category in order, which is the user's if they gave an `order`."""
        categories = self.categories or Categories.of(self.cells)
        listed = {*map(key, order), *map(code_key, order)}
        if order and (unlisted := {categories.keys[k] for k in levels} - listed):
            raise OptionError(
                f"--ordinal does not list {listing(map(repr, sorted(unlisted)))} of {self.name!r}.",
                f"Add it to the order, or name it under --missing {self.name}=VALUE.",
            )
        return categories.arranged(levels, order)

    def series(self, mark: str, order: Sequence[str] = ()) -> pd.Series:
        if self.kind == "date":
            return dates.as_dates(self.in_days(mark).values).rename(self.name)
        if not self.categories:
            return pd.Series(self.values, name=self.name)
        levels, ordered = self.arranged(range(len(self.categories.keys)), order)
        codes = np.append(np.argsort(levels), -1).astype(int)[self.categories.codes]
        labels = [self.categories.label(level) for level in levels]
        return pd.Series(pd.Categorical.from_codes(codes, labels, ordered), name=self.name)


def variable(
    table: RawTable, name: str, missing: tuple[str, ...] = (), stated: str = ""
) -> Variable:
    """Numbers and dates are `stated` to be such, or else the cells show what they are."""
    cells, rule = table.columns[name].without(missing), Rule(missing)
    no_value = unanswered(cells)
    if stated == "date":
        return replace(_category(name, cells, rule), kind="date", categories=None)
    if stated == "number":
        return _measured(table, name, cells, missing).without(no_value)
    if cells.order and (not cells.labels or cells.labels.keys() - set(no_value)):
        # "Don't know" has no place in an order.
        return _category(name, cells, rule).without(no_value)
    if is_labelled(cells) or grades(cells):
        return _category(name, cells, rule)
    if not cells.is_plain:
        few = cells.sample(8)
        share = sum(numeral(cell) is not None for cell in few) / max(len(few), 1)
        if share < 0.5 and dates.text_is_dates(cells):
            return replace(_category(name, cells, rule), kind="date", categories=None)
        if not share and len(cells.sample()) > 30:
            return _category(name, cells, rule)
    read = _measured(table, name, cells, missing).without(no_value)
    if not (read.numbers and _is_numeric(read, read.numbers)):
        return _category(name, cells, rule)
    return replace(read, kind="date") if dates.numbers_are_dates(name, read.distinct) else read


def _measured(table: RawTable, name: str, cells: Cells, missing: tuple[str, ...]) -> Variable:
    numbers = _numbers(table, name, cells)
    rule = Rule(missing, mark=numbers.mark or ".", unit=numbers.unit)
    return Variable(name, "number", cells, numbers.stored, rule, numbers)


def _category(name: str, cells: Cells, rule: Rule, gaps: frozenset[str] = GAPS) -> Variable:
    categories = Categories.of(cells, gaps, code_key if cells.has_spelled_codes else key)
    values = cells.encoded.recoded(np.where(categories.of_cell < 0, np.nan, categories.of_cell))
    return Variable(name, "category", cells, values, rule, categories=categories)


def _numbers(table: RawTable, name: str, cells: Cells) -> Numbers:
    """Where most cells are bare, the others may carry the unit of the column's name."""
    numbers = cells.numbers(table.mark, fallback=table.likely_mark)
    if numbers.unit or not numbers.unreadable.any():
        return numbers
    unit = unit_in(name)
    if unit == "%" and not (numbers.values > 1).any():
        return numbers  # The bare ones may be fractions.
    named = cells.numbers(table.mark, unit=unit, fallback=table.likely_mark)
    return named if named.unreadable.sum() < numbers.unreadable.sum() else numbers


def _is_numeric(read: Variable, numbers: Numbers) -> bool:
    """Typing errors and remarks do not make a column categorical; a word that is a value does."""
    if not read.cells.is_text:
        return True
    if not read.filled:
        return not numbers.unreadable.any() and all(fold(c) != "none" for c in read.cells.sample())
    exact = len(np.unique(read.values[~numbers.bounded])) if numbers.bounded.any() else np.inf
    if exact < 4:
        return False
    if not (unreadable := int(numbers.unreadable.sum())):
        return True
    words = Counter(map(fold, read.cells.at(np.flatnonzero(numbers.unreadable))))
    if len(read.distinct) >= 10:
        return read.filled >= unreadable or len(words) <= 3
    is_a_value = max(words.values()) >= max(SMALLEST_GROUP, 0.02 * len(read.cells))
    return not is_a_value and read.filled >= 3 * unreadable
