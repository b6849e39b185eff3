"""Whether other folds, other models and synthetic rows put the predictors in the same order."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.experiment import Experiment, Predictions
from workup.core.protocols import Augmenter, Fitted, Learner
from workup.core.schema import Schema
from workup.explain.agreement import Agreement, agreement, largest
from workup.explain.overview import Probe
from workup.models.narrowing import importances_of
from workup.models.vote import each
from workup.models.wrappers import Augmented
from workup.studies.explanations.budget import BUDGETS
from workup.studies.setup import Choice
from workup.synthesis.catalogue import augmenter_for

_MOST_SHUFFLES = 5
_LEAST_ROWS = 30
_NEARLY_BALANCED = 0.8
_STEADYING = 0.1
"""Of the mean size: added above and below a ratio, for predictors that the saved model ignores."""
_JUST_UNDER = 0.999
_UNRANKED = ("dummy", "bert")
"""The first leans on nothing; the second would take hours to probe."""


@dataclass(frozen=True, eq=False)
class Entrant:
    role: str
    """One of "saved", "best", "worst", "real" (rows only) or "synthetic"."""
    name: str
    """Of the model or, for "synthetic", of the generator."""
    learner: Learner


def entrants(choice: Choice) -> list[Entrant]:
    """The saved model first. The pair with and without synthetic rows differs in nothing else."""
    chosen, learners, plain = choice.chosen, choice.candidates.learners, choice.plain
    found = [Entrant("saved", chosen, learners[chosen])]
    ranked = [name for name in choice.ranking if name not in _UNRANKED or name == chosen]
    if len(ranked) > 1:
        ends = (("best", ranked[0]), ("worst", ranked[-1]))
        found += [Entrant(role, n, learners[n]) for role, n in ends if n != chosen]
    if plain is not learners[chosen] and plain != learners[chosen]:
        found.append(Entrant("real", chosen, plain))
    counts = choice.cohort.counts
    # SMOTE only evens out the strata, so it would add next to nothing to a balanced table.
    is_even = counts.min() > _NEARLY_BALANCED * counts.max()
    name = "copula" if is_even or choice.outcome.has_amount else "smote"
    augmenter = cast(Augmenter, augmenter_for(name))
    augmented = each(plain, lambda learner: Augmented(learner, augmenter))
    return [*found, Entrant("synthetic", name, augmented)]


def probe_of(choice: Choice) -> Probe:
    cohort, size, seed = choice.cohort, BUDGETS[choice.options.effort].probe, choice.resampling.seed
    return cohort.once((Probe, size, seed), lambda: Probe.of(cohort, size, seed))


def experiments(choice: Choice) -> list[Experiment]:
    """One for each entrant. Only the saved model needs the held-out rows."""
    budget = BUDGETS[choice.options.effort]
    resampling = choice.resampling.first(choice.options.work.study_repeats)
    few = resampling.folds[: max(2, budget.trained // len(resampling.folds[0].train))]
    # The saved model takes more folds while it can afford to shuffle their held-out rows.
    affordable = budget.shuffled // choice.cohort.x[resampling.folds[0].test].size
    scored = replace(resampling, folds=resampling.folds[: max(len(few), affordable)])
    unscored = replace(resampling, folds=tuple(replace(fold, test=fold.test[:0]) for fold in few))
    probe, (saved, *others) = probe_of(choice), entrants(choice)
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
        folds.append((cohort.take(rows), record.inspected["lost"]))
    return table.join(cohort.schema.outcome.permutation_importance(folds))


@dataclass(frozen=True, eq=False)
class Sizes:
    """An entrant's mean absolute Shapley values."""

    overall: Floats
    by_fold: Floats


def sizes(found: dict[Entrant, Predictions], own: Floats, probed: Floats) -> dict[Entrant, Sizes]:
    """`own` are the saved model's sizes among real patients, NaN where it has none there, and
    `probed` are its sizes on the probe.

    The probe's few rows make some predictors look larger than they are, and do so for every model.
    The ratio of the two takes that out, so the saved model ranks them as it does everywhere else.
    """
    own = np.where(np.isnan(own), np.minimum(probed, _JUST_UNDER * np.nanmin(own)), own)
    steady = _STEADYING * own.mean() or 1.0
    ratio, result = (own + steady) / (probed + steady), {}
    for entrant, predictions in found.items():
        if not predictions.failure:
            by_fold = ratio * measured(predictions, "shapley")
            result[entrant] = Sizes(own if entrant.role == "saved" else by_fold.mean(0), by_fold)
    return result


def rankings(schema: Schema, found: dict[Entrant, Sizes]) -> pd.DataFrame:
    """Each predictor's share and rank, and the extremes of that rank and those in the folds."""
    tables = []
    for entrant, own in found.items():
        both = np.vstack([own.overall, own.by_fold]) / (own.overall.sum() or 1)
        places = rankdata(-both.round(12), "min", axis=1).astype(int)
        table = {
            "role": entrant.role,
            "predictor": schema.names,
            "share": both[0].round(12),
            "rank": places[0],
            "highest": places.min(axis=0),
            "lowest": places.max(axis=0),
        }
        tables.append(pd.DataFrame(table).iloc[largest(own.overall)])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def stability(found: dict[Entrant, Sizes]) -> pd.DataFrame:
    """For each entrant, how far its folds agree with each other, and it with its reference: the
    saved model, or for synthetic rows the same model without them."""
    means = {entrant.role: own.overall for entrant, own in found.items()}
    records = []
    for entrant, own in found.items():
        against = "real" if entrant.role == "synthetic" and "real" in means else "saved"
        folds = [agreement(*pair) for pair in combinations(own.by_fold, 2)]
        is_compared = against in means and against != entrant.role
        reference = [agreement(means[against], own.overall)] if is_compared else []
        known = (entrant.role, len(own.by_fold), agreement(own.overall, own.overall).leading)
        records.append((*known, *_mean(folds), *_mean(reference)))
    measures = ["between_folds", "shared_between_folds", "with_reference", "shared_with_reference"]
    return pd.DataFrame(records, columns=["role", "folds", "leading", *measures])


def _mean(found: list[Agreement]) -> Floats:
    pairs = [(one.correlation, float(one.shared)) for one in found]
    return np.asarray(np.mean(pairs or [(np.nan, np.nan)], axis=0))


@dataclass(frozen=True, eq=False)
class FoldImportance:
    """How much a model leans on each predictor: on a probe, by its own weights and, given a
    budget of risks in `shuffled`, by shuffling the held-out rows."""

    probe: Probe
    shuffled: int = 0

    def __call__(
        self, model: Fitted, train: Cohort, test: Cohort, rng: np.random.Generator
    ) -> dict[str, Floats]:
        outcome = train.schema.outcome
        risk = outcome.explainable(model, train.x.shape[1])
        found = {"shapley": self.probe(risk)}
        if (own := importances_of(model, train.schema)) is not None:
            found["own"] = own
        if self.shuffled:
            each = max(_LEAST_ROWS, self.shuffled // test.x.shape[1])
            rows = rng.permutation(len(test))[:each]
            shuffles = min(_MOST_SHUFFLES, self.shuffled // test.x[rows].size or 1)
            found["rows"] = rows.astype(np.float64)
            found["lost"] = outcome.shuffled(risk, test.take(rows), rng, shuffles)
        return found
