"""How a sheet is shown. Rows and columns count from 0, at the cell A1."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from workup.reading.formats.merged import Span

_BUILT_IN = {9: "0%", 10: "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|\\.')
_UNSEEN = re.compile(r"\[[^\]]*\]|[_*].")
"""Colours, conditions, and characters that only lend their width."""


@dataclass
class Appearance:
    percent: dict[int, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """By row and column: the factor of a number that is shown with a per cent sign."""
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    uncomputed: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By row: the columns with a formula whose result was not saved."""
    merged: list[Span] = field(default_factory=list)


def percent_styles(formats: list[int], codes: Mapping[int, str]) -> dict[int, int]:
    """The factor of each style that shows per cent. `formats` has each style's number format.

    `0%` shows 0.45 as 45%. A sign in quotation marks is only text: `0"%"` shows 45 as 45%.
    """
    factors = {}
    for style, number in enumerate(formats):
        code = _UNSEEN.sub("", codes.get(number) or _BUILT_IN.get(number, ""))
        if "%" in code:
            factors[style] = 100 if "%" in _LITERAL.sub("", code) else 1
    return factors
