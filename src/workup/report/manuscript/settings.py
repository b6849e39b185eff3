"""The validations of a run as its figures show them: which models, on which patients."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.measure import Scores
from workup.core.words import capital, counted
from workup.report.card import scheme_in_words, texts
from workup.report.journal import Judged, Setting
from workup.report.learners import method_named, methods
from workup.report.plots.style import short_apart
from workup.studies.comparison.result import Comparison
from workup.studies.validation.assessment import Assessment
from workup.studies.validation.baseline import Baseline
from workup.studies.validation.result import Validation
from workup.studies.validation.saved import SavedModelValidation

if TYPE_CHECKING:
    from workup.report.run import RunReport


def quoted(scores: Scores) -> str:
    """The primary measure, with the digits of the report's first screen."""
    measure = scores.cohort.schema.outcome.primary.title
    mean = "mean " if scores.views[1:] else ""
    return "{}{} {} ({} to {})".format(mean, measure, *texts(scores.primary.interval))


def judged(name: str, scores: Scores, remark: str = "") -> Judged:
    return Judged(name, scores, quoted(scores), remark)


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
    titles = short_apart((each.title for each in evidence.baselines), 80)
    scores = dict(zip(titles, (each.numbers for each in evidence.baselines), strict=True))
    models += [_existing(title, own) for title, own in scores.items() if own.score.known.all()]
    yield _internal(evidence.comparison, models)
    for title, score in scores.items():
        if not score.score.known.all() and _held_out(score.model).fewest >= SMALLEST_GROUP:
            pair = [judged(models[0].name, score.model), _existing(title, score)]
            whom = f"the {size(_held_out(score.model))} of the internal validation who had {title}"
            yield Setting("Patients with the existing score", whom, pair, is_subset=True)
    for kind, validation in evidence.elsewhere.items():
        there = {name: own.elsewhere.get(kind) for name, own in named.items()}
        models = [judged(name, own.numbers.scores) for name, own in there.items() if own]
        yield _elsewhere(validation.numbers, models)


def of_saved(found: SavedModelValidation) -> Iterator[Setting]:
    name, validation = method_named(found.model.card.method), found.validation
    yield _elsewhere(validation, [judged(name, validation.scores)])
    if found.update:
        scheme = scheme_in_words(found.update.after.scores.predictions.resampling.scheme)
        whom = f"the same patients after recalibration, by {scheme}"
        yield Setting("After recalibration", whom, [judged(name, found.update.after.scores)])


def of_supplied(title: str, found: Assessment) -> Setting:
    whom = f"{size(found.cohort)}, with the predictions as supplied{_weighted(found.prevalence)}"
    return Setting("", whom, [judged(title, found.scores)])


def _elsewhere(found: Validation, models: Sequence[Judged]) -> Setting:
    patients = size(found.cohort)
    if not found.is_independent:
        whom = f"{patients} who overlap the development data, so that this is no validation"
        return Setting("Apparent performance", whom, models)
    whom = f"{patients} at external validation"
    if found.name == "temporal":
        earlier = counted(found.training_patients, "earlier patient")
        whom = f"the latest {patients} at temporal validation, after fitting to {earlier}"
    return Setting(f"{capital(found.name)} validation", whom + _weighted(found.prevalence), models)


def _held_out(scores: Scores) -> Cohort:
    return scores.cohort.take(np.unique(scores.predictions.resampling.held_out))


def _weighted(prevalence: float | None) -> str:
    return f", weighted to a prevalence of {100 * prevalence:.3g}%" if prevalence else ""


def _internal(found: Comparison, models: Sequence[Judged]) -> Setting:
    choice, count = found.choice, len(found.selection.candidates)
    whom = (
        f"{size(_held_out(found.saved))} at internal validation by "
        f"{scheme_in_words(choice.resampling.scheme)}{_weighted(choice.options.prevalence)}"
    )
    allowance = (
        f"At internal validation, the final model’s {choice.outcome.primary.title} allows for its "
        f"choice among {count} models."
    )
    return Setting("Internal validation", whom, models, allowance=allowance if count > 1 else "")


def _existing(title: str, found: Baseline) -> Judged:
    if found.supplied:
        remark = "“As supplied” marks an existing score whose predictions were taken as they stand."
        return judged(f"{title} (as supplied)", found.supplied, remark)
    remark = (
        "“Refitted” marks an existing score that a regression on that score alone turned into "
        "predictions, within each set of training patients."
    )
    return judged(f"{title} (refitted)", found.refitted, remark)
