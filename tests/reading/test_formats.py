"""One table, saved in every usual way, gives one cohort."""

import csv
import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlwt

from tests.reading.helpers import assert_same, codes, column, outcomes, read, score
from tests.simulate import patients
from workup.core.errors import DataError, OptionError
from workup.reading import limits

TABLE = patients(120).assign(
    bmi=lambda t: t.bmi.mask(t.index % 11 == 0),
    platelets=lambda t: (t.glucose * 2113).astype(int) + t.age,
    delta=lambda t: (t.crp - 5).round(1),
    diabetic=lambda t: t.age % 3 == 0,
    ward=["Süd", "Nord", "Côte"] * 40,
    seen=pd.date_range("2020-01-03", periods=120, freq="3D"),
)
TEXT = TABLE.to_csv(index=False)
HEADER, BODY = TEXT.split("\n", 1)
GERMAN = TABLE.assign(platelets=[f"{n:,}".replace(",", ".") for n in TABLE.platelets])

WRITTEN = {
    "plain": TEXT,
    "windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old mac": TEXT.replace("\n", "\r"),
    "byte order mark": TEXT.encode("utf-8-sig"),
    "unicode text": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "decimal commas": GERMAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "thousands": TABLE.assign(platelets=[f"{n:,}" for n in TABLE.platelets]).to_csv(index=False),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "spaces": TABLE.to_csv(index=False, sep=" ", na_rep="NA").replace(" ", "   "),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "padded": TEXT.replace(",", " , "),
    "told separator": "sep=;\n" + TEXT.replace(",", ";"),
    "title": "Clinic extract, March\nPatients:,120\n\n" + TEXT,
    "title in cells": "Outcome" + "," * 12 + "\n" + "," * 12 + "\n" + TEXT,
    "group names": "Who,,,Measured,,,,,,,,,\n" + TEXT,
    "units": HEADER + "\n,years,,kg/m2,mg/dL,mg/L,,,,,,,\n" + BODY,
    "totals": TEXT + "Total,7492,,3085,13552,698,,,1,2,,,\n\nSource: the registry\n",
    "empty lines": HEADER + "\n\n" + BODY + ",,,,,,,,,,,,\n  \n",
    "joined files": "\n".join([*TEXT.split("\n")[:50], HEADER, *TEXT.split("\n")[50:]]),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "index": TABLE.to_csv(),
    "row names": TABLE.iloc[:, 1:].to_csv(index_label=False),
    "gzip": gzip.compress(TEXT.encode()),
}


def _xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("patients")
    for i, row in enumerate(csv.reader(TEXT.splitlines())):
        for j, cell in enumerate(row):
            sheet.write(i, j, float(cell) if cell.replace(".", "").isdigit() else cell)
    book.save(path)


def _zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", TEXT)


AS_TEXT = TABLE.astype({"diabetic": str})
SAVED = {
    "xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=3, startcol=2),
    "xls": _xls,
    "parquet": TABLE.astype({"crp": "float32", "sex": "category"}).to_parquet,
    "feather": TABLE.to_feather,
    "json": lambda path: TABLE.to_json(path, orient="records", date_format="iso"),
    "sav": lambda path: pyreadstat.write_sav(AS_TEXT, path),
    "dta": lambda path: pyreadstat.write_dta(AS_TEXT, path),
    "zip": _zip,
    "csv.xz": lambda path: TABLE.to_csv(path, index=False),
    "csv.bz2": lambda path: TABLE.to_csv(path, index=False),
}
FRAMES = {
    "polars": lambda: pl.from_pandas(TABLE),
    "lazy": lambda: pl.from_pandas(TABLE).lazy(),
    "nullable": TABLE.convert_dtypes,
    "arrow": lambda: TABLE.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda: TABLE.astype(object),
    "indexed": lambda: TABLE.set_index("patient"),
    "categorical": lambda: TABLE.astype({"smoker": pd.CategoricalDtype(TABLE.smoker.unique())}),
    "records": lambda: TABLE.to_dict("records"),
}


@pytest.fixture(scope="module")
def reference():
    return read(TABLE)


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_reads_alike(source, reference):
    assert_same(read(source), reference)
    np.testing.assert_array_equal(score(reference, source).x, reference.cohort.x)


def test_the_reference_holds_the_values_of_the_table(reference):
    assert reference.excluded == {"patient": "identifier", "seen": "date"}
    for name in ("age", "bmi", "platelets", "delta"):
        np.testing.assert_array_equal(column(reference, name)[1], TABLE[name])
    assert column(reference, "ward")[0].levels == ("Côte", "Nord", "Süd")


@pytest.mark.parametrize("form", WRITTEN)
def test_text(form, reference, tmp_path):
    assert_reads_alike(saved(tmp_path, WRITTEN[form]), reference)


@pytest.mark.parametrize("suffix", SAVED)
def test_other_files(suffix, reference, tmp_path):
    SAVED[suffix](path := tmp_path / f"table.{suffix}")
    assert_reads_alike(path, reference)


@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind, reference):
    assert_reads_alike(FRAMES[kind](), reference)


@pytest.mark.parametrize("form", ["totals", "empty lines", "decimal commas", "joined files"])
def test_blocks_leave_no_seams(form, reference, tmp_path, monkeypatch):
    monkeypatch.setattr("workup.reading.formats.grid.block_rows", lambda columns: 30)
    assert_reads_alike(saved(tmp_path, WRITTEN[form]), reference)


