"""The data dictionary: what each column of a table is, and what it is for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

ROLES = {
    "outcome": "what is predicted",
    "predictor": "known at the moment of prediction",
    "identifier": "says who the patient is",
    "follow-up": "the time for which the outcome was watched",
    "later": "known only after the moment of prediction",
    "unused": "left out for another reason",
}
TYPES = ("number", "category", "ordered", "date")


@dataclass(frozen=True)
class Entry:
    """One column. A field that is empty says nothing, and leaves the matter to others."""

    role: str = ""
    type: str = ""
    label: str = ""
    unit: str = ""
    values: Mapping[str, str] = field(default_factory=dict)
    """Each category as the table writes it, with its name; in order, if they have one."""
    missing: tuple[str, ...] | None = None
    """The values and ranges ("97 to 99") that stand for "not measured"; None if nobody says."""
    reason: str = ""
    """Why it has its role."""

    def amended(self, other: "Entry") -> "Entry":
        """With whatever `other` says in its place. Missing codes add up."""
        said: dict[str, Any] = {name: value for name, value in vars(other).items() if value}
        if other.missing is not None:
            said["missing"] = tuple(dict.fromkeys((*(self.missing or ()), *other.missing)))
        return replace(self, **said)


Dictionary = Mapping[str, Entry]
"""By the name of the column, in the table's order."""
