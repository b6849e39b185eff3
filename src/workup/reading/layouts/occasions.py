"""What the name of an event, a visit or a form says about when it is."""

import math
import re
from dataclasses import dataclass

from workup.reading.spelling import fold

_START = re.compile(
    r"\b(pre ?screen|screen|eligib|consent|enrol|regist|recruit|inclusi|einschluss|cribado|intake"
    r"|base ?line|basal|basis|initial|inicial|admission|admisi|aufnahme|ingreso|triage|presentation"
    r"|randomi[sz]|demogra|history|anamnes|anteced|pre ?(op|treat|test)"
    r"|(pre|bl|entry|index|first visit)\b)"
)
_PAST = re.compile(r"\b(prior|previous|past|recall)\b")
"""In `past_30_days`, the days lie before the form."""
_AFTER = re.compile(
    r"\b(follow ?up|(fu|fup|ae|sae|aes|eos|eot|exit|log)\b|post(?! ?traum| ?code|ur|al\b|erior)"
    r"|after|discharg|(?<!reported )outcome|end ?point|end of|study end|final|last visit"
    r"|completion|close ?out|terminat|withdraw|off study|death|mortality|survival|adverse"
    r"|complicat|re ?admi|relapse|recurren|deviation|unscheduled|ongoing|hospital (course|stay)"
    r"|seguimiento|suivi|nachsorge|verlauf|entlassung|sortie|egreso|desenlace)"
)
_DAYS = {
    1 / 24: "h hr hrs hour hours",
    1: "d day days dia día dias días tag tage jour jours j dag pod",
    7: "w wk wks week weeks semana semanas woche wochen semaine semaines",
    30.4: "m mo mos mth mths month months mes meses monat monate mois",
    365: "y yr yrs year years año años ano anos jahr jahre an ans",
}
_UNITS = {word: days for days, words in _DAYS.items() for word in words.split()}
_SPELT = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_WORD = re.compile(r"(?<![\w-])-\d+|\d+(?:\.\d+)?|[^\W\d_]+")
_BEFORE = re.compile(r"\b(minus|before|pre|preop\w*)\b")


@dataclass(frozen=True)
class Occasion:
    is_start: bool
    """Screening, enrolment, baseline and the like."""
    is_after: bool
    """Follow-up, discharge and the like."""
    series: str
    """What it counts: "days", or its words for the likes of `visit_2`. Empty without a number."""
    position: float

    @classmethod
    def named(cls, name: str) -> "Occasion":
        words = _WORD.findall(fold(name))
        words = [str(_SPELT.index(word)) if word in _SPELT else word for word in words]
        text = " ".join(words)
        series, position = _place([word for word in words if word != "minus"])
        if _PAST.search(text):
            series, position = "", math.nan
        if series == "days" and _BEFORE.search(text):
            position = -abs(position)
        is_after = bool(_AFTER.search(text))
        is_late = series == "days" and position > 1
        is_start = bool(_START.search(text)) or (series == "days" and position <= 0)
        return cls(is_start and not (is_after or is_late), is_after, series, position)

    @property
    def is_later(self) -> bool:
        """Whether it lies beyond the first day by its name alone."""
        return self.is_after or (self.series == "days" and self.position > 1)

    def precedes(self, other: "Occasion") -> bool:
        is_counted_alike = bool(self.series) and self.series == other.series
        if is_counted_alike and (self.is_after == other.is_after or self.is_later):
            return self.position < other.position and (other.is_later or not self.is_after)
        return (self.is_start and other.is_later) or (other.is_after and not self.is_later)


def _place(words: list[str]) -> tuple[str, float]:
    numbers = [k for k, word in enumerate(words) if word[-1].isdecimal()]
    for k in numbers:
        beside = [*words[max(k - 1, 0) : k], *words[k + 1 : k + 2]]
        if unit := next((word for word in beside if word in _UNITS), None):
            return "days", float(words[k]) * _UNITS[unit]
    if not numbers:
        return "", math.nan
    return " ".join(words[: numbers[0]]) + " #", float(words[numbers[0]])
