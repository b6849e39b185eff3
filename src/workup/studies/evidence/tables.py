"""Estimates as the rows and columns of a table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from workup.core.schema import Schema
from workup.stats import Estimate
from workup.stats.scorer import BY_CLASS


def applicable(measures: Mapping[str, Estimate], schema: Schema) -> dict[str, Estimate]:
    """Without those that have no mean over several classes."""
    return {name: e for name, e in measures.items() if schema.is_binary or name not in BY_CLASS}


def as_rows(estimates: Mapping[Any, Estimate], *keys: str, value: str = "value") -> pd.DataFrame:
    """A row each. `keys` names the column of their keys, or the columns where those are tuples."""
    rows = [
        (*(key if len(keys) > 1 else [key]), estimate.value, estimate.low, estimate.high)
        for key, estimate in estimates.items()
    ]
    return pd.DataFrame(rows, columns=[*keys, value, "low", "high"])
