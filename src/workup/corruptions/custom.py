"""A corruption that the user wrote as a function."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.schema import Column
from workup.corruptions.base import CellCorruption

Function = Callable[[pd.DataFrame, float, np.random.Generator], pd.DataFrame]


@dataclass(frozen=True, kw_only=True)
class Custom(CellCorruption):
    """`function(rows, level, rng)` gets predictors in the user's own terms, and never outcomes."""

    name: str
    function: Function

    limits = (-math.inf, math.inf)

    @property
    def kind(self) -> str:
        return self.name

    def cells(self, x: Floats, train: Cohort, rng: np.random.Generator) -> Floats:
        schema = train.schema
        damaged = self.function(schema.frame(x.copy()), self.level, rng)
        if not (
            isinstance(damaged, pd.DataFrame)
            and damaged.index.equals(pd.RangeIndex(len(x)))
            and set(damaged.columns) == set(schema.names)
        ):
            raise OptionError(
                f"The corruption {self.name!r} did not return the rows and columns it was given.",
                hint="Return the same data frame with its values changed; NaN makes a gap.",
            )
        return np.column_stack([self._codes(damaged[c.name], c) for c in schema.columns])

    def _codes(self, values: pd.Series, column: Column) -> Floats:
        if column.is_category:
            codes = values.astype(object).map({name: i for i, name in enumerate(column.levels)})
        else:
            codes = pd.to_numeric(values, errors="coerce")
        found: Floats = codes.to_numpy(dtype=float, na_value=np.nan)
        if (values.notna().to_numpy() & ~np.isfinite(found)).any():
            raise OptionError(
                f"The corruption {self.name!r} gave {column.name!r} a value that it cannot hold.",
                hint="Use finite numbers, the column's own categories, or NaN for a gap.",
            )
        return found
