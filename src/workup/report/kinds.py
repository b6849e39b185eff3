"""The wording of each kind of outcome. A new kind is entered here."""

from workup.core.outcome import Outcome
from workup.outcomes.classes.outcome import Classes
from workup.report.classes.wording import ClassWording
from workup.report.wording import Wording

WORDINGS: dict[type[Outcome], Wording] = {Classes: ClassWording()}


def wording(outcome: Outcome) -> Wording:
    return WORDINGS[type(outcome)]
