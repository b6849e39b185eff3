"""Paired changes from the model of real rows, and what they show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workup.core.experiment import Predictions
from workup.core.logistic import logit, sigmoid
from workup.stats import Estimate, Scorer
from workup.stats.estimate import critical
from workup.stats.repeats import Threshold, fold_thresholds
from workup.studies.paired import measures, spread
from workup.studies.synthetic.conditions import Condition

MEASURES = ("auc", "brier", "slope", "intercept", "sensitivity", "specificity")
HELPS, HARMS, UNCLEAR, FAILED = "helps", "harms", "no difference shown", "could not run"
LEAST_AUC = 0.005
LEAST_INTERCEPT = 0.25
LEAST_BRIER = 0.02
"""Smaller changes get no verdict however sure they are. The last is a share of the score."""


def changes(
    scorer: Scorer,
    real: Mapping[str, Predictions],
    trained: Sequence[tuple[Condition, str, Predictions]],
    thresholds: Mapping[str, Threshold],
) -> pd.DataFrame:
    """A row for each condition and model. `change`, `low` and `high` are about the AUC."""
    before = {model: measures(scorer, found, thresholds[model]) for model, found in real.items()}
    # Three tests a row: all verdicts together err with a chance of 5% at most.
    margin = critical(3 * len(trained))
    rows = []
    for condition, model, found in trained:
        threshold = thresholds[model] if condition.change else _moved(found, thresholds[model])
        after = measures(scorer, found, threshold)
        row: dict[str, Any] = {
            "generator": condition.generator,
            "use": condition.use,
            "amount": condition.amount,
            "training": condition.label,
            "model": model,
        }
        for name in MEASURES:
            new, old = after[name], before[model][name]
            row |= {name: new.value, f"real_{name}": old.value, **spread(new - old, name)}
        failure = found.failure or real[model].failure
        verdict, reason = (FAILED, failure) if failure else judge(before[model], after, margin)
        rows.append(row | {"verdict": verdict, "reason": reason})
    return pd.DataFrame(rows).astype({"amount": float})


def judge(
    before: Mapping[str, Estimate], after: Mapping[str, Estimate], margin: float
) -> tuple[str, str]:
    """A verdict and its reason. A change counts when it passes `margin` standard errors.

    Only a higher AUC helps: what else a generator can improve, recalibration or another threshold
    gives without it.
    """
    auc, fault = after["auc"] - before["auc"], _fault_of_risks(before, after, margin)
    if abs(auc.value) > max(margin * auc.error, LEAST_AUC):
        if auc.value < 0:
            return HARMS, "lower AUC"
        return HELPS, f"higher AUC, but {fault}" if fault else "higher AUC"
    return (HARMS, fault) if fault else (UNCLEAR, "")


def _fault_of_risks(
    before: Mapping[str, Estimate], after: Mapping[str, Estimate], margin: float
) -> str:
    old, new = before["intercept"], after["intercept"]
    further = abs(new.value) - abs(old.value)
    if further > max(margin * (new - old).error, LEAST_INTERCEPT):
        return "inflated risks" if new.value < 0 else "understated risks"
    brier = after["brier"] - before["brier"]
    if brier.value > max(margin * brier.error, LEAST_BRIER * before["brier"].value):
        return "less accurate risks"
    return ""


def _moved(found: Predictions, threshold: Threshold) -> list[float]:
    """Rebalancing divides every patient's odds by the outcome's. Multiplying the threshold's
    odds by them instead gives the same decisions."""
    frequency, at = fold_thresholds(found, None), fold_thresholds(found, threshold)
    return list(np.asarray(sigmoid(logit(at) + logit(frequency))))
