"""Paired changes from the model of real rows, and what they show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate, critical
from workup.core.experiment import Predictions
from workup.core.logistic import logit, sigmoid
from workup.core.measure import Scores, Threshold
from workup.core.outcome import Outcome
from workup.stats.scorer import Scorer
from workup.studies.paired import prefixes, spread
from workup.studies.synthetic.conditions import Condition

MEASURES = ("slope", "intercept", "sensitivity", "specificity", "coverage")
"""Beside the primary one and the squared error, as far as the outcome has them."""
HELPS, HARMS, UNCLEAR, FAILED = "helps", "harms", "no difference shown", "could not run"
BETTER, WORSE, SMALL = "better", "worse", "too small to matter"
"""With `UNCLEAR`, what became of one measure."""
INFLATED, UNDERSTATED, INACCURATE = "inflated", "understated", "inaccurate"
"""What can go wrong with the predictions."""
LEAST_CHANGE = 0.005
LEAST_OF = {"intercept": 0.25, "slope": 0.1}
LEAST_ERROR = 0.02
"""Smaller changes get no verdict however sure they are. The last is a share of the score."""


def changes(
    scorer: Scorer,
    real: Mapping[str, Predictions],
    trained: Sequence[tuple[Condition, str, Predictions]],
    thresholds: Mapping[str, Threshold],
) -> pd.DataFrame:
    """A row for each condition and model. `change`, `low` and `high` are the primary measure's.

    Each measure has a verdict of its own, and `direction` and `fault` are what `judge` makes of
    them.
    """
    outcome = next(iter(real.values())).resampling.cohort.schema.outcome
    error = outcome.squared_error.name
    before = {
        model: scorer(found, thresholds[model]).of(error, *MEASURES)
        for model, found in real.items()
    }
    # Three tests decide a row: all rows' verdicts together err with a chance of 5% at most.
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
            row[f"{name}_verdict"] = verdict_on(name, old, new, margin, outcome)
        failure = found.failure or real[model].failure
        direction, fault = judge(row, outcome)
        verdict = HELPS if direction > 0 else HARMS if direction or fault else UNCLEAR
        row |= {"verdict": FAILED if failure else verdict, "direction": direction, "fault": fault}
        root = found.root_failure or real[model].root_failure
        rows.append(row | {"failure": failure, "root_failure": root})
    return pd.DataFrame(rows).astype({"amount": float})


def verdict_on(name: str, old: Estimate, new: Estimate, margin: float, outcome: Outcome) -> str:
    """Of one measure. A change counts when it passes `margin` standard errors."""
    measure, change, least = outcome.measures[name], new - old, LEAST_OF.get(name, LEAST_CHANGE)
    if not abs(change.value) > margin * change.error:
        return UNCLEAR
    if measure == outcome.squared_error:
        least = LEAST_ERROR * old.value
    gain = measure.gain(new, old).value
    if measure.ideal is not None:
        gain = abs(old.value - measure.ideal) - abs(new.value - measure.ideal)
    if abs(gain) <= least:
        return SMALL
    return UNCLEAR if abs(gain) <= margin * change.error else BETTER if gain > 0 else WORSE


def judge(row: Mapping[str, Any], outcome: Outcome) -> tuple[int, str]:
    """Whether the primary measure rose (1) or fell (-1), and what went wrong with the predictions.

    Only a rise helps: what else a generator can improve, recalibration or another threshold gives
    without it.
    """
    direction = {BETTER: 1, WORSE: -1}.get(row[f"{outcome.primary.name}_verdict"], 0)
    if row["intercept_verdict"] == WORSE:
        return direction, INFLATED if row["intercept"] < 0 else UNDERSTATED
    return direction, INACCURATE if row[f"{outcome.squared_error.name}_verdict"] == WORSE else ""


def _moved(scores: Scores) -> list[float]:
    """Rebalancing divides every patient's odds by the outcome's. Multiplying the threshold's
    odds by them instead gives the same decisions."""
    frequency, at = scores.predictions.resampling.training_rates, scores.thresholds
    return list(np.asarray(sigmoid(logit(at) + logit(frequency))))
