"""The outcome of a table, as it was read."""

from dataclasses import dataclass

from workup.core.arrays import Bools, Ints
from workup.core.findings import Finding
from workup.core.outcome import Outcome, Y


@dataclass(frozen=True, eq=False)
class OutcomeColumn:
    outcome: Outcome
    y: Y
    """For every row of the table, those without an outcome too."""
    rare: Bools
    """The rows left out because too few patients share their outcome."""
    findings: tuple[Finding, ...] = ()

    @property
    def strata(self) -> Ints:
        return self.outcome.strata(self.y)
