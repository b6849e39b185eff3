"""Holding out the latest patients, or each site."""

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.runs import analysed, planned, studied
from tests.studies.validation.support import codes, scrambled
from workup.studies.validation import splits


def test_the_latest_patients_are_scored_by_a_model_of_the_earlier(training):
    seen = np.random.default_rng(0).permutation(pd.date_range("2015-01-01", periods=600, freq="3D"))
    table = training.assign(seen=seen)
    latest = table.seen > table.seen.quantile(0.75)
    before, after = (
        studied(t, time="seen", sensitivity=0.9).validations
        for t in (table, scrambled(table, latest))
    )
    assert "seen" not in before.comparison.choice.cohort.schema.names
    assert before.temporal.cohort.patients == latest.sum()
    risks = [each.temporal.scores.predictions.records[0].predicted for each in (before, after)]
    np.testing.assert_array_equal(*risks)
    assert before.temporal.threshold == after.temporal.threshold
    assert (before.temporal.change, after.temporal.change) == ("similar", "lower")


def test_a_patient_never_straddles_the_time_or_a_site():
    table = simulate.patients(200).assign(year=2010 + np.arange(200) % 8, ward=["a", "b"] * 100)
    returns = table[:60].assign(year=lambda t: t.year + 3, ward="c")
    analysis = planned(pd.concat([table, returns]), group="patient", time="year", site="ward")
    dataset = analysis.setup.dataset
    year, patient = dataset.values("year"), dataset.cohort.patient
    fold = splits.by_time(year, dataset.cohort).fold
    assert year[fold.train].max() < year[fold.test].min()
    experiments = analysis.experiments()["evidence"]
    folds = [fold for experiment in experiments for fold in experiment.resampling.folds]
    assert len(folds) == 4 * (1 + 4)  # Each with the inner folds of its calibration line.
    assert not any(set(patient[f.train]) & set(patient[f.test]) for f in folds)


def test_each_site_is_scored_as_an_external_table_would_be():
    table = simulate.patients(900).assign(hospital=np.repeat([1, 2, 3], 300))
    table = scrambled(table, table.hospital == 3)
    result = analysed(table, site="hospital")
    evidence = result.evidence
    sites, rest = evidence.sites.groups.frame(), table[table.hospital < 3].drop(columns="hospital")
    alone = studied(rest, external=table[table.hospital == 3]).validations.external
    assert sites.auc[2] == pytest.approx(alone.score.value)
    assert sites.reading.str.contains("lower AUC").tolist() == [False, False, True]
    assert evidence.sites.pooled.i2 > 0.8
    assert "site-differs" in codes(result, "warning")
    assert len(evidence.plot().axes) == 1


def test_the_four_heart_sites(shared):
    path = shared / "data/heart_four_sites.csv"
    sites = studied(path, target="HeartDisease", positive=[1, 2, 3, 4], site="dataset").sites
    assert len(sites.within) == 4
    assert sites.pooled.value < sites.expected.value


def test_the_outcomes_of_a_tiny_site_cannot_be_had_by_subtraction(training):
    ward = np.select([training.index < 3, training.index < 250], ["tiny", "a"], "b")
    sites = studied(training.assign(ward=ward), site="ward").sites.groups.frame()
    assert sites.group.tolist() == ["a", "b"]
    assert sites.events.isna().any()
