"""What goes into a manuscript: methods, versions and the checklist."""

from collections.abc import Sequence

import pandas as pd

from workup.core.findings import Finding
from workup.report.blocks import Block, Folded, Points, Section, Table, Text
from workup.report.sections import tripod
from workup.report.sections.methods import Methods


def section(methods: Methods, on_stress: str, findings: Sequence[Finding]) -> Section:
    evidence = methods.evidence
    items = tripod.checklist(methods, on_stress, findings)
    counts, yours = items.status.value_counts(), items.status == "yours"
    versions = pd.DataFrame(evidence.provenance.items(), columns=["name", "value"])
    blocks: list[Block] = [
        Folded("The methods", [*map(Text, methods.paragraphs)]),
        Folded(
            "The TRIPOD+AI checklist",
            [
                Table(
                    "tripod-ai",
                    "The items of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378), in our own "
                    "words. Submit the journal’s copy of the checklist.",
                    items,
                    items[~yours].rename(columns=str.capitalize),
                ),
                Text("Only you can answer these:"),
                Points([f"{row.item}. {row.asks}." for row in items[yours].itertuples()]),
            ],
        ),
        Folded(
            "Settings, versions and the table’s hash",
            [
                Table("settings", "Each model’s settings.", methods.settings),
                Table("versions", "What it takes, with config.toml, to repeat this run.", versions),
            ],
        ),
    ]
    lead = (
        "A folder of results has paper/manuscript.docx, its supplement and its figures, with "
        f"blanks for what only you know. Of the {len(items)} TRIPOD+AI items, "
        f"{counts['filled']} are filled, {counts['draft']} are drafted for you to finish, and "
        f"{counts['yours']} only you can answer."
    )
    return Section("paper", "For the paper", lead, blocks)
