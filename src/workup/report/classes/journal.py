"""A classifier in the figures of a manuscript."""

from functools import partial

import pandas as pd

from workup.core.measure import Scores
from workup.core.outcome import Outcome
from workup.core.words import paragraph
from workup.report import commonest
from workup.report.classes.performance import decision_curves
from workup.report.journal import JournalParts, Risk

TERMS = {
    "AUC": "area under the receiver operating characteristic curve",
    "O/E": "ratio of observed to expected events",
}


def _subject(outcome: Outcome) -> str:
    return outcome.event.subject if outcome.event else f"each value of {outcome.title}"


def _risks(scores: Scores) -> list[Risk]:
    def benefit(label: str) -> pd.DataFrame:
        return scores.once(decision_curves)[label]

    rarer = commonest.left_out(scores.cohort)
    return [
        Risk(
            v.subject, scores.on(v), (scores, v.output), partial(benefit, v.label), v.label in rarer
        )
        for v in scores.views
    ]


def _note(outcome: Outcome) -> str:
    if outcome.event:
        return ""
    return paragraph("Each outcome is set against all the others.", commonest.remark(outcome))


PARTS = JournalParts(_subject, TERMS, _risks, _note)
