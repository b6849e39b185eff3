"""Any table, dictionary, rule or config file gives a result or a `WorkupError`.

WORKUP_FUZZ=500 tries 500 times as many seeds.
"""

import json
import os
from contextlib import suppress
from dataclasses import fields
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import tomli_w

from tests.reading import fuzz, layouts
from tests.reading.helpers import score
from tests.reading.test_redcap_dictionary import DOWNLOADED, FIELDS, FROM_THE_API
from tests.reading.test_workbooks import _ods, _xlsb
from workup.api import config
from workup.api.check import check
from workup.core.dictionary import ROLES, TYPES
from workup.core.errors import DataError, OptionError, WorkupError
from workup.core.options import Options
from workup.core.options.reading import ReadOptions
from workup.dataset import prepare
from workup.reading import codebook
from workup.reading.formats import Source

TIMES = int(os.environ.get("WORKUP_FUZZ", "1"))
TABLE = layouts.people(36).assign(
    sex=[1, 2] * 18,
    pain=["mild", "moderate", "severe"] * 12,
    seen=pd.date_range("2020-01-01", periods=36, freq="9D").astype(str),
    months=np.arange(36) % 11 + 0.5,
)
WORDS = [*TABLE, "mild", "severe", "1", "2", "60", "5y", "2020-03-01"]


def is_sound(dataset):
    """What was read can be shown, saved and trained on."""
    json.dumps(dataset.summary(), allow_nan=False)
    assert not np.isinf(dataset.cohort.x).any()
    assert len(dataset.cohort) == len(dataset.rows) <= len(dataset.table)
    return len(codebook.as_frame(dataset.dictionary)) == len(dataset.table.columns)


def table(rng, folder, suffix):
    fuzz.WRITERS[suffix](rng, fuzz.grid(rng), path := folder / f"table.{suffix}")
    assert is_sound(dataset := check(path, target="outcome"))
    fuzz.WRITERS[suffix](rng, fuzz.grid(rng), path)
    assert not np.isinf(score(dataset, path).x).any()


def frame(rng, folder):
    rows = fuzz.grid(rng, changes=8)
    given = rng.choice([fuzz.frame(rng, rows), pd.DataFrame(rows[1:], columns=rows[0])])
    assert is_sound(check(given, target=rng.choice(["outcome", str(rng.choice(rows[0]))])))


def damaged_file(rng, folder, suffix):
    path = folder / f"table.{suffix}"
    if suffix in fuzz.WRITERS:
        fuzz.WRITERS[suffix](rng, fuzz.grid(rng, TABLE[:8]), path)
    else:
        {"ods": _ods, "xlsb": _xlsb}[suffix](path)
    fuzz.damage(rng, path)
    read = Source(path, expected=["outcome"]).read()
    assert read.frame(read.columns).shape == (len(read), len(read.columns))


def _saved(rng, rows, folder):
    plain = pd.DataFrame(rows).to_csv(header=False, index=False).encode()
    (path := folder / "sheet.csv").write_bytes(rng.choice([plain, fuzz.delimited(rng, rows)]))
    return path


def dictionary(rng, folder):
    rows = [list(codebook.HEADINGS)]
    for name in rng.sample(list(TABLE), rng.randint(1, 3)):
        said = [
            *(rng.choice([*words]) for words in (ROLES, TYPES)),
            *(fuzz.phrase(rng, WORDS) for _ in range(5)),
        ]
        rows.append([name, *(rng.choice(["", "", cell]) for cell in said)])
    sheet = fuzz.grid(rng, pd.DataFrame(rows[1:], columns=rows[0]), changes=rng.choice([1, 1, 3]))
    path = _saved(rng, sheet, folder)
    (written := folder / rng.choice(["written.csv", "written.xlsx"])).unlink(missing_ok=True)
    given = pd.DataFrame((rows := fuzz.grid(rng, TABLE, changes=3))[1:], columns=rows[0])
    assert is_sound(check(given, target="outcome", dictionary=path, write_dictionary=written))


def redcap_dictionary(rng, folder):
    rows = [[*field, *[""] * (8 - len(field))] for field in FIELDS]
    words = [cell for row in rows for cell in row]
    for row in rng.choices(rows, k=rng.randrange(6)):
        j = rng.randrange(8)
        row[j] = rng.choice([fuzz.phrase(rng, words), rng.choice(rows)[j]])
    sheet = pd.DataFrame(rows, columns=rng.choice([DOWNLOADED, FROM_THE_API]))
    path = _saved(rng, fuzz.grid(rng, sheet, 2), folder)
    export = fuzz.grid(rng, rng.choice([TABLE, layouts.study(TABLE)]), changes=3)
    given = pd.DataFrame(export[1:], columns=export[0])
    assert is_sound(check(given, target="outcome", dictionary=path))


