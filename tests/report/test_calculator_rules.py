"""What Python writes into calculator.html: rules as tables, and nothing of a patient's."""

import json
import operator
import re

import numpy as np
import pytest

from tests import simulate
from tests.runs import analysed
from workup.report.calculator.fields import FormFields
from workup.report.calculator.page import calculator
from workup.report.calculator.zones import changes, zones

SIGNS = {"<": operator.lt, "<=": operator.le, "": lambda *_: True}


def look_up(table, value):
    return next(verdict for sign, bound, verdict in table if SIGNS[sign](value, bound))


@pytest.mark.parametrize("seed", range(5))
def test_zones_give_a_rule_back_to_the_last_bit(seed):
    rng = np.random.default_rng(seed)
    bounds = np.sort([0, *rng.choice([-1, 1], 4) * 10 ** rng.uniform(-2, 3, 4)])

    def judge(values):
        return (values[:, None] > bounds[::2]).sum(axis=1) + (values[:, None] >= bounds[1::2]).sum(
            1
        )

    table = zones(changes(judge, 1.0), judge)
    values = np.concatenate([np.nextafter(bounds[bounds != 0], end) for end in (-np.inf, np.inf)])
    values = np.concatenate([values, bounds[bounds != 0], rng.normal(0, 100, 200)])
    assert [look_up(table, value) for value in values] == judge(values).tolist()


def test_each_zone_says_what_predict_says():
    table, rng = simulate.patients(), np.random.default_rng(0)
    table["hb"], table["marker"] = (
        rng.normal(13, 1.5, 300).round(1),
        rng.normal(75, 12, 300).round(),
    )
    model = analysed(table).model
    form, usual = FormFields(model, model.schema.names), table.iloc[0].to_dict()
    cautions = list(form.cautions)
    for field in (
        field for field in form.fields if field.column.name in ("hb", "marker", "glucose")
    ):
        own = field.script["zones"]["bare"]
        near = [bound * factor for _, bound, _ in own[:-1] for factor in (0.999, 1, 1.001)]
        for value in [*near, *field.column.high * 10 ** rng.uniform(-2.5, 2, 15)]:
            told = model.predict([usual | {field.column.name: float(value)}]).iloc[0]
            sentence, refuses = cautions[look_up(own, value)]
            said = sentence.format(name=field.column.name, usual=field.script["usual"], cell="")
            assert np.isnan(told.risk) == refuses
            assert (
                re.sub(r" is [-\d.e+]+,", " is ,", told.warnings.split("Taken")[0]).strip() == said
            )


@pytest.mark.parametrize("rows", [300, 4000])
def test_it_holds_no_value_of_a_patient(rows):
    """Of many patients, the filling of gaps learns from a sample, which has its own extremes."""
    table, rng = simulate.patients(rows), np.random.default_rng(0)
    names = [f"marker{k}" for k in range(40 if rows > 300 else 3)]
    table[names] = rng.normal(50, 9, (rows, len(names))).round(7)
    table = table.iloc[np.arange(rows).repeat(1 if rows > 300 else 2)]
    table[names] += rng.normal(0, 3, table[names].shape).round(7)
    html = calculator(analysed(table).model)
    numbers = np.unique([float(n) for n in re.findall(r"\d+\.\d{5,}", html)])
    values = np.sort(table[names].to_numpy(), axis=0)
    ends = np.concatenate([values[:15], values[-15:]]).ravel()
    assert np.abs(ends[:, None] - numbers).min() > 1e-9
    assert not any(patient in html for patient in table.patient[:20])
    stored = json.loads(re.search(r"const model = (.*);", html)[1])
    probes = np.array([probe["x"] for probe in stored["probes"]])[:, -len(names) :]
    nearest = np.abs(probes[:, None] - table[names].to_numpy()).max(axis=2)
    assert not (nearest < 0.01).any()
