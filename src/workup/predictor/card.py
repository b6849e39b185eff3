"""What a saved model records of its own validation, in figures. `workup.report.card` words them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workup.core.estimate import Interval
from workup.core.resampling import Scheme


@dataclass(frozen=True)
class Development:
    """The cohort that a model learned from, and how it did on the held-out part."""

    rows: tuple[int, ...]
    patients: tuple[int, ...]
    """Both by stratum. A patient whose rows differ counts in each."""
    scheme: Scheme
    candidates: int
    measures: Mapping[str, Interval]
    rate: float
    """The share of cases that the measures are for."""
    by_view: tuple[Interval, ...] = ()
    """The primary measure of each view, where the headline is their mean."""


@dataclass(frozen=True)
class ValidationSummary:
    name: str
    """`external` or `temporal`."""
    patients: int
    score: Interval
    expected: float
    change: str
    """`lower`, `higher` or `similar`."""
    is_independent: bool
    rows: int = 0


@dataclass(frozen=True)
class SiteSummary:
    scores: tuple[float, ...]
    overall: Interval
    expected: float


@dataclass(frozen=True)
class PerformanceDrop:
    """A validation that contradicts the headline, and so must be read before it."""

    name: str
    """`external`, `temporal` or `sites`."""
    score: Interval


@dataclass(frozen=True)
class UpdateSummary:
    """A recalibration of the finished model, for the patients of another table."""

    table: str
    """Its name, without a folder."""
    patients: int
    development: Development
    """Those patients, and how the model did on them through lines that had not seen them."""
    fingerprint: str


@dataclass(frozen=True)
class Card:
    method: str
    patients: int
    headline: Interval
    """The primary measure, having paid for the choice among models."""
    signal: bool
    prevalence: float | None
    group: str | None
    group_pattern: str | None
    libraries: Mapping[str, str]
    warnings: tuple[str, ...]
    """Those of the run, as its report gave them."""
    development: Development | None = None
    validations: tuple[ValidationSummary, ...] = ()
    sites: SiteSummary | None = None
    drop: PerformanceDrop | None = None
    quoted: Mapping[str, str] = field(default_factory=dict)
    """Format 1 kept sentences in place of the four fields above."""
    condition: tuple[str, ...] = ()
    """The leading predictors that nobody has confirmed to be known at the moment of predicting."""
    fingerprint: str = ""
    """Of the training rows as a whole, by which a validation knows them again."""
    updates: tuple[UpdateSummary, ...] = ()
    """In order. `headline` is then that of the last."""

    @property
    def patients_seen(self) -> int:
        return self.patients + sum(update.patients for update in self.updates)

    @property
    def patients_scored(self) -> int:
        """Those on whom `headline` was measured."""
        return self.updates[-1].patients if self.updates else self.patients

    @property
    def notice(self) -> str:
        """What must be said wherever a model's risks are given."""
        if self.signal:
            return ""
        return "This model showed no signal when it was tested: do not use it for patients."
