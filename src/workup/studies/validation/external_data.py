"""Another table of patients with outcomes, and its rows that the model has met before."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from workup.checks import copies
from workup.checks.blanks import is_written_once
from workup.checks.patients import codes_of, link_rows
from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.errors import DataError, WorkupError
from workup.core.findings import SMALLEST_GROUP
from workup.core.outcome import Y
from workup.core.patterns import parts
from workup.core.schema import Schema
from workup.core.words import listing
from workup.predictor.cautions import is_follow_up
from workup.predictor.patients import Patients, read_patients
from workup.reading.cells import Cells
from workup.reading.profile import Profile, Rule
from workup.reading.spelling import key
from workup.reading.table import RawTable
from workup.reading.variables import Variable, variable
from workup.studies.validation.overlap import KnownRows, contents, overlap_of


@dataclass(frozen=True, eq=False)
class ExternalData:
    patients: Patients
    known: KnownRows
    overlap: Bools | None
    """The rows that are in the training table too; None where that table was not given."""
    coincidences: tuple[tuple[str, int], ...]
    """How many rows match one there by chance alone: by `values`, or by an `identifier`."""

    @property
    def strata(self) -> Ints:
        return self.patients.schema.outcome.strata(self.known.y)

    @property
    def overlapping(self) -> int | None:
        return None if self.overlap is None else int((self.overlap & self.usable).sum())

    @property
    def usable(self) -> Bools:
        return np.asarray(self.patients.eligible & self.patients.scorable & (self.strata >= 0))

    @property
    def is_independent(self) -> bool:
        """Whether enough patients are left once those of the training table are taken out."""
        if self.overlap is None:
            return True
        return self.cohort(self.usable & ~self.overlap).fewest >= SMALLEST_GROUP

    @property
    def scored(self) -> Bools:
        if self.overlap is None or not self.is_independent:
            return self.usable
        return self.usable & ~self.overlap

    @property
    def flow(self) -> dict[str, int]:
        eligible = self.patients.eligible
        absent = eligible & (self.strata < 0)
        return {
            "read": len(absent),
            **({"not eligible": int((~eligible).sum())} if self.patients.profile.criteria else {}),
            "no outcome": int(absent.sum()),
            "could not be scored": int((eligible & ~absent & ~self.usable).sum()),
            "also in training": int((self.usable & ~self.scored).sum()),
            "scored": int(self.scored.sum()),
        }

    @property
    def implausible(self) -> tuple[str, ...]:
        """The predictors whose values kept some row from being scored."""
        patients = self.patients
        return tuple(
            patients.schema.names[j] for j in np.flatnonzero(patients.implausible.any(axis=0))
        )

    @property
    def fingerprint(self) -> str:
        rows = self.patients.eligible & (self.strata >= 0)
        return fingerprint(self.known.x[rows], self.known.y[rows])

    def cohort(self, rows: Bools) -> Cohort:
        known = self.known
        return Cohort(self.patients.schema, known.x[rows], known.y[rows], known.groups[rows])

    def require_same_scale(self, rate: float, differs: Iterable[str]) -> None:
        """Unless the follow-up is said to differ. `rate` is the event's risk in training."""
        schema = self.patients.schema
        if not any(is_follow_up(schema, name) for name in differs):
            schema.outcome.check_scale(self.known.y[self.usable], rate)

    def require_enough(self) -> None:
        of_all = f"{self.usable.sum():,} of {len(self.usable):,} rows have an outcome"
        require_enough(self.cohort(self.usable), f"{of_all} and can be scored")


def require_enough(cohort: Cohort, usable: str) -> None:
    """`usable` says how many rows are left, and why."""
    if cohort.fewest >= SMALLEST_GROUP:
        return
    outcome, sizes = cohort.schema.outcome, cohort.scorable_by_stratum.tolist()
    pairs = zip(outcome.labels, sizes, strict=True)
    short = (f"{size} with {label!r}" for label, size in pairs if size < SMALLEST_GROUP)
    why = f": {listing(short)}, and each outcome needs at least five" if outcome.decides else ""
    raise DataError(
        f"Too few patients to validate on{why}. {usable}.",
        outcome.why_unscorable(cohort.y) or "Add patients; a precise validation needs hundreds.",
    )


