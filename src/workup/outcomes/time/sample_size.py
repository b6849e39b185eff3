"""How many patients a model of a time to an event needs (Riley et al. 2019).

`rate` is events for each unit of follow-up, and `events` is events for each patient.
"""

import math
from typing import Any

import numpy as np

from workup.core.estimate import Estimate
from workup.core.measure import Scores
from workup.outcomes.time.horizon import horizon_of
from workup.stats.sample_size import MARGIN, USUAL_SHARE, Z, for_optimism, for_shrinkage

MOST_SHARE = 0.85
"""Of the highest possible R²: near it, the criteria of shrinkage and optimism have no value."""


def most_r2(events: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    return 1 - math.exp(2 * (events * math.log(events) - events))


def r2_from_c(c: float, events: float) -> float:
    """The Cox-Snell R² that goes with Harrell's C, through Royston's D and O'Quigley's R²."""
    d = 5.5 * (c - 0.5) + 10.26 * (c - 0.5) ** 3
    return float(1 - (1 + math.pi / 8 * d**2) ** -events)


def riley(
    r2: float, parameters: int, rate: float, mean_follow_up: float, horizon: float
) -> tuple[int, int, int]:
    """Patients for little shrinkage, for little optimism in R², and for a precise overall risk."""
    optimism = for_optimism(r2, parameters, most_r2(rate * mean_follow_up))
    # Under a constant rate, the interval of the risk is longer on its lower side.
    leeway = math.log(1 + MARGIN * math.exp(min(rate * horizon, 50))) / horizon
    precision = math.ceil(Z**2 * rate / leeway**2 / mean_follow_up)
    return for_shrinkage(r2, parameters), optimism, precision


def needs(scores: Scores, headline: Estimate, parameters: int) -> dict[str, Any]:
    """For a model with these held-out `scores`, from the follow-up until the horizon."""
    cohort, horizon, c = scores.cohort, horizon_of(scores), scores["harrell_c"].value
    events, mean = float(cohort.cases.mean()), float(np.minimum(cohort.y[:, 0], horizon).mean())
    assumed, most = not (headline.low > 0.5 and c > 0.5), most_r2(events)
    r2 = USUAL_SHARE * most if assumed else min(r2_from_c(c, events), MOST_SHARE * most)
    criteria = riley(r2, parameters, events / mean, mean, horizon)
    found = {"rate": events / mean, "mean_follow_up": mean, "r2": r2, "r2_assumed": assumed}
    return found | {"criteria": criteria, "needed": max(criteria)}
