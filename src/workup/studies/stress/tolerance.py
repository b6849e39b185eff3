"""How much damage a model can take, claimed only as far as the intervals support it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd

from workup.core.schema import Schema
from workup.corruptions import Corruption
from workup.studies.stress.series import WHERE, Series

FEWEST = 10
"""With fewer patients in the rarest class, a narrow interval on a change is luck."""
NOTABLE = 0.05
"""A clear fall of this much in sensitivity or specificity is told beside an AUC that holds."""
COLUMNS = [
    *("kind", "side", "damage", "model", "holds_to", "fails_at"),
    *("holds", "fails", "tried", "statement"),
]


@dataclass(frozen=True)
class Rule:
    """`loss` is the AUC that may be lost. Unless `trusted`, no model is said to hold."""

    loss: float
    schema: Schema
    trusted: bool

    def table(self, curves: pd.DataFrame, series: list[Series]) -> pd.DataFrame:
        """One row for each series and model."""
        return pd.DataFrame(self._rows(curves[curves.level != 0], series), columns=COLUMNS)

    def _rows(self, curves: pd.DataFrame, series: list[Series]) -> Iterator[dict[str, Any]]:
        curve: dict[tuple[int, str], list[Any]] = {}
        for point in curves.itertuples():
            curve.setdefault((point.series, point.model), []).append(point)
        for (number, model), points in curve.items():
            own = series[number]
            damages = {damage.level: damage for damage in own.damages}
            held, failed = self._limits(points)
            holds, fails = (point and damages[point.level] for point in (held, failed))
            yield {
                "kind": own.kind,
                "side": own.side,
                "damage": points[0].damage,
                "model": model,
                "holds_to": holds.level if holds else None,
                "fails_at": fails.level if fails else None,
                "holds": holds.amount(self.schema) if holds else "",
                "fails": fails.amount(self.schema) if fails else "",
                "tried": own.damages[-1].amount(self.schema),
                "statement": self._statement(holds, fails, own, points) + _caveat(held),
            }

    def _limits(self, points: list[Any]) -> tuple[Any, Any]:
        """The last level of an unbroken run that holds, and the first that clearly does not."""
        held = list(takewhile(lambda p: self.trusted and p.low >= -self.loss, points))
        if len(held) < len(points):  # An offset that holds upwards may fail downwards.
            held = [p for p in held if abs(p.level) < abs(points[len(held)].level)]
        failed = (p for p in points if p.high < -self.loss)
        return held[-1] if held else None, next(failed, None)

    def _statement(
        self, holds: Corruption | None, fails: Corruption | None, series: Series, points: list[Any]
    ) -> str:
        first = next(damage for damage in series.damages if damage.level)
        loss, where = f"{self.loss:g}", WHERE[series.side]
        if holds:
            text = f"keeps its AUC within {loss} up to {holds.words(self.schema)} {where}"
            if fails:
                return f"{text}, but not at {fails.amount(self.schema)}"
            whole = holds is series.damages[-1]
            return text + (", the most that was tried" if whole else "; cannot tell beyond that")
        if fails:
            text = f"loses more than {loss} of AUC with {fails.words(self.schema)} {where}"
            return text if fails is first else f"{text}; cannot tell for less"
        if points[0].failure:
            return f"gives no risks with {first.words(self.schema)} {where}"
        return (
            f"cannot tell whether it keeps its AUC within {loss} "
            f"with {first.words(self.schema)} {where}"
        )


def _caveat(point: Any) -> str:
    for measure in ("sensitivity", "specificity") if point else ():
        change, high = (getattr(point, f"{measure}_{end}") for end in ("change", "high"))
        if change <= -NOTABLE and high < 0:
            return f". At {point.amount}, though, its {measure} falls by {-change:.2f}"
    return ""
