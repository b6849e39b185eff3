"""Curves of one outcome against the rest, as frames. None shows a single patient."""

from dataclasses import replace

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Draws, Floats
from workup.core.estimate import Estimate, wilson
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import shifted
from workup.core.measure import Scores
from workup.outcomes.classes import pooled

GRID = np.linspace(0, 1, 101)
THRESHOLDS = GRID[1:-1]


def _hits_and_alarms(risk: Floats, case: Bools, weights: Draws) -> tuple[Floats, Floats]:
    """Cases and controls at or above each distinct risk, from the highest down."""
    rank = np.unique(-risk, return_inverse=True)[1]
    return np.cumsum(np.bincount(rank, case * weights)), np.cumsum(
        np.bincount(rank, ~case * weights)
    )


def roc(scores: Scores, outcome: int) -> pd.DataFrame:
    """The folds' own curves, averaged by their pairs: its area is the AUC that is reported."""
    predictions, curves, pairs = scores.predictions, [], []
    for fold, record in zip(predictions.resampling.folds, predictions.records, strict=True):
        case, weights = scores.cohort.y[fold.test] == outcome, scores.weights[fold.test, 0]
        if case.any() and not case.all():
            hits, alarms = _hits_and_alarms(record.predicted[:, outcome], case, weights)
            curves.append(np.interp(GRID, [0, *alarms / alarms[-1]], [0, *hits / hits[-1]]))
            pairs.append(hits[-1] * alarms[-1])
    sensitivity = np.average(curves, axis=0, weights=pairs) if curves else GRID * np.nan
    return pd.DataFrame({"false_positive_rate": [0, *GRID], "sensitivity": [0, *sensitivity]})


def precision_recall(scores: Scores, outcome: int) -> pd.DataFrame:
    curves = []
    for repeat in scores.repeats():
        hits, alarms = _hits_and_alarms(
            repeat.predicted[:, outcome], repeat.y == outcome, repeat.weights[:, 0]
        )
        first = np.searchsorted(hits, GRID[1:] * hits[-1] - 1e-9)
        curves.append((hits / (hits + alarms))[first])
    return pd.DataFrame({"sensitivity": GRID[1:], "ppv": np.mean(curves, axis=0)})


def calibration(scores: Scores, outcome: int) -> pd.DataFrame:
    """Observed against predicted risk in up to ten groups of equal size, averaged over repeats."""
    patient = scores.cohort.patient
    scores = replace(scores, weights=scores.weights[:, :1])
    repeats = list(scores.repeats())
    patients = min(len(np.unique(patient[repeat.rows])) for repeat in repeats)
    groups = int(np.clip(patients // 20, min(3, max(1, patients // SMALLEST_GROUP)), 10))
    cases, means = scores.cohort.y == outcome, []
    # Weights within a class count here. Those between the classes move the shares afterwards.
    within = scores.weights[:, 0].astype(float)
    for side in filter(np.any, (cases, ~cases)):
        within[side] /= within[side].mean()
    for repeat in repeats:
        risk, case = repeat.predicted[:, outcome], repeat.y == outcome
        # Tied risks stay together: row order would cut them by outcome in a sorted table.
        level = np.unique(risk, return_inverse=True)[1]
        weight, own = repeat.weights[:, 0].astype(float), within[repeat.rows]
        hits, size = (
            (np.bincount(level, w) / np.bincount(level))[level] for w in (own * case, own)
        )
        means.append(
            [
                (np.average(risk[b], weights=weight[b]), hits[b].sum() / size[b].sum())
                for b in np.array_split(np.argsort(risk), groups)
            ]
        )
    predicted, observed = np.mean(means, axis=0).T
    scored = len(np.unique(patient[np.concatenate([repeat.rows for repeat in repeats])]))
    effective = scored / groups / np.mean(within**2)  # Kish's effective size.
    low, high = np.array([wilson(share, effective) for share in observed]).T
    rates = float(cases.mean()), float(np.average(cases, weights=scores.weights[:, 0]))
    if rates[0] != rates[1]:  # As for another prevalence.
        observed, low, high = shifted(np.array([observed, low, high]), *rates)
    return pd.DataFrame({"predicted": predicted, "observed": observed, "low": low, "high": high})


def decision_curve(scores: Scores, outcome: int) -> pd.DataFrame:
    """Net benefit of acting on the model, and on everyone. Acting on no one has none."""
    model, rates = [], []
    for repeat in scores.repeats():
        case, weights = (repeat.y == outcome) * 1.0, repeat.weights
        treated = repeat.predicted[:, [outcome]] >= THRESHOLDS
        model.append(pooled.net_benefit(treated, case, THRESHOLDS, weights))
        rates.append(np.average(case, weights=weights[:, 0]))
    return benefit_frame(np.mean(model, axis=0), float(np.mean(rates)))


def benefit_frame(model: Floats, rate: float) -> pd.DataFrame:
    """From the model's net benefit by `THRESHOLDS` and draws, and the risk among everyone."""
    at, estimates = THRESHOLDS, [Estimate.of(values) for values in model]
    return pd.DataFrame(
        {
            "threshold": at,
            "net_benefit": [estimate.value for estimate in estimates],
            "low": [estimate.low for estimate in estimates],
            "high": [estimate.high for estimate in estimates],
            "everyone": rate - (1 - rate) * at / (1 - at),
        }
    )


def risk_by_outcome(scores: Scores, outcome: int, bins: int = 20) -> pd.DataFrame:
    """The share of cases, and of the others, in each band of risk."""
    repeats = list(replace(scores, weights=scores.weights[:, :1]).repeats())
    risk = np.concatenate([repeat.predicted[:, outcome] for repeat in repeats])
    case = np.concatenate([repeat.y == outcome for repeat in repeats])
    weights = np.concatenate([repeat.weights[:, 0] for repeat in repeats]).astype(float)
    top = min(1.0, max(0.1, np.ceil(risk.max() * 10) / 10))
    edges = np.linspace(0, top, bins + 1)
    shares = {
        name: np.histogram(np.clip(risk[rows], 0, top), edges, weights=weights[rows])[0]
        / (weights[rows].sum() or 1)
        for name, rows in (("cases", case), ("others", ~case))
    }
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], **shares})
