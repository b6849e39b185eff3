"""Inspect the folds' models, then describe the saved one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.estimate import Z, critical
from workup.core.experiment import Predictions
from workup.core.protocols import Blend
from workup.engine import Engine
from workup.models.calibration import without_line
from workup.models.narrowing import importances_of
from workup.models.vote import Voters
from workup.predictor.explanation import Explanation
from workup.studies.comparison.result import Comparison
from workup.studies.explanations import rankings
from workup.studies.explanations.budget import BUDGETS
from workup.studies.explanations.whole_model import GlobalExplanation
from workup.studies.final import FinalModel
from workup.studies.setup import Choice

_NOTHING = 1e-9
_UNSTABLE = 0.6
"""The share of the leading predictors that two folds must have in common."""


def leading(importance: pd.Series) -> list[str]:
    """The predictors that matter at least a fifth as much as the first, from the first."""
    ranked = importance[importance > 0].sort_values(ascending=False, kind="stable")
    return list(ranked.index[ranked >= ranked.max() / 5])


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """The frames are described where they are made: in `GlobalExplanation`, and in `rankings`."""

    choice: Choice
    signal: bool
    """Whether the comparison showed any."""
    explained: int
    """How many patients the Shapley values are of."""
    exact: bool
    """Whether those values were worked out from a forest's trees, and not sampled."""
    rest: float
    dots: pd.DataFrame
    curves: pd.DataFrame
    interactions: pd.DataFrame
    surrogates: pd.DataFrame
    correlated: list[list[str]]
    examples: list[tuple[str, Explanation]]
    importance: pd.DataFrame
    own_importances: pd.DataFrame
    entrants: dict[str, str]
    """The name of each role in `rankings` and `stability`."""
    rankings: pd.DataFrame
    stability: pd.DataFrame
    failures: dict[str, str]
    """Why a role is missing from those."""

    @property
    def spread(self) -> float:
        """What a change is large or small beside: 1 for a risk, or else the outcome's SD."""
        outcome = self.choice.outcome
        return (
            1.0 if outcome.predicts_risks else float(outcome.observed(self.choice.cohort.y).std())
        )

    @property
    def used(self) -> pd.DataFrame:
        return self.importance[self.importance.shapley > _NOTHING * self.spread]

    @property
    def leading(self) -> list[str]:
        return leading(self.used.set_index("predictor").shapley)

    @property
    def helping(self) -> list[str]:
        """Among many predictors some clear their interval by chance, so this takes a wider one."""
        table, widened = self.used, critical(len(self.choice.cohort.schema.columns)) / Z
        clear = table[table.fall > widened * (table.fall - table.low)]
        return list(clear.sort_values("fall").predictor[::-1]) if self.signal else []

    @property
    def is_unstable(self) -> bool:
        """Whether the saved model's folds disagree on the leading predictors."""
        rows = self.stability[self.stability.role == "saved"]
        return bool((rows.shared_between_folds < _UNSTABLE * rows.leading).any())


def study(comparison: Comparison, final: FinalModel, engine: Engine) -> Explanations:
    choice = comparison.choice
    cohort, budget, entrants = (
        choice.cohort,
        BUDGETS[choice.options.effort],
        rankings.entrants(choice),
    )
    found = dict(zip(entrants, engine.run(rankings.experiments(choice), "Explaining"), strict=True))
    predict = choice.outcome.explainable(final.saved, cohort.x.shape[1])
    exact = choice.outcome.exact_shapley(final.saved, budget.leaves)
    whole = GlobalExplanation(predict, cohort, budget, choice.options.seed, exact)
    own = whole.ranking.set_index("predictor").shapley.reindex(cohort.schema.names).to_numpy()
    sizes = rankings.sizes(found, own, rankings.probe_of(choice)(predict))
    return Explanations(
        choice,
        comparison.shows_signal,
        whole.explained,
        exact is not None and not np.isnan(cohort.x).any(),
        whole.rest,
        whole.dots,
        whole.curves,
        whole.interactions,
        whole.surrogates,
        whole.correlated,
        whole.examples,
        whole.ranking.merge(rankings.falls(found[entrants[0]]), on="predictor"),
        _own_importances(final, found),
        {entrant.role: entrant.name for entrant in entrants},
        rankings.rankings(cohort.schema, sizes),
        rankings.stability(sizes),
        {entrant.role: p.failure for entrant, p in found.items() if p.failure},
    )


def _own_importances(final: FinalModel, found: dict[rankings.Entrant, Predictions]) -> pd.DataFrame:
    """A column for the saved model, its voters, and the best and worst models that have any."""
    choice, schema = final.choice, final.choice.cohort.schema
    shares: dict[str, Floats | None] = {choice.chosen: importances_of(final.fitted, schema)}
    if isinstance(vote := without_line(final.fitted), Voters) and isinstance(choice.plain, Blend):
        members = zip(choice.plain.members, vote.members, strict=True)
        shares |= {member.name: importances_of(fitted, schema) for member, fitted in members}
    for entrant, predictions in found.items():
        if entrant.role in ("best", "worst") and len(own := rankings.measured(predictions, "own")):
            shares.setdefault(entrant.name, own.mean(axis=0))
    known = {name: share for name, share in shares.items() if share is not None}
    return pd.DataFrame(known, index=pd.Index(choice.cohort.schema.names, name="predictor"))
