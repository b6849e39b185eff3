"""Curves of one outcome against the rest, as frames. None shows a single patient."""

from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats
from workup.core.experiment import Predictions
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import shifted
from workup.outcomes.classes import pooled
from workup.stats.estimate import Estimate, wilson
from workup.stats.repeats import Repeat, by_repeat
from workup.stats.scorer import Scorer

GRID = np.linspace(0, 1, 101)


def _hits_and_alarms(risk: Floats, case: Bools, weights: Any = 1.0) -> tuple[Floats, Floats]:
    """Cases and controls at or above each distinct risk, from the highest down."""
    rank = np.unique(-risk, return_inverse=True)[1]
    return np.cumsum(np.bincount(rank, case * weights)), np.cumsum(
        np.bincount(rank, ~case * weights)
    )


def _of(weights: Any, repeat: Repeat) -> Floats:
    """`weights` is one for each row of the cohort, where rows do not count alike."""
    return np.ones(len(repeat.rows)) if weights is None else np.asarray(weights[repeat.rows], float)


def roc(predictions: Predictions, outcome: int = 1) -> pd.DataFrame:
    """The folds' own curves, averaged by their pairs: its area is the AUC that is reported."""
    curves, pairs = [], []
    for fold, record in zip(predictions.resampling.folds, predictions.records, strict=True):
        case = predictions.resampling.cohort.y[fold.test] == outcome
        if case.any() and not case.all():
            hits, alarms = _hits_and_alarms(record.predicted[:, outcome], case)
            curves.append(np.interp(GRID, [0, *alarms / alarms[-1]], [0, *hits / hits[-1]]))
            pairs.append(hits[-1] * alarms[-1])
    sensitivity = np.average(curves, axis=0, weights=pairs) if curves else GRID * np.nan
    return pd.DataFrame({"false_positive_rate": [0, *GRID], "sensitivity": [0, *sensitivity]})


def precision_recall(
    predictions: Predictions, outcome: int = 1, weights: Any = None
) -> pd.DataFrame:
    curves = []
    for repeat in by_repeat(predictions):
        hits, alarms = _hits_and_alarms(
            repeat.predicted[:, outcome], repeat.y == outcome, _of(weights, repeat)
        )
        first = np.searchsorted(hits, GRID[1:] * hits[-1] - 1e-9)
        curves.append((hits / (hits + alarms))[first])
    return pd.DataFrame({"sensitivity": GRID[1:], "ppv": np.mean(curves, axis=0)})


def calibration(predictions: Predictions, outcome: int = 1, weights: Any = None) -> pd.DataFrame:
    """Observed against predicted risk in up to ten groups of equal size, averaged over repeats."""
    patient = predictions.resampling.cohort.patient
    repeats = by_repeat(predictions)
    patients = min(len(np.unique(patient[repeat.rows])) for repeat in repeats)
    groups = int(np.clip(patients // 20, min(3, max(1, patients // SMALLEST_GROUP)), 10))
    means = []
    for repeat in repeats:
        risk, case = repeat.predicted[:, outcome], repeat.y == outcome
        # Tied risks stay together: row order would cut them by outcome in a sorted table.
        level = np.unique(risk, return_inverse=True)[1]
        share = (np.bincount(level, case) / np.bincount(level))[level]
        weight = _of(weights, repeat)
        bands = np.array_split(np.argsort(risk), groups)
        means.append([(np.average(risk[b], weights=weight[b]), share[b].mean()) for b in bands])
    predicted, observed = np.mean(means, axis=0).T
    scored = len(np.unique(patient[np.concatenate([repeat.rows for repeat in repeats])]))
    low, high = np.array([wilson(share, scored / groups) for share in observed]).T
    if weights is not None:
        cases = predictions.resampling.cohort.y == outcome
        rates = float(cases.mean()), float(np.average(cases, weights=weights))
        observed, low, high = shifted(np.array([observed, low, high]), *rates)
    return pd.DataFrame({"predicted": predicted, "observed": observed, "low": low, "high": high})


def decision_curve(scorer: Scorer, predictions: Predictions, outcome: int = 1) -> pd.DataFrame:
    """Net benefit of acting on the model, and on everyone. Acting on no one has none."""
    at = GRID[1:-1]
    model, everyone = [], []
    for repeat in by_repeat(predictions):
        case, weights = (repeat.y == outcome) * 1.0, scorer.weights[repeat.rows]
        treated = repeat.predicted[:, [outcome]] >= at
        model.append(pooled.net_benefit(treated, case, at, weights))
        rate = np.average(case, weights=weights[:, 0])
        everyone.append(rate - (1 - rate) * at / (1 - at))
    estimates = [Estimate.of(values) for values in np.mean(model, axis=0)]
    return pd.DataFrame(
        {
            "threshold": at,
            "net_benefit": [estimate.value for estimate in estimates],
            "low": [estimate.low for estimate in estimates],
            "high": [estimate.high for estimate in estimates],
            "everyone": np.mean(everyone, axis=0),
        }
    )


def risk_by_outcome(predictions: Predictions, outcome: int = 1, bins: int = 20) -> pd.DataFrame:
    """The share of cases, and of the others, in each band of risk."""
    repeats = by_repeat(predictions)
    risk = np.concatenate([repeat.predicted[:, outcome] for repeat in repeats])
    case = np.concatenate([repeat.y == outcome for repeat in repeats])
    top = min(1.0, max(0.1, np.ceil(risk.max() * 10) / 10))
    edges = np.linspace(0, top, bins + 1)
    shares = {
        name: np.histogram(np.clip(risk[rows], 0, top), edges)[0] / max(rows.sum(), 1)
        for name, rows in (("cases", case), ("others", ~case))
    }
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], **shares})
