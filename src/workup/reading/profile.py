"""How a model's table was read, so that new patients are read alike. It quotes no patient."""

import math
from dataclasses import dataclass, field

from workup.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Range:
    """What is known of one number from training. Every end is rounded outward."""

    least: float
    most: float
    """Nothing beyond these is plausible."""
    low: float
    high: float
    """Training held nothing beyond these, wild values apart."""
    bulk: tuple[float, float, float]
    """A low, a middle and a high value among those that are not zero, to tell other units by."""

    @property
    def is_waived(self) -> bool:
        """Whether the user has said that their patients really differ in this number."""
        return self.most == math.inf


@dataclass(frozen=True)
class Rule:
    """How the cells of one column become numbers or codes."""

    missing: tuple[str, ...] = ()
    """Further ways of writing "not measured" that the user named."""
    codes: tuple[float, ...] = ()
    """Numbers that were found to stand for "not measured"."""
    spellings: dict[str, int] = field(default_factory=dict)
    """Each accepted spelling of a category, and its level."""
    mark: str = "."
    unit: str = ""
    """The decimal mark, and the unit that followed the numbers."""
    is_date: bool = False
    day_first: bool | None = None
    range: Range | None = None
    sides: tuple[str, ...] | None = None
    """`<` if training had values below a limit, and `>` if above one. None if that is not known."""


@dataclass(frozen=True)
class Criterion:
    """One rule of `--include`."""

    text: str
    column: str
    sign: str
    """`=` and `!=` ask whether the value is among several."""
    numbers: tuple[float, ...] = ()
    spellings: dict[str, int] = field(default_factory=dict)
    """For a category, in place of `numbers`: each way of writing the values."""
    missing: tuple[str, ...] = ()
    is_date: bool = False


@dataclass(frozen=True, eq=False)
class Covariation:
    """How predictors varied together in training: means and correlations, on a tamed scale."""

    columns: Ints
    knee: Floats
    """Values above this are compressed, as on a log scale; infinite for a symmetric column."""
    mean: Floats
    scale: Floats
    correlation: Floats
    limit: float
    """The squared Mahalanobis distance past which a patient is unlike any in training."""


@dataclass(frozen=True, eq=False)
class Profile:
    identifiers: tuple[str, ...]
    rules: tuple[Rule, ...]
    """One for each column of the schema."""
    shape: Covariation | None
    unnamed: int = 0
    """How many columns the table had, if it had no header."""
    criteria: tuple[Criterion, ...] = ()
    """What a patient had to meet to be included."""
