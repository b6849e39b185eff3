"""What the checks find about columns, and its wording. Each code has a paragraph in the docs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from shlex import quote
from typing import Literal

import numpy as np

from workup.core.arrays import Bools, Ints
from workup.core.findings import Finding
from workup.core.words import counted, listing
from workup.reading.variables import Variable

_KEEP = "If that is wrong, add --keep {first}."
_LISTED = "a run lists the cells under private/."
_WORDING: dict[str, tuple[Literal["warning", "note"], str, str]] = {
    "gives-outcome-away": (
        "warning",
        "Set aside for giving the outcome away: {columns}.",
        "If it is truly known before the outcome, add --keep {first}.",
    ),
    "follow-up-time": (
        "warning",
        "Set aside as follow-up time, which is not known when one predicts: {columns}. The outcome "
        "is subject to censoring: patients who left early count as free of the event, though they "
        "may have had it since.",
        "Define the outcome at a fixed horizon, or use survival analysis. If it is known at the "
        "start, add --keep {first}.",
    ),
    "separable-classes": (
        "warning",
        "Each of these alone tells the classes apart almost without error: {columns}. Since other "
        "measurements do nearly as well, they were kept.",
        "Check that they were measured before the outcome, and alike in all classes.",
    ),
    "dominant-column": (
        "warning",
        "One column may carry most of the result: {columns}.",
        "Check that it is known at the moment of prediction. If not, add --drop {first}.",
    ),
    "identifier": ("note", "Set aside as identifying patients or records: {columns}.", _KEEP),
    "free-text": (
        "warning",
        "Set aside as free text: {columns}.",
        "To use what it says, code it into columns of its own.",
    ),
    "date": (
        "warning",
        "Set aside as dates or times: {columns}.",
        "Work out an age or an interval, or add --keep {first} to use it as a number of days.",
    ),
    "zeros-as-missing": (
        "warning",
        "Zeros far below all other values are read as not measured in {columns}.",
        "If they are real, add --keep {first}.",
    ),
    "missing-codes": (
        "warning",
        "Codes are read as not measured in {columns}.",
        "If they are real values, add --keep {first}.",
    ),
    "wild-values": (
        "warning",
        "Values far beyond all others are in {columns}. They were left as they are.",
        f"Mend or empty them; {_LISTED}",
    ),
    "mixed-units": (
        "warning",
        "Values fall into two groups far apart, as if in two units, in {columns}.",
        "If so, convert them to one unit.",
    ),
    "unreadable-cells": (
        "warning",
        "Cells that are not numbers are read as not measured in {columns}.",
        f"Mend them; {_LISTED} If the column holds categories, add --categorical {{first}}.",
    ),
    "ambiguous-numbers": (
        "warning",
        "Nothing shows whether the separator in numbers such as 1,234 marks decimals or thousands "
        "in {columns}.",
        "Say which is the decimal mark with --decimal . or --decimal ,",
    ),
    "detection-limit": (
        "note",
        "Values below a limit (<x) are read as half the limit, and those above one (>x) as the "
        "limit, in {columns}.",
        "",
    ),
    "rare-categories": (
        "note",
        "Categories that fewer than five patients share are read as not measured in {columns}.",
        f"Mend or merge them; {_LISTED}",
    ),
    "blanks-as-no": (
        "note",
        "Only ticks and empty cells are in {columns}, so an empty cell is read as a category.",
        "",
    ),
    "nearly-empty": (
        "warning",
        "Set aside as nearly empty: {columns}.",
        "To use it, add --keep {first}.",
    ),
    "empty": ("note", "Set aside as empty in every row that has an outcome: {columns}.", ""),
    "constant": ("note", "Set aside as the same for all, or all but a few: {columns}.", ""),
}


@dataclass(eq=False)
class Notices:
    """What the checks have found so far."""

    keep: frozenset[str]
    """The columns that the user wants whatever the checks say."""
    excluded: dict[str, str] = field(default_factory=dict)
    columns: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """For each code, the columns that it is about, each with a detail or none."""
    odd: dict[tuple[str, str], Ints] = field(default_factory=dict)
    """Rows worth a look, by column and problem."""
    others: list[Finding] = field(default_factory=list)

    def note(self, name: str, code: str, detail: str = "") -> None:
        self.columns[code][name] = detail

    def set_aside(self, name: str, code: str, detail: str = "") -> None:
        if name not in self.keep:
            self.excluded[name] = code
            self.note(name, code, detail)

    def flag(self, name: str, code: str, rows: Bools, problem: str = "") -> None:
        """Note some cells of a column, if there are any. With a `problem`, list them too."""
        if count := int(np.count_nonzero(rows)):
            self.note(name, code, counted(count, "row"))
            if problem:
                self.odd[name, problem] = np.flatnonzero(rows)

    def remaining(self, variables: Iterable[Variable]) -> list[Variable]:
        return [v for v in variables if v.name not in self.excluded]

    def findings(self) -> list[Finding]:
        """The gravest come first."""
        found = []
        for code, (level, message, advice) in _WORDING.items():
            if details := self.columns[code]:
                named = listing(f"{n} ({more})" if more else n for n, more in details.items())
                advice = advice.format(first=quote(next(iter(details))))
                found.append(
                    Finding(code, tuple(details), message.format(columns=named), advice, level)
                )
        return self.others + found
