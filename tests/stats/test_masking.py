"""No figure gives away fewer than five patients."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from workup.stats import masking


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=12).filter(lambda c: sum(c) >= 5))
def test_merged_bins_are_never_small_and_lose_nobody(counts):
    edges = masking.merged(np.array(counts))
    assert (edges[0], edges[-1]) == (0, len(counts))
    assert (np.diff(edges) > 0).all()
    assert not masking.is_small(np.add.reduceat(counts, edges[:-1])).any()


def test_subtraction_leaves_no_small_count():
    assert masking.hidden_rows(np.array([[50, 2], [8, 0], [30, 20], [60, 60]])).sum() == 3
    for counts in np.random.default_rng(0).choice([0, 1, 2, 4, 5, 9, 40], (300, 5, 3)):
        left = counts[masking.hidden_rows(counts)].sum(axis=0)
        assert not (masking.is_small(left) & ~masking.is_small(counts.sum(axis=0))).any()


def test_a_mean_never_rests_on_a_few():
    assert masking.without_few(np.array([0.0] * 50 + [731.0])).mean() == 0
    assert len(masking.without_few(np.array([0.0] * 50 + [731.0] * 5))) == 55


def test_a_lone_small_row_takes_another_with_it():
    counts = np.array([[50, 2], [30, 20], [8, 6], [0, 0]])
    assert masking.hidden_rows(counts).tolist() == [True, False, True, False]
    assert not masking.hidden_rows(counts[1:]).any()
