"""Whether more patients, or other ones, would change the model."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from workup.core.estimate import as_columns, as_rows
from workup.report import card
from workup.report.blocks import Block, Figure, Folded, Table, Text
from workup.report.kinds import wording
from workup.report.plots import stability as plots
from workup.studies.comparison.result import Comparison
from workup.studies.stability import Stability
from workup.studies.stability.learning import WORTHWHILE


@dataclass(frozen=True, eq=False)
class StabilityReport:
    numbers: Stability
    comparison: Comparison

    @property
    def on_learning(self) -> str:
        if not (curve := self.numbers.learning):
            return ""
        *_, half, whole = curve.scores
        name, gain = self.comparison.choice.outcome.primary.title, curve.gain
        little = " a little" if gain.value < WORTHWHILE else ""
        answer = {
            "flat": f"More patients of the same kind would add little to the {name}",
            "rising": f"More patients would probably raise the {name}{little}",
            "unclear": f"It cannot be told whether more patients would raise the {name}",
        }
        return (
            f"{answer[curve.trend]}: going from {half:,} to {whole:,} training patients changed it "
            f"by {gain:{'+.3f' if gain.error > 0.001 else '+.4f'}}."
        )

    @property
    def on_instability(self) -> str:
        if not (found := self.numbers.instability):
            return ""
        outcome = self.comparison.choice.outcome
        if not (moves := found.range):
            return (
                f"With other patients to learn from, a patient’s prediction of {outcome.title} "
                f"would move by {wording(outcome).prediction(found.shift)} on average."
            )
        return (
            f"{card.instability(outcome, moves, self.comparison.threshold)}, and two such models "
            f"would disagree on the decision for {found.disagreement:.0%} of patients."
        )

    @property
    def _curve(self) -> pd.DataFrame | None:
        curve, primary = self.numbers.learning, self.comparison.choice.outcome.primary
        return curve and as_rows(curve.points, "patients", value=primary.name)

    def summary(self) -> dict[str, Any]:
        curve, instability = self.numbers.learning, self.numbers.instability
        gain = as_columns({"gain": curve.gain}, "gain") if curve else {}
        return {
            "learning_curve": curve and {"points": self._curve, **gain, "trend": curve.trend},
            "instability": instability and vars(instability),
        }

    @property
    def blocks(self) -> list[Block]:
        learning, instability = self.numbers.learning, self.numbers.instability
        choice, primary = self.comparison.choice, self.comparison.choice.outcome.primary
        noun = wording(choice.outcome).noun
        if not (learning or instability):
            asked = "stability" in choice.options.studies
            cause = (
                "The patients were too few to measure"
                if asked
                else "Add stability to --studies for"
            )
            return [Text(f"{cause} the learning curve and the instability of {noun}s.", "note")]
        curve, bands = self._curve, instability and instability.bands
        captions, tables = [], []
        if learning:
            captions.append(
                "The learning curve trains the saved model’s method on part of each fold’s "
                "patients; its band is a 95% interval."
            )
            tables.append(
                Table("learning-curve", f"{primary.title} by number of training patients.", curve)
            )
        if instability:
            failed = f" ({instability.failed} more failed)" if instability.failed else ""
            captions.append(
                f"Instability comes from {instability.refits} refits{failed} on bootstrap "
                "samples of patients, each scored on those that it left out. It is no interval for "
                f"a patient’s true {noun}: an error that every refit shares lies outside it."
            )
            tables.append(
                Table("instability", f"The range of refitted {noun}s, by their level.", bands)
            )
        title = "Would other patients, or more of them, change the model?"
        return [
            *([Text(self.on_instability)] if instability else []),
            Figure(
                "stability",
                title,
                " ".join(captions),
                partial(plots.stability, curve, bands, primary),
            ),
            Folded("The numbers behind this figure", tables),
        ]
