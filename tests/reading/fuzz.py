"""Seeded generators of odd tables, files, dictionaries and options."""

import csv
import gzip
import io
import json
import re
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import xlwt

from tests.reading import layouts

ODD = [
    *("", " ", "?", "NA", "-", "+", "++", "0", "1", "-0", "-1", "2", "99", "999", "007", "1.0"),
    *("1,5", "1.234", "1,234", "1 234,5", "<5", ">1e3", "(3)", "5%", "72 kg", "3 mmol/L", "38+2"),
    *("1e30", "1e-320", "1e400", "inf", "-inf", "nan", "9" * 30, "9" * 5000, "٣", "²", "½", "Ⅳ"),
    *("2020-01-31", "31/01/2020", "01/02/03", "0000-00-00", "9999-12-31", "0001-01-01", "25:61"),
    *("2020-01-31T10:00+25:00", "20200131", "Total", "yes", "No", "unknown", "undetectable"),
    *('"', "'", ",", ";", "\t", "\n", "|", "=", "=1+1", "{", "}", "{0}", "[", "(", "\\", "%", "#"),
    *("\0", "\x0b", "\ufeff", "\u2028", "İß", "😀", "I21.9", "P001_2", "Ann Lee", "1 to 5", "~a"),
]
NAMES = [
    *("age", "sex", "id", "patient_id", "record_id", "name", "site", "date", "visit", "time"),
    *("months", "followup_days", "death_date", "glucose (mg/dL)", "sbp0", "sbp12", "icd10"),
    *("test", "value", "unit", "stage", "notes", "race___1", "vitals_complete", "outcome", "x"),
    *(layouts.EVENT, layouts.FORM, layouts.INSTANCE),
]
VALUES = [
    *(None, True, 0, -1, 2, 2**63 - 1, 10**400, 0.5, -0.0, 1e300, float("nan"), float("inf")),
    *(date(2020, 1, 31), datetime(1, 1, 1), time(10), [], [1, "a"], [[]], {}, {"a": {"b": 1}}),
]


def cell(rng):
    return "".join(rng.choices(ODD, k=rng.choice([1, 1, 1, 2])))


def column(rng, rows):
    few = [cell(rng) for _ in range(rng.choice([1, 2, 3, 8]))]
    scale = 10.0 ** rng.choice([-300, -3, 0, 0, 2, 4, 9, 18, 29])
    draw = rng.choice(
        [
            lambda k: rng.choice(few),
            lambda k: rng.randrange(len(few) + 1),
            lambda k: rng.gauss(1, 1) * scale,
            lambda k: round(rng.expovariate(1) * scale),
            lambda k: k // len(few),
            lambda k: f"P{k // len(few):03}{few[0]}{k % len(few)}",
            lambda k: f"{rng.randrange(200)}{rng.choice(few)}",
            lambda k: str(date(2020, 1, 1) + timedelta(rng.randrange(900))),
            lambda k: rng.choice(["mild", "moderate", "severe", "-", "++"][: len(few) + 1]),
        ]
    )
    return [draw(k) for k in range(rows)]


def grid(rng, table=None, changes=5):
    """A header and rows: a plain, a long or a REDCap table, with a few things wrong."""
    if table is None:
        table = layouts.people(rng.choice([1, 3, 12, 30, 30, 30, 45]), rng.randrange(99))
        table = rng.choice([pd.DataFrame] * 3 + [layouts.study, layouts.melted])(table)
    rows = [list(table), *table.astype(object).where(table.notna(), "").to_numpy().tolist()]
    for _ in range(rng.randrange(changes)):
        rng.choice([_add_column] * 3 + [_retype] * 3 + [_refill, _rename, _rearrange])(rng, rows)
    return rows


def _add_column(rng, rows):
    for row, value in zip(rows, [rng.choice(NAMES), *column(rng, len(rows) - 1)], strict=True):
        row.append(value)


def _refill(rng, rows):
    j = rng.randrange(len(rows[0]))
    for row, value in zip(rows[1:], column(rng, len(rows) - 1), strict=True):
        row[j] = value


def _retype(rng, rows):
    j, text = rng.randrange(len(rows[0])), cell(rng)
    for row in rng.choices(rows[1:] or rows, k=rng.choice([1, 6, len(rows)])):
        row[j] = text


def _rename(rng, rows):
    rows[0][rng.randrange(len(rows[0]))] = rng.choice([cell(rng), rng.choice(NAMES)])


