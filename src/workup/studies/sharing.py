"""A synthetic table to share in place of the real one, and its audit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.errors import DataError, OptionError, WorkupError
from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Schema
from workup.core.words import counted
from workup.dataset.result import Dataset
from workup.reading.categories import Categories
from workup.reading.cells import Cells
from workup.synthesis.audit import MOST_ROWS, Halves, sampled
from workup.synthesis.bands import Generator
from workup.synthesis.catalogue import GENERATORS
from workup.synthesis.constraints import Conditional, Constraint
from workup.synthesis.disclosure import suppress_rare_values
from workup.synthesis.fidelity import Fidelity
from workup.synthesis.flat import flattened
from workup.synthesis.privacy import Privacy
from workup.synthesis.release import Release
from workup.synthesis.space import fingerprints

MOST_CELLS = 500_000_000
SMOOTHEST = ("copula", "copula-parametric", "copula-pooled")
"""The generators whose rows keep furthest from real ones, the most faithful first."""


@dataclass(frozen=True, eq=False, repr=False)
class SyntheticTable:
    """It holds no real row."""

    table: pd.DataFrame
    fidelity: Fidelity
    """Of this table against the real one."""
    privacy: Privacy | None
    """Of a twin made from half of the patients, so that the other half can serve as strangers."""
    privacy_failure: str
    copies: int
    """Rows that equal a real one, which several patients then share."""
    empty: list[str]
    """Predictors of which too few patients have or share a value."""
    columns: pd.DataFrame
    """Each predictor's distance from the real one."""
    rules: int
    """How many rules of the real table every row keeps."""
    constrained: list[str]
    """The columns that those rules limit."""


@dataclass(frozen=True, eq=False)
class Audit:
    """Of a twin table made from half of the patients, so that the rest can serve as strangers."""

    halves: Halves
    generator: Generator
    privacy: Privacy | None
    failure: str = ""
    """Why no twin could be made."""

    @classmethod
    def of(cls, halves: Halves, generator: Generator) -> "Audit":
        try:
            return cls(halves, generator, halves.privacy(halves.made(Release(generator))))
        except WorkupError as error:
            return cls(halves, generator, None, error.message)

    @property
    def passes(self) -> bool:
        found = self.privacy
        return found is not None and not (found.reveals_members or found.reveals_outcomes)

    def alternative(self) -> str | None:
        """The name of another generator that passes."""
        others = (name for name in SMOOTHEST if GENERATORS[name] != self.generator)
        return next((n for n in others if Audit.of(self.halves, GENERATORS[n]).passes), None)


def audit(dataset: Dataset, generator: Generator, rows: int | None, seed: int) -> Audit:
    _check(flattened(dataset.cohort), rows or len(dataset.cohort))
    return Audit.of(Halves.of(dataset.cohort, seed), generator)


def synthetic_table(
    dataset: Dataset, audited: Audit, rows: int | None, seed: int
) -> SyntheticTable:
    real, most, generator = dataset.cohort, MOST_ROWS // 2, audited.generator
    made, rules = Release(generator, rows).with_rules(real, rng_for(seed, "synthesize"))
    fidelity = Fidelity.between(sampled(real, most, seed), sampled(made, most, seed), seed)
    distances = {"distance": fidelity.columns, "gap_difference": fidelity.gaps}
    unshown = np.isnan(suppress_rare_values(real, rng_for()).x).all(axis=0)
    names = flattened(real).schema.names
    return SyntheticTable(
        _frame(made, dataset, rng_for(seed, "writing")),
        fidelity,
        audited.privacy,
        audited.failure,
        int(np.isin(fingerprints(made.x), fingerprints(real.x)).sum()),
        [real.schema.names[j] for j in np.flatnonzero(unshown)],
        pd.DataFrame({"column": real.schema.names, **distances}),
        len(rules),
        [names[j] for j in sorted({j for rule in rules for j in _limited(rule)})],
    )


def _limited(rule: Constraint) -> Sequence[int]:
    return rule.columns[1:] if isinstance(rule, Conditional) else rule.columns


def _check(real: Cohort, rows: int) -> None:
    for label, patients in zip(real.schema.outcome.labels, real.patients_by_stratum, strict=True):
        if 0 < patients < SMALLEST_GROUP:
            raise DataError(
                f"{real.schema.target} is {label!r} for only {counted(patients, 'patient')}, "
                "and synthetic rows would describe them.",
                f"Each outcome needs {SMALLEST_GROUP}. Merge rare ones with --positive, or remove "
                "their rows.",
            )
    if rows > (most := MOST_CELLS // real.x.shape[1]):
        raise OptionError(
            f"{rows:,} rows of this table would not fit in memory.",
            f"Ask for {most:,} or fewer, several times if need be, each with its own --seed.",
        )


def _frame(made: Cohort, read: Dataset, rng: np.random.Generator) -> pd.DataFrame:
    """The rows in the table's own columns, and in their order."""
    flat, real, outcome = flattened(made), read.cohort, made.schema.outcome
    table = read.written.take(read.rows - 1)
    cells = _cells(flat.schema, flat.x) | outcome.source_columns(made.y, real.y, table, rng)
    for column in (column for column in outcome.columns if column.is_category):
        cells[column.name] = (
            pd.Categorical.from_codes(flat.y, pd.Index(column.levels))
            if outcome.writes_labels
            else _as_written(flat.y, flattened(real), table.columns[column.name], rng)
        )
    return pd.DataFrame({name: cells[name] for name in read.written.columns if name in cells})


def _cells(schema: Schema, x: Floats) -> dict[Any, Any]:
    """With whole numbers and dates as such."""
    cells = dict(schema.frame(x).items())
    for column, values in zip(schema.columns, x.T, strict=True):
        own = cells[column.name]
        if column.is_date:
            cells[column.name] = pd.to_datetime(own.round(), unit="D").dt.date
        elif column.is_category:
            # Parquet would store the names of the rare categories too.
            cells[column.name] = own.cat.remove_unused_categories()
        elif column.decimals == 0 and not (np.abs(values) > 2**53).any():
            cells[column.name] = own.astype("Int64")
    return cells


def _as_written(
    states: Ints, real: Cohort, written: Cells, rng: np.random.Generator
) -> pd.Categorical:
    """Where a state merges several of the table's values, each row takes one of those that five
    patients share, so that the same options read the synthetic table."""
    values = Categories.of(written, frozenset({""}))
    names = np.array([values.label(k) for k in range(len(values.keys))], dtype=object)
    is_common = patients_by_code(values.codes, real.patient, len(names)) >= SMALLEST_GROUP
    cells = np.empty(len(states), dtype=object)
    for state, label in enumerate(real.schema.outcome.labels):
        own, rows = values.codes[real.y == state], states == state
        shown = names[own[is_common[own]]].tolist() or [n for n in names[own] if n in label]
        cells[rows] = rng.choice(shown or [label], rows.sum())
    return pd.Categorical(cells, pd.unique(cells[np.argsort(states, kind="stable")]))
