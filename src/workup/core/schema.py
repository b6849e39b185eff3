"""What the columns of a cohort mean. A schema is saved with the model, so it quotes no patient."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.errors import OptionError, nearest
from workup.core.labels import ColumnLabels, told_apart

if TYPE_CHECKING:
    from workup.core.outcome import Outcome


@dataclass(frozen=True)
class Column:
    """One predictor. A category is held as the position of its value in `levels`."""

    name: str
    kind: Literal["number", "category"] = "number"
    levels: tuple[str, ...] = ()
    ordered: bool = False
    low: float = -np.inf
    high: float = np.inf
    """The usual range of a number, rounded so that neither end is one patient's value."""
    decimals: int | None = None
    """How many decimals a number was recorded with; 0 for whole numbers."""
    label: str = ""
    unit: str = ""
    is_date: bool = False
    """A number that counts days since 1970."""
    indicator: bool = False
    """The user asked that models learn from whether it was measured."""

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def title(self) -> str:
        """The name for a reader: the user's label and unit where given."""
        return (self.label or self.name) + (f" ({self.unit})" if self.unit else "")

    def show(self, value: float) -> str:
        """One value in the user's own terms."""
        if np.isnan(value):
            return "not measured"
        if self.is_category:
            return self.levels[int(value)]
        if self.is_date:
            return str(np.datetime64(int(value // 1), "D"))
        rounded = value if self.decimals is None else round(value, self.decimals)
        return np.format_float_positional(rounded, precision=6, fractional=False, trim="-")


@dataclass(frozen=True)
class Schema:
    """The predictors and the outcome. No two of them have the same title."""

    columns: tuple[Column, ...]
    outcome: "Outcome"

    def __post_init__(self) -> None:
        if any(column.label for column in self.columns):
            own = {column.name: column.label for column in self.columns}
            labels = told_apart({self.target: self.outcome.title} | own)
            columns = (
                c if c.label == labels[c.name] else replace(c, label=labels[c.name])
                for c in self.columns
            )
            object.__setattr__(self, "columns", tuple(columns))

    @property
    def target(self) -> str:
        return self.outcome.target

    @cached_property
    def labels(self) -> ColumnLabels:
        """For sentences, which need no unit."""
        return ColumnLabels(
            {self.target: self.outcome.title} | {c.name: c.label for c in self.columns}
        )

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def titles(self, names: Iterable[str]) -> list[str]:
        """Of predictors, or of the outcome."""
        return [
            self.outcome.title if name == self.target else self.columns[self.index(name)].title
            for name in names
        ]

    def index(self, name: str) -> int:
        """The position of a predictor that the user named, in any letter case."""
        if name in self._positions:
            return self._positions[name]
        for known, position in self._positions.items():
            if known.casefold() == name.strip().casefold():
                return position
        raise OptionError(f"There is no predictor {name!r}.", hint=nearest(name, self.names))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def frame(self, x: Floats) -> pd.DataFrame:
        """Rows of predictors under the user's column names and category labels."""
        return pd.DataFrame(
            {
                column.name: pd.Categorical.from_codes(
                    np.nan_to_num(values, nan=-1).astype(int), column.levels, column.ordered
                )
                if column.is_category
                else values
                for column, values in zip(self.columns, x.T, strict=True)
            }
        )