@pytest.mark.parametrize("columns", [list(TABLE), ["sex", "smoker", "outcome"], ["age", "outcome"]])
def test_without_a_header_no_row_is_lost(columns, tmp_path):
    path = saved(tmp_path, TABLE[columns].to_csv(index=False, header=False))
    reading = read(path, target=f"column{columns.index('outcome') + 1}")
    assert len(reading.cohort) == len(TABLE)
    assert "no-header" in codes(reading)


@pytest.mark.parametrize(
    "header", ["2019,2020,2021,outcome", "0,1,2,3", "400.5,410.5,420.5,outcome", ",,,outcome"]
)
def test_a_header_of_numbers_is_a_header(header, tmp_path):
    body = TABLE[["age", "glucose", "crp", "outcome"]].to_csv(index=False, header=False)
    reading = read(saved(tmp_path, f"{header}\n{body}"), target=header.split(",")[-1])
    np.testing.assert_array_equal(reading.cohort.x[:, 0], TABLE.age)


@pytest.mark.parametrize("last", ["total,71,0", "Max,71,1", "average,,1"])
def test_a_last_patient_is_not_taken_for_totals(last, tmp_path):
    rows = [f"partial,{30 + n},{n % 2}" for n in range(20)]
    text = "\n".join(["surgery,age,outcome", *rows, last])
    assert len(read(saved(tmp_path, text)).cohort) == 21
    assert read(saved(tmp_path, text + "\nSum,861,11")).flow == {"read": 21}


def test_repeated_and_empty_names_are_made_distinct(tmp_path):
    text = TEXT.replace("patient,age,sex,bmi,glucose,crp", "patient, age ,,lab,lab,lab_2", 1)
    names = read(saved(tmp_path, text)).cohort.schema.names
    assert names[:5] == ["age", "column3", "lab", "lab_3", "lab_2"]


def test_the_sheet_with_the_outcome_is_chosen(tmp_path, reference):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"variable": list(TABLE), "meaning": "x"}).to_excel(book, sheet_name="key")
        TABLE.to_excel(book, sheet_name="2023", index=False)
        TABLE[:80].to_excel(book, sheet_name="Later", index=False)
    assert_same(read(path), reference)
    assert len(read(path, sheet="later").cohort) == 80
    with pytest.raises(OptionError, match="Did you mean 'Later'"):
        read(path, sheet="latr")


def test_value_labels_name_categories_and_gaps(tmp_path):
    table = patients(150)
    coded = table.assign(
        smoker=table.smoker.map({"never": 1, "former": 2, "current": 3}),
        outcome=table.outcome.map({"Yes": 1, "No": 2}),
        age=table.age.mask(table.index < 2, 120),
    )
    labels = {
        "smoker": {1: "never", 2: "former", 3: "current"},
        "outcome": {1: "Yes", 2: "No"},
        "age": {120: "Refused"},
    }
    path = tmp_path / "table.sav"
    measure = {"smoker": "ordinal"}
    pyreadstat.write_sav(coded, path, variable_value_labels=labels, variable_measure=measure)
    reading = read(path)
    smoker, _ = column(reading, "smoker")
    assert (smoker.levels, smoker.ordered) == (("never", "former", "current"), True)
    assert np.isnan(column(reading, "age")[1]).sum() == 2
    np.testing.assert_array_equal(reading.cohort.y, table.outcome == "Yes")
    for new in (path, coded):
        np.testing.assert_array_equal(score(reading, new).x, reading.cohort.x)
        np.testing.assert_array_equal(outcomes(reading, new), reading.cohort.y)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\n\n", "is empty"),
        ("a.csv", HEADER, "no rows"),
        ("a.csv", TEXT.replace("P0-00050", '"P0-00050'), "quotation mark"),
        ("a.csv", TEXT.replace("P0-00110", "P0,00110"), "Row 111 has 14 cells"),
        ("a.csv", bytes(range(256)) * 20, "not a kind of table"),
        ("a.xls", "<html><table></table></html>", "not a kind of table"),
        ("a.csv.gz", gzip.compress(TEXT.encode())[:-40], "copied whole"),
        ("a.xlsx", b"PK\x03\x04 broken", "copied whole"),
        ("a.xls", b"\xd0\xcf\x11\xe0 broken", "cannot be read"),
        ("a.parquet", b"PAR1 broken", "cannot be read"),
        ("a.dta", b"broken", "cannot be read"),
        ("a.json", "{broken", "not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_a_broken_file_is_refused_with_its_cause(name, content, cause, tmp_path):
    with pytest.raises(DataError, match=cause):
        read(saved(tmp_path, content, name))


def test_a_misspelt_path_gets_the_nearest_name(tmp_path):
    saved(tmp_path, TEXT)
    with pytest.raises(DataError, match=r"Did you mean 'table\.csv'"):
        read(tmp_path / "tabel.csv")


@pytest.mark.parametrize(
    ("limit", "value", "noun"),
    [
        ("MOST_BYTES", 6000, "bytes"),
        ("MOST_ROWS", 100, "rows"),
        ("MOST_COLUMNS", 10, "columns"),
        ("MOST_CELLS", 1000, "cells"),
    ],
)
@pytest.mark.parametrize("suffix", ["csv.xz", "xlsx", "parquet", "sav"])
def test_limits_hold_in_every_format(limit, value, noun, suffix, tmp_path, monkeypatch):
    SAVED[suffix](path := tmp_path / f"table.{suffix}")
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(DataError, match=f"more than {value:,} {noun}"):
        read(path)


def test_a_stray_cell_in_the_far_corner_is_refused_before_memory_is_taken(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "outcome", 1
    book.save(path := tmp_path / "corner.xlsx")
    with pytest.raises(DataError, match="cells"):
        read(path)
