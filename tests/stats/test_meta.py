"""Random-effects meta-analysis, against statsmodels."""

import numpy as np
import pytest
from statsmodels.stats.meta_analysis import combine_effects

from workup.core.estimate import Estimate
from workup.stats.meta import pool, random_effects


def test_pooling_agrees_with_statsmodels():
    values, errors = np.array([1.9, 2.2, 0.9, 1.0, 1.5]), np.array([0.2, 0.2, 0.5, 0.25, 0.1])
    theirs, ours = combine_effects(values, errors**2, "dl"), random_effects(values, errors)
    assert (ours.value, ours.i2) == pytest.approx((theirs.mean_effect_re, theirs.i2))
    assert (ours.low, ours.high) == pytest.approx(theirs.conf_int(use_t=True)[3])
    assert ours.next_low < ours.low < ours.high < ours.next_high


def test_a_measure_without_a_floor_is_pooled_below_zero_and_never_above_one():
    rng = np.random.default_rng(0)
    below, near_one = (
        pool([Estimate(v, rng.normal(v, error, 500)) for v in values], is_share=False)
        for values, error in (((-0.9, -0.5, -0.7), 0.2), ((0.5, 0.99, 0.9), 0.005))
    )
    assert below.low < -0.9 < below.value < -0.5 < below.high
    assert 0.5 < near_one.value < near_one.high <= near_one.next_high <= 1
