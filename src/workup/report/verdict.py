"""The verdict as it stands once the models are compared, before the further studies."""

from workup.report.card import certainty, performance, subject
from workup.report.cover import Cover, Gauge
from workup.studies.comparison.result import Comparison

SO_FAR = "The validations and further studies are still running, and may qualify this."


def first_verdict(comparison: Comparison) -> Cover:
    """Its figure is the report's. Which predictors lead is not known yet, so it names none."""
    dataset, outcome = comparison.choice.dataset, comparison.choice.outcome
    score, development = comparison.headline.interval, comparison.development
    is_confirmed = dataset.confirmed.issuperset(dataset.cohort.schema.names)
    condition = "" if is_confirmed else "if every predictor is known when you predict"
    sentences = performance(outcome, score, condition, development.by_view), certainty(development)
    return Cover(f"Predicting {subject(outcome)}", "", (*sentences, SO_FAR), Gauge(outcome, score))
