"""`predict`, `explain` and the API give a new patient what each kind of outcome reports."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.serve import models
from tests.serve.models import PATIENT
from workup.core.errors import OptionError
from workup.report.number.patient import UnitScale
from workup.report.plots.style import render

ORDERED = [f"risk_{each}" for each in ("I", "II", "III", "IV")]
COLUMNS = {
    "two classes": ["risk", "decision"],
    "three classes": ["risk_of_low", "risk_of_medium", "risk_of_high", "decision"],
    "a time": ["risk", "risk_at_2", "decision"],
    "competing events": ["risk", "decision"],
    "a number": ["prediction", "prediction_low", "prediction_high"],
    "ordered classes": [*ORDERED, *(f"{each}_or_higher" for each in ORDERED[1:]), "decision"],
}


@pytest.fixture
def new():
    """The third cannot be scored, and most of the fourth is blank."""
    table = simulate.patients(4, seed=5).drop(columns="outcome")
    table.loc[2, "glucose"] = 90_000.5
    table.loc[3, ["age", "glucose"]] = np.nan
    return table


@pytest.fixture
def on_files(command, new, tmp_path):
    def run(name, model, *options, table=new):
        model.save(tmp_path / "model.workup")
        table.to_csv(tmp_path / "new.csv", index=False)
        return command(name, tmp_path / "model.workup", tmp_path / "new.csv", *options)

    return run


@pytest.mark.parametrize("kind", models.KINDS)
def test_the_command_the_api_and_python_agree(kind, connect, on_files, new):
    model = models.KINDS[kind]()
    client, done = connect(model), on_files("predict", model)
    printed = pd.read_csv(io.StringIO(done.out)).fillna({"warnings": ""})
    assert list(printed) == ["patient", *COLUMNS[kind], "warnings"]
    assert f"1 of 4 rows have no {model.schema.outcome.quantity}:" in done.err
    assert "Measure " in printed.warnings[3]
    patients = json.loads(new.to_json(orient="records"))
    sent = client.post("/predict", json={"patients": patients}).json()["predictions"]
    for found in (pd.DataFrame(sent), model.predict(new)):
        pd.testing.assert_frame_equal(found, printed, check_dtype=False)
    assert client.post("/predict/table", content=new.to_csv(index=False)).text == done.out
    (why,) = client.post("/explain", json={"patients": patients[:1]}).json()["explanations"]
    assert why == json.loads(on_files("explain", model, "--json").out)
    assert why["predictions"] == pytest.approx(printed.select_dtypes("number").iloc[0].to_dict())
    explained = why[model.schema.outcome.quantity]
    assert why["base"] + sum(why["contributions"].values()) == pytest.approx(explained)
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert {"patient", *schemas["Prediction"]["properties"]} == set(sent[0])
    assert set(schemas["Explanation"]["required"]) <= set(why)
    about = client.get("/model").json()
    assert about["outputs"] == [name for name in COLUMNS[kind] if name != "decision"]


@pytest.mark.parametrize("model", [models.timed, models.competing])
def test_a_curve_rises_through_the_horizons(model, connect, on_files, new):
    why, frame = model().explain(new), model().predict(new, over_time=True)
    curve = why.over_time()
    assert len(curve) > 8
    assert curve.time.is_monotonic_increasing
    assert curve.risk.is_monotonic_increasing
    assert list(frame)[1:-2] == ["risk", *(f"risk_at_{time:g}" for time in curve.time)]
    assert frame.iloc[0, 2:-2].tolist() == pytest.approx(curve.risk.tolist())
    assert frame.risk_at_5.equals(frame.risk)
    assert curve.time[curve.horizon].tolist() == sorted(model().schema.outcome.horizons)
    assert on_files("predict", model(), "--over-time").out.startswith(",".join(frame))
    asked = {"patients": [PATIENT], "over_time": True}
    (row,) = connect(model()).post("/predict", json=asked).json()["predictions"]
    assert list(row) == list(frame)[1:]
    assert "Time (years)" in render(why.plot_over_time()).decode()


def test_a_curve_follows_the_simulated_truth():
    """Hazards are constant, so the incidence with a competing one has a closed form."""
    patients = simulate.patients(200, seed=7)
    hazard = 0.12 * np.exp((patients.age - 62) / 20 + (patients.glucose - 115) / 20)
    curves = models.competing().predict(patients, over_time=True).filter(like="risk_at_")
    for name, risk in curves.items():
        time, either = float(name.removeprefix("risk_at_")), hazard + 1 / 20
        assert (risk - hazard / either * -np.expm1(-either * time)).abs().mean() < 0.08


def test_the_first_horizon_is_explained_unless_another_is_named(on_files, new):
    model = models.timed()
    row = model.predict(new).iloc[0]
    for named in ({}, {"outcome": "relapsed"}, {"horizon": 5}):
        assert model.explain(new, **named).risk == pytest.approx(row.risk)
    why = json.loads(on_files("explain", model, "--horizon", 2, "--json").out)
    assert why["risk"] == pytest.approx(row.risk_at_2)
    assert "relapsed by 2 years at" in why["sentence"]
    assert 'id="figure-over-time"' in model.explain(new).page()
    with pytest.raises(OptionError, match=r"no risk by 2\.01\. Its times are"):
        model.explain(new, horizon=2.01)


def test_only_a_time_has_a_curve(client, on_files):
    for arguments in (("predict", "--over-time"), ("explain", "--horizon=2")):
        done = on_files(arguments[0], models.plain(), arguments[1])
        assert (done.status, done.out) == (2, "")
        assert "needs a time to an event" in done.err
    for path, field in (("/predict", "over_time"), ("/explain", "horizon")):
        reply = client.post(path, json={"patients": [PATIENT], field: 1})
        assert (reply.status_code, reply.json()["field"]) == (422, field)


def test_a_number_is_never_called_a_risk(on_files, new, tmp_path):
    model = models.measured()
    why, row = model.explain(new), model.predict(new).iloc[0]
    shown = on_files("explain", model).out
    interval = f"{row.prediction_low:.0f} to {row.prediction_high:.0f} mL/min"
    assert f"95% prediction interval is {interval}" in " ".join(shown.split())
    drawings = why.plot(), why.plot_what_if(), model.explain(new, method="lime").plot()
    labels = [" ".join(re.findall(r">([^<]+)</text>", render(d).decode())) for d in drawings]
    assert all("eGFR (mL/min)" in each for each in labels)
    page = re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", why.page())
    refusals = on_files("explain", model, "--row=3").err, *on_files("predict", model).out.split()
    for text in (shown, page, json.dumps(why.summary()), *why.what_if(), *labels, *refusals):
        assert not re.search(r"(?i)risk|points|%", text.replace("95%", ""))


@pytest.mark.parametrize(
    ("decimals", "value", "written", "step"),
    [
        (0, 1234.4, "1,234 g", "+1,234"),
        (0, -2.34, "−2.3 g", "−2.3"),
        (0, -0.01, "0.0 g", "0.0"),
        (2, 7.384, "7.38 g", "+7.38"),
        (2, 0.0123, "0.012 g", "+0.012"),
    ],
)
def test_a_value_is_written_as_finely_as_its_outcome_varies(decimals, value, written, step):
    scale = UnitScale("g", decimals)
    assert (scale.value(value), scale.step(value)) == (written, step)


def test_a_value_is_shown_as_it_was_given():
    why = models.plain().explain([PATIENT | {"age": 45.5}])
    assert "age = 45.5" in why.frame().condition.tolist()
    assert why.what_if("age").query("own").label.tolist() == ["45.5"]


def test_dates_are_warned_of_as_dates():
    later = pd.date_range("2029-01-01", periods=30).astype(str)
    warnings = models.unusual().predict(models.unusual_table()[:30].assign(seen=later)).warnings
    assert warnings.str.contains(r"\(usually \d{4}-\d\d-\d\d to \d{4}-\d\d-\d\d\)").all()


def test_a_rule_that_the_table_cannot_show_is_said_to_be_unchecked(connect, on_files):
    model, table = models.restricted(), models.ward_table()[:3]
    unchecked = "only for patients with ward = medical. That was not checked"
    assert "not checked" not in on_files("predict", model, table=table).err
    table = table.drop(columns="ward")
    assert unchecked in on_files("predict", model, table=table).err
    assert unchecked in repr(model.explain(table))
    assert connect(model).get("/model").json()["include"] == ["age >= 40", "ward = medical"]


def test_predict_says_which_sheet_it_read(command, saved, new, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"note": ["none"]}).to_excel(book, sheet_name="Notes", index=False)
        new.to_excel(book, sheet_name="Ward", index=False)
    assert "Of 2 sheets, 'Ward' was read." in command("predict", saved, tmp_path / "book.xlsx").err


def test_a_damaged_workbook_has_sheets_or_none(client, new):
    stream, rng = io.BytesIO(), np.random.default_rng(0)
    new.to_excel(stream, sheet_name="Ward")
    whole = stream.getvalue()

    def sheets(content):
        return client.post("/page/table/sheets?extension=xlsx", content=content).json()

    assert sheets(whole) == ["Ward"]
    for at in [0, *rng.integers(len(whole), size=20)]:
        for content in (whole[:at], whole[:at] + rng.bytes(8) + whole[at + 8 :]):
            assert sheets(content) in ([], ["Ward"])
