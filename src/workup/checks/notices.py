"""What the checks find about columns. docs/reference/findings.md lists each code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from workup.core.arrays import Bools, Ints
from workup.core.findings import Finding
from workup.core.shell import quote
from workup.core.words import counted, listing
from workup.reading.variables import Variable

Messages = Mapping[str, tuple[Literal["warning", "note"], str, str]]
"""By code: the level, a message that names its {columns}, and advice on the {first} of them."""
KEEP = "If that is wrong, add --keep {first}."
LISTED = "a run lists the cells under private/."


@dataclass(eq=False)
class Notices:
    """What the checks have found so far."""

    keep: frozenset[str]
    """The columns that the user wants whatever the checks say."""
    excluded: dict[str, str] = field(default_factory=dict)
    verdicts: dict[str, str] = field(default_factory=dict)
    """Identifiers, possible names, free text and dates, whatever role the user gives them."""
    columns: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """For each code, the columns that it is about, each with a detail or none."""
    odd: dict[tuple[str, str], Ints] = field(default_factory=dict)
    """Rows worth a look, by column and problem."""
    left_out: dict[str, Bools] = field(default_factory=dict)
    """Rows that are no real patient's, by the code of their finding in `others`. The table
    is then checked again without them."""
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

    def findings(self, wording: Messages) -> list[Finding]:
        """In the order of `wording`."""
        found = []
        for code, (level, message, advice) in wording.items():
            if details := self.columns[code]:
                named = listing(f"{n} ({more})" if more else n for n, more in details.items())
                advice = advice.format(first=quote(next(iter(details))))
                found.append(
                    Finding(code, tuple(details), message.format(columns=named), advice, level)
                )
        return self.others + found
