"""The first screen of a report: the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from workup.core.findings import Finding
from workup.stats import Estimate


@dataclass(frozen=True)
class Cover:
    title: str
    subtitle: str = ""
    sentences: Sequence[str] = ()
    """The first is set large."""
    auc: Estimate | None = None
    findings: Sequence[Finding] | None = None
    """None where a page has no checks to speak of."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """A one-line answer from further down, by the name of its section."""
    fell: str = ""
    """Where the AUC was measured, if it is not the internal one but a worse one from elsewhere."""

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings or () if finding.level == "warning"]

    @property
    def notes(self) -> list[Finding]:
        notes = (finding for finding in self.findings or () if finding.level != "warning")
        return [note for note in notes if note.message not in self.answers.values()]

    @property
    def gauge(self) -> dict[str, object] | None:
        """Where the AUC and its interval lie on a scale up to 1, in percent of its length."""
        auc = self.auc
        if auc is None or not auc.low <= auc.high:
            return None
        first = min(5, int(auc.low * 10))

        def place(value: float) -> str:
            return f"{(value * 10 - first) / (10 - first):.1%}"

        return {
            "value": auc.texts[0],
            "interval": " to ".join(auc.texts[1:]),
            "signal": auc.low > 0.5,
            "at": place(auc.value),
            "low": place(auc.low),
            "high": place(auc.high),
            "ticks": [(f"{t / 10:.1f}", place(t / 10)) for t in range(first, 11)],
        }
