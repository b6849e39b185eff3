"""A sheet is read as it is shown, and what it hides is named."""

import re
import struct
import zipfile

import numpy as np
import openpyxl
import pytest
import xlwt

from tests.reading.helpers import assert_same, codes, column, read, score
from tests.simulate import patients
from workup.core.errors import DataError
from workup.reading.formats import Source

TABLE = patients(120)[["age", "glucose", "outcome"]].assign(ki67=np.arange(120) * 7 % 97)
TYPED = TABLE.assign(ki67=["<5%" if share < 5 else f"{share}%" for share in TABLE.ki67])
STORED = TABLE.assign(ki67=["<5%" if share < 5 else share / 100 for share in TABLE.ki67])


def rows(table):
    return [list(table), *table.astype(object).to_numpy().tolist()]


def workbook(cells, book=None, title="data"):
    sheet = book.create_sheet(title) if book else openpyxl.Workbook().active
    for row in cells:
        sheet.append(row)
    return sheet.parent, sheet


def saved(book, folder):
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def archive(path, parts):
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in parts.items():
            packed.writestr(name, content)


def rewrite(path, change):
    with zipfile.ZipFile(path) as packed:
        parts = dict(change(name, packed.read(name)) for name in packed.namelist())
    archive(path, parts)


# Each writer starts at B2, formats ki67 as per cent, and hides glucose and the first patient.


def _xlsx(path):
    book, sheet = workbook([[], *([None, *row] for row in rows(STORED))])
    for cell in sheet["E"]:
        cell.number_format = "0%"
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
    sheet.row_dimensions[500].hidden = sheet.column_dimensions["H"].hidden = True
    book.save(path)


def _flat(path):
    _xlsx(path)
    rewrite(path, lambda name, part: (name.removeprefix("xl/"), part.replace(b"xl/", b"")))


def _terse(path):
    """With prefixed tags, and no position for a cell that follows another."""

    def change(name, part):
        if "worksheets/" in name:
            part = re.sub(rb'<c r="[CDE]\d{1,3}"', b"<c", part.replace(b'<c r="E1"', b"<c r='E1'"))
            part = re.sub(rb"<(/?)", rb"<\1x:", part).replace(b"xmlns=", b"xmlns:x=")
        return name, part

    _xlsx(path)
    rewrite(path, change)


def _xls(path):
    book, percent = xlwt.Workbook(), xlwt.easyxf(num_format_str="0.0%")
    sheet = book.add_sheet("data")
    for i, row in enumerate(rows(STORED), 1):
        for j, cell in enumerate(row, 1):
            sheet.write(i, j, cell, percent if j == 4 else xlwt.Style.default_style)
    sheet.row(2).hidden = sheet.col(2).hidden = True
    book.save(path)


def _ods(path):
    def cell(value, kind):
        if isinstance(value, str):
            text = f"<text:p>{value.replace('<', '&lt;')}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'

    kinds = ["float", "float", "float", "percentage"]
    body = "".join(
        f'<table:table-row table:visibility="{"filter" if i == 1 else "visible"}">'
        f"<table:table-cell/>{''.join(map(cell, row, kinds))}</table:table-row>"
        for i, row in enumerate(rows(STORED))
    )
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
        '<table:table-column table:number-columns-repeated="2"/>'
        '<table:table-column table:visibility="collapse"/>'
        f"<table:table-row><table:table-cell/></table:table-row>{body}"
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    archive(path, {"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def _xlsb(path):
    def record(kind, form="", *values, text=()):
        content = struct.pack(f"<{form}", *values)
        content += b"".join(struct.pack("<I", len(t)) + t.encode("utf-16-le") for t in text)
        code = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*code, len(content)]) + content

    def links(**targets):
        each = (f'<Relationship Id="{k}" Type="a/{k}" Target="{t}"/>' for k, t in targets.items())
        return f"<Relationships>{''.join(each)}</Relationships>"

    sheet = record(129) + record(148, "4I", 1, 121, 1, 4) + record(60, "4IH", 2, 2, 0, 0, 1)
    sheet += record(145)
    for i, row in enumerate(rows(STORED), 1):
        sheet += record(0, "I7xB5x", i, 0x10 if i == 2 else 0)
        for j, cell in enumerate(row, 1):
            if isinstance(cell, str):
                sheet += record(6, "II", j, 0, text=[cell])
            elif j == 4 and i % 2:
                sheet += record(16, "Id", 1, cell)
            else:
                sheet += record(5, "IId", j, int(j == 4), cell)
    styles = record(617, "I", 2) + record(47, "HH12x", 0, 0) + record(47, "HH12x", 0, 9)
    book = record(156, "II", 0, 1, text=["worksheet", "data"]) + record(144) + record(132)
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": links(officeDocument="xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/a.bin", styles="styles.bin"),
        "xl/workbook.bin": book,
        "xl/styles.bin": styles + record(618),
        "xl/worksheets/a.bin": sheet + record(146) + record(130),
    }
    archive(path, parts)


@pytest.mark.parametrize("write", [_xlsx, _flat, _terse, _xls, _ods, _xlsb])
def test_per_cent_and_hidden_cells_in_every_format(write, tmp_path):
    write(path := tmp_path / "book")
    reading, typed = read(path), read(TYPED)
    assert_same(reading, typed)
    np.testing.assert_array_equal(column(reading, "ki67")[1], TABLE.ki67.mask(TABLE.ki67 < 5, 2.5))
    np.testing.assert_array_equal(score(typed, path).x, typed.cohort.x)
    assert "1 hidden row," in codes(reading)["hidden-rows"].message
    assert codes(reading)["hidden-columns"].columns == ("glucose",)


