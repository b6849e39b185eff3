"""From a scope to experiments, and from their predictions to the result."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from workup.core.errors import WorkupError
from workup.core.experiment import Experiment
from workup.core.protocols import Augmenter
from workup.core.resampling import Resampling
from workup.engine import Engine
from workup.stats.scorer import Scorer
from workup.studies import calibration
from workup.studies.comparison.result import Comparison
from workup.studies.paired import scorer_of, threshold_of
from workup.studies.setup import Choice
from workup.studies.synthetic.changes import FAILED, HELPS, changes
from workup.studies.synthetic.leaky import SMOTE_FIRST, SMOTE_TWICE, leaky_resampling
from workup.studies.synthetic.resemblance import Resemblance, resemblance
from workup.studies.synthetic.scope import Scope, scope_of
from workup.synthesis.catalogue import AUGMENTERS, suits

NO_NEW_ROWS = (AUGMENTERS["weights"], AUGMENTERS["undersample"])
BASELINES = ("weights", "threshold", "oversample", "undersample")
"""These make nothing new: they are what a generator has to beat."""


@dataclass(frozen=True, eq=False, repr=False)
class Synthetic:
    choice: Choice
    scope: Scope
    signal: bool
    """Whether the comparison showed any."""
    changes: pd.DataFrame
    leaky: pd.DataFrame
    """Inflated scores from generating before the split. They describe no real performance."""
    leaky_failures: dict[str, str]
    resemblance: Resemblance
    from_headline: bool
    """Whether the chosen model of real rows is the saved one, and so is given its headline."""

    @property
    def generated(self) -> pd.DataFrame:
        """The chosen model's scored `changes`, without the baselines."""
        own = self.changes[self.changes.model == self.choice.chosen]
        return own[(own.verdict != FAILED) & ~own.generator.isin(BASELINES)]

    @property
    def best(self) -> Any:
        """The one of those rows that helps most, or None."""
        helping = self.generated[self.generated.verdict == HELPS]
        return helping.loc[helping.change.idxmax()] if len(helping) else None

    @property
    def highest_leaky(self) -> pd.DataFrame:
        """For each leaky protocol, the model that a paper would report."""
        rows, by = self.leaky.dropna(), f"leaky_{self.choice.outcome.primary.name}"
        return rows.sort_values(by, ascending=False, kind="stable").drop_duplicates("protocol")


def plan(choice: Choice) -> list[Experiment]:
    scope = scope_of(choice)
    return _experiments(choice, scope, _leaky_resamplings(scope)[0])


def study(comparison: Comparison, engine: Engine) -> Synthetic:
    choice, scope = comparison.choice, scope_of(comparison.choice)
    cohort, seed = scope.resampling.cohort, choice.options.seed
    scorer = scorer_of(choice, cohort)
    protocols, failures = _leaky_resamplings(scope)
    found = iter(engine.run(_experiments(choice, scope, protocols), "Testing synthetic data"))
    plain = [choice.candidates.plain[model] for model in scope.models]
    lines = dict(
        zip(scope.models, calibration.lines(choice, engine, scope.resampling, plain), strict=True)
    )
    real = {model: lines[model].held_out for model in scope.models}
    # The real rows' lines: one fitted after a generator would hide what it does to the risks.
    trained = [(condition, model, lines[model](next(found))) for condition, model in scope.pairs]
    primary, accuracy, leaky = choice.outcome.primary.name, choice.outcome.accuracy, []
    names = [primary, accuracy.name] if accuracy else [primary]
    for protocol, resampling in protocols.items():
        mistaken = Scorer(resampling.cohort, draws=1)
        for model in scope.leading:
            both = mistaken(next(found), 0.5), scorer(real[model], 0.5)
            leaky.append((protocol, model, *(each[name].value for each in both for name in names)))
    columns = [f"{rows}_{name}" for rows in ("leaky", "real") for name in names]
    thresholds = {model: threshold_of(choice, scope.resampling, model) for model in real}
    changed = changes(scorer, real, trained, thresholds)
    inflated = pd.DataFrame(leaky, columns=["protocol", "model", *columns])
    if from_headline := choice.learner == choice.plain:
        # The changes are paired, and stay as they are.
        headline, own = comparison.headline.value, changed.model == choice.chosen
        changed.loc[own, primary] = headline + changed.change[own]
        for table in (changed, inflated):
            table.loc[table.model == choice.chosen, f"real_{primary}"] = headline
    tried = {condition.generator for condition in scope.conditions}
    generators = {name: each for name, each in scope.generators.items() if name in tried}
    likeness = resemblance(cohort, generators, seed)
    return Synthetic(
        choice, scope, comparison.shows_signal, changed, inflated, failures, likeness, from_headline
    )


def _experiments(choice: Choice, scope: Scope, leaky: dict[str, Resampling]) -> list[Experiment]:
    """On each changed training set, by each leaky protocol, and then on real rows."""
    honest, plain = scope.resampling, choice.candidates.plain
    return [
        *(Experiment(honest, changed.applied(plain[model])) for changed, model in scope.pairs),
        *(Experiment(own, plain[model]) for own in leaky.values() for model in scope.leading),
        *calibration.plan(choice, honest, (plain[model] for model in scope.models)),
    ]


def _leaky_resamplings(scope: Scope) -> tuple[dict[str, Resampling], dict[str, str]]:
    """By protocol: those that could be made, and why the others could not."""
    made, failures, honest = {}, {}, scope.resampling
    for protocol, augmenter in _protocols(scope):
        try:
            made[protocol] = leaky_resampling(honest.cohort, augmenter, honest.seed)
        except WorkupError as error:
            failures[protocol] = error.message
    return made, failures


def _protocols(scope: Scope) -> Iterator[tuple[str, Augmenter]]:
    if suits(SMOTE_TWICE, scope.resampling.cohort.schema.outcome):
        yield "real rows + SMOTE’s whole output, then split", SMOTE_TWICE
    for condition in scope.conditions:
        change = condition.change
        customary = change == scope.generators.get(condition.generator)
        wanted = change == SMOTE_FIRST or (scope.exhaustive and change not in NO_NEW_ROWS)
        if customary and wanted and callable(change):
            yield f"{condition.label}, then split", change
