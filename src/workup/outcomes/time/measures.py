"""The measures of risks by a horizon, under censoring (McLernon et al. 2023).

Each is at the time of its scores' view: `scores.on(view)["auc"]` is the AUC at another horizon.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from workup.core.arrays import Draws, Floats
from workup.core.estimate import Estimate, ratio, wilson
from workup.core.logistic import logit, regress, sigmoid
from workup.core.measure import Measure, Scores
from workup.outcomes.classes import measures as classes
from workup.outcomes.classes import pooled, ranking
from workup.outcomes.time.calibration import log_hazard
from workup.outcomes.time.censoring import Censoring, cases_by, censoring_weights, is_case
from workup.outcomes.time.concordance import concordant
from workup.outcomes.time.cox import Cox, cut_at
from workup.outcomes.time.horizon import as_classes, horizon_of, output_of, scored_rows
from workup.outcomes.time.incidence import COMPETING, EVENT


def _weighted(name: str, scores: Scores) -> Estimate:
    """The classes' own measure."""
    return as_classes(scores)[name]


def _rounded(estimate: Estimate) -> Estimate:
    """Weights are summed in single precision, which must not put equal risks above chance."""
    found = replace(estimate, value=round(estimate.value, 6), draws=estimate.draws.round(6))
    return Estimate(0.5, found.draws) if found.value == 0.5 and found.error < 1e-6 else found


def auc(scores: Scores) -> Estimate:
    """Cumulative cases against dynamic controls."""
    return _rounded(_weighted("auc", scores))


def _concordance(scores: Scores) -> dict[str, Estimate]:
    """As for the AUC, only pairs within a fold count."""
    cohort, horizon, rows = scores.cohort, horizon_of(scores), scored_rows(scores)
    curve = scores.for_all_models(
        (Censoring, horizon), lambda: Censoring.of(cohort.y[rows], scores.weights[rows], horizon)
    )
    sums = np.zeros((2, 2, scores.weights.shape[1]))
    for fold, record in zip(
        scores.predictions.resampling.folds, scores.predictions.records, strict=True
    ):
        y, risk = cohort.y[fold.test], record.predicted[:, output_of(scores)]
        sums += concordant(y, risk, scores.weights[fold.test], curve.before(y[:, 0]), horizon)
    cases = len(np.unique(cohort.groups[rows[is_case(cohort.y[rows], horizon)]]))
    sizes = cases, len(np.unique(cohort.groups[rows]))
    found = {}
    for name, values in zip(("harrell_c", "uno_c"), ratio(sums[:, 0], sums[:, 1]), strict=True):
        floor = ranking.auc_floor(values[0], *sizes)
        found[name] = _rounded(replace(Estimate.of(values), at_least=floor))
    return found


def observed_risk(scores: Scores) -> Estimate:
    """Kaplan-Meier's, or Aalen-Johansen's where events compete."""
    rates = [
        ratio(*pooled.totals(np.column_stack([r.y, np.ones(len(r.y))]), r.weights))
        for r in as_classes(scores).repeats()
    ]
    return Estimate.of(np.mean(rates, axis=0))


def expected_risk(scores: Scores) -> Estimate:
    """The mean of the predicted risks."""
    output = output_of(scores)
    means = [
        ratio(*pooled.totals(np.column_stack([r.predicted[:, output], r.rows >= 0]), r.weights))
        for r in scores.repeats()
    ]
    return Estimate.of(np.mean(means, axis=0))


def _values(estimate: Estimate) -> Floats:
    return np.append(estimate.value, estimate.draws)


def observed_to_expected(scores: Scores) -> Estimate:
    return Estimate.of(ratio(_values(scores.once(observed_risk)), _values(expected_risk(scores))))


def null_brier(scores: Scores) -> Estimate:
    """The Brier score of giving everyone the observed risk."""
    risk = _values(scores.once(observed_risk))
    return Estimate.of(risk * (1 - risk))


def scaled_brier(scores: Scores) -> Estimate:
    return Estimate.of(1 - ratio(_values(scores["brier"]), _values(null_brier(scores))))


def slope(scores: Scores) -> Estimate:
    """Cox's, with follow-up cut at the horizon. Where events compete, the hazard does not set the
    risk, so it is the logistic slope of the state at the horizon."""
    if (scores.cohort.y[:, 1] == COMPETING).any():
        return _weighted("slope", scores)
    horizon, output = horizon_of(scores), output_of(scores)
    risks = (record.predicted[:, output] for record in scores.predictions.records)
    if not any((risk != risk[:1]).any() for risk in risks):
        return scores.undefined
    slopes = [
        _cox_slope(cut_at(r.y, horizon), log_hazard(r.predicted[:, output]), r.weights)
        for r in scores.repeats()
    ]
    return Estimate.of(np.mean(slopes, axis=0))


def _cox_slope(y: Floats, score: Floats, weights: Draws) -> Floats:
    """Each draw takes one Newton step from the fit to all rows, in place of a fit of its own."""
    own = weights[:, 0].astype(np.float64)
    cox, terms = Cox(y[:, 0], y[:, 1] == EVENT, own), (score - score.mean())[:, None]
    found, step, least = 0.0, 0.0, np.inf
    for _ in range(40 if len(cox.cases) else 0):
        scores = (found + step) * terms[:, 0]
        if (loss := cox.loss(cox.start, scores)) > least + 1e-9:
            step /= 2
            continue
        found, least = found + step, loss
        if not (information := cox.information(cox.start, scores, terms).item()) > 1e-6:
            break
        pulls = cox.pulls(cox.start, scores, terms)
        if abs(step := pulls.sum() / information) < 1e-6:
            each = np.column_stack([pulls[:, 0] / np.maximum(own, 1e-9), np.ones(len(y))])
            pull, total = pooled.totals(each, weights)
            return found + ratio(pull, information * total / total[0])
    return np.full(weights.shape[1], np.nan)


