"""Associations between columns, against SciPy and NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from tests import simulate
from workup.core.association import cramers_v
from workup.stats.association import correlations, v_matrix


def test_cramers_v_is_bergsmas_on_the_measured_rows():
    rng = np.random.default_rng(0)
    other = rng.integers(3, size=120)
    codes = np.column_stack([(other + rng.integers(k, size=120)) % 4 for k in (1, 2, 3, 4)])
    codes[rng.random(codes.shape) < 0.1] = -1
    for column, v in zip(codes.T, cramers_v(codes, other), strict=True):
        table = pd.crosstab(column[column >= 0], other[column >= 0]).to_numpy()
        n, (r, k) = table.sum(), table.shape
        phi2 = chi2_contingency(table, correction=False)[0] / n - (r - 1) * (k - 1) / (n - 1)
        size = min(r - (r - 1) ** 2 / (n - 1), k - (k - 1) ** 2 / (n - 1))
        assert v == pytest.approx(np.sqrt(max(phi2, 0) / (size - 1)))


def test_matrices_are_symmetric_and_blank_where_few_patients_differ():
    cohort = simulate.cohort(300)
    cohort.x[:, 3] = np.arange(300) < 2
    pearson, v = correlations(cohort), v_matrix(cohort)
    both = ~np.isnan(cohort.x[:, 0])
    assert pearson.a.outcome == pytest.approx(np.corrcoef(cohort.x[both, 0], cohort.y[both])[0, 1])
    assert "kind" not in pearson
    np.testing.assert_allclose(v, v.T)
    assert v.outcome.a > 0.3 > v.outcome.c
    assert pearson.d.isna().all()
    assert v.d.isna().all()
