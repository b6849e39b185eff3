"""What a run gives back."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from workup.api.predictor import Predictor
from workup.files import AnyPath
from workup.predictor.archive import pack
from workup.reading.writing import csv_bytes
from workup.report.calculator.page import calculator
from workup.report.run import RunReport
from workup.report.summary import summary_file


@dataclass(frozen=True, eq=False, repr=False)
class Result(RunReport):
    """What `workup.run` found. Printing it gives the verdict and the findings.

    Attributes
    ----------
    model
        The saved model, a `Predictor`.
    findings
        What a reader must know: each has a `code`, a `message`, `advice` and a `level`.
    regression
        The regression that can be published: its `model`, a `Predictor` too, and its `equation`.
        `regression.calculator(path)` writes it as a page for new patients.
    comparison, evidence, stress, synthetic, explanations
        The studies, each with `frame()` and `plot()`. The last three are None unless they ran.

    Examples
    --------
    >>> result = workup.run("patients.csv", "outcome", models="lr,nb", studies="compare")
    >>> sorted(result.comparison.frame().model)
    ['lr', 'nb']
    >>> result.summary()["headline"]["signal"]
    True
    >>> result.report("report.html")
    """

    model: Predictor

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction, with its row's number in the table and its identifiers."""
        rows, predicted = self.comparison.numbers.predictions()
        frames = {name: rows.join(own) for name, own in predicted.items()}
        return pd.concat(frames, names=["model"]).reset_index(level=0).reset_index(drop=True)

    def report(self, path: AnyPath = "report.html") -> None:
        """Write the report as one page that needs no other file."""
        self.page(alone=True).save(path)

    def files(self) -> dict[str, bytes]:
        """What a run writes beside its page and config.toml, by path within its folder."""
        rows, predicted = self.comparison.numbers.predictions()
        wide = pd.concat([rows, *(own.add_suffix(f"_{n}") for n, own in predicted.items())], axis=1)
        private = {"predictions": wide, "odd-cells": self.evidence.choice.dataset.odd_cells}
        private["characteristics"] = self.evidence.cohort.unmasked
        if self.stress:
            private["suspect-outcomes"] = self.stress.numbers.suspects
        return {
            **{f"private/{name}.csv": csv_bytes(f) for name, f in private.items() if len(f)},
            "model.workup": pack(self.model),
            **(
                {} if self.regression.is_saved else {"equation.workup": pack(self.regression.model)}
            ),
            "calculator.html": calculator(self.regression.model).encode(),
            "summary.json": summary_file(self.summary()),
        }
