"""A saved model, as Python's users hold it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.files import AnyPath, atomic
from workup.predictor import archive
from workup.predictor.model import SavedModel
from workup.predictor.patients import Patients
from workup.reading.formats import Source

if TYPE_CHECKING:
    from workup.report.patient import PatientReport


class Predictor(SavedModel):
    """A trained model with all that it takes to score new patients safely.

    It comes from `workup.load`, or as the `model` of a `Result`. Its methods take `patients`: a
    path, a pandas or Polars frame, or a list of dicts. `sheet` and `encoding` are as for `run`.
    `differs` names the predictors in which the patients really differ from those of training, so
    that their values are not refused as being in other units.

    Examples
    --------
    >>> model = workup.load("results/model.workup")
    >>> list(model.predict("new.csv").columns)
    ['patient', 'risk', 'decision', 'warnings']
    >>> why = model.explain("new.csv", row=3)
    >>> round(why.base + sum(why.contributions.values()) - why.risk, 9) == 0
    True
    """

    def predict(
        self,
        patients: Any,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        differs: Iterable[str] = (),
        over_time: bool = False,
    ) -> pd.DataFrame:
        """For each row, in order: identifiers, predictions, decision and warnings.

        For a time to an event, `over_time` adds `risk_at_<T>` for each time of the patient's curve.
        The frame's `attrs["notes"]` say how the table was read, such as which of its sheets.
        """
        read = self.for_population(differs).read(Source(patients, sheet, encoding))
        frame = self._noted(read, over_time)
        if isinstance(patients, pd.DataFrame) and len(patients) == len(frame):
            frame.index = patients.index
        return frame

    def predict_blocks(
        self,
        patients: Any,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        differs: Iterable[str] = (),
        over_time: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """`predict` a block of rows at a time, for a file too large to hold."""
        blocks = self.for_population(differs).stream(Source(patients, sheet, encoding))
        return (self._noted(block, over_time) for block in blocks)

    def _noted(self, patients: Patients, over_time: bool) -> pd.DataFrame:
        frame = self.scores(patients, over_time=over_time)
        if notes := patients.notes:
            frame.attrs["notes"] = notes
        return frame

    def explain(
        self,
        patients: Any,
        row: int | None = None,
        method: str = "shap",
        outcome: Any = None,
        *,
        horizon: float | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        differs: Iterable[str] = (),
    ) -> "PatientReport":
        """Why one patient has their prediction, by "shap" or "lime".

        `row` counts from 1, and is by default the first. `outcome` is by default the positive one,
        or of several the patient's likeliest. For a time to an event, `horizon` is by default the
        run's first.
        """
        from workup.report.patient import explained

        read = self.for_population(differs).read(Source(patients, sheet, encoding))
        return explained(self, read, row, method, outcome, horizon)

    def save(self, path: AnyPath) -> None:
        """Write a file that `workup.load` opens, in this release and every later one."""
        content = archive.pack(self)
        with atomic(path) as stream:
            stream.write(content)


def load(path: AnyPath, trusted: Iterable[str | type] = ()) -> Predictor:
    """Open a saved model, and check that it still gives the risks that it gave when saved.

    Parameters
    ----------
    path
        The `model.workup` of a run.
    trusted
        The types of your own estimator that may be loaded, or their names.

    Examples
    --------
    >>> workup.load("results/model.workup").schema.target
    'outcome'
    """
    return Predictor(**vars(archive.unpack(path, trusted)))
