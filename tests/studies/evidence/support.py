"""The evidence of a small run, without the other studies."""

from dataclasses import replace

from workup.api.predictor import Predictor
from workup.core.options import Options
from workup.dataset import prepare
from workup.engine import Engine
from workup.explain.background import summarise
from workup.models.calibration import AtPrevalence
from workup.stats.scorer import Scorer
from workup.studies import comparison, evidence
from workup.studies.candidates import lineup
from workup.studies.setup import Context

USUAL = {"target": "outcome", "models": ["lr"], "effort": "quick", "studies": ["compare"]}


def planned(table, **given):
    options = Options(**USUAL | given)
    reading, models = prepare(table, options, aside=options.aside), lineup(options)
    resampling, _ = comparison.draw_folds(reading.cohort, options)
    scorer, first = Scorer(reading.cohort, options.seed), models.default or models.savable[0]
    context = Context(
        reading,
        options,
        Engine(),
        resampling,
        scorer,
        models.learners,
        models.plain,
        first,
        (first,),
    )
    evidence.plan(context)
    return context, models


def analysed(table, **given):
    """The evidence, and the model that it is about."""
    context, models = planned(table, **given)
    compared, cohort = comparison.study(context, models), context.cohort
    name, auc = compared.chosen.name, compared.headline
    fitted = context.engine.fit(context.learners[name], cohort)
    context = replace(context, chosen=name, ranking=compared.ranking, model=fitted)
    if context.options.prevalence:
        fitted = AtPrevalence(fitted, cohort.y.mean(), context.options.prevalence)
    card = {"auc": auc.value, "low": auc.low, "high": auc.high, "patients": cohort.patients}
    profile, background = context.reading.profile, summarise(cohort)
    model = Predictor(name, cohort.schema, profile, fitted, compared.threshold, background, card)
    return evidence.study(context, compared, model), model


def studied(table, **given):
    return analysed(table, **given)[0]
