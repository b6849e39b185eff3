"""Sample size, against published values and a simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import chi2, norm
from sklearn.metrics import roc_auc_score

from tests import simulate
from tests.runs import analysed, studied
from workup.outcomes.classes import sample_size
from workup.stats.sample_size import for_proportion


@pytest.mark.parametrize(
    ("r2", "parameters", "prevalence", "expected"),
    [
        (0.288, 24, 0.174, (623, 662, 221)),
        (0.55, 24, 0.174, (255, 532, 221)),
        (0.288, 36, 0.174, (934, 992, 221)),
        (0.288, 24, 0.25, (623, 590, 289)),
    ],
)
def test_riley_agrees_with_pmsampsize(r2, parameters, prevalence, expected):
    assert sample_size.riley(r2, parameters, prevalence) == expected


def test_three_classes_need_what_their_hardest_pair_needs():
    shares = [0.8, 0.1, 0.1]
    r2 = {
        (j, k): 0.15 * sample_size.most_r2(shares[k] / (shares[j] + shares[k]))
        for j, k in ((0, 1), (0, 2), (1, 2))
    }
    most = 1 - np.prod(np.power(shares, shares)) ** 2
    optimism = 2 * 10 / ((0.15 / 0.2 - 1) * np.log(1 - 0.2 * most))
    precision = chi2.isf(0.05 / 3, 1) * 0.8 * 0.2 / 0.05**2
    assert sample_size.pate(r2, 10, shares) == ((3745, *np.ceil([optimism, precision])), (1, 2))


def test_two_classes_that_look_alike_set_the_size_of_a_run():
    table, rng = simulate.patients(600), np.random.default_rng(0)
    severe = np.where(rng.logistic(size=600) < (table.bmi - 26) / 4, "b", "c")
    result = analysed(table.assign(outcome=np.where(table.glucose < 120, "a", severe)), holdout=0.5)
    size, held = result.evidence.size.summary, result.predictions.query("outcome != 'a'")
    auc = roc_auc_score(held.outcome == "c", held.risk_c / (held.risk_b + held.risk_c))
    assert {size["outcome"], size["against"]} == {"b", "c"}
    assert size["r2"] == pytest.approx(sample_size.r2_from_auc(auc, size["prevalence"]))


def test_margin_of_error():
    assert for_proportion(0.8, 0.05) == 246


@pytest.mark.parametrize(("apart", "prevalence"), [(0.5, 0.5), (1.7, 0.17), (3, 0.05)])
def test_r2_from_an_auc_is_that_of_a_simulated_regression(apart, prevalence):
    rng = np.random.default_rng(0)
    y = np.arange(60_000) < prevalence * 60_000
    fit = sm.Logit(y, sm.add_constant(rng.normal(apart * y))).fit(disp=0)
    simulated = 1 - np.exp(2 * (fit.llnull - fit.llf) / len(y))
    auc = norm.cdf(apart / np.sqrt(2))
    assert sample_size.r2_from_auc(auc, prevalence) == pytest.approx(simulated, abs=0.005)


def test_too_few_patients_are_reported_once():
    def codes(table):
        found = analysed(table).findings
        return {finding.code for finding in found} & {"small-sample", "too-few-patients"}

    assert codes(simulate.patients(60)) == {"small-sample"}
    assert codes(simulate.patients(250)) == {"too-few-patients"}
    assert codes(simulate.patients(900)) == set()
    assert studied(simulate.patients()).size.summary["parameters"] == 7
