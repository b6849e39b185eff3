"""What `predict` says of a value, found by asking its checks, so that no rule is written twice.

A sentence comes back with `{name}`, `{cell}` and `{usual}` in place of what differs by field.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from workup.core.arrays import Bools, Floats
from workup.core.outcome import Outcome
from workup.core.schema import Column, Schema
from workup.predictor.cautions import Block, by_row
from workup.predictor.other_units import Measurement
from workup.reading.cells import Cells
from workup.reading.profile import Covariation, Profile, Range, Rule
from workup.reading.spelling import as_text

_FIRST_CELL = 98_765_000
_CELL = re.compile(r"[<>]?9876\d{4}( kg)?")
_FORMS = {"bare": "{}", "stated": "{} kg", "<": "<{}", ">": ">{}"}
"""Ways of writing a value: alone, with a unit after it, or as a limit."""


class Caution(NamedTuple):
    sentence: str
    refuses: bool


@dataclass(frozen=True, eq=False)
class Asker:
    """About one number of a model."""

    measurement: Measurement
    rule: Rule
    outcome: Outcome

    @property
    def usual(self) -> str:
        column = self.measurement.column
        return f"{as_text(float(column.low))} to {as_text(float(column.high))}"

    def __call__(self, values: Floats, form: str = "bare") -> list[Caution]:
        numbers = range(_FIRST_CELL, _FIRST_CELL + len(values))
        return self._ask(values, [_FORMS[form].format(n) for n in numbers], form in "<>")

    def refused(self, values: Floats, side: str) -> Bools:
        """Of many limits on one `side`."""
        cells = [_FORMS[side].format(_FIRST_CELL)] * len(values)
        return np.array([caution.refuses for caution in self._ask(values, cells, bounded=True)])

    def _ask(self, values: Floats, cells: list[str], bounded: bool) -> list[Caution]:
        no = np.zeros((len(values), 1), dtype=bool)
        block = Block(values[:, None], no, no | bounded, no, [Cells.of(cells)], [self.measurement])
        column = replace(self.measurement.column, name="{name}", label="")
        rows = by_row(block, Schema((column,), self.outcome), Profile((), (self.rule,), None))
        usual = self.usual
        return [
            Caution(_CELL.sub("{cell}", sentence.replace(usual, "{usual}")), not is_scored)
            for sentence, is_scored in zip(rows.warnings, rows.scorable.tolist(), strict=True)
        ]


def sentences(outcome: Outcome) -> dict[str, str]:
    """Those that are the same for every field, from a made-up model of two numbers."""
    rule = Rule(range=(limits := Range(0, 9, 0, 9, (1, 2, 3))), sides=())
    columns = (Column("{name}", low=0, high=9), Column("other", low=0, high=9))
    rows = {"empty": (np.nan, np.nan), "gaps": (np.nan, 2), "text": (np.nan, 2)}
    rows |= {"limit": (2, 2), "unlike": (2, 9)}
    text, limit = (
        np.outer([row == name for row in rows], [True, False]) for name in ("text", "limit")
    )
    cells = Cells.of([f"<{_FIRST_CELL}" if row == "limit" else "{cell}" for row in rows])
    measurements = [Measurement(column, limits, "", 1000) for column in columns]
    shape = Covariation(np.arange(2), np.full(2, np.inf), np.full(2, 2.0), np.ones(2), np.eye(2), 9)
    block = Block(np.array([*rows.values()]), text, limit, text & limit, [cells] * 2, measurements)
    said = by_row(block, Schema(columns, outcome), Profile((), (rule, rule), shape)).warnings
    return {name: _CELL.sub("{cell}", sentence) for name, sentence in zip(rows, said, strict=True)}
