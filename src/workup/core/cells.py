"""Columns of a table, as text for a reader."""

import pandas as pd

from workup.core.words import figure, interval


def figures(values: pd.Series, spec: str = ".2f") -> list[str]:
    return [figure(value, spec) for value in values]


def intervals(table: pd.DataFrame, value: str, prefix: str = "", spec: str = ".2f") -> list[str]:
    """The column `value`, between the columns `low` and `high` that start with `prefix`."""
    ends = zip(table[value], table[f"{prefix}low"], table[f"{prefix}high"], strict=True)
    return [interval(value, low, high, spec) for value, low, high in ends]
