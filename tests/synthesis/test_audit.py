"""Fidelity, privacy and what a released table holds back."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests import simulate
from tests.synthesis.test_generators import table
from workup.core.errors import DataError
from workup.synthesis.audit import Halves, sampled
from workup.synthesis.augmenters import Only
from workup.synthesis.catalogue import GENERATORS
from workup.synthesis.copula import Copula
from workup.synthesis.disclosure import shared_ranges
from workup.synthesis.fidelity import Fidelity
from workup.synthesis.oversampling import Smote
from workup.synthesis.release import Release
from workup.synthesis.separation import Separation


def test_distances_agree_with_scipy():
    real, other = simulate.cohort(300, gaps=0), simulate.cohort(200, gaps=0, seed=1)
    shares = [np.bincount(rows.x[:, 4].astype(int)) / len(rows) for rows in (real, other)]
    expected = [*stats.ks_2samp(real.x[:, :4], other.x[:, :4]).statistic]
    expected.append(np.abs(shares[0] - shares[1]).sum() / 2)
    np.testing.assert_allclose(Fidelity.between(real, other).columns, expected)

    real, other = real.select("abcd"), other.select("abcd")
    first, second = (stats.spearmanr(rows.x, rows.y)[0] for rows in (real, other))
    expected = np.abs(first - second).sum() / 20
    assert Fidelity.between(real, other).correlations == pytest.approx(expected)


def test_a_classifier_notices_lost_dependence_that_the_margins_hide():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 400))
    real, twin = table(a, a + 0.2 * b), table(c, c + 0.2 * b[::-1])
    broken = table(c, rng.permutation(c))
    assert Fidelity.between(real, twin).detection.low < 0.5
    assert Fidelity.between(real, broken).detection.low > 0.8
    assert Fidelity.between(real, broken).mean_distance < 0.1


def test_the_interval_of_a_separation_covers_the_truth():
    rng = np.random.default_rng(0)
    found = [Separation.of(rng.normal(1, 1, 80), rng.normal(0, 1, 120)) for _ in range(400)]
    assert 0.91 < np.mean([s.low < stats.norm.cdf(0.5**0.5) < s.high for s in found]) < 0.98
    tied = rng.integers(0, 4, 60)
    expected = roc_auc_score(np.arange(60) < 25, tied)
    assert Separation.of(tied[:25], tied[25:]).auc == pytest.approx(expected)


def test_privacy_tells_a_copier_and_smote_from_a_copula():
    halves = Halves.of(simulate.cohort(800), seed=0)
    copier, smote, copula = (
        halves.privacy(halves.made(make))
        for make in (lambda rows, rng: rows, Only(Smote()), Only(Copula()))
    )
    assert (copier.copies, copier.distance, copier.membership.auc) == (1, 0, 1)
    assert smote.reveals_members
    assert smote.distance < 0.6 * smote.distance_held_out
    assert (copula.copies, copula.copies_by_chance) == (0, 0)
    assert copula.membership.auc < 0.57
    assert copula.distance == pytest.approx(copula.distance_held_out, rel=0.15)


def test_a_sample_keeps_patients_whole():
    visits = replace(simulate.cohort(600), groups=np.arange(600) // 3)
    assert np.bincount(sampled(visits, 150, seed=0).patient).tolist() == [3] * 50


def shared_range(values, patient):
    return tuple(shared_ranges(replace(table(values), groups=patient))[0])


@pytest.mark.parametrize("seed", range(20))
def test_a_shared_range_has_five_patients_beyond_each_end(seed):
    rng = np.random.default_rng(seed)
    values = (rng.lognormal(size=90) - seed % 3) * 10.0 ** rng.integers(-4, 5)
    patient = np.arange(90) // (1 + seed % 4)
    low, high = shared_range(values, patient)
    assert low < high
    assert min(len(set(patient[values <= low])), len(set(patient[values >= high]))) >= 5
    assert not np.isin([low, high], values).any()


def test_rounding_a_shared_range_draws_in_few_patients_of_a_skewed_column():
    values = np.random.default_rng(0).lognormal(1, 1.5, 500)
    low, high = shared_range(values, np.arange(500))
    assert 5 <= np.sum(values <= low) <= 10
    assert 5 <= np.sum(values >= high) <= 10


def test_a_shared_range_keeps_common_ends_and_hides_a_few_patients():
    assert shared_range(np.repeat([0.33, 1.0], 5), np.arange(10)) == (0.33, 1.0)
    assert np.isnan(shared_range(np.arange(9.0), np.arange(9))).all()
    assert np.isnan(shared_range(np.arange(40.0), np.arange(40) // 10)).all()
    four_measured = np.where(np.arange(40) % 10 < 4, np.arange(40.0), np.nan)
    assert np.isnan(shared_range(four_measured, np.arange(40) % 10)).all()


@pytest.mark.parametrize("generator", GENERATORS.values(), ids=GENERATORS)
def test_a_release_holds_no_real_row_rare_category_or_extreme(generator):
    rng = np.random.default_rng(0)
    kind, age = rng.integers(0, 2, 150), rng.integers(40, 80, 150)
    kind[:4], age[:4] = 2, 104
    train = table(kind, age, rng.integers(0, 6, 150), levels=(3,))
    columns = tuple(replace(column, decimals=0) for column in train.schema.columns)
    train = replace(train, schema=replace(train.schema, columns=columns))
    x = Release(generator, 600)(train, rng).x
    assert len(x) == 600
    assert x[:, 0].max() == 1
    assert x[:, 1].max() < 80
    assert not set(map(tuple, x)) & set(map(tuple, train.x))


def test_rows_that_many_patients_share_are_not_copies():
    codes = np.random.default_rng(0).integers(0, 2, (2, 200))
    x = Release(Copula())(table(*codes, levels=(2, 2)), np.random.default_rng(0)).x
    assert len(set(map(tuple, x))) == 4


def test_a_release_that_could_only_copy_is_refused():
    every_row = np.tile(np.indices((2, 2, 2)).reshape(3, -1), 3)
    with pytest.raises(DataError, match="real patient's"):
        Release(Copula())(table(*every_row, levels=(2, 2, 2)), np.random.default_rng(0))
