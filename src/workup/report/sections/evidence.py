"""Where the evidence goes in the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from workup.core.findings import Finding
from workup.report.blocks import Section
from workup.report.sections import cohort, paper, stability, validation
from workup.studies.evidence import Evidence


def sections(
    evidence: Evidence, studies: Mapping[str, Any], findings: Sequence[Finding]
) -> tuple[list[Section], list[Section]]:
    """Those that follow the model's performance, and those that end the report.

    `studies` holds the other results by the name of their package, and `findings` all of the run's.
    """
    early = [validation.section(each) for each in evidence.validations]
    if evidence.sites:
        early.append(validation.sites(evidence.sites))
    if evidence.subgroups:
        early.append(validation.subgroups(evidence.subgroups, evidence.comparison.chosen.auc.value))
    if evidence.baseline:
        early.append(validation.baseline(evidence.baseline))
    late = [
        cohort.section(evidence.cohort),
        paper.logistic(evidence),
        paper.section(evidence, studies, findings),
    ]
    return [*early, stability.section(evidence)], late