def intercept(scores: Scores) -> Estimate:
    """The shift in log odds that would make the mean risk of all patients the observed one."""
    observed, shifts = _values(scores.once(observed_risk)), []
    if not 0 < observed[0] < 1:
        return scores.undefined
    for r in scores.repeats():
        score, ones = logit(r.predicted[:, output_of(scores)]), np.ones(len(r.y))
        shift = regress(ones[:, None], observed[0] * ones, score, r.weights[:, 0] * ones)[0]
        risk = sigmoid(shift + score)
        *sums, total = pooled.totals(np.column_stack([risk, risk * (1 - risk), ones]), r.weights)
        mean, spread = ratio(np.array(sums), total)
        shifts.append(shift + (logit(observed) - logit(mean)) * ratio(mean * (1 - mean), spread))
    return Estimate.of(np.mean(shifts, axis=0))


def net_benefit(scores: Scores) -> Estimate:
    """From the observed risk among those flagged (Vickers et al. 2008)."""
    horizon, values, ends = horizon_of(scores), [], []
    for r in scores.repeats():
        flagged = r.predicted[:, output_of(scores)] >= r.threshold
        weights, at = r.weights[flagged], r.threshold[flagged]
        # Folds may differ in their thresholds: a false alarm costs the mean of their odds.
        size, odds = pooled.totals(np.column_stack([np.ones(len(at)), at / (1 - at)]), weights)
        cases = cases_by(r.y[flagged], weights, horizon)
        gain = cases - (size - cases) * odds / np.maximum(size, 1e-9)
        values.append(ratio(gain, r.weights.sum(axis=0, dtype=np.float64)))
        # Where few of them were followed, a bootstrap understates the doubt in their risk.
        known = censoring_weights(r.y[flagged], weights[:, :1], horizon).astype(np.float64)
        if known.any():
            risks = np.array(wilson(cases[0] / size[0], known.sum() ** 2 / np.square(known).sum()))
            ends.append((risks * size[0] - (1 - risks) * odds[0]) / r.weights[:, 0].sum())
    if not np.isfinite(scores.once(observed_risk).value):
        return scores.undefined
    found = Estimate.of(np.mean(values, axis=0))
    if len(ends) < len(values):
        return found
    low, high = np.mean(ends, axis=0).tolist()
    return replace(found, at_least=(low, high))


def gain_over_default(scores: Scores) -> tuple[Estimate, bool]:
    """In net benefit, over acting on everyone or on no one; and whether everyone is the better."""
    at, own = scores.thresholds.mean(), scores["net_benefit"]
    everyone = Estimate.of((_values(scores.once(observed_risk)) - at) / (1 - at))
    return (own - everyone, True) if everyone.value > 0 else (own, False)


def _predictive_value(name: str, scores: Scores) -> Estimate:
    """Its interval covers Wilson's, among the patients with that decision and a known state."""
    known = as_classes(scores)
    share = [(r.predicted[:, 1] >= r.threshold) == (name == "ppv") for r in known.repeats()]
    patients = sum(map(np.sum, share)) / max(sum(map(len, share)), 1) * known.cohort.patients
    return replace(known[name], at_least=wilson(known[name].value, patients))


def average_precision(scores: Scores) -> Estimate:
    """It is a mean of shares over the cases, and no surer than a share of so many."""
    known = as_classes(scores)
    found = known["average_precision"]
    return replace(found, at_least=wilson(found.value, known.cohort.patients_by_stratum[1]))


def _one_of(name: str, scores: Scores) -> Estimate:
    return scores.once(_concordance)[name]


_OWN: dict[str, Callable[[Scores], Estimate]] = {
    "auc": auc,
    "average_precision": average_precision,
    "slope": slope,
    "intercept": intercept,
    "observed_to_expected": observed_to_expected,
    "net_benefit": net_benefit,
    "ppv": partial(_predictive_value, "ppv"),
    "npv": partial(_predictive_value, "npv"),
}


def _of_classes(*names: str) -> list[Measure]:
    return [replace(classes.MEASURES[n], score=_OWN.get(n, partial(_weighted, n))) for n in names]


MEASURES = {
    measure.name: measure
    for measure in (
        *_of_classes("auc"),
        Measure(
            "harrell_c", "Harrell’s C", partial(_one_of, "harrell_c"), chance=0.5, by_rank=True
        ),
        Measure("uno_c", "Uno’s C", partial(_one_of, "uno_c"), chance=0.5, by_rank=True),
        *_of_classes("average_precision", "brier"),
        Measure("scaled_brier", "Scaled Brier score", scaled_brier, chance=0),
        *_of_classes("slope", "intercept", "observed_to_expected", "ici"),
        *_of_classes("net_benefit", "sensitivity", "specificity", "ppv", "npv", "accuracy"),
        *_of_classes("balanced_accuracy", "f1", "mcc", "kappa"),
    )
}
