"""The outcome of a table, as it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workup.checks.screening import Screening
from workup.checks.timing import Endings
from workup.core.arrays import Bools, Floats, Ints
from workup.core.errors import OptionError
from workup.core.findings import Finding
from workup.core.outcome import Outcome, Y

Way = Mapping[str, Any]
"""Options that settle a doubt, by their names in Python."""
AS_CLASSES: Way = {
    **dict.fromkeys(("followup", "horizon", "competing", "censored"), ()),
    "outcome_kind": "classes",
}


class UnclearOutcomeError(OptionError):
    """The table leaves several readings open. `ways` holds each, under what it means."""

    def __init__(
        self, message: str, columns: Sequence[str], ways: Sequence[tuple[str, Way]]
    ) -> None:
        super().__init__(message)
        self.columns = tuple(columns)
        self.ways = (*ways, ("To ignore the time, and predict classes", AS_CLASSES))


@dataclass(frozen=True, eq=False)
class OutcomeColumn:
    outcome: Outcome
    y: Y
    """For every row of the table, those without an outcome too."""
    rare: Bools
    """The rows left out because too few patients share their outcome."""
    findings: tuple[Finding, ...] = ()
    unusable: Mapping[str, Bools] = field(default_factory=dict)
    """Other rows that are left out although they hold something, by the reason."""
    endings: Endings | None = None
    """When and how follow-up ended. The checks then judge by that, and not by the strata."""
    amounts: Floats | None = None
    """Each row's place in the outcome's order, if it has one, for the checks of leakage."""

    @property
    def strata(self) -> Ints:
        return self.outcome.strata(self.y)

    def check_rows(self, screening: Screening) -> None:
        """Refuses rows that cannot be analysed, once it is known whose they are."""
