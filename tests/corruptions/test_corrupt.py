"""A damaged copy of a table."""

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from workup.api.corrupt import corrupt
from workup.cli import main
from workup.cli.corrupt import corrupt as command
from workup.core.errors import OptionError, OutputError
from workup.core.options.reading import ReadOptions
from workup.corruptions import KINDS, OF_PREDICTORS
from workup.outcomes.classes.outcome import Classes

TABLE = simulate.patients(200)


@pytest.fixture
def source(tmp_path):
    TABLE.to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


def damaged(source, **options):
    out = source.with_name("out.csv")
    corrupt(source, **{"target": "outcome", "out": out, **options})
    return pd.read_csv(out)


@pytest.mark.parametrize("kind", [c.kind for c in (*Classes.corruptions, *OF_PREDICTORS)])
def test_every_kind_writes_a_seeded_copy_that_keeps_its_identifiers(source, kind):
    copy = damaged(source, kind=kind, level=0.3)
    assert not copy.equals(TABLE)
    assert copy.patient.equals(TABLE.patient)
    assert copy.outcome.equals(TABLE.outcome) != KINDS[kind].changes_outcome
    assert set(copy.sex.dropna()) <= {"female", "male"}
    assert copy.equals(damaged(source, kind=kind, level=0.3))
    damaged(source, kind=kind, level=0)
    assert source.with_name("out.csv").read_text() == source.read_text()


def test_only_the_named_column_changes_and_whole_numbers_stay_whole(source):
    copy = damaged(source, kind="unit-error", level=0.1, columns="AGE")
    assert copy.drop(columns="age").equals(TABLE.drop(columns="age"))
    assert (copy.age == 10 * TABLE.age).sum() == 20
    assert copy.age.dtype == TABLE.age.dtype
    assert not copy.equals(damaged(source, kind="unit-error", level=0.1, columns="age", seed=1))


def test_dropped_columns_leave_the_table(source):
    copy = damaged(source, kind="drop-columns", level=0.5, columns=["crp", "age"])
    assert copy.equals(TABLE.drop(columns="crp"))


def test_rows_without_an_outcome_stay_and_merged_outcomes_keep_their_spelling():
    grade = np.where(TABLE.outcome == "Yes", 1 + TABLE.age % 3, 0)
    table = TABLE.assign(outcome=pd.Series(grade).astype(str).mask(TABLE.index < 5))
    table.index = table.index[::-1]
    copy = corrupt(table, target="outcome", positive=[1, 2, 3], kind="flip-labels", level=1)
    before, after = table.outcome.to_numpy()[5:], copy.outcome.to_numpy()[5:]
    assert copy.outcome.isna().tolist() == [True] * 5 + [False] * 195
    assert ((before == "0") != (after == 0)).all()
    assert set(after) == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "nosie", "level": 1}, "Did you mean 'noise'"),
        ({"kind": "noise", "level": 1, "factor": 18}, "has no factor"),
        ({"kind": "noise"}, "needs a level"),
        ({"kind": "missing", "level": 20}, "from 0 to 1"),
        ({"kind": "noise", "level": 0, "columns": ["patient"]}, "no predictor 'patient'"),
        ({"kind": "flip-labels", "level": 0.1, "columns": ["age"]}, "changes the outcome"),
    ],
)
def test_a_bad_request_writes_nothing(source, options, message):
    with pytest.raises(OptionError, match=message):
        damaged(source, **options)
    assert not source.with_name("out.csv").exists()


def test_the_table_itself_is_never_overwritten(source):
    with pytest.raises(OutputError, match="is an input"):
        corrupt(source, target="outcome", kind="noise", level=1, out=source)
    assert pd.read_csv(source).equals(TABLE)


def test_decimal_commas_stay_commas(source):
    TABLE.to_csv(source, index=False, sep=";", decimal=",")
    damaged(source, kind="unit-error", level=0.5, factor=0.5, columns="bmi")
    ratio = pd.read_csv(source.with_name("out.csv"), decimal=",").bmi / TABLE.bmi
    assert ratio.round(9).value_counts().to_dict() == {1: 100, 0.5: 100}


def test_very_small_and_large_numbers_are_written_in_full(source):
    for factor, expected in ((1e-9, r"0\.0000000\d\d?"), (1e9, r"\d\d0{9}")):
        damaged(source, kind="unit-error", level=1, factor=factor, columns="age")
        assert pd.read_csv(source.with_name("out.csv"), dtype=str).age.str.fullmatch(expected).all()


def test_the_command_names_every_kind_and_says_what_it_did(source, capsys):
    out = source.with_name("out.parquet")
    command(source, kind="flip-labels", level=0.1, out=out, options=ReadOptions(target="outcome"))
    changed = (pd.read_parquet(out).outcome != TABLE.outcome).sum()
    assert f"with 10% wrong labels: {changed} cells changed" in capsys.readouterr().out
    main(["corrupt", "--help"])
    assert set(KINDS) <= set(capsys.readouterr().out.replace(",", " ").replace(".", " ").split())


@pytest.mark.parametrize("as_text", [False, True])
def test_a_kept_date_stays_a_date(as_text):
    table = simulate.patients(60)
    seen = pd.Series(pd.date_range("2020-01-01", periods=60, freq="3D")[table.glucose.argsort()])
    table["seen"] = seen.astype(str) if as_text else seen
    copy = corrupt(table, target="outcome", keep="seen", kind="drift", level=1, columns="seen")
    moved = (pd.to_datetime(copy.seen) - seen).dt.days
    assert moved.to_numpy() == pytest.approx(seen.std().days, abs=1.5)
