"""A saved model, recalibrated for the patients of a validation."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workup.core.estimate import as_rows
from workup.core.words import paragraph
from workup.report.blocks import Block, Figure, Part, Section, Table, Text
from workup.report.card import scheme_in_words
from workup.report.cells import Number
from workup.report.kinds import wording
from workup.report.sections import judgement
from workup.studies.validation.update import Update

FILE = "updated.workup"
MEASURES: tuple[str, ...] = (
    "brier",
    "rmse",
    "mae",
    "slope",
    "intercept",
    "observed_to_expected",
    "ici",
)
MEASURES += ("coverage", "net_benefit", "sensitivity", "specificity")


class UpdateReport(Part[Update]):
    """`update` of what `workup.validate` gives."""

    def frame(self) -> pd.DataFrame:
        """Every measure before and after, with its interval."""
        found = self.numbers
        both = {"before": found.before.scores.all(), "after": found.after.scores.all()}
        estimates = {(name, when): both[when][name] for name in both["after"] for when in both}
        return as_rows(estimates, "measure", "when")

    @property
    def verdict(self) -> str:
        found = self.numbers
        outcome, gain = found.after.cohort.schema.outcome, found.gain
        error = outcome.squared_error
        spec = wording(outcome).decimals.get(error.name, ".3f")
        before, after = (
            Number(f.scores[error.name].value, spec) for f in (found.before, found.after)
        )
        advice = ""
        if gain.low > 0:
            how = "a clear gain"
        elif found.before.is_miscalibrated and gain.value > 0:
            how = "a gain that chance could explain"
        else:
            how = "which is no clear gain"
            advice = "The model may be kept as it was."
        title = error.title if error.title.startswith("Brier") else error.title.lower()
        return paragraph(
            f"Recalibrated for these patients, its {title} goes from {before} to {after}, {how}.",
            judgement.on_calibration(found.after, "It", " still")
            if found.after.is_miscalibrated
            else "",
            advice,
        )

    def summary(self) -> dict[str, Any]:
        found = self.numbers
        return {
            "file": FILE,
            **judgement.measures(found.after),
            "gain": vars(found.gain.interval),
            "verdict": self.verdict,
        }

    @property
    def section(self) -> Section:
        found = self.numbers
        scores, outcome = found.after.scores, found.after.cohort.schema.outcome
        words, nouns = wording(outcome), judgement.predictions(outcome)
        both = {"As it was": found.before.scores.all(), "Updated": scores.all()}
        shown = [
            {"Measure": outcome.measures[name].title}
            | {k: Number.of(own[name], words.decimals.get(name, ".2f")) for k, own in both.items()}
            for name in outcome.having(*MEASURES)
            if name in both["Updated"] and np.isfinite(both["Updated"][name].value)
        ]
        scheme = scheme_in_words(scores.predictions.resampling.scheme)
        method = (
            f"A line moves the {nouns} to the level that was observed here. It changes their "
            "spread only as far as these patients show that it should. Each patient was scored "
            f"through a line fitted to the others ({scheme}); the line in {FILE} was fitted to "
            "them all. That the level is then right on average is bound to be so, and its interval "
            "says how well these patients fix it. Only other patients can validate the update."
        )
        blocks: list[Block] = [
            Text(method, "note"),
            Table("update", "With 95% intervals.", self.frame(), pd.DataFrame(shown)),
            Figure(
                "update-calibration",
                f"Do the updated {nouns} hold?",
                "Each line is a smooth calibration curve, and should lie on the diagonal.",
                partial(words.calibration, scores, found.after.threshold),
            ),
        ]
        return Section("update", "The updated model", self.verdict, blocks)
