import gzip
import io
import json
import os
import tempfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import simulate
from tests.serve import models
from tests.serve.models import PATIENT
from workup.cli import main
from workup.predictor.model import SavedModel
from workup.predictor.patients import read_patients
from workup.serve import form, tables, views

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def new(tmp_path):
    """With a gap, an unknown category, an unusual value and an impossible one."""
    table = simulate.patients(12, seed=5).drop(columns="outcome")
    table.loc[1, "bmi"], table.loc[2, "smoker"] = np.nan, "pipe"
    table.loc[3, "age"], table.loc[4, "glucose"] = 104, 90_000.5
    table.to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


def records(path):
    return json.loads(pd.read_csv(path).to_json(orient="records"))


def test_predictions_are_the_command_lines(client, saved, new, capsys):
    assert main(["predict", str(saved), str(new)]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    reply = client.post("/predict", json={"patients": records(new)}).json()
    assert list(reply) == ["predictions"]
    sent = pd.DataFrame(reply["predictions"])
    assert sent.risk.isna().tolist() == [row == 4 for row in range(12)]
    pd.testing.assert_frame_equal(sent, printed.fillna({"warnings": ""}), rtol=1e-12)


@pytest.mark.parametrize("method", ["shap", "lime"])
def test_explanations_are_the_command_lines(client, saved, new, capsys, method):
    asked = {"patients": records(new)[:3], "method": method}
    sent = client.post("/explain", json=asked).json()["explanations"]
    assert len(sent) == 3
    for row, found in enumerate(sent, 1):
        main(["explain", str(saved), str(new), "--json", f"--row={row}", f"--method={method}"])
        assert found == json.loads(capsys.readouterr().out)


def test_several_classes(connect):
    client, asked = connect(models.graded()), {"patients": [PATIENT]}
    (row,) = client.post("/predict", json=asked).json()["predictions"]
    assert row["risk_of_low"] + row["risk_of_medium"] + row["risk_of_high"] == pytest.approx(1)
    (why,) = client.post("/explain", json=asked | {"outcome": "low"}).json()["explanations"]
    assert why["base"] + sum(why["contributions"].values()) == pytest.approx(row["risk_of_low"])


def test_no_signal_is_said_with_every_risk(connect):
    client = connect(models.noise())
    for path in ("/predict", "/explain"):
        assert "no signal" in client.post(path, json={"patients": [PATIENT]}).json()["notice"]
    assert "no signal" in client.get("/openapi.json").json()["info"]["description"]


def test_the_model_is_described(client):
    about = client.get("/model").json()
    assert (about["classes"], about["predictors"]) == (["No", "Yes"], list(PATIENT))
    assert about["patients"] == 300


def test_openapi_holds_the_columns_and_an_example_that_works(client):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) == {"/predict", "/explain", "/predict/table", "/model"}
    patient, prediction = (document["components"]["schemas"][n] for n in ("Patient", "Prediction"))
    assert patient["required"] == list(PATIENT)
    assert patient["properties"]["sex"]["enum"] == ["female", "male", None]
    (row,) = client.post("/predict", json={"patients": patient["examples"]}).json()["predictions"]
    assert set(row) == set(prediction["properties"])
    assert 0 < row["risk"] < 1
    assert client.get("/docs").status_code == 404


def changed(**values):
    return {"patients": [PATIENT, PATIENT | values]}


@pytest.mark.parametrize("path", ["/predict", "/explain"])
@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({}, "patients", "required"),
        ([PATIENT], "body", "JSON object"),
        ({"patients": []}, "patients", "at least 1"),
        ({"patients": PATIENT}, "patients", "list"),
        ({"patients": [7]}, "patients[0]", "dictionary"),
        ({"patients": [{}]}, "patients[0].age", "every column"),
        ({"patients": [{}] * 10_001}, "patients", "at most"),
        ({"patients": [{"age": 50}]}, "patients", "'glucose'"),
        ({"patients": [PATIENT], "patient": 1}, "patient", "not permitted"),
        (changed(age="old"), "patients[1].age", "a number"),
        (changed(age=True), "patients[1].age", "a number"),
        (changed(age=float("inf")), "patients[1].age", "a number"),
        (changed(age=10**400), "patients[1].age", "a number"),
        (changed(age=[50]), "patients[1].age", "a number"),
        (changed(sex={"a": 1}), "patients[1].sex", "a text"),
        (changed(sex="m" * 10_001), "patients[1].sex", "at most"),
    ],
)
def test_bad_input_names_the_field(client, path, body, field, words):
    reply = client.post(path, content=json.dumps(body), headers=JSON)
    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert words in reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        (changed() | {"method": "guess"}, "method", "lime"),
        (changed() | {"outcome": "yess"}, "outcome", "Did you mean 'Yes'"),
        (changed(glucose=90_000), "patients[1]", "Glucose is 90000"),
    ],
)
def test_what_cannot_be_explained(client, body, field, words):
    reply = client.post("/explain", json=body)
    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert words in reply.json()["detail"]


