"""Rows of the training table among strangers who may have the same values."""

import numpy as np
import pytest

from workup.studies.validation.overlap import KnownRows, overlap_of


def drawn(rng, rows, oldest=90, fine=0):
    """An age, three signs, some fine measurements, and the outcome."""
    signs = rng.random((rows, 4)) < 0.3
    return np.column_stack([rng.integers(40, oldest, rows), rng.normal(size=(rows, fine)), signs])


def found(new, training):
    tables = (KnownRows(t[:, :-1], t[:, -1], {}, np.arange(len(t))) for t in (new, training))
    return overlap_of(*tables)[0]


@pytest.mark.parametrize("oldest", [90, 55])
def test_strangers_are_kept_though_their_population_is_narrower(oldest):
    rng = np.random.default_rng(0)
    dropped = [found(drawn(rng, 400, oldest), drawn(rng, 400)).sum() for _ in range(40)]
    assert np.count_nonzero(dropped) <= 1


def test_a_part_of_training_is_found_among_few_columns():
    rng = np.random.default_rng(0)
    training = drawn(rng, 400)
    assert found(training[:200], training).all()


def test_one_copy_is_found_among_fine_columns():
    rng = np.random.default_rng(0)
    training, new = (drawn(rng, 400, fine=2) for _ in range(2))
    assert np.flatnonzero(found(np.vstack([training[:1], new]), training)).tolist() == [0]
