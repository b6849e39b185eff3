"""Choosing a model, and scoring the choosing along with it (BBC-CV, Tsamardinos et al. 2018)."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.estimate import Estimate, critical
from workup.core.experiment import Predictions
from workup.core.measure import Scores


@dataclass(frozen=True)
class Selection:
    model: str
    score: Estimate
    """Of the whole rule: it chooses on each draw, and is scored on the patients left out."""
    candidates: tuple[str, ...]
    optimism: float = 0.0
    """By how much having been chosen flatters the model's own cross-validated figure."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectedScores(Scores):
    """The chosen model's scores as they are quoted: the primary measure is the selection's.

    That of one view, or of some of the patients, is lowered by the same optimism.
    """

    selection: Selection
    whole: Predictions

    def __getitem__(self, name: str) -> Estimate:
        if name != self.cohort.schema.outcome.primary.name:
            return super().__getitem__(name)
        is_whole = len(self.predictions.resampling.held_out) == len(self.whole.resampling.held_out)
        is_part = self.view not in (None, self.cohort.schema.outcome.event)
        return self.selection.score if is_whole and not is_part else self.paired

    @property
    def paired(self) -> Estimate:
        """The primary measure on the scorer's own draws, from which another can be subtracted."""
        own = super().__getitem__(self.cohort.schema.outcome.primary.name)
        return own.shifted(-self.selection.optimism)

    @classmethod
    def of_winner(cls, scores: Scores, selection: Selection) -> "SelectedScores":
        given = {f.name: getattr(scores, f.name) for f in fields(scores) if f.init}
        return cls(**given, selection=selection, whole=scores.predictions)


def select(candidates: Mapping[str, Scores], default: str | None) -> Selection:
    """`default`, unless a rival leads it by more than chance gives to one of so many rivals.

    Without a default, the highest primary measure wins.

    The rule's mean score out of bag is taken as the winner's own figure, less the winner's mean
    lead over the rule out of bag. That is the same mean without the noise of the draws, so a
    choice that no draw disputes costs exactly nothing. It never adds to the winner's figure.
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
    out_of_bag = {k: out_of_bag_score(candidates[names[k]]) for k in {winner, *chosen}}
    rule = np.array([out_of_bag[k][draw] for draw, k in enumerate(chosen)])
    lead, own = out_of_bag[winner] - rule, estimates[winner]
    if not (scored := np.isfinite(lead)).any():
        return Selection(names[winner], own, tuple(names))
    optimism = max(float(lead[scored].mean()), 0)
    score = replace(own.shifted(-optimism), draws=rule[scored])
    return Selection(names[winner], score, tuple(names), optimism)


def out_of_bag_score(scores: Scores) -> Floats:
    """For each draw, the primary measure among the patients that it left out."""
    return replace(scores, weights=(scores.weights == 0).astype(np.float32)).primary.draws