def _rearrange(rng, rows):
    k, line = rng.randrange(len(rows)), [rng.choice(["", cell(rng)]) for _ in rows[0]]
    turned = list(zip(*rows, strict=True))
    options = [[line, *rows], [rows[0], line, *rows[1:]], [*rows, line], rows[k:], rows + rows[k:]]
    rows[:] = map(list, rng.choice([*options, turned]))


def damaged(rng, data):
    """Cut short, or with some bytes or numbers changed, lost or repeated."""
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(data) + 1)
        numbers = list(re.finditer(rb'(?<=")[A-Z]*\d+(?=")', data))
        if numbers and rng.random() < 0.5:
            found = rng.choice(numbers)
            new = rng.choice([b"", b"0", b"-1", b"7", b"x", b"A0", b"ZZZZ9", b"99999999999"])
            data = data[: found.start()] + new + data[found.end() :]
            continue
        new = rng.choice([b"", rng.randbytes(1), b"\xff\xff", cell(rng).encode(), data[at:][:40]])
        data = data[:at] + new + data[at + rng.choice([0, len(new), len(new), 1, 30, len(data)]) :]
    return data


def damage(rng, path):
    """In an archive, mostly one of its parts."""
    if not zipfile.is_zipfile(path) or rng.random() < 0.2:
        path.write_bytes(damaged(rng, path.read_bytes()))
        return
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([*parts, *(n for n in parts if re.search("sheets/|content|data", n))] * 2)
    with zipfile.ZipFile(path, "w") as archive:
        for each, data in (parts | {name: damaged(rng, parts[name])}).items():
            archive.writestr(each, data)


def delimited(rng, rows):
    text = io.StringIO()
    ends, quoting = rng.choice(["\n", "\r\n", "\r"]), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    options = {"delimiter": rng.choice(",,;\t| "), "lineterminator": ends, "quoting": quoting}
    csv.writer(text, **options).writerows(rows)
    start = rng.choice([""] * 6 + [f"sep={cell(rng)}\n", f"{cell(rng)}\n"])
    encoding = rng.choice(["utf-8"] * 6 + ["utf-8-sig", "utf-16", "cp1252"])
    return (start + text.getvalue()).encode(encoding, "replace")


def _csv(rng, rows, path):
    path.write_bytes(delimited(rng, rows))


def _gz(rng, rows, path):
    path.write_bytes(gzip.compress(delimited(rng, rows), mtime=0))


