"""A trained model with all that it takes to score new patients safely."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.protocols import Fitted
from workup.core.schema import Schema
from workup.explain.background import Background
from workup.files import AnyPath, atomic
from workup.predictor.patients import Patients, read_patients, stream_patients
from workup.reading.formats import Source
from workup.reading.profile import Profile
from workup.stats.repeats import decide

if TYPE_CHECKING:
    from workup.predictor.explanation import Explanation

_NO_SIGNAL = "This model showed no signal when it was tested: do not use it for patients."


@dataclass(frozen=True, eq=False)
class RiskRange:
    """How far a risk moves when the model is refitted on other patients, by level of risk."""

    risk: Floats
    low: Floats
    high: Floats

    def __call__(self, risk: Floats) -> tuple[Floats, Floats]:
        below = np.interp(risk, self.risk, self.risk - self.low)
        above = np.interp(risk, self.risk, self.high - self.risk)
        return np.clip(risk - below, 0, risk), np.clip(risk + above, risk, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    name: str
    schema: Schema
    profile: Profile
    fitted: Fitted
    threshold: float
    """With two classes, the risk from which the decision is the positive outcome."""
    background: Background
    card: Mapping[str, Any]
    """What the model is, what it was validated on, and how it did."""
    range: RiskRange | None = None

    def __repr__(self) -> str:
        return f"<workup model {self.name!r} of {self.schema.target!r}>"

    @property
    def notice(self) -> str:
        """What must be said wherever this model's risks are given."""
        return "" if self.card.get("signal", True) else _NO_SIGNAL

    def predict(
        self, patients: Any, *, sheet: str | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """For each row of a file or frame, in order: identifiers, risk, decision, warnings."""
        source = Source(patients, sheet, encoding)
        frame = self.scores(read_patients(source, self.schema, self.profile))
        if isinstance(patients, pd.DataFrame) and len(patients) == len(frame):
            frame.index = patients.index
        return frame

    def predict_blocks(
        self, patients: Any, *, sheet: str | None = None, encoding: str | None = None
    ) -> Iterator[pd.DataFrame]:
        """`predict` a block of rows at a time, for a file too large to hold."""
        source = Source(patients, sheet, encoding)
        return map(self.scores, stream_patients(source, self.schema, self.profile))

    def scores(self, patients: Patients) -> pd.DataFrame:
        """With more than two classes, the range is that of the likeliest class's risk."""
        classes, scorable = self.schema.classes, patients.scorable
        risk = np.full((len(scorable), len(classes)), np.nan)
        if scorable.any():
            risk[scorable] = self.fitted.predict(patients.x[scorable])
        risks = {column: risk[:, k] for k, column in self.schema.risk_columns.items()}
        main = risk[:, 1] if self.schema.is_binary else risk.max(axis=1)
        low, high = self.range(main) if self.range else (main * np.nan, main * np.nan)
        decision = np.array(classes, dtype=object)[decide(risk, self.threshold)]
        own = {
            **risks,
            "risk_low": low,
            "risk_high": high,
            "decision": np.where(scorable, decision, np.array(None)),
            "warnings": patients.warnings,
        }
        ids = {f"input_{n}" if n in own else n: cells.array for n, cells in patients.ids.items()}
        return pd.DataFrame({**ids, **own})

    def explain(
        self,
        patients: Any,
        row: int | None = None,
        method: str = "shap",
        outcome: Any = None,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> "Explanation":
        """Why one patient has their risk. `row` counts from 1, and is by default the first.

        The outcome is by default the positive one, or with more classes the patient's likeliest.
        """
        from workup.predictor.question import explain

        read = read_patients(Source(patients, sheet, encoding), self.schema, self.profile)
        return explain(self, read, row, method, outcome)

    def save(self, path: AnyPath) -> None:
        from workup.predictor.archive import pack

        content = pack(self)
        with atomic(path) as stream:
            stream.write(content)
