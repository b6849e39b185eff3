"""A long table is held in little memory, and reads as a short one does."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from workup.checks import interpolation
from workup.reading.cells import Cells
from workup.reading.formats import Source
from workup.reading.variables import variable


@pytest.mark.parametrize("count", [126, 127, 128, 256, 32_767])
def test_codes_outgrow_no_narrow_type(count, tmp_path, monkeypatch):
    monkeypatch.setattr("workup.reading.formats.grid.block_rows", lambda columns: count // 3 + 30)
    values = np.append(np.random.default_rng(0).permutation(count), [np.nan, *[5] * count])
    pd.DataFrame({"dose": values, "outcome": "a"}).to_csv(path := tmp_path / "a.csv", index=False)
    dose = variable(Source(path).read(), "dose")
    np.testing.assert_array_equal(dose.values, values)
    np.testing.assert_array_equal(dose.codes * 2**20, np.nan_to_num(values, nan=-1) * 2**20)
    assert (dose.counts**2).tolist() == [(count + 1) ** 2 if k == 5 else 1 for k in range(count)]


def test_rows_that_are_taken_keep_only_their_own_cells():
    plain = Cells.of(["b", "a", "?", "c", "a", "n/a"])
    rows, gaps = np.array([5, 4, 0, 2, 1]), {"?", "n/a"}
    for cells in (plain, Cells(plain.encoded)):
        some = cells.take(rows).without(gaps)
        assert some.raw.to_pylist() == ["", "a", "b", "", "a"]
        assert (some.distinct, some.counts.tolist()) == (["", "a", "b"], [2, 2, 1])


def test_a_column_of_few_values_takes_a_few_bytes_a_row(tmp_path):
    rng, rows = np.random.default_rng(0), 6000
    table = pd.DataFrame(rng.integers(100, 200, (rows, 40))).add_prefix("x")
    table.assign(outcome=rng.integers(0, 2, rows)).to_csv(path := tmp_path / "a.csv", index=False)
    written = Source(path).read()
    assert all(cells.stored.indices.itemsize == 1 for cells in written.columns.values())
    variable(written, "outcome")  # Imports are not counted.
    tracemalloc.start()
    variables = [variable(written, name) for name in table]
    assert all(v.filled == rows for v in variables)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 3 * table.size


def test_neighbours_found_block_by_block_are_the_nearest():
    x = np.random.default_rng(0).normal(size=(5000, 3)) * [10, 1000, 50]
    steps, some = np.array([1, 0.001, 0.1]), np.arange(0, 5000, 45)
    spaces = (x * steps, x / x.std(axis=0))
    nearest = np.hstack([KDTree(space).query(space[some], 32)[1] for space in spaces])
    found = interpolation._Rows(x, steps, np.arange(5000)).neighbours(some)
    assert list(map(set, found)) == list(map(set, nearest))
