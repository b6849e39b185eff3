"""What is said of a synthetic table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workup.core.errors import DataError
from workup.core.findings import SMALLEST_GROUP
from workup.core.words import counted, figure, interval, listing
from workup.dataset.result import Dataset
from workup.report.blocks import Part
from workup.report.labels import labels_of
from workup.studies.sharing import SMOOTHEST, Audit, SyntheticTable
from workup.synthesis.audit import MOST_ROWS
from workup.synthesis.privacy import NO_GUARANTEE, Privacy

FEW_PATIENTS = 20
CHANGED_VALUES = ("zeros-as-missing", "detection-limit")
"""The findings of the reader that show in the synthetic table."""


@dataclass(frozen=True, eq=False, repr=False)
class Synthesis(Part[SyntheticTable]):
    """What `workup.synthesize` gives. It holds no real row."""

    notes: tuple[str, ...]

    def __repr__(self) -> str:
        fidelity, privacy = self.numbers.fidelity, self.numbers.privacy
        furthest = self.numbers.columns.dropna().nlargest(3, "distance")
        named = [
            f"{self.labels[str(row.column)]} ({row.distance:.2f})" for row in furthest.itertuples()
        ]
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


def refusal(audited: Audit) -> DataError:
    """For a generator that did not pass the membership test."""
    cause = f"The table's privacy cannot be tested on half of the patients. {audited.failure}"
    if audited.privacy is not None:
        cause = (
            "These rows would show who was in the table: the membership test has AUC "
            f"{interval(*audited.privacy.membership)}, where 0.50 is guessing."
        )
    if passing := audited.alternative():
        cure = f"Use --generator {passing}, which passes that test on this table."
    else:
        cure = (
            f"No copula passes it. --generator {SMOOTHEST[-1]} may with more patients, or with "
            "fewer columns (--drop)."
        )
    return DataError(
        f"{cause} No table was made.",
        f"{cure} For a table that you will guard like the real one, add --allow-disclosure.",
    )


def synthesis_notes(found: SyntheticTable, dataset: Dataset, generator: str) -> Iterator[str]:
    real, labels = dataset.cohort, labels_of(dataset)
    yield (
        f"Made {counted(len(found.table), 'row')} with {generator} from "
        f"{counted(real.patients, 'patient')}, without their extreme values or rare categories."
    )
    if found.copies:
        yield (
            f"{counted(found.copies, 'row')} equal a real one, each shared by at least "
            f"{SMALLEST_GROUP} patients: the table has few possible rows."
        )
    else:
        yield "None is a copy of a real row."
    if found.rules:
        yield (
            f"Every row keeps {counted(found.rules, 'rule')} that every real row keeps, on "
            f"{labels.listing(found.constrained)}."
        )
    yield from (labels.finding(f).message for f in dataset.findings if f.code in CHANGED_VALUES)
    if dataset.excluded:
        reasons = (f"{labels.with_name(name)} ({why})" for name, why in dataset.excluded.items())
        yield f"Left out: {listing(reasons)}."
    if found.empty:
        empty = labels.listing(found.empty)
        yield f"Left empty, as too few patients have or share a value: {empty}."
    if (patients := np.bincount(real.strata)).min() < FEW_PATIENTS:
        outcome = real.schema.outcome
        yield (
            f"{outcome.title} is {outcome.labels[patients.argmin()]!r} for only "
            f"{patients.min()} patients, so its rows come close to their values, column by column."
        )
    if real.patients < len(real):
        yield "Each row stands alone: none is another visit of the same patient."
    if max(len(real), len(found.table)) > MOST_ROWS // 2:
        yield f"The checks below compare samples of up to {MOST_ROWS // 2:,} rows."
    if found.privacy_failure:
        yield f"With half of the patients the generator fails. {found.privacy_failure}"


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
