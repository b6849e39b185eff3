"""Run the stress tests, and gather what they found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate
from workup.core.experiment import Experiment
from workup.engine import Engine
from workup.studies import calibration
from workup.studies.comparison.result import Comparison
from workup.studies.paired import scarcest, spread
from workup.studies.setup import Choice
from workup.studies.stress.planning import StressPlan
from workup.studies.stress.scores import StressScores
from workup.studies.stress.tolerance import FEWEST, Tolerance, tolerances
from workup.studies.thresholds import as_sampled


@dataclass(frozen=True, eq=False, repr=False)
class Stress:
    """Beside a `change`, `low` and `high` bound that change. Only `suspects` is about patients."""

    plan: StressPlan
    signal: bool
    trusted: bool
    """Whether the patients are enough to show that a model holds up."""
    offsets: dict[str, float]
    """By model, what was added to its primary measure in `curves`, `ranking` and `columns`."""
    curves: pd.DataFrame
    tolerances: list[Tolerance]
    ranking: pd.DataFrame
    """The models by their mean change over all damage."""
    ties: list[str]
    """Those that cannot be told from the first of them."""
    columns: pd.DataFrame
    """The saved model with one column `lost` or `false` in new patients."""
    costliest: dict[str, list[str]]
    """For each of the two: the column that clearly costs most, and the next if that may too."""
    importances: pd.DataFrame
    shown: list[str]
    """The columns of the figures on importances and correlations."""
    correlations: pd.DataFrame
    tuning: pd.DataFrame
    """Empty unless tuned: what damage `cost` the untuned model, and tuning's `gain` over that."""
    recovery: dict[str, Estimate]
    """The same over all damage for the saved model, and what is `left` of the cost."""
    suspects: pd.DataFrame

    @property
    def chosen_tolerances(self) -> list[Tolerance]:
        return [each for each in self.tolerances if each.model == self.plan.choice.chosen]

    @property
    def tally(self) -> tuple[int, int, int]:
        """How many of those held at every level, clearly failed at some, and did neither."""
        own = self.chosen_tolerances
        failed = sum(each.fails is not None for each in own)
        held = sum(not each.fails and each.holds is each.series.damages[-1] for each in own)
        return held, failed, len(own) - held - failed

    def fooled(self, *by: str) -> pd.DataFrame:
        """Sums of `importances`: how often a column was false, and how often it then ranked as
        important."""
        return self.importances.groupby(list(by), sort=False)[["damaged_fits", "fooled_fits"]].sum()


def plan(choice: Choice) -> list[Experiment]:
    """Fits nothing, and refuses an unknown kind, column, side or level."""
    own = StressPlan(choice)
    own.rehearse()
    damaged = [experiment for case in own.cases for experiment in own.experiments(case).values()]
    return [*damaged, *calibration.plan(choice, own.resampling, own.scored.values())]


def study(comparison: Comparison, engine: Engine) -> Stress:
    choice, own = comparison.choice, StressPlan(comparison.choice)
    cuts = as_sampled(
        comparison.chosen.scores.threshold, choice.resampling, choice.options.prevalence
    )
    scores = StressScores(own, cuts and cuts[: len(own.resampling.folds)])
    for case, predictions in own.run(engine):
        scores.add(case, predictions)
    trusted = scarcest(choice.cohort.take(np.unique(own.resampling.held_out))) >= FEWEST
    curves, columns, ranking = scores.curves(), scores.columns(), _ranking(scores)
    offsets = _offsets(comparison, scores)
    for model, offset in offsets.items():
        curves.loc[curves.model == model, scores.primary] += offset
        ranking.loc[ranking.model == model, ["clean", scores.primary]] += offset
    columns[scores.primary] += offsets.get(choice.chosen, 0.0)
    shown = scores.shift.shown(own.columns)
    recovery = {part: mean.estimate for part, mean in scores.recoveries.items()}
    return Stress(
        own,
        comparison.shows_signal,
        trusted,
        offsets,
        curves,
        list(tolerances(curves, own.series, choice.options.tolerance, trusted)),
        ranking,
        _ties(scores, list(ranking.dropna(subset="change").model)),
        columns,
        {damage: _costliest(scores, columns, damage) for damage in ("lost", "false")},
        scores.shift.importances(),
        shown,
        scores.shift.correlations(shown) if own.followed else pd.DataFrame(),
        scores.tuning(),
        recovery and recovery | {"left": Estimate.mean(list(recovery.values()))},
        _suspects(choice, engine),
    )


def _offsets(comparison: Comparison, scores: StressScores) -> dict[str, float]:
    """From each clean result to the figure that the comparison quotes, which has more repeats or
    rows, and pays for the choice of the saved model. Changes are paired, and need none."""
    found = {
        name: comparison.quoted(name).primary.value - clean[scores.primary].value
        for name, clean in scores.clean.items()
        if name in comparison.entries
    }
    return {name: offset for name, offset in found.items() if np.isfinite(offset)}


def _ranking(scores: StressScores) -> pd.DataFrame:
    """A model that ignores the predictors has nothing to lose, and is not ranked."""
    rows = []
    for name, mean in scores.changes.items():
        if name != "dummy":
            clean, change = scores.clean[name][scores.primary].value, mean.estimate
            rows.append((name, clean, clean + change.value, *spread(change).values()))
    table = pd.DataFrame(rows, columns=["model", "clean", scores.primary, "change", "low", "high"])
    return table.sort_values("change", ascending=False, kind="stable", ignore_index=True)


def _ties(scores: StressScores, ranked: list[str]) -> list[str]:
    changes = [scores.changes[name].estimate for name in ranked]
    return [
        n for n, own in zip(ranked[1:], changes[1:], strict=True) if not (changes[0] - own).low > 0
    ]


def _costliest(scores: StressScores, columns: pd.DataFrame, damage: str) -> list[str]:
    rows, gap = columns[columns.damage == damage], scores.gap(damage)
    if not rows.high.iloc[0] < 0:
        return []
    return list(rows.column[: 2 if gap and not gap.high < 0 else 1])


def _suspects(choice: Choice, engine: Engine) -> pd.DataFrame:
    """The rows whose recorded outcome is most likely wrong, with their identifiers."""
    clean, dataset = calibration.of_chosen(choice, engine).held_out, choice.dataset
    found = choice.outcome.suspects(choice.cohort.y, clean.mean())
    parts = pd.DataFrame({"row": dataset.rows[found.index]}), dataset.ids.iloc[found.index], found
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