def test_no_seams_between_pieces_of_a_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr("workup.reading.formats.sheets.xlsx._CHUNK", 97)
    for write in (_xlsx, _terse):
        write(path := tmp_path / "book.xlsx")
        assert_same(read(path), read(TYPED))


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("0%", 0.07, "7%"),
        ("0%", 0.4567, "45.67%"),
        ("#,##0.0 %;[Red]-0.0 %", -1.5, "-150%"),
        ('0"%"', 45, "45%"),
        ("0\\%", 45, "45%"),
        ("0.00_%", 0.45, "0.45"),
        ("0%", True, "True"),
        ("0%", "n/a", "n/a"),
    ],
)
def test_number_formats(code, value, shown, tmp_path):
    book, sheet = workbook([["age", "share"], [50, value]])
    sheet["B2"].number_format = code
    table = Source(saved(book, tmp_path), expected=["age", "share"]).read()
    assert table.columns["share"].distinct == [shown]


def test_a_hidden_sheet_is_read_only_for_want_of_another(tmp_path):
    book, old = workbook(rows(patients(600)))
    _, final = workbook(rows(TABLE), book, "final")
    old.sheet_state, book.active = "hidden", 1
    path = saved(book, tmp_path)
    assert [len(read(path, sheet=sheet).cohort) for sheet in (None, "1", "Sheet")] == [
        120,
        120,
        600,
    ]
    assert len(score(read(TABLE[["age", "outcome"]]), path)) == 120
    final["C1"] = "other"
    assert codes(read(saved(book, tmp_path)))["sheet-chosen"].level == "warning"


def test_patients_on_a_second_sheet_are_not_left_out_in_silence(tmp_path):
    book, _ = workbook(rows(TABLE[:100]))
    workbook(rows(TABLE[100:]), book, "south")
    with pytest.raises(DataError, match="'Sheet' and 'south' have much the same columns"):
        read(saved(book, tmp_path))
    assert len(read(saved(book, tmp_path), sheet="Sheet").cohort) == 100


def test_a_long_codebook_is_not_taken_for_the_table(tmp_path):
    listed = [[name, f"What {name} means"] for name in [*TABLE, *(f"v{k}" for k in range(2000))]]
    book, _ = workbook(listed)
    workbook(rows(TABLE), book)
    assert_same(read(saved(book, tmp_path)), read(TABLE))


@pytest.mark.parametrize("result", [b"<v/>", b"", b"<v>0</v>"])
def test_formulas_without_results(result, tmp_path):
    book, _ = workbook(rows(TABLE.assign(ki67="=A2*2")))
    path = saved(book, tmp_path)
    rewrite(path, lambda name, part: (name, re.sub(rb"<v ?/>|<v></v>", result, part)))
    reading = read(path)
    assert reading.excluded == {"ki67": "empty"}
    assert codes(reading)["uncomputed-formulas"].columns == ("ki67",)
    with pytest.raises(DataError, match="formulas in ki67 were saved without results"):
        score(read(TABLE), path)


def test_formulas_with_results_are_values_even_if_empty(tmp_path):
    book, _ = workbook(rows(TABLE.assign(ki67=["=0", "=7", '=""'] * 40)))
    path = saved(book, tmp_path)

    def computed(name, part):
        part = re.sub(rb"<f>(\d)</f>(<v ?/>|<v></v>)", rb"<f>\1</f><v>\1</v>", part)
        return name, part.replace(b'><f>""', b' t="str"><f>""')

    rewrite(path, computed)
    table = Source(path, expected=["ki67"]).read()
    assert (table.columns["ki67"].distinct, table.notes) == (["0", "7", ""], ())


def test_merged_cells_in_the_header_and_below_it(tmp_path):
    header = [["patient", "Clinic", None, "Home", None, None], [None, "SBP", "HR", "SBP", "T"]]
    header[1].append("outcome")
    book, sheet = workbook([*header, *([f"P{k // 3}", 120, 70, 125, 37, k % 2] for k in range(30))])
    for span in ("A1:A2", "B1:C1", "D1:E1", *(f"A{k}:A{k + 2}" for k in range(3, 33, 3))):
        sheet.merge_cells(span)
    table = Source(saved(book, tmp_path), expected=["outcome"]).read()
    names = ["patient", "Clinic SBP", "Clinic HR", "Home SBP", "Home T", "outcome"]
    assert list(table.columns) == names
    assert table.frame(["patient"]).patient.tolist() == [f"P{k // 3}" for k in range(30)]


def test_patients_in_columns_under_a_merged_outcome(tmp_path):
    table = TABLE.sort_values("outcome")
    first = int((table.outcome == table.outcome.iloc[0]).sum())
    book, _ = workbook([["Read me"], ["The data are on the next sheet"]])
    _, sheet = workbook(zip(*rows(table), strict=True), book)
    for start, end in ((2, first + 1), (first + 2, 121)):
        sheet.merge_cells(start_row=3, end_row=3, start_column=start, end_column=end)
    assert_same(read(saved(book, tmp_path)), read(table))
