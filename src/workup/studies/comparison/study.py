"""Run the comparison."""

from dataclasses import replace

import numpy as np

from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.experiment import Experiment, Predictions
from workup.core.protocols import Learner
from workup.models.own import estimators_in, hint_for
from workup.stats import Estimate, Scorer
from workup.stats.repeats import Threshold
from workup.stats.selection import select
from workup.studies.candidates import Candidates
from workup.studies.comparison import thresholds
from workup.studies.comparison.result import Comparison, Entry
from workup.studies.context import Context

TRAINING_SAMPLE = 250, 1000
"""A fit is scored on as many of its own training rows as it holds out, within these ends."""


def plan(context: Context) -> list[Experiment]:
    """Every model on the held-out rows, on its training rows, and in inner folds if needed."""
    sample = int(np.clip(len(context.resampling.folds[0].test), *TRAINING_SAMPLE))
    designs = [context.resampling, context.resampling.first(1).on_training_rows(sample)]
    if context.options.sensitivity:
        designs.append(thresholds.inner_resampling(context.resampling))
    return [
        Experiment(resampling, learner)
        for resampling in designs
        for learner in context.learners.values()
    ]


def study(context: Context, lineup: Candidates) -> Comparison:
    options, cohort = context.options, context.cohort
    scorer = context.scorer
    if options.prevalence:
        scorer = Scorer(cohort, options.seed, prevalence=options.prevalence)
    ran = context.engine.run(plan(context), "Comparing models")
    ran = [thresholds.at_prevalence(predictions, options.prevalence) for predictions in ran]
    count = len(context.learners)
    entries = {
        name: _entry(context, scorer, context.plain[name], *ran[position::count])
        for position, name in enumerate(context.learners)
    }
    candidates = [entries[name] for name in lineup.savable if np.isfinite(entries[name].auc.value)]
    if not candidates:
        causes = "; ".join(f"{name}: {entries[name].failure}" for name in lineup.savable[:3])
        own = [entries[name] for name in lineup.savable if estimators_in(entries[name].learner)]
        hint = hint_for(own[0].learner, own[0].failure) if own else "Try other --models."
        raise ModelError(f"No model could be scored. {causes}.", hint)
    names = [entry.name for entry in candidates]
    selection = select(
        scorer,
        {entry.name: entry.held_out for entry in candidates},
        {entry.name: entry.auc for entry in candidates},
        lineup.default if lineup.default in names else None,
    )
    chosen = entries[selection.model]
    ranked = sorted(entries.values(), key=lambda entry: -np.nan_to_num(entry.auc.value, nan=-1))
    return Comparison(
        context.resampling,
        scorer,
        {entry.name: entry for entry in ranked},
        selection,
        _saved_threshold(context, chosen),
        options,
        *_with_other_columns(context, context.learners[chosen.name]),
    )


def _entry(
    context: Context,
    scorer: Scorer,
    learner: Learner,
    held_out: Predictions,
    training: Predictions,
    inner: Predictions | None = None,
) -> Entry:
    options = context.options
    threshold: Threshold = thresholds.fixed(options, learner)
    if inner and inner.failure:
        held_out = inner
    elif inner and options.sensitivity:
        threshold = thresholds.by_fold(options.sensitivity, inner, context.resampling)
    return Entry(learner, held_out, training, threshold, scorer)


def _saved_threshold(context: Context, chosen: Entry) -> float:
    options = context.options
    if options.sensitivity:
        return thresholds.reaching(options.sensitivity, chosen.held_out)
    return thresholds.fixed(options, chosen.learner) or float(np.mean(context.cohort.y == 1))


def _with_other_columns(
    context: Context, learner: Learner
) -> tuple[dict[tuple[str, ...], Estimate], dict[tuple[str, ...], Estimate]]:
    """The chosen learner's AUC with the columns that give the outcome away, and without one that
    may carry it."""
    reading, cohort = context.reading, context.cohort
    names = cohort.schema.names

    def auc(other: Cohort) -> Estimate:
        experiment = Experiment(replace(context.resampling, cohort=other), learner)
        return context.scorer.auc(context.engine.run([experiment], "Checking columns")[0])

    added, removed = {}, {}
    if wider := reading.with_leaks:
        added[tuple(name for name in wider.schema.names if name not in names)] = auc(wider)
    if reading.dominant and (rest := [name for name in names if name not in reading.dominant]):
        removed[reading.dominant] = auc(cohort.select(rest))
    return added, removed
