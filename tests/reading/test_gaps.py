"""Gaps that mark the outcome, indicators, and answers that stand for a gap."""

import numpy as np
import pytest

from tests import simulate
from workup.checks import gaps
from workup.core.options.reading import ReadOptions
from workup.dataset.preparing import prepare
from workup.predictor.patients import read_patients

TABLE = simulate.patients(400)
CHANCE = np.random.default_rng(1).random(400)
MARKED = TABLE.assign(bmi=TABLE.bmi.mask(np.where(TABLE.outcome == "Yes", 0.3, 0.05) > CHANCE))


def read(table, **options):
    dataset = prepare(table, ReadOptions(target="outcome", **options))
    return dataset, {finding.code: finding for finding in dataset.findings}


def test_a_gap_that_marks_the_outcome_is_reported_with_its_option():
    found = read(MARKED)[1]["informative-gaps"]
    assert found.columns == ("bmi",)
    assert "--indicator bmi" in found.advice


@pytest.mark.parametrize("classes", [2, 4])
def test_gaps_at_random_are_seldom_reported_even_with_repeated_rows(classes):
    cohorts = (simulate.cohort(100, classes, gaps=0.15, seed=seed) for seed in range(200))
    visits = np.arange(100).repeat(5)
    assert sum(len(list(gaps.findings(c.take(visits)))) for c in cohorts) <= 6


def test_the_schema_carries_the_indicators_that_are_asked_for():
    dataset, found = read(MARKED, indicator=("BMI", "sex"))
    assert [c.name for c in dataset.cohort.schema.columns if c.indicator] == ["sex", "bmi"]
    assert found["gap-indicators"].columns == ("bmi",)
    assert found["no-gaps-to-mark"].columns == ("sex",)
    assert "informative-gaps" not in found


def test_unknown_is_a_gap_in_training_and_in_new_patients_unless_it_is_kept():
    table = TABLE.assign(smoker=TABLE.smoker.mask(CHANCE < 0.2, "Unknown"))
    dataset, found = read(table)
    schema = dataset.cohort.schema
    assert found["unknown-as-missing"].columns == ("smoker",)
    assert "rare-categories" not in found
    new = read_patients(table, schema, dataset.profile)
    assert not new.strange.any()
    for x in (dataset.cohort.x, new.x):
        assert (np.isnan(x[:, schema.index("smoker")]) == (CHANCE < 0.2)).all()
    kept = read(table, keep=("smoker",))[0].cohort.schema
    assert "Unknown" in kept.columns[kept.index("smoker")].levels
