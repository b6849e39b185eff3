"""Results such as "undetectable" among numbers: the lowest values, and no gaps."""

import re
from dataclasses import replace

import numpy as np

from workup.reading.names import words
from workup.reading.spelling import key
from workup.reading.variables import Variable

_WORDS = (
    *("undetectable", "undetected", "not detectable", "not detected", "non-detectable"),
    *("target not detected", "tnd", "negative", "neg", "nil", "bdl", "blq", "bql", "bloq"),
    *(
        f"{below}{limit}"
        for below in ("<", "< ", "below ")
        for limit in ("lod", "loq", "lloq", "dl")
    ),
    *("below detection", "below detection limit", "below limit of detection"),
    *("indetectable", "indétectable", "indetectável", "nicht nachweisbar", "negativ", "negativo"),
)
_CYCLES = re.compile(r"(ct|cq|cycles?)\d*")
"""The less there is to detect, the more cycles a PCR takes."""


def as_zeros(v: Variable) -> Variable:
    """The rule keeps the words as spellings of 0, so that new patients are read alike."""
    if not (v.numbers and v.numbers.unreadable.any()) or v.distinct.min(initial=0) < 0:
        return v
    below = np.array([key(cell) in _WORDS for cell in v.cells.distinct])[v.cells.codes]
    if not below.any() or any(map(_CYCLES.fullmatch, words(v.name))):
        return v
    values = np.where(below, 0.0, v.values)
    numbers = replace(
        v.numbers,
        stored=values,
        unreadable=v.numbers.unreadable & ~below,
        bounded=v.numbers.bounded | below,
    )
    rule = replace(v.rule, spellings=dict.fromkeys(_WORDS, 0))
    return replace(v, stored=values, numbers=numbers, rule=rule)
