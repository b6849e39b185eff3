"""The numbers in a table. A cell keeps its value, and a renderer decides how it is set."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate, Interval
from workup.core.words import figure

Spec = str | Callable[[float], str]
"""A format specification, or a function that writes a number."""


@dataclass(frozen=True)
class Number:
    """A value and, in brackets `beside` it, the ends of its interval or one further figure."""

    value: float
    spec: Spec = ".2f"
    beside: tuple["Number", ...] = ()

    @classmethod
    def between(cls, value: float, low: float, high: float, spec: Spec = ".2f") -> "Number":
        is_known = np.isfinite([value, low, high]).all()
        return cls(value, spec, (cls(low, spec), cls(high, spec)) if is_known else ())

    @classmethod
    def of(cls, estimate: Estimate | Interval, spec: Spec = ".2f") -> "Number":
        return cls.between(estimate.value, estimate.low, estimate.high, spec)

    @property
    def text(self) -> str:
        return (
            figure(self.value, self.spec) if isinstance(self.spec, str) else self.spec(self.value)
        )

    @property
    def bracket(self) -> str:
        return " to ".join(number.text for number in self.beside)

    def __str__(self) -> str:
        """For a file, in which a spreadsheet would take a leading plus for a formula."""
        return (f"{self.text} ({self.bracket})" if self.beside else self.text).removeprefix("+")


Cell = str | Number


def numbers(values: Iterable[float], spec: Spec = ".2f") -> list[Number]:
    return [Number(value, spec) for value in values]


def intervals(
    table: pd.DataFrame, value: str, prefix: str = "", spec: Spec = ".2f"
) -> list[Number]:
    """The column `value`, between the columns `low` and `high` that start with `prefix`."""
    ends = zip(table[value], table[f"{prefix}low"], table[f"{prefix}high"], strict=True)
    return [Number.between(value, low, high, spec) for value, low, high in ends]


def as_cell(value: Any) -> Cell:
    """A value of a frame, where nothing says how to round it."""
    if isinstance(value, float):
        return Number(value, ",.0f" if abs(value) >= 1000 else ".3f")
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return Number(int(value), ".0f")
    return value if isinstance(value, Number) else "" if value is None else str(value)
