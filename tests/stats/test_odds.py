"""The unpenalised refit, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

from workup.stats.odds import refit


def _logistic(n=400):
    rng = np.random.default_rng(1)
    z = rng.normal(size=(n, 3))
    return z, (rng.logistic(size=n) < z @ [1, -0.5, 0]) * 1.0


@pytest.mark.parametrize("rows_each", [1, 4])
def test_the_refit_agrees_with_statsmodels(rows_each):
    (z, y), patient = _logistic(), np.arange(400) // rows_each
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": patient}} if rows_each > 1 else {}
    theirs, ours = sm.Logit(y, sm.add_constant(z)).fit(disp=0, **robust), refit(z, y, patient)
    np.testing.assert_allclose(ours.coefficients, theirs.params[1:], atol=1e-7)
    np.testing.assert_allclose(ours.errors, theirs.bse[1:], rtol=1e-6)


def test_a_separating_term_has_no_estimate_and_leaves_the_others_theirs():
    z, y = _logistic()
    only_cases = (y == 1) & (np.arange(400) < 40)
    fit = refit(np.column_stack([z, only_cases, z[:, 0] - z[:, 1]]), y, np.arange(400))
    rest = sm.Logit(y[~only_cases], sm.add_constant(z[~only_cases])).fit(disp=0)
    assert fit.separating.tolist() == [False, False, False, True, False]
    assert fit.repeated.tolist() == [False, False, False, False, True]
    np.testing.assert_allclose(fit.coefficients[:3], rest.params[1:], atol=1e-5)
    np.testing.assert_allclose(fit.errors[:3], rest.bse[1:], rtol=1e-4)
    assert refit(z, (z[:, 0] > 0) * 1.0, np.arange(400)).separating.all()
