"""Whether other folds, other models and synthetic rows put the predictors in the same order."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from workup.core.arrays import Floats
from workup.core.experiment import Experiment, Predictions
from workup.core.protocols import Augmenter, Learner
from workup.core.schema import Schema
from workup.explain.agreement import Agreement, agreement, largest
from workup.explain.overview import Probe
from workup.models.vote import each
from workup.models.wrappers import Augmented
from workup.outcomes.classes.permutation import Shuffled, importance
from workup.studies.context import Context
from workup.studies.explanations.budget import BUDGETS
from workup.studies.explanations.inspections import FoldImportance
from workup.synthesis import augmenter_for

_NEARLY_BALANCED = 0.8
_UNRANKED = ("dummy", "bert")
"""The first leans on nothing; the second would take hours to probe."""


@dataclass(frozen=True, eq=False)
class Entrant:
    role: str
    """One of "saved", "best", "worst", "real" (rows only) or "synthetic"."""
    model: str
    label: str
    learner: Learner


def entrants(context: Context) -> list[Entrant]:
    """The saved model first. The pair with and without synthetic rows differs in nothing else."""
    chosen, learners, plain = context.chosen, context.learners, context.plain[context.chosen]
    found = [Entrant("saved", chosen, f"Saved model: {chosen}", learners[chosen])]
    ranked = [name for name in context.ranking if name not in _UNRANKED or name == chosen]
    if len(ranked) > 1:
        ends = (("best", "Highest AUC", ranked[0]), ("worst", "Lowest AUC", ranked[-1]))
        found += [Entrant(r, n, f"{why}: {n}", learners[n]) for r, why, n in ends if n != chosen]
    if plain is not learners[chosen] and plain != learners[chosen]:
        found.append(Entrant("real", chosen, f"Real rows only: plain {chosen}", plain))
    counts = context.cohort.counts
    # SMOTE only evens out the classes, so it would add next to nothing to a balanced table.
    name = "copula" if counts.min() > _NEARLY_BALANCED * counts.max() else "smote"
    augmenter = cast(Augmenter, augmenter_for(name))
    augmented = each(plain, lambda learner: Augmented(learner, augmenter))
    return [*found, Entrant("synthetic", chosen, f"With synthetic rows: {name}", augmented)]


def experiments(context: Context) -> list[Experiment]:
    """One for each entrant. Only the saved model needs the held-out rows."""
    budget = BUDGETS[context.options.effort]
    resampling = context.resampling.first(context.options.work.study_repeats)
    few = resampling.folds[: max(2, budget.trained // len(resampling.folds[0].train))]
    # The saved model takes more folds while it can afford to shuffle their held-out rows.
    affordable = budget.shuffled // context.cohort.x[resampling.folds[0].test].size
    scored = replace(resampling, folds=resampling.folds[: max(len(few), affordable)])
    unscored = replace(resampling, folds=tuple(replace(fold, test=fold.test[:0]) for fold in few))
    probe = Probe.of(context.cohort, budget.probe, resampling.seed)
    saved, *others = entrants(context)
    shuffled = FoldImportance(probe, budget.shuffled // len(scored.folds))
    return [
        Experiment(scored, saved.learner, inspect=shuffled),
        *(Experiment(unscored, other.learner, inspect=FoldImportance(probe)) for other in others),
    ]


def measured(predictions: Predictions, what: str) -> Floats:
    """By (fold, predictor), for the folds that gave it."""
    return np.array([r.inspected[what] for r in predictions.records if what in r.inspected])


def falls(predictions: Predictions) -> pd.DataFrame:
    """Permutation importance over the folds; undefined if any of them failed."""
    cohort, folds = predictions.resampling.cohort, []
    table = pd.DataFrame({"predictor": cohort.schema.names})
    if predictions.failure:
        return table.assign(fall=np.nan, low=np.nan, high=np.nan)
    for fold, record in zip(predictions.resampling.folds, predictions.records, strict=True):
        rows = fold.test[record.inspected["rows"].astype(int)]
        folds.append(Shuffled(cohort.y[rows], cohort.groups[rows], record.inspected["lost"]))
    return table.assign(**vars(importance(folds)))


def rankings(schema: Schema, sizes: dict[Entrant, Floats]) -> pd.DataFrame:
    """Each predictor's share and rank by its mean over folds, and its extreme ranks in one fold."""
    tables = []
    for entrant, by_fold in sizes.items():
        mean = by_fold.mean(axis=0).round(12)
        places = rankdata(-by_fold.round(12), "min", axis=1).astype(int)
        table = {
            "role": entrant.role,
            "label": entrant.label,
            "predictor": schema.names,
            "share": mean / (mean.sum() or 1),
            "rank": rankdata(-mean, "min").astype(int),
            "highest": places.min(axis=0),
            "lowest": places.max(axis=0),
        }
        tables.append(pd.DataFrame(table).iloc[largest(mean)])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def stability(sizes: dict[Entrant, Floats]) -> pd.DataFrame:
    """For each entrant, how far its folds agree with each other, and it with its reference: the
    saved model, or for synthetic rows the same model without them."""
    means = {entrant.role: by_fold.mean(axis=0) for entrant, by_fold in sizes.items()}
    records = []
    for entrant, by_fold in sizes.items():
        against = "real" if entrant.role == "synthetic" and "real" in means else "saved"
        folds = [agreement(*pair) for pair in combinations(by_fold, 2)]
        is_compared = against in means and against != entrant.role
        reference = [agreement(means[against], means[entrant.role])] if is_compared else []
        leading = agreement(by_fold[0], by_fold[0]).leading
        known = (entrant.role, entrant.label, len(by_fold), leading)
        records.append((*known, *_mean(folds), *_mean(reference)))
    measures = ["between_folds", "shared_between_folds", "with_reference", "shared_with_reference"]
    return pd.DataFrame(records, columns=["role", "label", "folds", "leading", *measures])


def _mean(found: list[Agreement]) -> Floats:
    pairs = [(one.correlation, float(one.shared)) for one in found]
    return np.asarray(np.mean(pairs or [(np.nan, np.nan)], axis=0))
