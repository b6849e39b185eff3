"""Rows of one patient are joined whatever names them, and strangers are not."""

import numpy as np
import pandas as pd
import pytest

from tests.reading.helpers import codes, read
from tests.simulate import patients

N = 120
PEOPLE = patients(N).drop(columns="patient")


def visits(seed=0):
    """One to five rows for each patient, who is the index. Every measurement varies."""
    rng = np.random.default_rng(seed)
    rows = PEOPLE.loc[PEOPLE.index.repeat(rng.integers(1, 6, N))]
    return rows.assign(
        bmi=(rows.bmi + rng.normal(0, 0.4, len(rows))).round(1),
        glucose=(rows.glucose + rng.normal(0, 4, len(rows))).round(),
        crp=(rows.crp * rng.lognormal(0, 0.2, len(rows))).round(1),
    )


def signs(width, share, rows=400):
    rng = np.random.default_rng(width)
    table = pd.DataFrame(rng.random((rows, width)) < share).add_prefix("sign")
    return table.assign(outcome=rng.random(rows) < 0.2 + 0.3 * table.sign0)


def split_patients(reading, table):
    return (pd.Series(reading.cohort.groups).groupby(table.index).nunique() > 1).sum()


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("numbered", [False, True])
def test_visits_without_an_identifier_are_joined(shuffled, numbered):
    table = visits()
    table = table.assign(visit=table.groupby(level=0).cumcount()) if numbered else table
    table = table.sample(frac=1, random_state=0) if shuffled else table
    reading = read(table)
    assert split_patients(reading, table) == 0
    assert reading.cohort.patients > 0.7 * N
    assert "age" in codes(reading)["repeated-patients"].columns
    assert reading.excluded == {}


def test_copies_with_a_little_noise_in_every_column_are_joined():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(N, 8))).assign(outcome=PEOPLE.outcome)
    table = pd.concat([rows, rows]).sample(frac=1, random_state=0)
    table.iloc[:, :8] += rng.normal(0, 0.03, (2 * N, 8))
    np.testing.assert_array_equal(read(table).cohort.groups, pd.factorize(table.index)[0])


def test_loosely_alike_neighbours_are_pointed_out():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 5)).repeat(6, axis=0) + rng.normal(0, 0.5, (360, 5))
    reading = read(pd.DataFrame(values).assign(outcome=rng.random(360) < 0.5))
    assert "--group" in codes(reading)["possible-groups"].advice


@pytest.mark.parametrize("seed", range(8))
def test_strangers_stay_apart_however_the_table_is_sorted(seed):
    table = patients(60 * (1 + seed), seed).drop(columns="patient")
    table = table.assign(born=2024 - table.age, mmol=(table.glucose / 18).round(1))
    table = table.sort_values(["outcome", "sex", "smoker", "age"][seed % 4 :])
    reading = read(table)
    assert reading.cohort.patients == len(table)
    assert "possible-groups" not in codes(reading)


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        (np.arange(1, N + 1), "identifier"),
        (np.random.default_rng(0).choice(10**6, N, replace=False), "identifier"),
        (pd.date_range("1940", periods=N, freq="97D").strftime("%d/%m/%Y"), "date"),
    ],
)
def test_a_column_with_a_meaningless_name_tells_patients(labels, reason):
    table = visits().sample(frac=1, random_state=0)
    table = table.assign(k=np.asarray(labels)[table.index])
    if reason == "identifier":  # Not even age and sex stay the same.
        table["age"] += table.groupby(level=0).cumcount()
        table = table.drop(columns=["sex", "smoker"])
    reading = read(table)
    assert (reading.cohort.patients, reading.excluded) == (N, {"k": reason})


def test_age_under_another_name_is_no_identifier_among_visits():
    assert read(visits().rename(columns={"age": "edad"})).excluded == {}


def test_a_postcode_or_a_placeholder_joins_nobody(tmp_path):
    table = PEOPLE.assign(zip=10000 + PEOPLE.index % 30, mrn=(PEOPLE.index % 8 > 0) * PEOPLE.index)
    table.to_csv(path := tmp_path / "table.csv", index=False)
    assert read(path).cohort.patients == N


def test_sites_that_reuse_numbers_have_different_patients_but_transfers_are_one():
    table = PEOPLE.assign(site=np.repeat(list("ABC"), 40), subject=PEOPLE.index % 40)
    assert read(table).cohort.patients == N
    moved = visits().assign(subject=lambda t: t.index, site=lambda t: np.arange(len(t)) % 3)
    assert read(moved).cohort.patients == N


def test_matched_pairs_count_in_both_classes():
    reading = read(PEOPLE.assign(pair=PEOPLE.index // 2, outcome=PEOPLE.index % 2), group="pair")
    assert "rare-outcome" not in codes(reading)
    assert "60 of them" in codes(reading)["small-sample"].message


@pytest.mark.parametrize(("width", "share"), [(8, 0.15), (16, 0.1), (30, 0.05)])
def test_copies_among_a_few_signs(width, share):
    table = signs(width, share)
    assert read(table).cohort.patients == 400
    for copied in (pd.concat([table] * 2), pd.concat([table, *[table[table.outcome]] * 3])):
        assert 380 <= read(copied).cohort.patients <= 400
