"""The cohort as a paper describes it."""

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.runs import awkward, studied


def test_table_one_counts_each_patient_once():
    table = awkward()
    table.loc[:5, "outcome"] = None
    cohort = studied(pd.concat([table, table[6:50]]), group="patient").cohort
    cells = cohort.characteristics.set_index(["Characteristic", "Shown as"])["outcome = Yes"]
    cases = table[table.outcome == "Yes"]
    males = (cases.sex == "male").sum()
    assert cells["sex", "male, n (%)"] == f"{males} ({males / cases.sex.count():.1%})"
    assert cells["bmi", "mean (SD)"] == f"{cases.bmi.mean():.1f} ({cases.bmi.std():.1f})"
    assert float(cells["age", "median (quartiles)"].split()[0]) == pytest.approx(
        cases.age.median(), abs=1
    )
    gaps = {each.column.name: each.figures[0] for each in cohort.missing}
    assert gaps["bmi"][0] == table.bmi[6:].isna().sum()
    assert cohort.flow.rows.tolist()[:3] == [344, 6, 338]
    assert cohort.flow.patients[2] == 294
    assert np.allclose(cohort.histograms.groupby(["column", "outcome"]).share.sum(), 1)


def test_an_association_does_not_give_away_a_hidden_cell():
    table = simulate.patients()
    cases, others = table.index[table.outcome == "Yes"], table.index[table.outcome == "No"]
    table["sign"] = np.where(table.index.isin([*cases[:2], *others[:40]]), "present", "absent")
    for matrix in studied(table).cohort.matrices:
        assert matrix.outcome[["sign", "sex"]].isna().tolist() == [True, False]


def test_a_date_that_is_a_predictor_is_described_by_its_month():
    table = simulate.patients().assign(seen=pd.date_range("2019-01-01", periods=300))
    description = studied(table, keep="seen").cohort
    cells = description.characteristics.set_index("Characteristic")
    assert cells.All["seen"] == "2019-05 (2019-03 to 2019-08)"
    histograms = description.section.blocks[-1].blocks[0]
    assert "most associated" not in histograms.caption  # Every number is drawn.
