"""A saved model, used as it is on another table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from workup.core.arrays import Bools
from workup.core.cohort import Cohort
from workup.core.experiment import Predictions
from workup.core.findings import Finding
from workup.core.words import counted, listing
from workup.predictor.model import Predictor
from workup.stats import Scorer
from workup.studies.evidence.outside import ExternalData
from workup.studies.evidence.validation import Validation, as_predictions


def on_another_table(
    model: Predictor,
    outside: ExternalData,
    training: Cohort | None,
    seed: int = 0,
    prevalence: float | None = None,
) -> Validation:
    """Without `training`, the made-up rows of the model stand for it."""

    def scored(rows: Bools) -> Predictions:
        cohort = outside.cohort(rows)
        return as_predictions(cohort, model.fitted.predict(cohort.x))

    overlap = None if outside.overlap is None else int((outside.overlap & outside.usable).sum())
    with_them = None
    if overlap and outside.is_independent:
        every = scored(outside.usable)
        with_them = Scorer(every.resampling.cohort, draws=1).auc(every).value
    notes = [*_about(outside, overlap, with_them), *outside.notes]
    if (assumed := model.card.get("prevalence")) and not prevalence:
        message = (
            f"The risks are for a prevalence of {assumed * 100:.3g}%; the new table kept its own."
        )
        advice = "If that is a case-control sample too, use workup validate with --prevalence."
        notes.append(Finding("validation-prevalence", (), message, advice, "note"))
    auc, low, high = np.array([model.card[end] for end in ("auc", "low", "high")], float).tolist()
    return Validation(
        "external",
        scored(outside.scored),
        model.threshold,
        (auc, low, high),
        model.background.rows if training is None else training.x,
        model.background.patients if training is None else training.patients,
        outside.flow,
        seed,
        prevalence,
        tuple(notes),
        outside.is_independent,
        {"overlap": overlap, "auc_with_overlap": with_them},
    )


def _about(
    outside: ExternalData, overlap: int | None, with_them: float | None
) -> Iterator[Finding]:
    flow = outside.flow
    if overlap:
        message = f"{overlap:,} of the {flow['read']:,} new rows overlap the training table."
        if with_them is None:
            advice = "Too few others are left, so all were scored. Validate on other patients."
        else:
            advice = f"They were left out; with them the AUC would be {with_them:.2f}."
        yield Finding("overlap", (), message, advice)
    if unscored := flow["could not be scored"]:
        message = f"{unscored:,} of the {flow['read']:,} new rows got no risk, and are left out."
        advice = "workup predict says why for each."
        if columns := outside.implausible:
            message += f" There are implausible values in {listing(columns)}."
            advice += " If such a value stands for “not measured”, empty those cells."
        level: Any = "warning" if unscored > 0.05 * flow["read"] else "note"
        yield Finding("unscored-rows", columns, message, advice, level)
    if absent := flow["no outcome"]:
        message = f"Left out for want of an outcome: {counted(absent, 'new row')}."
        yield Finding("no-outcome", (), message, level="note")
