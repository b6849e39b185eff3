"""From a scope to experiments, and from their predictions to the result."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from workup.core.errors import WorkupError
from workup.core.experiment import Experiment
from workup.core.protocols import Augmenter
from workup.core.resampling import Resampling
from workup.stats import Scorer
from workup.studies.comparison.thresholds import fixed
from workup.studies.context import Context
from workup.studies.paired import threshold_of
from workup.studies.synthetic.changes import changes
from workup.studies.synthetic.leaky import SMOTE_FIRST, SMOTE_TWICE, leaky_resampling
from workup.studies.synthetic.resemblance import resemblance
from workup.studies.synthetic.result import Synthetic
from workup.studies.synthetic.scope import Scope, scope_of
from workup.synthesis.catalogue import AUGMENTERS

NO_NEW_ROWS = (AUGMENTERS["weights"], AUGMENTERS["undersample"])
LEAKY_COLUMNS = ["protocol", "model", "leaky_auc", "leaky_accuracy", "real_auc", "real_accuracy"]


def plan(context: Context) -> list[Experiment]:
    scope = scope_of(context)
    return _experiments(scope, _leaky_designs(scope, []))


def study(context: Context) -> Synthetic:
    scope, options = scope_of(context), context.options
    cohort, notes = scope.resampling.cohort, list(scope.notes)
    scorer = context.scorer if cohort is context.cohort else Scorer(cohort, options.seed)
    designs = _leaky_designs(scope, notes)
    found = iter(context.engine.run(_experiments(scope, designs), "Testing synthetic data"))

    real = {model: next(found) for model in scope.learners}
    trained = [(condition, model, next(found)) for condition, model in scope.pairs]
    leaky: list[tuple[Any, ...]] = []
    for protocol, resampling in designs.items():
        own = Scorer(resampling.cohort, draws=1)
        for model in scope.leading:
            scores = [
                measure.value
                for by, predictions in ((own, next(found)), (scorer, real[model]))
                for measure in (by.auc(predictions), by.decisions(predictions, 0.5)["accuracy"])
            ]
            leaky.append((protocol, model, *scores))

    tried = {condition.generator for condition, _ in scope.pairs}
    generators = {name: change for name, change in scope.generators.items() if name in tried}
    likeness = resemblance(cohort, generators, options.seed)
    thresholds = {model: threshold_of(context, scope.resampling, model) for model in real}
    return Synthetic(
        model=context.chosen,
        signal=context.signal,
        augmented=options.augment is not None,
        changes=changes(scorer, real, trained, thresholds),
        leaky=pd.DataFrame(leaky, columns=LEAKY_COLUMNS),
        resemblance=likeness,
        decision=_decision(context),
        notes=(*notes, *likeness.notes),
    )


def _experiments(scope: Scope, leaky: dict[str, Resampling]) -> list[Experiment]:
    """On real rows, on each changed training set, and then by each leaky protocol."""
    resampling, learners = scope.resampling, scope.learners
    return [
        *(Experiment(resampling, learner) for learner in learners.values()),
        *(
            Experiment(resampling, changed.applied(learners[model]))
            for changed, model in scope.pairs
        ),
        *(Experiment(own, learners[model]) for own in leaky.values() for model in scope.leading),
    ]


def _leaky_designs(scope: Scope, notes: list[str]) -> dict[str, Resampling]:
    designs, cohort, seed = {}, scope.resampling.cohort, scope.resampling.seed
    for protocol, augmenter in _protocols(scope):
        try:
            designs[protocol] = leaky_resampling(cohort, augmenter, seed)
        except WorkupError as error:
            notes.append(f"There is no leaky score for {protocol!r}. {error.message}")
    return designs


def _protocols(scope: Scope) -> Iterator[tuple[str, Augmenter]]:
    yield "real rows + SMOTE’s whole output, then split", SMOTE_TWICE
    for condition in dict.fromkeys(condition for condition, _ in scope.pairs):
        change = condition.change
        customary = change == scope.generators.get(condition.generator)
        wanted = change == SMOTE_FIRST or (scope.exhaustive and change not in NO_NEW_ROWS)
        if customary and wanted and callable(change):
            yield f"{condition.label}, then split", change


def _decision(context: Context) -> str:
    if not context.cohort.schema.is_binary:
        return "for the likeliest outcome, averaged over the outcomes"
    threshold = fixed(context.options, context.plain[context.chosen])
    if threshold and threshold != context.options.prevalence:
        return f"at a threshold of {threshold:g}"
    return "at a threshold equal to the outcome’s frequency in the real training rows"
