"""For the methods: what workup chose as it read the table, from the findings that say so."""

from workup.core.labels import ColumnLabels
from workup.core.words import listing, paragraph
from workup.dataset import Dataset
from workup.reading.profile import Profile

LAYOUT = {
    "patients-in-columns": "The table had a column for each patient, and was transposed.",
    "filled-down": "An identifier in {columns} also served for the blank rows below it.",
    "blank-identifiers": "A row with a blank in {columns} counted as a patient of its own.",
    "possible-groups": (
        "Neighbouring rows were unusually alike, but nothing showed them to be one patient’s."
    ),
}
QUOTED = ("long-table", "redcap-export", "not-an-outcome", "levels-joined", "heap-at-limit")
"""Findings whose own message says what was done."""
CELLS = {
    "converted-units": "In {columns}, values in another unit were converted to the commonest.",
    "detection-limit": (
        "In {columns}, a value below a limit of detection was read as half the limit, or as 0 "
        "where none was given, and one above a limit as that limit."
    ),
    "coded-categories": "The numbers in {columns} were read as categories.",
    "codes-grouped": "In {columns}, rare clinical codes joined the group above them.",
    "blanks-as-no": "In {columns}, which held only ticks, a blank was read as a category.",
    "unreadable-cells": "In {columns}, cells that were not numbers were read as missing.",
    "unknown-as-missing": "In {columns}, answers such as “unknown” were read as missing.",
    "redcap-unanswered": "In {columns}, the boxes of unopened forms were read as missing.",
    "wild-values": "Values far beyond all others in {columns} were kept.",
}


def on_eligibility(profile: Profile) -> str:
    rules = listing((rule.text for rule in profile.criteria), 20)
    return rules and f"We included the rows with {rules}."


def on_rows(dataset: Dataset, labels: ColumnLabels) -> str:
    """Which rows are one patient's, and whatever else shaped the rows and their outcomes."""
    quoted = (labels.finding(f).message for f in dataset.findings if f.code in QUOTED)
    said = (
        LAYOUT[f.code].format(columns=labels.listing(f.columns))
        for f in dataset.findings
        if f.code in LAYOUT
    )
    return paragraph(*quoted, _joined(dataset, labels), *said)


def on_cells(dataset: Dataset, labels: ColumnLabels) -> str:
    """Of the predictors alone."""
    predictors = {*dataset.cohort.schema.names}
    return paragraph(
        *(
            CELLS[f.code].format(columns=labels.listing(columns))
            for f in dataset.findings
            if f.code in CELLS and (columns := [c for c in f.columns if c in predictors])
        )
    )


def on_codes(dataset: Dataset, labels: ColumnLabels) -> str:
    rules = zip(dataset.cohort.schema.names, dataset.profile.rules, strict=True)
    coded = labels.listing((name for name, rule in rules if rule.codes), 30)
    return coded and f"Codes for “not measured” in {coded} were read as missing."


def _joined(dataset: Dataset, labels: ColumnLabels) -> str:
    if dataset.cohort.patients == len(dataset.cohort):
        return "Each row was taken to be a different patient."
    name, pattern = dataset.grouping
    ways = []
    for finding in dataset.findings:
        columns = labels.listing(finding.columns)
        if finding.code == "repeated-rows":
            ways.append("were copies of each other")
        elif finding.code != "repeated-patients":
            continue
        elif name and pattern:
            ways.append(f"shared a part of {labels[name]}")
        elif {*finding.columns} & dataset.excluded.keys():
            ways.append(f"shared their {columns}")
        else:
            agreeing = columns and f"agreed in {columns} and "
            ways.append(f"{agreeing}were as alike as one patient’s visits")
    return f"Rows that {', or '.join(ways) or 'belonged together'} were joined as one patient."
