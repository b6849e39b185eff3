"""Something wrong with rows of data."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.schema import Schema
from workup.core.words import listing

PERCENT, DEVIATIONS = "{percent:g}%", "{level:g} SD"


@dataclass(frozen=True)
class Corruption(ABC):
    """Damage of one kind at one level, on the named columns or else on all.

    The random draws never depend on the level or the columns. So, from the same generator, a
    higher level or a longer list of columns adds to the damage of a lower one.

    Parameters
    ----------
    level
        How much damage; 0 is none. Each kind says what it measures in its `axis`.
    columns
        The predictors that may be damaged.

    Examples
    --------
    >>> from workup.corruptions import Noise
    >>> noisy = workup.corrupt("patients.csv", target="outcome", kind=Noise(0.5, ("bmi",)))
    >>> noisy.attrs["damage"]
    'noise of 0.5 SD in bmi'
    """

    level: float = 0.0
    columns: tuple[str, ...] = ()

    unit: ClassVar[str] = "{level:g}"
    """How a level is written; `percent` is the level times 100."""
    phrase: ClassVar[str] = "{kind} at level {amount}"
    """The damage in words."""
    axis: ClassVar[str] = "amount of damage"
    """What the level measures."""
    limits: ClassVar[tuple[float, float]] = (0.0, 1.0)
    levels: ClassVar[tuple[float, ...]] = (0.05, 0.1, 0.2, 0.3, 0.5)
    """The usual levels. With less effort, the middle ones are used."""
    changes_outcome: ClassVar[bool] = False
    needs_positive: ClassVar[bool] = False
    """Whether it matters which outcome is the positive one."""

    def __post_init__(self) -> None:
        low, high = self.limits
        level = self.level
        if not (isinstance(level, Real) and math.isfinite(level) and low <= level <= high):
            span = f"from {low:g} to {high:g}" if math.isfinite(high) else f"from {low:g} up"
            raise OptionError(
                f"{self.kind} cannot have level {level!r}.",
                hint=f"Its level is the {self.axis}: give a number "
                f"{span + ', ' if math.isfinite(low) else ''}such as {self.levels[2]:g}.",
            )
        if self.changes_outcome and self.columns:
            raise OptionError(
                f"{self.kind} changes the outcome, not a predictor.", hint="Name no columns for it."
            )
        columns = (self.columns,) if isinstance(self.columns, str) else tuple(self.columns)
        object.__setattr__(self, "level", float(level))
        object.__setattr__(self, "columns", columns)

    @property
    @abstractmethod
    def kind(self) -> str:
        """The name in options and tables. It seeds `rng`: every model and level meets the same."""

    @property
    def title(self) -> str:
        """The name for a reader."""
        return self.kind

    @abstractmethod
    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        """A damaged copy of `rows`, at a level other than 0."""

    def __call__(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        return self.damage(rows, train, rng) if self.level and len(rows) else rows

    def positions(self, schema: Schema) -> list[int]:
        """The columns that may be damaged, in the order given. Refuses an unknown one."""
        named = dict.fromkeys(map(schema.index, self.columns))
        return list(named or range(len(schema.columns)))

    def amount(self, schema: Schema) -> str:
        """Such as '10%'."""
        return self.unit.format(level=self.level, percent=100 * self.level)

    def words(self, schema: Schema) -> str:
        """Such as '10% wrong labels'."""
        return self.phrase.format(kind=self.kind, amount=self.amount(schema)) + self.where(schema)

    def where(self, schema: Schema) -> str:
        if not self.columns:
            return ""
        return " in " + listing((schema.columns[i].title for i in self.positions(schema)), most=4)


def even_draws(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Uniform draws spread evenly down each column: a share p of them lies below p, within one."""
    ranks = rng.random(shape).argsort(axis=0)
    return (ranks + rng.random(shape)) / shape[0]
