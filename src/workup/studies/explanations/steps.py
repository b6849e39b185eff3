"""Inspect the folds' models, then describe the saved one."""

import pandas as pd

from workup.core.arrays import Floats
from workup.core.experiment import Experiment, Predictions
from workup.core.protocols import Blend
from workup.models.vote import Voters
from workup.outcomes.classes.exact_shapley import exact_route
from workup.outcomes.classes.terms import in_terms
from workup.studies.context import Context
from workup.studies.explanations import rankings
from workup.studies.explanations.budget import BUDGETS
from workup.studies.explanations.influence import Influence
from workup.studies.explanations.result import Explanations
from workup.studies.explanations.whole_model import GlobalExplanation


def plan(context: Context) -> list[Experiment]:
    return rankings.experiments(context)


def study(context: Context) -> Explanations:
    cohort, seed = context.cohort, context.resampling.seed
    entrants = rankings.entrants(context)
    found = dict(zip(entrants, context.engine.run(plan(context), "Explaining"), strict=True))
    sizes = {e: rankings.measured(p, "shapley") for e, p in found.items() if not p.failure}
    saved, budget = context.saved, BUDGETS[context.options.effort]
    risk = in_terms(saved, cohort.x.shape[1])
    portrait = GlobalExplanation(risk, cohort, budget, seed, exact_route(saved, budget.leaves))
    return Explanations(
        model=context.chosen,
        signal=context.signal,
        schema=cohort.schema,
        explained=portrait.explained,
        exact=portrait.exact is not None,
        importance=portrait.ranking.merge(rankings.falls(found[entrants[0]]), on="predictor"),
        rest=portrait.rest,
        own_importances=_own_importances(context, found),
        dots=portrait.dots,
        curves=portrait.curves,
        interactions=portrait.interactions,
        surrogates=portrait.surrogates,
        correlated=portrait.correlated,
        examples=portrait.examples,
        rankings=rankings.rankings(cohort.schema, sizes),
        stability=rankings.stability(sizes),
        failures={entrant.label: p.failure for entrant, p in found.items() if p.failure},
        influence=Influence(context.reading, context.learners[context.chosen], seed),
    )


def _own_importances(context: Context, found: dict[rankings.Entrant, Predictions]) -> pd.DataFrame:
    """A column for the saved model, its voters, and the best and worst models that have any."""
    final, learner = context.final, context.plain[context.chosen]
    shares: dict[str, Floats | None] = {context.chosen: final.importances()}
    if isinstance(final, Voters) and isinstance(learner, Blend):
        members = zip(learner.members, final.members, strict=True)
        shares |= {member.name: fitted.importances() for member, fitted in members}
    for entrant, predictions in found.items():
        if entrant.role in ("best", "worst") and len(own := rankings.measured(predictions, "own")):
            shares.setdefault(entrant.model, own.mean(axis=0))
    known = {name: share for name, share in shares.items() if share is not None}
    return pd.DataFrame(known, index=pd.Index(context.cohort.schema.names, name="predictor"))