@dataclass(frozen=True)
class ExternalReader:
    """Reads tables by a model's rules. `group` and `pattern` tell whose each row is."""

    schema: Schema
    profile: Profile
    group: str | None = None
    pattern: str | None = None
    training: Floats | None = None
    """Its rows, real or made up, to tell other units by."""

    def read(self, source: Any, role: str) -> tuple[Patients, KnownRows]:
        """`role` names the table in a refusal."""
        try:
            patients = read_patients(source, self.schema, self.profile, self.training)
            y = self.schema.outcome.encode(patients.written)
            for rule in self.profile.criteria:
                if not patients.written.match(rule.column):
                    raise DataError(
                        f"The table lacks {rule.column!r}, and the model is only for patients "
                        f"with {rule.text}.",
                        "Add the column.",
                    )
        except WorkupError as error:
            raise type(error)(f"{role}: {error.message}", error.hint) from error
        keys = self.keys(patients.written)
        groups = _groups(patients.x, y, self.schema.outcome.strata(y), keys)
        read = {*self.schema.names, *self.profile.identifiers}
        others = {n: cells for n, cells in patients.written.columns.items() if n not in read}
        return patients, KnownRows(patients.x, y, keys, groups, others)

    def external(
        self, patients: Patients, known: KnownRows, training: KnownRows | None
    ) -> ExternalData:
        overlap, coincidences = (None, []) if training is None else overlap_of(known, training)
        external = ExternalData(patients, known, overlap, tuple(coincidences))
        if training is not None:
            kept = self.schema.outcome.strata(training.y) >= 0
            if external.fingerprint == fingerprint(training.x[kept], training.y[kept]):
                refuse_training_table()
        external.require_enough()
        return external

    def keys(self, written: RawTable) -> dict[str, pd.Series]:
        """The named column, or else those identifiers of training that could name a patient."""
        if self.group and (name := written.match(self.group)):
            return {self.group: _keys(written, name, self.pattern)}
        found = {known: written.match(known) for known in self.profile.identifiers}
        keys = {known: _keys(written, name, None) for known, name in found.items() if name}
        return {name: own for name, own in keys.items() if own.nunique() >= len(own) / 20}


def fingerprint(x: Floats, y: Y) -> str:
    """The same for the same rows, in any order and from any kind of file.

    It is 32 bits for the whole table, so it cannot show whether some patient is in it.
    """
    rows = np.sort(contents(x, y))
    return hashlib.sha256(rows.tobytes()).hexdigest()[:8]


def refuse_training_table() -> NoReturn:
    raise DataError(
        "The table to validate on is the one that the model was trained on, and a model flatters "
        "itself on its own patients.",
        "Give a table of other patients. The run's report already has the figures for this one, "
        "from held-out patients.",
    )


def _keys(written: RawTable, name: str, pattern: str | None) -> pd.Series:
    """Identifiers that compare across tables, with a gap wherever training would see none.

    A cell that the pattern does not match stands whole: it may be another hospital's.
    """
    column = variable(written, name)
    cells = column.cells.distinct
    if pattern:
        cells = [part or cell for part, cell in zip(parts(cells, pattern), cells, strict=True)]
    keys = pd.Series(np.array(list(map(key, cells)), object)[column.cells.codes], dtype=object)
    codes = codes_of(column)
    others = [cells.codes for other, cells in written.columns.items() if other != name]
    keys = keys.mask(codes < 0)
    return keys.ffill() if codes.min() < 0 and is_written_once(codes, others) else keys


def _groups(x: Floats, y: Y, strata: Ints, identifiers: Mapping[str, pd.Series]) -> Ints:
    """One patient's rows share an identifier, or without repeated identifiers are copies."""
    own, keys = np.arange(len(x)), min(identifiers.values(), key=pd.Series.nunique, default=None)
    if keys is not None and keys.dropna().duplicated().any():
        codes = pd.factorize(keys)[0]
        return np.where(codes < 0, len(x) + own, codes)
    if len(np.unique(contents(x, y))) == len(x):
        return own
    columns = [Variable(str(j), "number", Cells(v), v, Rule()) for j, v in enumerate(x.T)]
    return link_rows(len(x), copies.find(columns, np.maximum(strata, 0)))
