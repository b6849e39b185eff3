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
from workup.synthesis.flat import flattened
from workup.synthesis.privacy import NO_GUARANTEE, ExactOutcomes, Privacy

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
            *self._outcome_lines(),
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

    def _outcome_lines(self) -> list[str]:
        if (distance := self.numbers.fidelity.outcome) is None:
            return []
        return [f"  Distance between the outcome's distributions (0 is equal): {figure(distance)}."]


def refusal(audited: Audit) -> DataError:
    """For a generator that did not pass the audit."""
    cause = f"The table's privacy cannot be tested on half of the patients. {audited.failure}"
    if (found := audited.privacy) and found.exact and not found.reveals_members:
        cause = f"These rows would show real patients' outcomes. {_exact_line(found.exact)}"
    elif found:
        cause = (
            "These rows would show who was in the table: the membership test has AUC "
            f"{interval(*found.membership)}, where 0.50 is guessing."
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
            f"{counted(found.copies, 'row')} repeat real predictors, each set shared by at least "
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
    yield from _outcome_notes(found, dataset)
    if left_out := {n: why for n, why in dataset.excluded.items() if n not in found.table}:
        reasons = (f"{labels.with_name(name)} ({why})" for name, why in left_out.items())
        yield f"Left out: {listing(reasons)}."
    if found.empty:
        empty = labels.listing(found.empty)
        yield f"Left empty, as too few patients have or share a value: {empty}."
    flat = flattened(real)
    outcome, sizes = flat.schema.outcome, np.bincount(flat.strata).tolist()
    patients, label = min(pair for pair in zip(sizes, outcome.labels, strict=False) if pair[0])
    if patients < FEW_PATIENTS:
        whose = f"{outcome.title} is {label!r} for" if outcome.labels[1:] else "The table has"
        yield (
            f"{whose} only {patients} patients, so its rows come close to their values, column by "
            "column."
        )
    if real.patients < len(real):
        yield "Each row stands alone: none is another visit of the same patient."
    if max(len(real), len(found.table)) > MOST_ROWS // 2:
        yield f"The checks below compare samples of up to {MOST_ROWS // 2:,} rows."
    if found.privacy_failure:
        yield f"With half of the patients the generator fails. {found.privacy_failure}"


def _outcome_notes(found: SyntheticTable, dataset: Dataset) -> Iterator[str]:
    schema, labels = dataset.cohort.schema, labels_of(dataset)
    for column in schema.outcome.columns:
        if column.is_category:
            continue
        yield (
            f"The generator saw no value of {column.label or column.name} that fewer than "
            f"{SMALLEST_GROUP} patients share: those were smoothed first."
        )
        if column.name not in found.table:
            sources = labels.listing(
                n for n in found.table if n not in (*schema.names, schema.target)
            )
            yield f"The values in {sources} are made up: use only the time from start to end."


def _exact_line(exact: ExactOutcomes) -> str:
    return (
        f"A synthetic row has the exact outcome of {exact.members:.0%} of the real patients, and "
        f"by chance of {exact.strangers:.0%} of held-out patients."
    )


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
    if privacy.exact:
        lines.append(_exact_line(privacy.exact))
    if privacy.reveals_outcomes:
        lines.append("Warning: that clearly beats chance, so these rows show real outcomes.")
    return lines
