"""A synthetic table to share in place of the real one, and its audit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.errors import DataError, OptionError, WorkupError
from workup.core.findings import SMALLEST_GROUP
from workup.core.words import counted
from workup.dataset.result import Dataset
from workup.synthesis.audit import MOST_ROWS, Halves, sampled
from workup.synthesis.augmenters import Generator
from workup.synthesis.catalogue import GENERATORS
from workup.synthesis.constraints import Conditional, Constraint
from workup.synthesis.disclosure import suppress_rare_values
from workup.synthesis.fidelity import Fidelity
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
    """The predictors that those rules limit."""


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
        return self.privacy is not None and not self.privacy.reveals_members

    def alternative(self) -> str | None:
        """The name of another generator that passes."""
        others = (name for name in SMOOTHEST if GENERATORS[name] != self.generator)
        return next((n for n in others if Audit.of(self.halves, GENERATORS[n]).passes), None)


def audit(dataset: Dataset, generator: Generator, rows: int | None, seed: int) -> Audit:
    _check(dataset.cohort, rows or len(dataset.cohort))
    return Audit.of(Halves.of(dataset.cohort, seed), generator)


def synthetic_table(
    dataset: Dataset, audited: Audit, rows: int | None, seed: int
) -> SyntheticTable:
    real, most, generator = dataset.cohort, MOST_ROWS // 2, audited.generator
    made, rules = Release(generator, rows).with_rules(real, rng_for(seed, "synthesize"))
    fidelity = Fidelity.between(sampled(real, most, seed), sampled(made, most, seed), seed)
    distances = {"distance": fidelity.columns, "gap_difference": fidelity.gaps}
    unshown = np.isnan(suppress_rare_values(real, rng_for()).x).all(axis=0)
    return SyntheticTable(
        _frame(made, dataset),
        fidelity,
        audited.privacy,
        audited.failure,
        int(np.isin(fingerprints(made.x), fingerprints(real.x)).sum()),
        [real.schema.names[j] for j in np.flatnonzero(unshown)],
        pd.DataFrame({"column": real.schema.names, **distances}),
        len(rules),
        [real.schema.names[j] for j in sorted({j for rule in rules for j in _limited(rule)})],
    )


def _limited(rule: Constraint) -> Sequence[int]:
    return rule.columns[1:] if isinstance(rule, Conditional) else rule.columns


def _check(real: Cohort, rows: int) -> None:
    for label, patients in zip(real.schema.outcome.labels, real.patients_by_stratum, strict=True):
        if patients < SMALLEST_GROUP:
            raise DataError(
                f"{real.schema.target} is {label!r} for only {counted(patients, 'patient')}, "
                "and synthetic rows would describe them.",
                f"Each outcome needs {SMALLEST_GROUP}. Merge rare ones with --positive.",
            )
    if rows > (most := MOST_CELLS // real.x.shape[1]):
        raise OptionError(
            f"{rows:,} rows of this table would not fit in memory.",
            f"Ask for {most:,} or fewer, several times if need be, each with its own --seed.",
        )


def _frame(made: Cohort, read: Dataset) -> pd.DataFrame:
    """The rows in the table's own order of columns, with whole numbers as such."""
    schema = made.schema
    cells = dict(schema.frame(made.x).items())
    cells[schema.target] = pd.Categorical.from_codes(made.row_strata, schema.outcome.labels)
    for column, values in zip(schema.columns, made.x.T, strict=True):
        own = cells[column.name]
        if column.is_date:
            cells[column.name] = pd.to_datetime(own.round(), unit="D").dt.date
        elif column.is_category:
            # Parquet would store the names of the rare categories too.
            cells[column.name] = own.cat.remove_unused_categories()
        elif column.decimals == 0 and not (np.abs(values) > 2**53).any():
            cells[column.name] = own.astype("Int64")
    return pd.DataFrame({name: cells[name] for name in read.written.columns if name in cells})