def _zip(rng, rows, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data.csv", delimited(rng, rows))


def _arff(rng, rows, path):
    kinds = ["numeric"] * 9 + ["string", "date", "{0,1}", "{a b", cell(rng)]
    lines = ["@relation r", *(f"@attribute {str(n)!r} {rng.choice(kinds)}" for n in rows[0])]
    is_sparse = rng.random() < 0.3
    for row in rows[1:]:
        cells = [f"{j} {v!r}" if is_sparse else repr(v) for j, v in enumerate(row)]
        lines.append(f"{{{', '.join(cells)}}}" if is_sparse else ",".join(cells))
    lines.insert(len(rows[0]) + 1, "@data")
    path.write_text("\n".join(lines), "utf-8")


def _json(rng, rows, path):
    records = [dict(zip(map(str, rows[0]), row, strict=True)) for row in rows[1:]] or [{}]
    rng.choice(records)[rng.choice(NAMES)] = rng.choice([*VALUES, "\ud800"])
    columns = {name: [record.get(name) for record in records] for name in records[0]}
    odd = columns | {rng.choice(NAMES): rng.choice([*VALUES, dict(enumerate(rows[1:]))])}
    content = rng.choice([records, records, columns, odd, rows, rng.choice(VALUES)])
    lines = records if path.suffix == ".jsonl" else [content]
    path.write_text("\n".join(json.dumps(line, default=str) for line in lines))


def frame(rng, rows):
    """With a type for each column, as a typed format has."""
    columns = {}
    for name, *values in zip(*rows, strict=True):
        is_text = any(isinstance(value, str) and value for value in values)
        typed = pd.Series(map(str, values), dtype=str) if is_text else _numbers(values)
        kinds = [None] * 6 + ["category"] + ([] if is_text else ["Float32", "datetime", "bool"])
        match rng.choice(kinds):
            case "datetime":
                typed = pd.to_datetime(typed.clip(-1e9, 1e9), unit="s")
            case "bool":
                typed = typed > 0
            case str(kind):
                typed = typed.astype(kind)
        columns[str(name)] = typed
    return pd.DataFrame(columns)


def _numbers(values):
    return pd.Series([np.nan if value == "" else float(value) for value in values])


def _arrow(rng, rows, path):
    getattr(frame(rng, rows), f"to_{path.suffix[1:]}")(path)


def _package(rng, rows, path):
    columns = {}
    for j, (name, *values) in enumerate(zip(*rows, strict=True)):
        is_text = any(isinstance(value, str) and value for value in values)
        name = name if re.fullmatch("[a-z][a-z_]{,7}", str(name)) else f"v{j}"
        columns[name] = [_printable(v)[:40] for v in values] if is_text else _numbers(values)
    table, options = pd.DataFrame(columns), {}
    if path.suffix != ".xpt" and len(numbers := table.select_dtypes("number").columns):
        name, codes = rng.choice(numbers), rng.sample([-1, 0, 1, 2, 99], 3)
        labels = {code: _printable(cell(rng))[:40] or "a" for code in codes}
        form = rng.choice(["DATE11", "TIME8", "F8.2"] if path.suffix == ".sav" else ["%td", "%tc"])
        options = rng.choice([{"variable_value_labels": {name: labels}}, {}])
        options |= rng.choice([{"variable_format": {name: form}}, {}, {}])
    getattr(pyreadstat, f"write_{path.suffix[1:].replace('xpt', 'xport')}")(table, path, **options)


def _printable(value):
    return re.sub("[\0-\x08\x0b-\x1f]", "", value) if isinstance(value, str) else str(value)


def _xlsx(rng, rows, path):
    book = openpyxl.Workbook()
    for sheet in [book.active, *(book.create_sheet() for _ in range(rng.choice([0, 0, 1])))]:
        for row in rng.choice([rows, rows, rows[:3]]):
            sheet.append([_printable(v) if isinstance(v, str) else v for v in row])
        for _ in range(rng.randrange(4)):
            at = sheet.cell(rng.randint(1, len(rows) + 1), rng.randint(1, len(rows[0]) + 1))
            at.number_format = rng.choice(["0%", "yyyy-mm-dd", "[h]:mm", "h:mm"])
            sheet.row_dimensions[at.row].hidden = rng.random() < 0.3
            sheet.column_dimensions[at.column_letter].hidden = rng.random() < 0.3
        if rng.random() < 0.4:
            top, left = rng.randint(1, 3), rng.randint(1, 8)
            sheet.merge_cells(
                None, top, left, top + rng.choice([0, 1, 50]), left + rng.randrange(3)
            )
    book.save(path)


def _xls(rng, rows, path):
    book = xlwt.Workbook()
    sheet, percent = book.add_sheet("data"), xlwt.easyxf(num_format_str="0%")
    for k, row in enumerate(rows):
        for j, value in enumerate(row[:255]):
            sheet.write(k, j, value, *[percent] * (rng.random() < 0.02))
    book.save(path)


WRITERS = {
    "csv": _csv,
    "csv.gz": _gz,
    "zip": _zip,
    "arff": _arff,
    "json": _json,
    "jsonl": _json,
    "parquet": _arrow,
    "feather": _arrow,
    "sav": _package,
    "dta": _package,
    "xpt": _package,
    "xlsx": _xlsx,
    "xls": _xls,
}


def phrase(rng, words, most=4):
    """Some of these words and some odd cells, with what users put between them."""
    joints = ["", " ", " ", ",", "=", " = ", " | ", ", ", ".", ":"]
    parts = [rng.choice([cell(rng), *rng.choices(words, k=3)]) for _ in range(rng.randint(1, most))]
    return "".join(part + rng.choice(joints) for part in parts[:-1]) + parts[-1]


def value(rng, words, depth=2):
    """Anything that a TOML file can hold."""
    kind = rng.randrange(8 if depth else 6)
    if kind < 6:
        plain = rng.choice(VALUES[1:])
        return [plain, plain, phrase(rng, words), phrase(rng, words, 2), *rng.sample(words, 2)][
            kind
        ]
    inner = [value(rng, words, depth - 1) for _ in range(rng.randint(1, 3))]
    return inner if kind == 6 else {rng.choice(words): each for each in inner}
