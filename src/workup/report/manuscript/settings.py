"""The validations of a run as its figures show them: which models, on which patients."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from workup.core.cohort import Cohort
from workup.core.measure import Scores
from workup.core.words import capital, counted
from workup.report.card import scheme_in_words, texts
from workup.report.journal import Judged, Setting
from workup.report.learners import methods
from workup.studies.comparison.result import Comparison
from workup.studies.validation.baseline import Baseline
from workup.studies.validation.result import Validation

if TYPE_CHECKING:
    from workup.report.run import RunReport


def quoted(scores: Scores) -> str:
    """The primary measure, with the digits of the report's first screen."""
    measure = scores.cohort.schema.outcome.primary.title
    mean = "mean " if scores.views[1:] else ""
    return "{}{} {} ({} to {})".format(mean, measure, *texts(scores.primary.interval))


def judged(name: str, scores: Scores, *, is_existing: bool = False) -> Judged:
    return Judged(name, scores, quoted(scores), is_existing)


def size(cohort: Cohort) -> str:
    rows = f" ({counted(len(cohort), 'row')})" if cohort.patients < len(cohort) else ""
    return counted(cohort.patients, "patient") + rows


def of_run(report: "RunReport") -> Iterator[Setting]:
    """The final model and the regression in each validation, and the existing scores."""
    evidence = report.evidence
    both = [evidence] if report.regression.is_saved else [evidence, report.regression.evidence]
    names = methods(each.comparison.chosen.learner for each in both).values()
    named = dict(zip(names, both, strict=False))
    models = [judged(name, own.comparison.saved) for name, own in named.items()]
    scores = {each.title: each.numbers for each in evidence.baselines}
    models += [_existing(title, own) for title, own in scores.items() if own.score.known.all()]
    yield Setting("Internal validation", _internally(evidence.comparison), models)
    for title, score in scores.items():
        if not score.score.known.all():
            pair = [judged(models[0].name, score.model), _existing(title, score)]
            whom = f"the {_held_out(score.model)} of the internal validation who had {title}"
            yield Setting("Patients with the existing score", whom, pair, is_subset=True)
    for kind, validation in evidence.elsewhere.items():
        there = {name: own.elsewhere.get(kind) for name, own in named.items()}
        models = [judged(name, own.numbers.scores) for name, own in there.items() if own]
        yield elsewhere(validation.numbers, models)


def elsewhere(found: Validation, models: Sequence[Judged]) -> Setting:
    patients = size(found.cohort)
    if not found.is_independent:
        whom = f"{patients} who overlap the development data, so that this is no validation"
        return Setting("Apparent performance", whom, models)
    whom = f"{patients} at external validation"
    if found.name == "temporal":
        earlier = counted(found.training_patients, "earlier patient")
        whom = f"the latest {patients} at temporal validation, after fitting to {earlier}"
    return Setting(f"{capital(found.name)} validation", whom, models)


def _held_out(scores: Scores) -> str:
    return size(scores.cohort.take(np.unique(scores.predictions.resampling.held_out)))


def _internally(found: Comparison) -> str:
    choice, count = found.choice, len(found.selection.candidates)
    whom = (
        f"{_held_out(found.saved)} at internal validation by "
        f"{scheme_in_words(choice.resampling.scheme)}"
    )
    if prevalence := choice.options.prevalence:
        whom += f", weighted to a prevalence of {100 * prevalence:.3g}%"
    if count > 1:
        measure = choice.outcome.primary.title
        whom += f"; the final model’s {measure} allows for its choice among {count} models"
    return whom


def _existing(title: str, found: Baseline) -> Judged:
    how = "as supplied" if found.supplied else "refitted"
    return judged(f"{title} ({how})", found.supplied or found.refitted, is_existing=True)
