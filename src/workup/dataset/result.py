"""A table as workup understood it."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Ints
from workup.core.cohort import Cohort
from workup.core.dictionary import Dictionary
from workup.core.findings import Finding
from workup.reading.cells import prefetch
from workup.reading.profile import Profile
from workup.reading.table import RawTable
from workup.reading.variables import Variable, variable


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    cohort: Cohort
    profile: Profile
    findings: tuple[Finding, ...]
    excluded: dict[str, str]
    """Each column that is not a predictor, the outcome apart, and the code of the reason."""
    rows: Ints
    """Each cohort row's number in the table, from 1."""
    odd_cells: pd.DataFrame
    """The row, column, value and problem of each cell worth a look. Private."""
    flow: dict[str, int]
    """Rows "read", then rows left out by reason."""
    with_leaks: Cohort | None
    """The same rows, with the columns that the checks found to be known only later."""
    dominant: tuple[str, ...]
    """The predictors that go with the outcome far more than any other does."""
    name: str
    written: RawTable
    file_digest: str
    """Empty for a frame."""
    dictionary: Dictionary
    """What each column is and is for: as stated, or else as the checks propose."""
    grouping: tuple[str | None, str | None]
    """The column, and the pattern in it, that tell patients apart, whether given or found."""
    variables: dict[str, Variable]
    ordinal: dict[str, tuple[str, ...]]
    confirmed: frozenset[str] = frozenset()
    """The predictors that the user says are known at the moment of predicting."""

    def __repr__(self) -> str:
        cohort = self.cohort
        head = f"{self.name}: {len(cohort):,} rows, {len(cohort.schema.columns):,} predictors"
        return "\n".join([head, *(f"- {finding.message}" for finding in self.findings)])

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every row and column, in the user's own values. Private."""
        prefetch(self.written.columns.values())
        return pd.DataFrame({name: cells.typed() for name, cells in self.written.columns.items()})

    @cached_property
    def ids(self) -> pd.DataFrame:
        """The identifier columns of the cohort's rows, as written. Private."""
        return self.written.take(self.rows - 1).frame(self.profile.identifiers)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the file, or of a frame's cells."""
        if self.file_digest:
            return self.file_digest
        digest = hashlib.sha256()
        for name, cells in self.written.columns.items():
            values = (
                cells.raw.to_pylist()
                if cells.is_text
                else np.where(np.isnan(cells.raw), np.nan, cells.raw).tobytes().hex()
            )
            digest.update(ascii((name, values)).encode())
        return digest.hexdigest()

    def values(self, column: str) -> pd.Series:
        """Any column for the cohort's rows, as numbers, dates or categories (rare ones too)."""
        name = self.written.find(column)
        read = self.variables.get(name) or variable(self.written.take(self.rows - 1), name)
        return read.series(self.written.mark, self.ordinal.get(name, ()))

    def summary(self) -> dict[str, Any]:
        """The `data` and `findings` of summary.json."""
        cohort, schema = self.cohort, self.cohort.schema
        is_clear = all(finding.code != "positive-unclear" for finding in self.findings)
        event = schema.outcome.event if is_clear else None
        sizes = dict(zip(schema.outcome.labels, cohort.counts.tolist(), strict=True))
        data = {
            "rows": len(cohort),
            "patients": cohort.patients,
            "target": schema.target,
            "outcome": schema.outcome.summary(),
            "positive": event and event.label,
            "events": event and int(cohort.cases.sum()),
            "classes": sizes if schema.outcome.decides else None,
            "predictors": {column.name: column.kind for column in schema.columns},
            "excluded": dict(self.excluded),
        }
        findings = [asdict(f) | {"columns": list(f.columns)} for f in self.findings]
        return {"data": data, "findings": findings}
