"""Plain CSV files and frames, read into a cohort."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.errors import DataError, OptionError, nearest
from workup.core.findings import Finding
from workup.core.options.reading import ReadOptions
from workup.core.schema import Column, Schema


@dataclass(frozen=True)
class Profile:
    identifiers: tuple[str, ...]
    positive: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Reading:
    cohort: Cohort
    profile: Profile
    findings: tuple[Finding, ...]
    excluded: dict[str, str]
    rows: Ints
    ids: pd.DataFrame
    odd_cells: pd.DataFrame
    flow: dict[str, int]
    with_giveaways: Cohort | None
    dominant: tuple[str, ...]
    table: pd.DataFrame
    name: str
    digest: str

    def values(self, column: str) -> pd.Series:
        return _column(self.table, column).iloc[self.rows - 1].reset_index(drop=True)

    def summary(self) -> dict[str, Any]:
        cohort, schema = self.cohort, self.cohort.schema
        data = {
            "rows": len(cohort),
            "patients": cohort.patients,
            "positive": schema.classes[1] if schema.is_binary else None,
            "events": int(cohort.counts[1]) if schema.is_binary else None,
            "predictors": {column.name: column.kind for column in schema.columns},
            "excluded": self.excluded,
        }
        return {"data": data, "findings": [vars(finding) for finding in self.findings]}


@dataclass(frozen=True, eq=False)
class Patients:
    x: Floats
    ids: pd.DataFrame
    warnings: list[str]
    scorable: Bools
    table: pd.DataFrame
    schema: Schema
    profile: Profile

    def __len__(self) -> int:
        return len(self.x)

    def outcome(self) -> Ints:
        return _classes(self.values(self.schema.target), self.schema, self.profile)

    def values(self, column: str) -> pd.Series:
        return _column(self.table, column)


def prepare(
    source: Any, options: ReadOptions, *, aside: Sequence[str] = (), need_positive: bool = True
) -> Reading:
    table = _table(source)
    outcome = _column(table, options.target).dropna().astype(str)
    positive = tuple(map(str, options.positive))
    classes = sorted(set(outcome) - set(positive)) + [" or ".join(positive)] * bool(positive)
    kept = table.loc[outcome.index]
    excluded = dict.fromkeys(options.drop, "dropped")
    columns = []
    for name, cells in kept.items():
        if name in (options.target, *aside, *excluded):
            continue
        text = cells.dtype.kind not in "if"
        if name in ("id", "patient", options.group) or (text and cells.nunique() > 50):
            excluded[name] = "identifier"
        elif cells.nunique() < 2:
            excluded[name] = "constant"
        elif text:
            columns.append(Column(name, "category", tuple(sorted(set(map(str, cells.dropna()))))))
        else:
            low, high = map(float, cells.quantile([0.01, 0.99]))
            columns.append(Column(name, low=low, high=high, decimals=_decimals(cells)))
    schema = Schema(tuple(columns), options.target, tuple(classes))
    profile = Profile(tuple(n for n, why in excluded.items() if why == "identifier"), positive)
    groups = pd.factorize(kept[options.group])[0] if options.group else np.arange(len(kept))
    return Reading(
        Cohort(schema, _matrix(kept, schema), _classes(outcome, schema, profile), groups),
        profile,
        (),
        excluded,
        kept.index.to_numpy() + 1,
        kept[list(profile.identifiers)].reset_index(drop=True),
        pd.DataFrame(columns=["row", "column", "value", "problem"]),
        {"read": len(table), "no outcome": len(table) - len(kept)},
        None,
        (),
        table,
        Path(source).stem if isinstance(source, str | Path) else "table",
        hashlib.sha256(table.to_csv().encode()).hexdigest(),
    )


def read_patients(
    source: Any, schema: Schema, profile: Profile, *, sheet: str | None = None
) -> Patients:
    table = _table(source)
    x = _matrix(table, schema)
    ids = table[[name for name in profile.identifiers if name in table]]
    warnings = ["Some values are not measured." if gap else "" for gap in np.isnan(x).any(axis=1)]
    return Patients(x, ids, warnings, ~np.isnan(x).all(axis=1), table, schema, profile)


def stream_patients(
    source: Any, schema: Schema, profile: Profile, *, sheet: str | None = None
) -> Iterator[Patients]:
    yield read_patients(source, schema, profile, sheet=sheet)


def _table(source: Any) -> pd.DataFrame:
    if isinstance(source, str | Path):
        if not Path(source).is_file():
            raise DataError(f"There is no file {source}.")
        return pd.read_csv(source, na_values="?")
    return pd.DataFrame(source).reset_index(drop=True)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table:
        raise OptionError(f"There is no column {name!r}.", nearest(name, table.columns))
    return table[name]


def _decimals(cells: pd.Series) -> int | None:
    return next((d for d in range(7) if (cells.dropna().round(d) == cells.dropna()).all()), None)


def _classes(outcome: pd.Series, schema: Schema, profile: Profile) -> Ints:
    codes = {name: k for k, name in enumerate(schema.classes)} | dict.fromkeys(profile.positive, 1)
    return np.array([codes.get(str(value), -1) for value in outcome])


def _matrix(table: pd.DataFrame, schema: Schema) -> Floats:
    columns = []
    for column in schema.columns:
        cells = _column(table, column.name)
        if column.is_category:
            cells = cells.astype(str).map({level: k for k, level in enumerate(column.levels)})
        columns.append(pd.to_numeric(cells, errors="coerce").to_numpy(float))
    return np.column_stack(columns)
