"""Run the comparison."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.estimate import Estimate
from workup.core.experiment import Experiment, Predictions
from workup.core.measure import Threshold
from workup.core.options import Options
from workup.core.protocols import Learner
from workup.engine import Engine
from workup.models.own import estimators_in, hint_for
from workup.stats.scorer import Scorer
from workup.stats.selection import select
from workup.studies import calibration, thresholds
from workup.studies.calibration import CalibrationLines
from workup.studies.comparison.result import ByColumns, ComparedModel, Comparison
from workup.studies.setup import Choice, Setup

TRAINING_SAMPLE = 250, 1000
"""A fit is scored on as many of its own training rows as it holds out, within these ends."""


def plan(setup: Setup) -> list[Experiment]:
    """Every model on the held-out rows, on its training rows, and in inner folds if needed."""
    learners = setup.candidates.learners.values()
    return [*_further(setup), *calibration.plan(setup, setup.resampling, learners)]


def _further(setup: Setup) -> list[Experiment]:
    outer, learners = setup.resampling, setup.candidates.learners.values()
    sample = int(np.clip(len(outer.folds[0].test), *TRAINING_SAMPLE))
    inner = [thresholds.inner_resampling(outer)] if setup.options.sensitivity else []
    resamplings = [outer.first(1).on_training_rows(sample), *inner]
    return [Experiment(resampling, learner) for resampling in resamplings for learner in learners]


def study(
    setup: Setup, engine: Engine, known: Mapping[str, ComparedModel] | None = None
) -> Comparison:
    """The `known` models have been scored in these folds already."""
    options, models, scorer = setup.options, setup.candidates, setup.scorer
    if options.prevalence:
        scorer = Scorer(setup.cohort, options.seed, prevalence=options.prevalence)
    ran = engine.run(plan(setup), "Comparing models")[: len(_further(setup))]
    found = calibration.lines(setup, engine, setup.resampling, models.learners.values())
    lines = dict(zip(models.learners, found, strict=True))
    entries = {
        name: _entry(options, scorer, learner, lines[name], *ran[position :: len(models.plain)])
        for position, (name, learner) in enumerate(models.plain.items())
    } | dict(known or {})
    savable = [entries[name] for name in models.savable]
    scored = {e.name: e.scores for e in savable if np.isfinite(e.scores.primary.value)}
    if not scored:
        causes = "; ".join(f"{entry.name}: {entry.failure}" for entry in savable[:3])
        own = next((entry for entry in savable if estimators_in(entry.learner)), None)
        raise ModelError(
            f"No model could be scored. {causes}.",
            hint_for(own.learner, own.failure) if own else "Try other --models.",
        )
    selection = select(scored, models.default if models.default in scored else None)
    threshold = _saved_threshold(setup, entries[selection.model], lines[selection.model])
    if options.sensitivity or options.voting == "hard":  # Each model has thresholds of its own.
        entries = {
            name: replace(entry, scores=replace(entry.scores, shared_threshold=threshold))
            for name, entry in entries.items()
        }
    ranked = sorted(
        entries.values(), key=lambda e: -np.nan_to_num(e.scores.primary.value, nan=-np.inf)
    )
    choice = setup.choosing(selection.model, (e.name for e in ranked if not e.failure))
    return Comparison(
        choice,
        scorer,
        {entry.name: entry for entry in ranked},
        selection,
        threshold,
        *_with_other_columns(choice, engine),
    )


def _entry(
    options: Options,
    scorer: Scorer,
    learner: Learner,
    lines: CalibrationLines,
    training: Predictions,
    inner: Predictions | None = None,
) -> ComparedModel:
    held_out, training = (
        thresholds.at_prevalence(each, options.prevalence)
        for each in (lines.held_out, lines(training))
    )
    threshold: Threshold = thresholds.fixed(options, learner)
    if inner and inner.failure:
        held_out = inner
    elif inner and options.sensitivity:
        inner = thresholds.at_prevalence(lines.within(inner), options.prevalence)
        threshold = thresholds.by_fold(options.sensitivity, inner, held_out.resampling)
    return ComparedModel(learner, scorer(held_out, threshold), training)


def _saved_threshold(setup: Setup, chosen: ComparedModel, lines: CalibrationLines) -> float | None:
    if not setup.outcome.event:
        return None
    if setup.options.sensitivity:
        risks = thresholds.at_prevalence(
            lines.as_saved(lines.uncalibrated), setup.options.prevalence
        )
        return thresholds.reaching(setup.options.sensitivity, risks)
    return thresholds.fixed(setup.options, chosen.learner) or setup.cohort.rate


def _with_other_columns(choice: Choice, engine: Engine) -> tuple[ByColumns, ByColumns]:
    """The chosen learner with the columns that leak the outcome, and without one that may."""
    dataset, names = choice.dataset, choice.cohort.schema.names

    def score(other: Cohort) -> Estimate:
        resampling = replace(choice.resampling, cohort=other)
        [lines] = calibration.lines(
            choice, engine, resampling, [choice.learner], "Checking columns"
        )
        return choice.scorer(lines.held_out).primary

    added, removed = {}, {}
    if wider := dataset.with_leaks:
        added[tuple(name for name in wider.schema.names if name not in names)] = score(wider)
    if dataset.dominant and (rest := [name for name in names if name not in dataset.dominant]):
        removed[dataset.dominant] = score(choice.cohort.select(rest))
    return added, removed
