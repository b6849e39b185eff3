"""Text broken into lines that fit, without drawing it."""

import re
from collections.abc import Iterator

from workup.report.plots.style import short
from workup.report.regression.ticks import width

LONGEST_TEXT = 600
BOLD = 1.13
"""How much wider such letters are."""
_PIECES = (r"\([^()]{1,24}\)\S* ?|[^ _…]*[ _…]?", r".[^A-Z]*", ".")
"""What stays together while there is room: a word or an interval, a part of a camelCase name, and
a letter."""


def fitted(text: str, room: float) -> list[str]:
    """In lines of so many inches at 7 points."""
    lines = [""]
    for piece in _pieces(short(text, LONGEST_TEXT), room, 0):
        if lines[-1] and width((lines[-1] + piece).rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]


def _pieces(text: str, room: float, depth: int) -> Iterator[str]:
    for piece in re.findall(_PIECES[depth], text):
        if width(piece.rstrip()) > room and _PIECES[depth + 1 :]:
            yield from _pieces(piece, room, depth + 1)
        else:
            yield piece
