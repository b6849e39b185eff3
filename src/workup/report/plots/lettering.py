"""Text broken into lines that fit, without drawing it."""

from textwrap import wrap

from workup.report.plots.style import short
from workup.report.regression.ticks import width

LONGEST_TEXT = 600


def fitted(text: str, room: float) -> list[str]:
    """In lines of so many inches at 7 points, which may also end at an underscore."""
    words = short(text, LONGEST_TEXT).replace("_", "_ ")
    for letters in range(160, 8, -2):
        lines = [line.replace("_ ", "_") for line in wrap(words, letters, break_on_hyphens=False)]
        if max(map(width, lines), default=0) <= room:
            break
    return lines
