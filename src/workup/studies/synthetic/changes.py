"""Paired changes from the model of real rows, and what they show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate, critical
from workup.core.experiment import Predictions
from workup.core.logistic import logit, sigmoid
from workup.core.measure import Scores, Threshold
from workup.stats.scorer import Scorer
from workup.studies.paired import prefixes, spread
from workup.studies.synthetic.conditions import Condition

MEASURES = ("slope", "intercept", "sensitivity", "specificity")
HELPS, HARMS, UNCLEAR, FAILED = "helps", "harms", "no difference shown", "could not run"
INFLATED, UNDERSTATED, INACCURATE = "inflated", "understated", "inaccurate"
"""What can go wrong with the risks."""
LEAST_CHANGE = 0.005
LEAST_INTERCEPT = 0.25
LEAST_ERROR = 0.02
"""Smaller changes get no verdict however sure they are. The last is a share of the score."""


def changes(
    scorer: Scorer,
    real: Mapping[str, Predictions],
    trained: Sequence[tuple[Condition, str, Predictions]],
    thresholds: Mapping[str, Threshold],
) -> pd.DataFrame:
    """A row for each condition and model. `change`, `low` and `high` are the primary measure's.

    `direction` and `fault` are those of `judge`.
    """
    error = next(iter(real.values())).resampling.cohort.schema.outcome.squared_error.name
    before = {
        model: scorer(found, thresholds[model]).of(error, *MEASURES)
        for model, found in real.items()
    }
    # Three tests a row: all verdicts together err with a chance of 5% at most.
    margin = critical(3 * len(trained))
    rows = []
    for condition, model, found in trained:
        threshold = (
            thresholds[model] if condition.change else _moved(scorer(found, thresholds[model]))
        )
        after = scorer(found, threshold).of(error, *MEASURES)
        row: dict[str, Any] = {
            "generator": condition.generator,
            "use": condition.use,
            "amount": condition.amount,
            "training": condition.label,
            "model": model,
        }
        for name, prefix in prefixes(after).items():
            new, old = after[name], before[model][name]
            row |= {name: new.value, f"real_{name}": old.value, **spread(new - old, prefix)}
        failure = found.failure or real[model].failure
        direction, fault = judge(before[model], after, margin, error)
        verdict = HELPS if direction > 0 else HARMS if direction or fault else UNCLEAR
        row |= {"verdict": FAILED if failure else verdict, "direction": direction, "fault": fault}
        root = found.root_failure or real[model].root_failure
        rows.append(row | {"failure": failure, "root_failure": root})
    return pd.DataFrame(rows).astype({"amount": float})


def judge(
    before: Mapping[str, Estimate], after: Mapping[str, Estimate], margin: float, error: str
) -> tuple[int, str]:
    """Whether the primary measure rose (1) or fell (-1), and what went wrong with the risks.

    A change counts when it passes `margin` standard errors. Only a rise helps: what else a
    generator can improve, recalibration or another threshold gives without it. `error` names the
    squared error.
    """
    primary = next(iter(after))
    change = after[primary] - before[primary]
    is_clear = abs(change.value) > max(margin * change.error, LEAST_CHANGE)
    direction = int(np.sign(change.value)) if is_clear else 0
    return direction, _fault_of_risks(before, after, margin, error)


def _fault_of_risks(
    before: Mapping[str, Estimate], after: Mapping[str, Estimate], margin: float, error: str
) -> str:
    old, new = before["intercept"], after["intercept"]
    further = abs(new.value) - abs(old.value)
    if further > max(margin * (new - old).error, LEAST_INTERCEPT):
        return INFLATED if new.value < 0 else UNDERSTATED
    rise = after[error] - before[error]
    if rise.value > max(margin * rise.error, LEAST_ERROR * before[error].value):
        return INACCURATE
    return ""


def _moved(scores: Scores) -> list[float]:
    """Rebalancing divides every patient's odds by the outcome's. Multiplying the threshold's
    odds by them instead gives the same decisions."""
    frequency, at = scores.predictions.resampling.training_rates, scores.thresholds
    return list(np.asarray(sigmoid(logit(at) + logit(frequency))))
