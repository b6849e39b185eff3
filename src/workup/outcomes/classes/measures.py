"""The measures of predicted risks, and of the decisions that follow from them.

With more than two classes, each is the mean of every class against the rest.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.cohort import Cohort
from workup.core.estimate import Estimate, ratio, wilson
from workup.core.experiment import FoldResult
from workup.core.measure import Measure, Repeat, Scores
from workup.outcomes.classes import pooled, ranking
from workup.outcomes.classes.smoothing import calibration_index


def auc(scores: Scores) -> Estimate:
    """Risks from different fits are not on one scale, so only pairs within a fold count."""
    cohort, resampling = scores.cohort, scores.predictions.resampling
    outputs = [view.output for view in scores.views]
    sums = np.zeros((len(outputs), 2, scores.weights.shape[1]))
    for fold, record in zip(resampling.folds, scores.predictions.records, strict=True):
        y, risk = cohort.y[fold.test], record.predicted
        sums += [ranking.pairs(risk[:, k], y == k, scores.weights, fold.test) for k in outputs]
    estimate = Estimate.of(ratio(sums[:, 0], sums[:, 1]).mean(axis=0))
    if estimate.value == 0.5 and not estimate.error > 1e-6:  # All risks are equal: no doubt.
        return estimate
    return replace(estimate, at_least=ranking.auc_floor(estimate.value, *_sizes(scores)))


def _sizes(scores: Scores) -> tuple[int, int]:
    """The cases and controls behind an AUC. A mean over K classes compares each pair of classes
    twice, and is as sure as one AUC of K/2 times the classes' harmonic mean."""
    cohort, rows = scores.cohort, _counted(scores)
    sides = [cohort.y[rows] == view.output for view in scores.views]
    sizes = np.array([[_patients(cohort, rows[s]), _patients(cohort, rows[~s])] for s in sides])
    if not sizes.all():
        return 0, 0
    cases, controls = max(len(sides) / 2, 1) / (1 / sizes).mean(axis=0)
    return round(cases), round(controls)


def _counted(scores: Scores) -> Ints:
    """The held-out rows that have any weight."""
    rows = scores.predictions.resampling.held_out
    return np.asarray(rows[scores.weights[rows, 0] > 0])


def _against_rest(scores: Scores) -> Iterator[tuple[Floats, Bools, Repeat]]:
    """The risks and the cases of each view, in each repeat."""
    for repeat in scores.repeats():
        for view in scores.views:
            yield repeat.predicted[:, view.output], repeat.y == view.output, repeat


def average_precision(scores: Scores) -> Estimate:
    values = [ranking.average_precision(p, case, r.weights) for p, case, r in _against_rest(scores)]
    return Estimate.of(np.mean(values, axis=0))


def brier(scores: Scores) -> Estimate:
    outputs, values = [view.output for view in scores.views], []
    for repeat in scores.repeats():
        errors = (repeat.predicted[:, outputs] - (repeat.y[:, None] == outputs)) ** 2
        terms = np.column_stack([errors.mean(axis=1), np.ones(len(errors))])
        values.append(ratio(*pooled.totals(terms, repeat.weights)))
    return Estimate.of(np.mean(values, axis=0))


def observed_to_expected(scores: Scores) -> Estimate:
    values = [
        ratio(*pooled.totals(np.column_stack([case, risk]), repeat.weights))
        for risk, case, repeat in _against_rest(scores)
    ]
    return Estimate.of(np.mean(values, axis=0))


def net_benefit(scores: Scores) -> Estimate:
    values = []
    for risk, case, repeat in _against_rest(scores):
        at = repeat.threshold[:, None]
        values.append(
            pooled.net_benefit(risk[:, None] >= at, case.astype(float), at, repeat.weights)[0]
        )
    return Estimate.of(np.mean(values, axis=0))


def gain_over_default(scores: Scores) -> tuple[Estimate, bool]:
    """In net benefit, over acting on everyone or on no one; and whether everyone is the better."""
    sure = [
        FoldResult(np.tile([0.0, 1.0], (len(r.predicted), 1))) for r in scores.predictions.records
    ]
    everyone = net_benefit(
        replace(scores, predictions=replace(scores.predictions, records=tuple(sure)))
    )
    own = scores["net_benefit"]
    return (own - everyone, True) if everyone.value > 0 else (own, False)


