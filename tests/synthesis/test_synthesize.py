"""The shareable table, as a user gets it."""

import pickle

import numpy as np
import pandas as pd
import pytest

import workup
from tests import simulate
from workup.api.synthesize import synthesize
from workup.cli import main
from workup.core.errors import DataError, OptionError, WorkupError


@pytest.fixture
def real():
    table = simulate.patients()
    table.loc[::7, "bmi"] = np.nan
    table.loc[3, "smoker"], table.loc[4, "age"], table.loc[5, "crp"] = "hookah", 103, 87.3
    return table[["outcome", *table.columns[:-1]]]


@pytest.mark.parametrize("generator", ["copula", "cart", "smote"])
def test_the_file_has_the_users_columns_and_nothing_that_points_to_a_patient(
    real, tmp_path, generator
):
    found = synthesize(
        real,
        target="outcome",
        generator=generator,
        rows=900,
        out=tmp_path / "s.csv",
        allow_disclosure=generator != "copula",
    )
    made = pd.read_csv(tmp_path / "s.csv")
    assert list(made) == [name for name in real if name != "patient"]
    assert len(made) == 900
    assert made.outcome.value_counts().to_dict() == (3 * real.outcome.value_counts()).to_dict()
    assert (
        set(made.smoker.dropna())
        == set(found.table.smoker.cat.categories)
        == set(real.smoker) - {"hookah"}
    )
    assert made.age.dtype.kind == "i"
    assert made.bmi.equals(made.bmi.round(1))
    assert made.bmi.isna().mean() == pytest.approx(1 / 7, abs=0.04)
    for name in ("age", "bmi", "glucose", "crp"):
        assert (real[name] >= made[name].max()).sum() >= 5
        assert (real[name] <= made[name].min()).sum() >= 5
    assert made.merge(real, on=list(made.columns[1:])).empty
    assert "hookah" not in repr(found)
    assert "not anonymous" in repr(found)


def test_rows_between_neighbours_come_with_a_warning(real):
    assert "show who was in the table" in repr(
        synthesize(real, target="outcome", generator="smote", allow_disclosure=True)
    )


def test_the_seed_decides_and_one_row_will_do(real):
    first, again, other = (synthesize(real, target="outcome", rows=1, seed=s) for s in (1, 1, 2))
    assert first.table.equals(again.table)
    assert not first.table.equals(other.table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": 0}, "whole number"),
        ({"rows": 10**12}, "memory"),
        ({"generator": "oversample"}, "whole table"),
        ({"generator": "cupola"}, "Did you mean 'copula'"),
    ],
)
def test_bad_options_are_refused(real, options, message):
    with pytest.raises(OptionError, match=message):
        synthesize(real, target="outcome", **options)


def test_the_real_table_is_never_overwritten(real, tmp_path):
    path = tmp_path / "real.csv"
    real.to_csv(path, index=False)
    before = path.read_bytes()
    with pytest.raises(WorkupError):
        synthesize(path, target="outcome", out=path)
    assert path.read_bytes() == before


def test_an_outcome_of_four_patients_is_refused(real):
    with pytest.raises(DataError):
        synthesize(real.assign(outcome=["Yes"] * 4 + ["No"] * 296), target="outcome")


def test_the_command_writes_the_table_and_prints_its_checks(real, tmp_path, capsys):
    real.to_csv(tmp_path / "real.csv", index=False)
    command = ["synthesize", str(tmp_path / "real.csv"), "--target", "outcome", "--drop", "crp"]
    assert main([*command, "--rows", "50", "--out", str(tmp_path / "made.parquet")]) == 0
    assert pd.read_parquet(tmp_path / "made.parquet").shape == (50, 6)
    assert b"hookah" not in (tmp_path / "made.parquet").read_bytes()
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("Fidelity", "Privacy", "patient (identifier)"))
    assert main([*command, "--generator", "gan", "--out", str(tmp_path / "no.csv")]) == 2
    assert not (tmp_path / "no.csv").exists()


def test_a_kept_date_stays_a_date_and_a_small_outcome_is_warned_of():
    table = simulate.patients(40).drop(columns="patient")
    table["seen"] = pd.date_range("2020-01-01", periods=40, freq="3D")[table.glucose.argsort()]
    made = synthesize(table, target="outcome", keep="seen")
    assert pd.to_datetime(made.table.seen).between(table.seen.min(), table.seen.max()).all()
    assert "come close to their values" in repr(made)


def test_the_result_carries_no_real_patient_along():
    real = simulate.patients()
    assert real.patient[0].encode() not in pickle.dumps(workup.synthesize(real, target="outcome"))
