"""The regressions, against statsmodels and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression

from tests import simulate
from workup.core.protocols import Job
from workup.models.regression.basis import restricted_cubic
from workup.models.regression.fitting import with_lasso, with_ridge
from workup.models.regression.refit import Design, Refit
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.regression import Bernoulli


def _logistic(n=400, width=3):
    rng = np.random.default_rng(1)
    z = rng.normal(size=(n, width))
    return z, (rng.logistic(size=n) < z[:, :2] @ [1, -0.5]) * 1.0


def refit(z, y, patient=None):
    fit = Refit.of(Bernoulli(y, np.ones(len(y))), z, np.arange(400) if patient is None else patient)
    coefficients, variances = fit(np.eye(z.shape[1]))
    return coefficients, np.sqrt(variances)


@pytest.mark.parametrize("rows_each", [1, 4])
def test_the_refit_agrees_with_statsmodels(rows_each):
    (z, y), patient = _logistic(), np.arange(400) // rows_each
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": patient}} if rows_each > 1 else {}
    theirs, ours = sm.Logit(y, sm.add_constant(z)).fit(disp=0, **robust), refit(z, y, patient)
    np.testing.assert_allclose(ours, [theirs.params[1:], theirs.bse[1:]], rtol=1e-6)


def test_a_separating_term_has_no_estimate_and_leaves_the_others_theirs():
    z, y = _logistic()
    only_cases = (y == 1) & (np.arange(400) < 40)
    terms = np.column_stack([z, only_cases, z[:, 0] - z[:, 1]])
    design = Design.of(terms, np.arange(5))
    assert design.free.tolist() == [0, 1, 2, 3]
    coefficients, errors = refit(terms[:, :4], y)
    rest = sm.Logit(y[~only_cases], sm.add_constant(z[~only_cases])).fit(disp=0)
    np.testing.assert_allclose(coefficients, [*rest.params[1:], np.nan], atol=1e-5)
    np.testing.assert_allclose(errors[:3], rest.bse[1:], rtol=1e-4)
    assert np.isnan(refit(z, (z[:, 0] > 0) * 1.0)[0]).all()


@pytest.mark.parametrize(("rows", "width"), [(400, 8), (60, 300)])
def test_a_given_ridge_and_lasso_agree_with_scikit_learn(rows, width):
    z, y = _logistic(rows, width)
    likelihood = Bernoulli(y, np.ones(rows))
    ours = with_ridge(likelihood, z, np.zeros(width, int), 5.0), with_lasso(likelihood, z, 5.0)
    for share, own in enumerate(ours):
        theirs = LogisticRegression(C=0.2, l1_ratio=share, solver="saga", tol=1e-7, max_iter=5000)
        np.testing.assert_allclose(own.coefficients, theirs.fit(z, y).coef_[0], atol=1e-3)


def test_learned_penalties_shrink_noise_and_keep_a_signal():
    z, y = _logistic(600, 30)
    ridge = with_ridge(Bernoulli(y, np.ones(600)), z, (np.arange(30) > 1) * 1, None)
    lasso = with_lasso(Bernoulli(y, np.ones(600)), z, None)
    plain = with_ridge(Bernoulli(y, np.ones(600)), z, np.zeros(30, int), 0.0)
    for fit in (ridge, lasso):
        np.testing.assert_allclose(fit.coefficients[:2], [1, -0.5], atol=0.25)
        assert fit.coefficients[2:].std() < 0.6 * plain.coefficients[2:].std()
    assert np.count_nonzero(lasso.coefficients) < 15


def test_cubic_terms_are_harrells():
    """`Hmisc::rcspline.eval(c(0.5, 5, 12), knots = c(0, 1, 9))`."""
    ours = restricted_cubic(np.array([0.5, 5, 12]), 0, 0, 1, 9)
    np.testing.assert_allclose(ours, [0.00154320988, 0.65432098765, 2.88888888889], rtol=1e-6)


def test_a_spline_finds_a_u_and_leaves_a_line_straight():
    rows = simulate.cohort(3000)
    x = np.nan_to_num(rows.x)
    truth = 1 / (1 + np.exp(-(x[:, 0] ** 2 - 1 + 0.5 * x[:, 1])))
    rows = replace(rows, x=x, y=(np.random.default_rng(0).random(3000) < truth).astype(int))
    errors = [
        np.abs(by_name(name).fit(Job(rows, 0)).predict(x)[:, 1] - truth).mean()
        for name in ("spline", "lr")
    ]
    assert errors[0] < 0.035 < 0.15 < errors[1]
