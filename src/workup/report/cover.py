"""The first screen of a report: the verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from workup.core.estimate import Interval
from workup.core.findings import Finding
from workup.core.outcome import Outcome
from workup.report.card import texts
from workup.report.kinds import wording


@dataclass(frozen=True)
class Gauge:
    """The primary measure, on a scale from chance (or below) up to 1."""

    outcome: Outcome
    score: Interval
    where: str = ""
    """Where it was measured, if it is not the internal figure but a worse one from elsewhere."""

    @property
    def texts(self) -> tuple[str, str, str]:
        return texts(self.score)

    @property
    def key(self) -> str:
        return wording(self.outcome).scale

    @property
    def holds(self) -> bool:
        return not self.where and self.outcome.primary.beats_chance(self.score)

    @property
    def ticks(self) -> list[float]:
        """From chance or below, but not from below -1: R² has no lower limit."""
        first = max(min(self.outcome.primary.chance or 0, self.score.low), -1)
        step = 1 if first >= 0.3 else 2 if first >= -0.4 else 5
        return [tenth / 10 for tenth in range(step * math.floor(first * 10 / step), 11, step)]

    def place(self, value: float) -> str:
        """As a share of the scale's length."""
        first = 10 * self.ticks[0]
        return f"{max(value * 10 - first, 0) / (10 - first):.1%}"


@dataclass(frozen=True)
class Cover:
    title: str
    subtitle: str = ""
    sentences: Sequence[str] = ()
    """The first is set large."""
    gauge: Gauge | None = None
    findings: Sequence[Finding] | None = None
    """None where a page has no checks to speak of."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """A one-line answer from further down, by the name of its section."""
    alarming: bool = False
    """Whether the verdict is bad news, whatever the gauge shows."""

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings or () if finding.level == "warning"]

    @property
    def notes(self) -> list[Finding]:
        notes = (finding for finding in self.findings or () if finding.level != "warning")
        return [note for note in notes if note.message not in self.answers.values()]
