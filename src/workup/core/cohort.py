"""Patients as numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from workup.core.arrays import Bools, Floats, Ints
from workup.core.counting import patients_by_code
from workup.core.schema import Schema

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Cohort:
    """Never changed in place: make another with `take`, `select` or `dataclasses.replace`."""

    schema: Schema
    x: Floats
    """Rows by raw predictors: numbers in their own units, categories as codes, NaN for a gap."""
    y: NDArray[Any]
    """Each row's outcome, in whatever form its kind keeps it."""
    groups: Ints
    """Equal for the rows of one patient, copies included."""
    weights: Floats | None = None
    """How much each row counts in training; equal unless given."""
    augmented_from: int | None = None
    """The number of real rows, where some have been added or removed for training."""

    def __len__(self) -> int:
        return len(self.y)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def real_rows(self) -> int:
        """What a model chooses its method by, so that augmenting changes the rows alone."""
        return self.augmented_from or len(self)

    @property
    def row_strata(self) -> Ints:
        """Each row's position in `outcome.labels`."""
        return self.schema.outcome.strata(self.y)

    @property
    def counts(self) -> Ints:
        """Rows in each stratum."""
        return np.bincount(self.row_strata, minlength=len(self.schema.outcome.labels))

    @property
    def cases(self) -> Bools:
        """The rows that had the outcome's `event`; none if it has no such thing."""
        return self.schema.outcome.cases(self.y)

    @property
    def rate(self) -> float:
        """The risk of that event."""
        return self.schema.outcome.rate(self.y)

    @cached_property
    def patient(self) -> Ints:
        """Each row's patient, numbered from 0 with none skipped."""
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def strata(self) -> Ints:
        """Each patient's stratum for drawing samples; the rarest one where their rows differ."""
        strata = np.zeros(self.patient.max(initial=-1) + 1, dtype=np.int64)
        for stratum in np.argsort(-self.counts, kind="stable"):
            strata[self.patient[self.row_strata == stratum]] = stratum
        return strata

    @property
    def patients(self) -> int:
        return len(self.strata)

    @property
    def patients_by_stratum(self) -> Ints:
        """Patients with a row in each stratum: one whose rows differ counts in each."""
        return patients_by_code(self.row_strata, self.patient, len(self.schema.outcome.labels))

    @property
    def scorable_by_stratum(self) -> Ints:
        """The same, of the rows that the measures can count."""
        strata = np.where(self.schema.outcome.scorable(self.y), self.row_strata, -1)
        return patients_by_code(strata, self.patient, len(self.schema.outcome.labels))

    @property
    def fewest(self) -> int:
        """The patients on whom a figure of these rows rests: see `Outcome.fewest`."""
        return self.schema.outcome.fewest(self.scorable_by_stratum)

    def take(self, rows: Ints | Bools) -> "Cohort":
        weights = None if self.weights is None else self.weights[rows]
        return Cohort(self.schema, self.x[rows], self.y[rows], self.groups[rows], weights)

    def select(self, names: Sequence[str]) -> "Cohort":
        """The same rows with only these predictors."""
        kept = [self.schema.index(name) for name in names]
        schema = replace(self.schema, columns=tuple(self.schema.columns[i] for i in kept))
        return replace(self, schema=schema, x=self.x[:, kept])

    def once(self, key: object, make: Callable[[], T]) -> T:
        """Work that several models need from these same rows, such as encoding them."""
        made = self.__dict__.setdefault("_made", {})
        if key not in made:
            made[key] = make()
        return cast(T, made[key])
