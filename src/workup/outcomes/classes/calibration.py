"""Risks corrected by a logistic line."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workup.core.arrays import Floats, Ints
from workup.core.logistic import indicators, logit
from workup.core.protocols import Fitted
from workup.models.calibration import PlattScaler


def _log_odds(risk: Floats) -> Floats:
    return logit(risk[:, 1:] if risk.shape[1] == 2 else risk, edge=1e-4)


@dataclass(frozen=True, eq=False)
class Recalibrated(Fitted):
    model: Fitted
    line: PlattScaler

    @classmethod
    def of(cls, model: Fitted, held_out: Floats, y: Ints) -> "Recalibrated":
        return cls(model, PlattScaler.fit(_log_odds(held_out), indicators(y, held_out.shape[1])))

    def predict(self, x: Floats) -> Floats:
        return self.line(_log_odds(self.model.predict(x)))

    def importances(self) -> Floats | None:
        return self.model.importances()

    def notes(self) -> Mapping[str, Any]:
        return self.model.notes()
