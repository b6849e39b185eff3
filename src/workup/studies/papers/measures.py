"""The measures that the papers print, under the names of what they really are."""

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.estimate import Estimate, ratio
from workup.core.experiment import Predictions
from workup.outcomes.classes import pooled, ranking
from workup.stats.scorer import Scorer

LIKELIEST = float(np.nextafter(0.5, 1))
"""Every paper decides for the likelier class, and a tie is negative."""


def from_counts(counts: Floats) -> dict[str, Floats]:
    """Counts are true class by decided class by anything."""
    usual = pooled.decision_measures(counts)
    swapped = counts[::-1, ::-1]
    return usual | {
        "f1_negative": pooled.decision_measures(swapped)["f1"],
        "mean_predictive_value": (usual["ppv"] + usual["npv"]) / 2,
        "kappa_eq8": _kappa_eq8(counts),
        "kappa_eq8_negative": _kappa_eq8(swapped),
    }


def _kappa_eq8(counts: Floats) -> Floats:
    """The synthetic-data paper's chance agreement has the wrong margin in its first product."""
    (tn, fp), (fn, tp) = counts / counts.sum(axis=(0, 1))
    chance = (tp + fp) * (tn + fn) + (fn + tp) * (fp + tp)
    return ratio(tp + tn - chance, 1 - chance)


def by_split(predictions: Predictions, by_fold: bool) -> dict[str, Floats]:
    """Each measure on each of the protocol's splits."""
    resampling, records = predictions.resampling, predictions.records
    decide, counts, pairs = resampling.cohort.schema.outcome.decide, [], []
    for fold, record in zip(resampling.folds, records, strict=True):
        y, ones = resampling.cohort.y[fold.test], np.ones((len(fold.test), 1), dtype=np.float32)
        counts.append(pooled.confusion(y, decide(record.predicted, LIKELIEST), 2, ones))
        pairs.append(ranking.pairs(record.predicted[:, 1], y == 1, ones))
    split: Ints = np.array([fold.repeat for fold in resampling.folds])
    if by_fold:
        split = np.arange(len(split))
    member = (split[:, None] == np.unique(split)).astype(np.float64)
    share = member / member.sum(axis=0)
    by_folds = np.concatenate(counts, axis=-1)
    accuracy = from_counts(by_folds)["accuracy"]
    return from_counts(by_folds @ member) | {
        "auc": ratio(*(np.concatenate(pairs, axis=-1) @ member)),
        "accuracy_sd": np.sqrt(np.maximum(accuracy**2 @ share - (accuracy @ share) ** 2, 0)),
        "fit_seconds": [record.fit_seconds for record in records] @ share,
        "predict_seconds": [record.predict_seconds for record in records] @ share,
    }


def with_intervals(scorer: Scorer, predictions: Predictions) -> dict[str, Estimate]:
    """Each measure that has an interval, over all the held-out patients."""
    scores, decide = (
        scorer(predictions, LIKELIEST),
        predictions.resampling.cohort.schema.outcome.decide,
    )
    tables = (
        pooled.confusion(r.y, decide(r.predicted, LIKELIEST), 2, r.weights)
        for r in scores.repeats()
    )
    repeats = list(map(from_counts, tables))
    unusual = {name: Estimate.of(np.mean([r[name] for r in repeats], 0)) for name in repeats[0]}
    return unusual | scores.of(*unusual)
