"""Rows of any outcome as generators and audits take them: a class, and columns.

An outcome's `columns` hold a category, an amount, or one of each, as a status and its time do.
"""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.outcome import Outcome
from workup.core.schema import Column, Schema


@dataclass(frozen=True)
class _Category:
    """As much of an `Outcome` as sampling, counting and generating need."""

    target: str
    title: str
    labels: tuple[str, ...]
    has_amount = False

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column(self.target, "category", self.labels),)

    def strata(self, y: Ints) -> Ints:
        return y


def flattened(rows: Cohort) -> Cohort:
    """With the outcome's amount as the first predictor, and its category alone as the outcome."""
    outcome = rows.schema.outcome
    if not outcome.has_amount:
        return rows
    labels: tuple[str, ...] = (outcome.title,)
    states = np.zeros(len(rows), dtype=np.int64)
    for column, values in zip(outcome.columns, np.atleast_2d(rows.y.T), strict=True):
        if column.is_category:
            labels, states = column.levels, values.astype(np.int64)
        else:
            columns, x = (column, *rows.schema.columns), np.column_stack([values, rows.x])
    return classified(replace(rows, schema=Schema(columns, outcome), x=x), states, labels)


def classified(rows: Cohort, y: Ints, labels: tuple[str, ...]) -> Cohort:
    """The same rows, in other classes."""
    category = _Category(rows.schema.target, rows.schema.outcome.title, labels)
    return replace(rows, schema=replace(rows.schema, outcome=cast(Outcome, category)), y=y)


def restored(flat: Cohort, schema: Schema) -> Cohort:
    """The inverse of `flattened`, for rows that had this schema."""
    if not schema.outcome.has_amount:
        return flat
    parts = [flat.y if column.is_category else flat.x[:, 0] for column in schema.outcome.columns]
    y = np.column_stack(parts) if len(parts) > 1 else parts[0].copy()
    return replace(flat, schema=schema, x=predictors(flat.x, schema), y=y)


def predictors(flat: Floats, schema: Schema) -> Floats:
    """The columns of flattened rows that are this schema's."""
    return flat[:, -len(schema.columns) :]
