"""Random-effects meta-analysis, against statsmodels."""

import numpy as np
import pytest
from statsmodels.stats.meta_analysis import combine_effects

from workup.stats.meta import random_effects


def test_pooling_agrees_with_statsmodels():
    values, errors = np.array([1.9, 2.2, 0.9, 1.0, 1.5]), np.array([0.2, 0.2, 0.5, 0.25, 0.1])
    theirs, ours = combine_effects(values, errors**2, "dl"), random_effects(values, errors)
    assert (ours.value, ours.i2) == pytest.approx((theirs.mean_effect_re, theirs.i2))
    assert (ours.low, ours.high) == pytest.approx(theirs.conf_int(use_t=True)[3])
    assert ours.next_low < ours.low < ours.high < ours.next_high