def _calibration(scores: Scores) -> dict[str, Estimate]:
    """Risks that never vary within a fold have no slope."""
    lines = [
        pooled.calibration(p, case.astype(float), r.weights) for p, case, r in _against_rest(scores)
    ]
    slope, intercept = map(Estimate.of, np.mean(lines, axis=0))
    varies = any((r.predicted != r.predicted[:1]).any() for r in scores.predictions.records)
    return {"slope": slope if varies else scores.undefined, "intercept": intercept}


def _decisions(scores: Scores) -> dict[str, Estimate]:
    outcome, by_repeat, counts = scores.cohort.schema.outcome, [], np.zeros(4)
    for r in scores.repeats():
        decision = outcome.decide(r.predicted, r.threshold)
        table = pooled.confusion(r.y, decision, len(outcome.labels), r.weights)
        by_repeat.append(pooled.decision_measures(table))
        if outcome.event:
            counts += np.bincount(2 * r.y + decision, r.weights[:, 0] > 0, minlength=4)
    found = {n: Estimate.of(np.mean([each[n] for each in by_repeat], axis=0)) for n in by_repeat[0]}
    if outcome.event:
        for name, floor in _floors(scores, found, counts.reshape(2, 2)).items():
            found[name] = replace(found[name], at_least=floor)
    return found


def _floors(
    scores: Scores, found: dict[str, Estimate], counts: Floats
) -> dict[str, tuple[float, float]]:
    """The range that each proportion's interval must cover, from rows by true and decided class.

    Where the rows are weighted, as for a known prevalence, a PPV is no share of those flagged.
    """
    cohort, rows = scores.cohort, _counted(scores)
    table = counts * _patients(cohort, rows) / max(counts.sum(), 1)
    (controls, cases), (cleared, flagged) = table.sum(axis=1), table.sum(axis=0)
    among = {"sensitivity": cases, "specificity": controls, "ppv": flagged, "npv": cleared}
    among["accuracy"] = table.sum()
    weights, predictive = scores.weights[rows, 0].astype(np.float64), {}
    if cases and controls and np.ptp(weights):
        prevalence = float(np.average(cohort.y[rows] == 1, weights=weights))
        predictive = pooled.predictive_values(table, prevalence)
        among["accuracy"] *= weights.mean() ** 2 / np.mean(weights**2)  # Kish's effective size.
    return {name: wilson(found[name].value, size) for name, size in among.items()} | predictive


def confusion(scores: Scores) -> Floats:
    """Rows of the table by true and decided class, averaged over repeats."""
    outcome = scores.cohort.schema.outcome
    size = len(outcome.labels)
    cells = [r.y * size + outcome.decide(r.predicted, r.threshold) for r in scores.repeats()]
    return np.bincount(np.concatenate(cells), minlength=size**2).reshape(size, -1) / len(cells)


def _patients(cohort: Cohort, rows: Ints) -> int:
    return int(np.count_nonzero(np.bincount(cohort.patient[rows])))


def _part(
    of: Callable[[Scores], dict[str, Estimate]], name: str, title: str, **traits: Any
) -> Measure:
    """One of several measures that are computed together."""
    return Measure(name, title, partial(_one_of, of, name), **traits)


def _one_of(of: Callable[[Scores], dict[str, Estimate]], name: str, scores: Scores) -> Estimate:
    return scores.once(of)[name]


CALIBRATION_INDEX = Measure(
    "ici", "Integrated calibration index", calibration_index, greater_is_better=False, ideal=0
)
MEASURES = {
    measure.name: measure
    for measure in (
        Measure("auc", "AUC", auc, chance=0.5, by_rank=True),
        Measure("average_precision", "Average precision", average_precision, by_rank=True),
        Measure("brier", "Brier score", brier, greater_is_better=False),
        _part(_calibration, "slope", "Calibration slope", ideal=1),
        _part(_calibration, "intercept", "Calibration intercept", ideal=0, by_view=True),
        Measure(
            "observed_to_expected",
            "Observed over expected",
            observed_to_expected,
            ideal=1,
            by_view=True,
        ),
        CALIBRATION_INDEX,
        Measure("net_benefit", "Net benefit", net_benefit, by_view=True),
        _part(_decisions, "sensitivity", "Sensitivity"),
        _part(_decisions, "specificity", "Specificity"),
        _part(_decisions, "ppv", "PPV"),
        _part(_decisions, "npv", "NPV"),
        _part(_decisions, "accuracy", "Accuracy"),
        _part(_decisions, "balanced_accuracy", "Balanced accuracy"),
        _part(_decisions, "f1", "F1"),
        _part(_decisions, "mcc", "MCC", chance=0),
        _part(_decisions, "kappa", "Cohen’s kappa", chance=0),
    )
}
