"""A saved model meets other units, limits in place of values, and forms that are mostly blank."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import workup
from tests.reading.helpers import read, score
from tests.serve.models import fitted
from workup.cli.predict import predict as command
from workup.core.errors import DataError, OptionError
from workup.predictor import reliance
from workup.reading import units
from workup.serve import create_app

WELL = {"age": 50, "sbp": 125, "crp": 4, "hb": 14, "bilirubin": 0.8, "creat": 1, "temperature": 98}
BLIND = {name: f"v{k}" for k, name in enumerate(WELL)}


def labs(n, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(30, 86, n),
            "sbp": rng.normal(135, 18, n).round(),
            "crp": rng.lognormal(2.5, 1.3, n).round(2),
            "hb": rng.normal(13, 2, n).round(1),
            "bilirubin": (0.5 + rng.lognormal(-0.6, 1.7, n)).round(1).clip(max=70),
            "creat": (0.5 + rng.lognormal(-0.4, 1.2, n)).round(1).clip(max=25),
            "temperature": rng.normal(98.8, 1.2, n).round(1),
        }
    )
    odds = 0.8 * (np.log(table.crp) - 2.5) - 0.4 * (table.hb - 13) + 0.6 * np.log(table.bilirubin)
    return table.assign(outcome=(rng.logistic(size=n) < odds - 1).astype(int))


TRAINING, NEW = labs(500, 0), labs(200, 1).drop(columns="outcome")


@pytest.fixture(scope="module")
def model():
    return fitted(TRAINING)


@pytest.fixture(scope="module")
def blind():
    return fitted(TRAINING.rename(columns=BLIND))


def one(model, **values):
    return model.predict([WELL | values]).iloc[0]


@pytest.mark.parametrize(
    ("value", "unit", "to", "name", "expected"),
    [
        (5.5, "mmol/L", "mg/dL", "glucose", 99.1),
        (88.4, "umol/l", "mg/dl", "serum creatinine", 1),
        (8.7, "mmol/l", "g/L", "Hgb", 140.2),
        (53, "mmol/mol", "%", "HbA1c", 7),
        (5.17, "mmol / L", "mg/dL", "TotChol", 200),
        (250, "x10^9/L", "/uL", "", 250_000),
        (37, "°C", "°F", "", 98.6),
        (1, "mmol/L", "mg/dL", "creatinine_clearance", None),
    ],
)
def test_conversions_give_the_textbook_values(value, unit, to, name, expected):
    found = units.converted(value, unit, to, next(iter(units.named(name)), None))
    assert found == (expected and pytest.approx(expected, rel=1e-3))


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Hb (g/dL)", ("hb", "g/dl")),
        ("glucose_mmol_l", ("glucose", "mmol/l")),
        ("serum_creatinine_mgdl", ("serum_creatinine", "mg/dl")),
        ("temp_F", ("temp", "°f")),
        ("ldl_c", ("ldl_c", "")),
    ],
)
def test_a_header_is_split_into_its_stem_and_unit(name, parts):
    assert units.split(name) == parts


@pytest.mark.parametrize(
    ("name", "factor", "unit"),
    [
        ("crp", 0.1, "mg/dL"),
        ("hb", 0.62, "mmol/L"),
        ("bilirubin", 17.1, "µmol/L"),
        ("creat", 88.4, "µmol/L"),
    ],
)
def test_a_file_in_other_units_is_refused_with_the_likely_one(model, blind, name, factor, unit):
    other = NEW.assign(**{name: NEW[name] * factor})
    for rows in (other, other[:30]):
        with pytest.raises(DataError, match=f"'{name}'.*likely unit is {unit}.*--differs {name}"):
            model.predict(rows)
    with pytest.raises(DataError, match=f"'{BLIND[name]}'.*likely unit is {unit}"):
        blind.predict(other.rename(columns=BLIND))


def test_like_patients_and_sicker_ones_are_scored(model, blind):
    like = labs(3000, 2)
    assert model.predict(like).risk.isna().mean() < 1 / 500
    assert blind.predict(like.rename(columns=BLIND)).risk.isna().mean() < 1 / 500
    for start in range(0, 500, 10):
        model.predict(like[start : start + 10])
    model.predict(NEW.assign(crp=NEW.crp * 3, hb=NEW.hb - 2.5, creat=NEW.creat * 2))


def test_a_population_that_differs_is_scored_in_that_column_alone(model):
    anaemic = NEW.assign(hb=NEW.hb * 0.62)
    assert model.predict(anaemic, differs="hb").risk.notna().all()
    assert model.explain(anaemic, differs=["hb"]).numbers.risk > model.explain(NEW).numbers.risk
    with pytest.raises(DataError, match="'crp'"):
        model.predict(anaemic.assign(crp=NEW.crp / 10), differs="hb")
    with pytest.raises(OptionError, match="Did you mean 'hb'"):
        model.predict(anaemic, differs="hgb")
    assert model.predict([WELL | {"age": 3}], differs="age").risk.notna().all()
    client = TestClient(create_app(model, differs=["hb"]), base_url="http://127.0.0.1")
    assert client.post("/predict/table", content=anaemic.to_csv(index=False)).status_code == 200


@pytest.mark.parametrize(
    ("name", "value", "unit"), [("temperature", 38.5, "°F"), ("creat", 80, "µmol/L")]
)
def test_one_value_in_another_unit_gets_no_risk(model, blind, name, value, unit):
    unnamed = blind.predict(pd.DataFrame([WELL | {name: value}]).rename(columns=BLIND)).iloc[0]
    for row in (one(model, **{name: value}), unnamed):
        assert np.isnan(row.risk)
        assert unit in row.warnings


def test_one_wild_training_value_widens_no_range():
    wild = TRAINING.assign(
        bilirubin=TRAINING.bilirubin.clip(upper=25).mask(TRAINING.index == 0, 76)
    )
    assert "outside the range" in score(read(wild), [WELL | {"bilirubin": 40}]).warnings[0]


def test_a_stated_unit_is_converted(model):
    stated = one(model, temperature="38.5 °C", hb="8.7 mmol/L", creat="80 umol/L", crp="0.4 mg/dL")
    assert stated.risk == pytest.approx(
        one(model, temperature=101.3, hb=14.02, creat=0.905).risk, abs=1e-4
    )
    assert "hb is read as 14.02 g/dL" in stated.warnings
    assert one(model, hb="14 H").risk == one(model).risk
    for header, factor in (("hb (mmol/L)", 0.6206), ("Hb_g_l", 10), ("hb [g/dL]", 1)):
        other = NEW.assign(**{header: NEW.hb * factor}).drop(columns="hb")
        np.testing.assert_allclose(model.predict(other).risk, model.predict(NEW).risk, atol=1e-4)


def test_a_unit_in_the_header_of_training_is_kept():
    table = TRAINING.rename(columns={"creat": "creat_mg_dl", "age": "x"})
    new = NEW[:3].rename(columns={"creat": "Creat (µmol/L)", "age": "x"})
    found = score(read(table), new.assign(**{"Creat (µmol/L)": ["88.42", "", "2 mg/dL"]}))
    np.testing.assert_allclose(found.x[:, 5], [1, np.nan, 2], rtol=1e-3)
    with pytest.raises(DataError, match="does not know the unit of 'x'"):
        score(read(table), new.rename(columns={"x": "x (months)"}))


def test_a_limit_is_read_only_where_training_had_such_limits(model):
    for name, cell in (("sbp", "<140"), ("sbp", ">140"), ("crp", "<5")):
        assert f"No risk: {name} is given only as {cell}" in one(model, **{name: cell}).warnings
    assert "is read as 200" in one(model, sbp=">200").warnings
    censored = read(TRAINING.assign(crp=TRAINING.crp.astype(str).mask(TRAINING.crp < 5, "<5")))
    rules = tuple(replace(rule, sides=None) for rule in censored.profile.rules)
    older = replace(censored, profile=replace(censored.profile, rules=rules))
    rows = [WELL | {"crp": "<5"}, WELL | {"crp": "<100"}, WELL | {"sbp": "<140"}]
    for each in (censored, older):
        assert score(each, rows).scorable.tolist() == [True, False, False]
        assert score(each, rows).x[0, 2] == 2.5


def test_blanks_that_hold_most_of_the_model_give_no_decision(model, tmp_path, capsys):
    rows = [WELL | {"sbp": None, "age": None}, WELL | dict.fromkeys(["crp", "hb", "bilirubin"])]
    scored = model.predict(rows)
    assert scored.risk.notna().all()
    assert scored.decision.isna().tolist() == [False, True]
    said = scored.warnings[1].partition("Not measured")[0]
    assert said.startswith("No decision")
    assert ("crp" in said, "hb" in said, "sbp" in said) == (True, True, False)
    assert model.explain(rows, row=2).warnings == scored.warnings[1]
    model.save(path := tmp_path / "model.workup")
    pd.DataFrame(rows).to_csv(table := tmp_path / "new.csv", index=False)
    command(path, table, out=tmp_path / "risks.csv")
    assert capsys.readouterr().err.startswith("1 of 2 rows have no decision")


@pytest.mark.parametrize("width", [6, 2000])
def test_reliance_is_the_share_of_each_weight_in_a_sum(width):
    rows, weights = np.random.default_rng(0).normal(size=(48, width)), np.zeros(width)
    weights[[0, width // 2, -1]] = 0.5, 0.3, 0.2
    found = reliance.shares(lambda x: (x @ weights)[:, None], rows)
    np.testing.assert_allclose(found, weights, atol=0.12)
    assert found[weights == 0].sum() == 0


def test_a_model_without_signal_says_so_in_every_row(model):
    void = replace(model, card=replace(model.card, signal=False))
    rows = pd.concat([NEW[:5], NEW[:1] * np.nan])
    client = TestClient(create_app(void), base_url="http://127.0.0.1")
    page = client.post("/page/table", content=rows.to_csv(index=False)).json()
    for scored in (void.predict(rows), pd.read_csv(io.StringIO(page["csv"]))):
        assert scored.warnings.str.count("no signal").eq(1).all()
    assert void.explain(rows).warnings.count("no signal") == 1


def test_the_research_case(shared):
    folder = shared / "cases/research"
    model = workup.run(
        folder / "labs.csv", "outcome", studies="compare", models="lr", effort="quick", jobs=1
    ).model
    assert model.predict(folder / "labs_new.csv").risk.notna().all()
    for name in ("crp", "hb", "bilirubin"):
        with pytest.raises(DataError, match=f"'{name}'.*likely unit"):
            model.predict(folder / f"labs_new_{name}.csv")
    scored = model.predict(folder / "labs_single.csv")
    assert scored.risk.isna().tolist() == [False, False, True, True, False]
    assert scored.decision.isna().tolist() == [False, False, True, True, True]
    assert "°F" in scored.warnings[2]
