"""A model of ordered classes in the figures of a manuscript."""

from workup.core.measure import Scores
from workup.report.classes.journal import TERMS
from workup.report.journal import JournalParts, Risk
from workup.report.ordered.performance import cuts_of


def _risks(scores: Scores) -> list[Risk]:
    subjects = {view.label: view.subject for view in scores.cohort.schema.outcome.outputs}
    return [Risk(subjects[label], own, (own, 1)) for label, own in cuts_of(scores).items()]


PARTS = JournalParts(
    lambda outcome: f"higher levels of {outcome.title}",
    TERMS | {"C index": "concordance index"},
    _risks,
    lambda _: "Each curve sets a level and those above it against the lower levels.",
)
