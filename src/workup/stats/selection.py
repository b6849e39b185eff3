"""Choosing a model, and scoring the choosing along with it (BBC-CV, Tsamardinos et al. 2018)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from workup.core.experiment import Predictions
from workup.stats.estimate import Estimate, critical
from workup.stats.scorer import Scorer

QUANTILES = (0.025, 0.95)
"""A draw leaves out only 37% of the patients, so their scores spread wider than the headline errs:
up to the 97.5th percentile, the interval held the truth over 99% of the time in small cohorts. The
lower end, which decides whether a signal was shown, keeps that caution."""


@dataclass(frozen=True)
class Selection:
    model: str
    auc: Estimate
    """Of the whole rule: it chooses on each draw, and is scored on the patients left out."""
    candidates: tuple[str, ...]


def select(
    scorer: Scorer,
    predictions: Mapping[str, Predictions],
    aucs: Mapping[str, Estimate],
    default: str | None,
) -> Selection:
    """`default`, unless a rival leads it by more than chance gives to one of so many rivals.

    Without a default, the highest AUC wins.
    """
    names = list(predictions)
    scores = np.array([[aucs[name].value, *aucs[name].draws] for name in names])
    if default is not None and len(names) > 1:
        errors = np.array([[(aucs[name] - aucs[default]).error] for name in names])
        margins = critical(len(names) - 1) * errors
        incumbent = names.index(default)
        clear = scores - scores[incumbent] > margins
        clear[incumbent] = ~clear.any(axis=0)
        scores = np.where(clear, scores, -1)
    winner, *chosen = np.nan_to_num(scores, nan=-0.5).argmax(axis=0)
    undrawn = np.full(len(chosen), np.nan)
    for position in set(chosen):
        where = np.equal(chosen, position)
        undrawn[where] = scorer.auc_of_undrawn(predictions[names[position]])[where]
    scored = undrawn[np.isfinite(undrawn)]
    own = aucs[names[winner]]
    auc = Estimate(float(scored.mean()), scored, own.at_least, QUANTILES) if len(scored) else own
    return Selection(names[winner], auc, tuple(names))
