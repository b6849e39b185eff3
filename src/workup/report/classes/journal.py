"""A classifier in the figures of a manuscript."""

from functools import partial

from workup.core.measure import Scores
from workup.core.outcome import Outcome
from workup.outcomes.classes.curves import decision_curve
from workup.report.journal import JournalParts, Risk

TERMS = {
    "AUC": "area under the receiver operating characteristic curve",
    "O/E": "ratio of observed to expected events",
}


def _subject(outcome: Outcome) -> str:
    return outcome.event.subject if outcome.event else f"each value of {outcome.title}"


def _risks(scores: Scores) -> list[Risk]:
    return [
        Risk(v.subject, scores.on(v), (scores, v.output), partial(decision_curve, scores, v.output))
        for v in scores.views
    ]


def _note(outcome: Outcome) -> str:
    return "" if outcome.event else "Each outcome is set against all the others."


PARTS = JournalParts(_subject, TERMS, _risks, _note)
