"""Tables out, and the check command."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.simulate import patients
from workup.api.check import check
from workup.cli.check import check as command
from workup.core.errors import OptionError, OutputError
from workup.core.options.reading import ReadOptions
from workup.reading.writing import csv_bytes, write_table


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "+cmd", "-a", "@SUM(A1)", " =2", "\t=3", "-3.5", "a=b", "x\n=4"]
    frame = pd.DataFrame({"=name": cells, "kind": pd.Categorical(cells), "change": -1.5})
    back = pd.read_csv(io.BytesIO(csv_bytes(frame)))
    assert list(back) == ["'=name", "kind", "change"]
    assert back.kind.tolist() == back["'=name"].tolist() == [f"'{c}" for c in cells[:6]] + cells[6:]
    assert (back.change == -1.5).all()
    assert csv_bytes(pd.DataFrame({"a": ["x\r=4"]}), header=False) == b'"x\n=4"\n'


@pytest.mark.parametrize("columns", [slice(None), slice(1), slice(-1, None), slice(0)])
def test_every_kind_of_column_is_written_as_pandas_writes_it(columns, monkeypatch):
    monkeypatch.setattr("workup.reading.writing.block_rows", lambda columns: 900)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "float": [0.1, np.nan, -np.inf, -0.0, 5.0],
            "single": np.float32([0.1, np.nan, 1e-9, 2, 3]),
            "masked": pd.array([1, None, 3, 4, 2**60], dtype="Int64"),
            "masked float": pd.array([1, None, 0.5, 4, 1e20], dtype="Float64"),
            "arrow": pd.array([1.5, None, 3, 4, 5], dtype="float64[pyarrow]"),
            "whole": [1, -2, 3, 4, 2**60],
            "flag": [True, False, True, True, False],
            "day": pd.to_datetime(["2024-01-31", None, *["2025-02-01"] * 3]),
            "category": pd.Categorical(["a", None, "b,c", "a", "a"]),
            "mixed": [1, True, 1.0, None, "é"],
            "text": ['a "b"', None, "c\nd", " e", ""],
        }
    )
    frame = frame.sample(2000, replace=True, random_state=0)
    frame.insert(1, "any", rng.normal(size=2000) * 10.0 ** rng.integers(-7, 19, 2000))
    frame = frame.iloc[:, columns]
    assert csv_bytes(frame).decode() == frame.to_csv(index=False, lineterminator="\n")


def test_a_broken_character_does_not_stop_the_writing():
    assert csv_bytes(pd.DataFrame({"a": ["x\ud800"]}, dtype=object)) == b"a\nx?\n"


def test_codes_that_look_like_huge_numbers_are_kept_in_the_table():
    wells = ["12e45", *map(str, range(299))]
    assert check(patients().assign(well=wells), target="outcome").table.well.tolist() == wells


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet"])
def test_what_is_written_reads_back(suffix, tmp_path):
    write_table(patients(), path := tmp_path / f"out.{suffix}")
    pd.testing.assert_frame_equal(
        check(path, target="outcome").table, patients(), check_dtype=False
    )


def test_an_unknown_kind_of_file_is_refused_and_nothing_is_left(tmp_path):
    with pytest.raises(OutputError, match="parquet"):
        write_table(patients(), tmp_path / "out.doc")
    assert not list(tmp_path.iterdir())


def test_the_command_prints_users_text_as_it_is(tmp_path, capsys):
    table = patients().rename(columns={"bmi": "[/bold]:smile:", "patient": "<script>{0}"})
    table.to_csv(path := tmp_path / "table.csv", index=False)
    command(path, options=ReadOptions(target="outcome"))
    printed = capsys.readouterr().out
    assert "[/bold]:smile:" in printed
    assert "<script>{0}" in printed
    command(path, options=ReadOptions(target="outcome"), json=True)
    summary = json.loads(capsys.readouterr().out)
    assert list(summary) == ["data", "findings"]
    assert (summary["data"]["events"], summary["data"]["positive"]) == (120, "Yes")


def test_an_unknown_keyword_gets_the_nearest():
    with pytest.raises(OptionError, match="Did you mean 'target'"):
        check(patients(), taget="outcome")
