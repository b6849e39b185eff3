"""The cohort as a paper describes it."""

import re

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
    quartiles = "{:g} ({:g} to {:g})".format(*cases.age.quantile([0.5, 0.25, 0.75]))
    assert cells["age", "median (quartiles)"] == quartiles
    gaps = {each.column.name: each.figures[0] for each in cohort.missing}
    assert gaps["bmi"][0] == table.bmi[6:].isna().sum()
    assert cohort.flow.rows.tolist()[:3] == [344, 6, 338]
    assert cohort.flow.patients[2] == 294
    assert np.allclose(cohort.histograms.groupby(["column", "outcome"]).share.sum(), 1)


def test_quartiles_are_true_from_ten_patients_and_the_author_sees_everything():
    table = simulate.patients(200).assign(ef=np.resize([25, 40, 55, 55, 70, 70, 72], 200))
    measured = table.groupby("outcome").cumcount() < table.outcome.map({"Yes": 9, "No": 15})
    table["bmi"] = table.bmi.where(measured)
    table.loc[:2, "smoker"] = "pipe"
    table.loc[3, "crp"] = 51_234.5
    cohort = studied(table, keep="bmi").cohort
    shared, own = (
        each.set_index(["Characteristic", "Shown as"])
        for each in (cohort.characteristics, cohort.unmasked)
    )

    def figures(cell):
        return [float(number) for number in re.findall(r"[\d.]+", cell)]

    for name in ("ef", "age", "bmi", "crp"):
        for label, group in table.groupby("outcome"):
            cell = (name, "median (quartiles)"), f"outcome = {label}"
            true = pytest.approx(group[name].quantile([0.5, 0.25, 0.75]).tolist())
            assert figures(own.loc[cell]) == true
            is_few = group[name].count() < 10
            assert shared.loc[cell] == ("hidden" if is_few else own.loc[cell])
    assert own.All["smoker", "pipe, n (%)"] == "3 (1.5%)"
    assert "pipe" not in shared.to_csv()
    assert figures(own.All["crp", "mean (SD)"])[0] == pytest.approx(table.crp.mean(), abs=0.1)


def test_a_patient_with_several_outcomes_counts_once():
    table = simulate.patients(200)
    table["outcome"] = pd.cut(table.glucose, [0, 110, 135, 999], labels=["a", "b", "c"])
    later = table[:40].assign(outcome="c", glucose=table.glucose[:40] + 9)
    cohort = studied(pd.concat([table, later]), group="patient").cohort
    expected = table.outcome.mask(table.index < 40, "c").value_counts()[["a", "b", "c"]].tolist()
    assert cohort.characteristics.iloc[0].tolist() == ["Patients", "n", "200", *map(str, expected)]
    assert cohort.flow.patients.dropna().tolist() == [200, *expected]


def test_matched_pairs_are_described_as_rows():
    table = simulate.patients(200).assign(patient=np.arange(200) // 2, outcome=["Yes", "No"] * 100)
    cohort = studied(table, group="patient").cohort
    assert cohort.characteristics.iloc[0].tolist() == ["Rows described", "n", "200", "100", "100"]
    assert cohort.flow.patients.dropna().tolist() == [100]
    assert cohort.section.blocks[0].draw()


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
