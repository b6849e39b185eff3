"""The wording of each kind of outcome. A new kind is entered here."""

from workup.core.outcome import Outcome
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.number.outcome import Continuous
from workup.outcomes.ordered.outcome import Ordered
from workup.outcomes.time.outcome import TimeToEvent
from workup.report.classes.wording import ClassWording
from workup.report.number.wording import NumberWording
from workup.report.ordered.wording import OrderedWording
from workup.report.time.wording import TimeWording
from workup.report.wording import Wording

WORDINGS: dict[type[Outcome], Wording] = {
    Classes: ClassWording(),
    TimeToEvent: TimeWording(),
    Continuous: NumberWording(),
    Ordered: OrderedWording(),
}


def wording(outcome: Outcome) -> Wording:
    return WORDINGS[type(outcome)]