def test_records_with_names_of_their_own_cannot_make_a_huge_table(client):
    reply = client.post("/predict", json={"patients": [{f"c{k}": 1} for k in range(2000)]})
    assert "1,000,000 cells" in reply.json()["detail"]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"\xff\xfe\x00", b"[" * 100_000, b"9" * 5000, b'{"\\ud800": 1}'],
    ids=lambda body: repr(body[:8]),
)
def test_what_is_not_our_json_is_refused(client, body):
    reply = client.post("/predict", content=body, headers=JSON)
    assert reply.status_code in (400, 422)
    assert reply.json()["detail"]


TEXT = st.text(st.characters(), max_size=6) | st.sampled_from(["1,5", "<0.1", "1e999", "\ud800"])
CELLS = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
NAMES = st.sampled_from([*PATIENT, "AGE", " age", "patient", "id", "risk", "outcome"]) | TEXT


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.dictionaries(NAMES, CELLS, max_size=3), min_size=1, max_size=4))
def test_any_cells_get_risks_or_a_refusal(client, changes):
    body = json.dumps({"patients": [PATIENT | change for change in changes]})
    reply = client.post("/predict", content=body, headers=JSON)
    assert reply.status_code in (200, 422)
    if reply.status_code == 200:
        rows = reply.json()["predictions"]
        assert len(rows) == len(changes)
        assert all(
            row["warnings"] if row["risk"] is None else 0 <= row["risk"] <= 1 for row in rows
        )


def written(table, extension):
    stream = io.BytesIO()
    if extension == "gz":
        return gzip.compress(table.to_csv(index=False).encode())
    writers = {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}
    if extension == "dta":
        table.to_stata(stream, write_index=False)
    else:
        writers[extension](stream, index=False)
    return stream.getvalue()


@pytest.mark.parametrize("extension", ["csv", "gz", "xlsx", "parquet", "dta"])
def test_a_file_gives_the_command_lines_csv(client, saved, new, capsys, extension):
    main(["predict", str(saved), str(new)])
    content = written(pd.read_csv(new), extension)
    reply = client.post("/predict/table", params={"extension": extension}, content=content)
    assert reply.text == capsys.readouterr().out


@pytest.mark.parametrize("extension", ["csv", "gz", "xlsx", "parquet"])
def test_a_damaged_file_is_read_or_refused(client, new, extension):
    whole, rng = written(pd.read_csv(new), extension), np.random.default_rng(0)
    for at in rng.integers(len(whole), size=6):
        for content in (whole[:at], whole[:at] + rng.bytes(8) + whole[at + 8 :]):
            reply = client.post("/predict/table", params={"extension": extension}, content=content)
            assert reply.status_code in (200, 422)


def test_what_is_refused_of_a_file(client, new, monkeypatch):
    def refusal(**request):
        reply = client.post("/predict/table", **request)
        return reply.status_code, reply.json()["field"]

    assert refusal(content=b"") == (422, "body")
    assert refusal(content=b"a,b\n1,2\n") == (422, "body")
    assert refusal(content=b"a", params={"extension": "../x"}) == (422, "extension")
    assert refusal(files={"file": new.read_bytes()}) == (415, "Content-Type")
    monkeypatch.setattr(tables, "MOST_ROWS", 11)
    assert refusal(content=new.read_bytes()) == (422, "body")


def test_an_upload_is_not_left_and_on_linux_never_on_disk(client, new, tmp_path, monkeypatch):
    scratch, on_disk = tmp_path / "scratch", []
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def watched(*arguments, stream=SavedModel.stream, **options):
        on_disk.extend(p for p in scratch.rglob("*") if p.is_file() and not p.is_symlink())
        return stream(*arguments, **options)

    monkeypatch.setattr(SavedModel, "stream", watched)
    for content, status in ((new.read_bytes(), 200), (b"a,b\n1,2\n", 422)):
        assert client.post("/predict/table", content=content).status_code == status
        assert not list(scratch.iterdir())
    assert not on_disk or not hasattr(os, "memfd_create")


def test_a_row_in_the_form_is_read_as_it_was_in_its_table():
    model = models.unusual()
    assert {"seen", "cough"} <= set(model.schema.names)
    x = read_patients(models.unusual_table(), model.schema, model.profile).x
    again = read_patients([form.record(model, row) for row in x], model.schema, model.profile)
    np.testing.assert_array_equal(again.x, x)


def test_a_risk_is_never_rounded_to_the_other_side_of_the_threshold():
    model = models.plain()
    cut = float(f"{model.threshold * 100:.3g}")
    for risk in model.threshold + np.linspace(-0.01, 0.01, 200):
        shown = float(views.written(model, model.schema.outcome.event, risk).rstrip("%"))
        assert shown == pytest.approx(100 * risk, abs=0.5)
        assert (shown >= cut) == (risk >= model.threshold)
