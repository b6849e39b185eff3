"""Choosing a model, and scoring the choosing along with it (BBC-CV, Tsamardinos et al. 2018)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.estimate import Estimate, critical
from workup.core.measure import Scores

QUANTILES = (0.025, 0.95)
"""A draw leaves out only 37% of the patients, so their scores spread wider than the headline errs:
up to the 97.5th percentile, the interval held the truth over 99% of the time in small cohorts. The
lower end, which decides whether a signal was shown, keeps that caution."""


@dataclass(frozen=True)
class Selection:
    model: str
    score: Estimate
    """Of the whole rule: it chooses on each draw, and is scored on the patients left out."""
    candidates: tuple[str, ...]


def select(candidates: Mapping[str, Scores], default: str | None) -> Selection:
    """`default`, unless a rival leads it by more than chance gives to one of so many rivals.

    Without a default, the highest primary measure wins.
    """
    names, estimates = list(candidates), [scores.primary for scores in candidates.values()]
    values = np.array([[each.value, *each.draws] for each in estimates])
    if default is not None and len(names) > 1:
        incumbent = names.index(default)
        errors = np.array([[(each - estimates[incumbent]).error] for each in estimates])
        clear = values - values[incumbent] > critical(len(names) - 1) * errors
        clear[incumbent] = ~clear.any(axis=0)
        values = np.where(clear, values, -np.inf)
    winner, *chosen = np.nan_to_num(values, nan=-1e300).argmax(axis=0)
    out_of_bag = np.full(len(chosen), np.nan)
    for position in set(chosen):
        where = np.equal(chosen, position)
        out_of_bag[where] = out_of_bag_score(candidates[names[position]])[where]
    scored, score = out_of_bag[np.isfinite(out_of_bag)], estimates[winner]
    if len(scored):
        score = Estimate(float(scored.mean()), scored, score.at_least, QUANTILES)
    return Selection(names[winner], score, tuple(names))


def out_of_bag_score(scores: Scores) -> Floats:
    """For each draw, the primary measure among the patients that it left out."""
    return replace(scores, weights=(scores.weights == 0).astype(np.float32)).primary.draws