def rules(rng, folder):
    signs = [">=", "<", "=", "!=", " in ", " not in ", "≤", "=>", fuzz.cell(rng)]
    given = pd.DataFrame((rows := fuzz.grid(rng, TABLE, changes=4))[1:], columns=rows[0])
    name, *cells = map(str, rng.choice(list(zip(*rows, strict=True))))
    cells = cells or WORDS
    texts = [name + rng.choice(signs) + rng.choice([rng.choice(cells), fuzz.phrase(rng, cells, 3)])]
    texts += [fuzz.phrase(rng, WORDS)] * (rng.random() < 0.1)
    assert is_sound(dataset := check(given, target="outcome", include=texts))
    assert len(score(dataset, given).x) == len(given)


def config_file(rng, folder):
    names = [field.name for field in fields(rng.choice([Options, ReadOptions]))]
    stored = {"table": "table.csv", "target": "outcome"}
    stored |= rng.choice([{}, {"group": "record_id"}, {"followup": "months"}])
    stored |= {name: fuzz.value(rng, WORDS) for name in rng.sample([*names, "table"], 1)}
    text = tomli_w.dumps(stored).encode()
    (path := folder / "config.toml").write_bytes(rng.choice([text] * 5 + [fuzz.damaged(rng, text)]))
    TABLE.to_csv(folder / "table.csv", index=False)
    source, options = config.resolve(None, {"config": path})
    config.repeats(path, config.run_config(source, options, folder))
    assert is_sound(prepare(source, options))


READERS = [
    *((table, 12 if suffix == "csv" else 3, [suffix]) for suffix in fuzz.WRITERS),
    *((damaged_file, 5, [suffix]) for suffix in (*fuzz.WRITERS, "ods", "xlsb")),
    *((reader, 20, []) for reader in (frame, dictionary, redcap_dictionary, rules, config_file)),
]


@pytest.mark.parametrize(
    ("reader", "seeds", "more"), READERS, ids=[" ".join([r.__name__, *m]) for r, _, m in READERS]
)
def test_any_input_is_read_or_refused(reader, seeds, more, tmp_path):
    for seed in range(seeds * TIMES):
        print("Seed", seed)
        with suppress(WorkupError):
            reader(Random(f"{more} {seed}"), tmp_path, *more)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scales", [[1e-300], [-1e-300], [1e-300, 1e-300, 1e29]])
def test_numbers_of_any_size_lie_within_their_plausible_range(scales):
    table = layouts.people(90)
    table["p"] = table.bmi / 40 * np.resize(scales, 90)
    dataset = check(table, target="outcome", keep="p")
    limits = dataset.profile.rules[-1].range
    assert limits.least <= table.p.median() <= limits.most


def test_a_whole_number_beyond_64_bits_keeps_its_value():
    dataset = check(TABLE.assign(copies=["1e+20", "2"] * 18), target="outcome")
    assert dataset.table["copies"][:2].tolist() == [1e20, 2]


def test_a_date_beyond_any_calendar_is_refused(tmp_path):
    days = {"variable_format": {"seen": "DATE11"}}
    pyreadstat.write_sav(TABLE.assign(seen=1e29), tmp_path / "a.sav", **days)
    pq.write_table(pa.table({"seen": pa.array([2**30], pa.date32())}), tmp_path / "a.parquet")
    for name in ("a.sav", "a.parquet"):
        with pytest.raises(DataError, match="Mend that value"):
            check(tmp_path / name, target="outcome")


def test_text_that_is_not_utf_8_in_a_typed_file_is_refused(tmp_path):
    TABLE.to_feather(path := tmp_path / "a.feather", compression="uncompressed")
    path.write_bytes(path.read_bytes().replace(b"severe", b"s\xe9v\xe8re"))
    with pytest.raises(DataError, match="cannot be read"):
        check(path, target="outcome")


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv(tmp_path / "~$table.csv", index=False)
    assert len(check("~$table.csv", target="outcome").cohort) == len(TABLE)


@pytest.mark.parametrize(
    "line",
    [
        *('labels = "Age"', "units = [1]", "encoding = 1252", 'encoding = "\\u0000"'),
        *("ordinal = 3", "ordinal = {pain = 0.5}", "missing = [[1, 2, 3]]", "group_pattern = []"),
        *(f'dictionary = "{"a" * 300}"', f"drop = {'[' * 2000}"),
    ],
    ids=lambda line: line[:25],
)
def test_an_option_of_the_wrong_shape_is_refused(line, tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    (path := tmp_path / "config.toml").write_text(f'table="table.csv"\ntarget="outcome"\n{line}')
    with pytest.raises(OptionError):
        prepare(*config.resolve(None, {"config": path}))
