"""Columns as a reader knows them."""

import pandas as pd

from workup.core.labels import ColumnLabels, told_apart
from workup.core.schema import Schema
from workup.dataset import Dataset


def labels_of(dataset: Dataset) -> ColumnLabels:
    """Of every column, such as a site: a schema has only the predictors' and the outcome's."""
    given = {name: entry.label for name, entry in dataset.dictionary.items()}
    return ColumnLabels(told_apart(given) | dict(dataset.cohort.schema.labels.by_name))


def titled(schema: Schema, table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """With titles in place of the names under `keys`."""
    return table.assign(**{key: schema.titles(table[key]) for key in keys})
