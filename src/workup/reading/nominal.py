"""Numbers that are only names for categories, such as 1, 2 and 3 for race."""

import re

import numpy as np

from workup.core.findings import SMALLEST_GROUP
from workup.reading import names
from workup.reading.variables import Variable

_SUBJECT = re.compile(
    r"race(?!r|s$|d$).*|.*ethni.*|eth|ridreth|hispan.*|marit(al)?|marital.+|marstat|mstatus|dmdmart.*"
    r"|religi[oó]n.*|occupation.*|nationality|citizenship|[ae]+tiology|histolog.*|.+type|bloodgroup|abo"
    r"|raza|raça|etnia|ethnie|familienstand|estadocivil|beruf|ocupaci[oó]n|profession"
)
"""Wherever one of these stands in a name, the values have no order."""
_HEAD = re.compile(
    r"type|typ|tipo|kind|group|grp|gruppe|grupo|groupe|category|cat|status|mode|method|route"
    r"|approach|technique|location|localization|position|laterality|side|source|origin|cause|reason"
    r"|indication|diagnosis|dx|procedure|regimen|arm|treatment|trt|treat|rx|therapy|drug|device"
    r"|region|country|county|province|district|state|city|residence|language|insurance|payer|payor"
    r"|employment|job|ward|department|specialty|service|surgeon|physician|site|cent(er|re)|hospital"
    r"|clinic|institution|inst|colou?r|season|species|strain|variant|pattern|rhythm|presentation"
    r"|civil|sex|gender|smoker|smoking|smoke|cp|thal|restecg|ecg|shape|margin"
)
"""These say so as the head of a name: `delivery_mode` and `mode_of_delivery`, not `arm_length`."""
_OF = frozenset({"of", "for", "at", "de", "del", "der"})
_QUANTITY = re.compile(
    r"n|no|nr|num|number|counts?|total|sum|score|index|scale|per|pct|percent|rate|size|dose|prior"
    r"|previous|prev|lines?|cycles?|visits|since|until|to|in|on|from|before|after|distance|length"
    r"|performance|asa|ecog|grade|stage|severity|functional|health|risk|age"
)
_MOST_CATEGORIES = 30
_PADDED = re.compile(r"0\d{3,}")


def is_code(v: Variable) -> bool:
    """By a name such as `ward_id` or `drg_code`, or by zeros that are part of the values."""
    is_named = names.names_a_code(v.name) or (names.names_a_record(v.name) and v.is_whole)
    return (is_named or _has_leading_zeros(v)) and _share_in_common_values(v) > 0.5


def is_nominal(v: Variable) -> bool:
    """A few small whole numbers, under a name for something that has no amount."""
    if not (v.numbers and 2 <= len(v.distinct) <= _MOST_CATEGORIES and v.is_whole):
        return False
    if v.numbers.unit or v.numbers.bounded.any() or not _names_a_kind(v.name):
        return False
    # Codes are handed out from 0 or 1, unlike cigarettes a day or the angle of an arm.
    is_numbered = 0 <= v.distinct[0] <= 3 and v.distinct[-1] <= 2 * len(v.distinct) + 3
    # A count thins out from zero to a tail that few patients reach.
    is_count = (
        v.distinct[0] == 0 and (np.diff(v.counts[:5]) < 0).all() and v.counts[-1] < SMALLEST_GROUP
    )
    is_rating = len(v.distinct) >= 10 == v.distinct[-1] and not names.names_a_site(v.name)
    is_kind = _names_a_subject(v.name) or (is_numbered and not (is_count or is_rating))
    return is_kind and _share_in_common_values(v) > 0.8


def _words(name: str) -> list[str]:
    return [word for said in names.words(name) if (word := said.rstrip("0123456789"))]


def _names_a_subject(name: str) -> bool:
    return any(map(_SUBJECT.fullmatch, _words(name)))


def _names_a_kind(name: str) -> bool:
    said = _words(name)
    if not said or names.names_a_time(name) or any(map(_QUANTITY.fullmatch, said)):
        return False
    head = next((said[k - 1] for k in range(1, len(said)) if said[k] in _OF), said[-1])
    return _names_a_subject(name) or bool(_HEAD.fullmatch(head))


def _has_leading_zeros(v: Variable) -> bool:
    """0389 beside 486. A padded measurement has no cell that is shorter than its padding."""
    if not (v.numbers and v.cells.is_text) or len(v.distinct) > v.filled / 4:
        return False
    if not v.cells.has_spelled_codes:
        return False
    tally = zip(map(str.strip, v.cells.distinct), v.cells.counts, strict=True)
    common = [cell for cell, count in tally if count >= SMALLEST_GROUP and cell.isdigit()]
    width = max((len(cell) for cell in common if _PADDED.fullmatch(cell)), default=0)
    return any(3 <= len(cell) < width for cell in common)


def _share_in_common_values(v: Variable) -> float:
    return float(v.counts[v.counts >= SMALLEST_GROUP].sum() / max(v.filled, 1))
