"""Scores and scales, on which a patient can be at zero however far the others are from it."""

import re

import numpy as np

from workup.core.arrays import Floats
from workup.reading.names import names_a_vital, words

_SCORE = re.compile(
    r"apgar.*|(scale|score|mmse|moca|vas|nrs|karnofsky|karno|kps|lansky|adl|iadl|fim|tinetti|berg"
    r"|eq5d|utility|qol|kccq|koos|womac|alsfrs|sf36|educ.*|skala|escala|[eé]chelle|punteggio)\d*"
)
_GRADED = re.compile(
    r"(rankin|mrs|stage|stadium|estadio|stade|grade|grading|grado|grad|nyha|ecog|zubrod|asa|killip"
    r"|gose?|cpc|ccs|clavien|dindo|kdigo|akin|rifle|metavir|ishak|gleason|isup|birads|pirads|mmrc"
    r"|cdr|hoehn|yahr|mallampati|kellgren|tici|severity|likert|rating|pain|differentiation)\d*d?"
)
_NEVER_ZERO = re.compile(r"resp.*|rr|age|gest.*|ph|rbc|wbc|gcs|bun|urea|hct")
"""Measurements that are often written as small whole numbers."""
_MOST_STEPS = 30


def names_a_score(name: str) -> bool:
    return any(map(_SCORE.fullmatch, words(name)))


def names_an_order(name: str) -> bool:
    """Whether its few values are steps on one scale, as those of a stage or a Rankin score are."""
    return any(map(_GRADED.fullmatch, words(name) + words(name.casefold()))) or names_a_score(name)


def is_a_scale(name: str, distinct: Floats) -> bool:
    """By its name, or because it runs from zero to its top in a few equal steps."""
    if names_a_vital(name):
        return False
    if names_a_score(name):
        return True
    if distinct[0] != 0 or any(map(_NEVER_ZERO.fullmatch, words(name))):
        return False
    if not 1 < len(distinct) <= _MOST_STEPS + 1:
        return False
    halves = 2 * distinct
    if (halves % 1).any() or halves[-1] > 2000:
        return False
    return bool(halves[-1] <= _MOST_STEPS * np.gcd.reduce(halves.astype(int)))
