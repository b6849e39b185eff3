"""A synthetic table to share in place of the real one."""

import os
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import rng_for
from workup.core.cohort import Cohort
from workup.core.errors import DataError, OptionError, WorkupError
from workup.core.findings import SMALLEST_GROUP
from workup.core.options.reading import ReadOptions
from workup.core.words import counted, figure, interval, listing
from workup.dataset import Dataset, prepare
from workup.files import refuse_overwrite
from workup.reading.writing import write_table
from workup.synthesis import generator_for
from workup.synthesis.audit import MOST_ROWS, Halves, sampled
from workup.synthesis.disclosure import suppress_rare_values
from workup.synthesis.fidelity import Fidelity
from workup.synthesis.privacy import NO_GUARANTEE, Privacy
from workup.synthesis.release import Release
from workup.synthesis.space import fingerprints

FEW_PATIENTS = 20
MOST_CELLS = 500_000_000
CHANGED_VALUES = ("zeros-as-missing", "detection-limit")
"""The findings of the reader that show in the synthetic table."""


@dataclass(frozen=True, eq=False, repr=False)
class Synthesis:
    """A synthetic table, and what was measured about it. It holds no real row."""

    table: pd.DataFrame
    fidelity: Fidelity
    """Of this table against the real one."""
    privacy: Privacy | None
    """Of a twin made from half of the patients, so that the other half can serve as strangers."""
    columns: pd.DataFrame
    """Each predictor's distance from the real one."""
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        fidelity, privacy = self.fidelity, self.privacy
        furthest = self.columns.dropna().nlargest(3, "distance")
        named = [f"{row.column} ({row.distance:.2f})" for row in furthest.itertuples()]
        lines = [
            *self.notes,
            "",
            "Fidelity",
            f"  Distance per column (0 is equal): {figure(fidelity.mean_distance)} on average; "
            f"furthest are {listing(named)}.",
            f"  Mean difference between correlations: {figure(fidelity.correlations)}.",
            "  A classifier tells synthetic from real rows with AUC "
            f"{interval(*fidelity.detection)}; 0.50 or less is not at all.",
            "",
            "Privacy, of a table made in the same way from half of the patients",
            *(f"  {line}" for line in _privacy_lines(privacy)),
            f"  {NO_GUARANTEE}",
        ]
        return "\n".join(lines)


def synthesize(
    table: Any,
    *,
    generator: str = "copula",
    rows: int | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Synthesis:
    """New rows like those of `table`, under its own column names and labels.

    They carry no identifier, no real row, no rare category and no extreme value. There are as many
    as the table has, unless `rows` is given. The other keywords say how to read the table, as in
    `workup.run`.
    """
    maker = generator_for(generator)
    if rows is not None and not (isinstance(rows, Integral) and rows > 0):
        raise OptionError(f"--rows is {rows!r}.", "Give a whole number from 1 up.")
    if out is not None:
        refuse_overwrite(out, table)
    read = prepare(table, ReadOptions(**reading), need_positive=False)
    real = read.cohort
    _check(real, rows or len(real))
    made = Release(maker, rows)(real, rng_for(seed, "synthesize"))
    frame = _frame(made, read)
    if out is not None:
        write_table(frame, out)

    notes = _notes(read, made, generator)
    halves = Halves.of(real, seed)
    try:
        privacy = halves.privacy(halves.made(Release(maker)))
    except WorkupError as error:
        privacy = None
        notes.append(f"With half of the patients the generator fails. {error.message}")
    most = MOST_ROWS // 2
    fidelity = Fidelity.between(sampled(real, most, seed), sampled(made, most, seed), seed)
    columns = pd.DataFrame(
        {"column": real.schema.names, "distance": fidelity.columns, "gap_difference": fidelity.gaps}
    )
    return Synthesis(frame, fidelity, privacy, columns, tuple(notes))


def _check(real: Cohort, rows: int) -> None:
    for label, patients in zip(real.schema.classes, real.patients_by_class, strict=True):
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
    cells[schema.target] = pd.Categorical.from_codes(made.y, schema.classes)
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


def _notes(read: Dataset, made: Cohort, generator: str) -> list[str]:
    real = read.cohort
    shared = int(np.isin(fingerprints(made.x), fingerprints(real.x)).sum())
    notes = [
        f"Made {counted(len(made), 'row')} with {generator} from "
        f"{counted(real.patients, 'patient')}, without their extreme values or rare categories.",
        f"{counted(shared, 'row')} equal a real one, each shared by at least {SMALLEST_GROUP} "
        "patients: the table has few possible rows."
        if shared
        else "None is a copy of a real row.",
    ]
    notes += [f.message for f in read.findings if f.code in CHANGED_VALUES]
    if read.excluded:
        notes.append(
            f"Left out: {listing(f'{name} ({why})' for name, why in read.excluded.items())}."
        )
    unshown = np.isnan(suppress_rare_values(real, rng_for()).x).all(axis=0)
    if empty := [real.schema.names[j] for j in np.flatnonzero(unshown)]:
        notes.append(f"Left empty, as too few patients have or share a value: {listing(empty)}.")
    patients = np.bincount(real.strata)
    if patients.min() < FEW_PATIENTS:
        notes.append(
            f"{real.schema.target} is {real.schema.classes[patients.argmin()]!r} for only "
            f"{patients.min()} patients, so its rows come close to their values, column by column."
        )
    if real.patients < len(real):
        notes.append("Each row stands alone: none is another visit of the same patient.")
    if max(len(real), len(made)) > MOST_ROWS // 2:
        notes.append(f"The checks below compare samples of up to {MOST_ROWS // 2:,} rows.")
    return notes


def _privacy_lines(privacy: Privacy | None) -> list[str]:
    if privacy is None:
        return ["Not measured."]
    lines = [
        f"Copies of real rows: {privacy.copies:.1%}; "
        f"{privacy.copies_by_chance:.1%} of held-out patients match one by chance.",
        f"Median distance to the closest real row: {figure(privacy.distance)}; "
        f"{figure(privacy.distance_held_out)} for held-out patients.",
        "A test of whether a patient was in the table has AUC "
        f"{interval(*privacy.membership)}; 0.50 is guessing.",
    ]
    if privacy.reveals_members:
        lines.append(
            "Warning: that clearly beats guessing, so these rows show who was in the table."
        )
    elif privacy.membership.low > 0.5:
        lines.append("That is better than guessing, though it may be only slightly so.")
    return lines
