import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import workup
from tests import simulate
from workup.cli import main
from workup.core.errors import DataError, OptionError
from workup.core.words import percent
from workup.explain.background import summarise
from workup.explain.shapley import exact
from workup.predictor.explanation import Explanation
from workup.report.patient import PatientReport
from workup.report.plots.style import render


def fitted(table):
    options = {"models": ["lr"], "studies": ["compare"], "effort": "quick", "jobs": 1}
    return workup.run(table, target="outcome", **options).model


@pytest.fixture(scope="module")
def model():
    return fitted(simulate.patients())


@pytest.fixture
def new():
    table = simulate.patients(4, seed=1).drop(columns="outcome")
    table.loc[1, ["age", "glucose", "bmi", "smoker"]] = 40, 165, np.nan, "never"
    table.loc[2, table.columns[1:]] = np.nan
    table.loc[1, "patient"] = "<script>x"
    return table


@pytest.fixture
def command(model, new, tmp_path, capsys):
    model.save(tmp_path / "model.workup")
    new.to_csv(tmp_path / "new.csv", index=False)

    def run(*arguments):
        files = (tmp_path / "model.workup", tmp_path / "new.csv")
        status = main(["explain", *map(str, (*files, *arguments))])
        return status, "".join(capsys.readouterr())

    return run


def test_contributions_lead_from_the_base_to_the_predicted_risk(model, new):
    found = model.explain(new, row=2)
    assert found.risk == pytest.approx(model.predict(new).risk[1], abs=1e-12)
    assert found.base + sum(found.contributions.values()) == pytest.approx(found.risk, abs=1e-12)
    assert found.base == pytest.approx(model.predict(simulate.patients()).risk.mean(), abs=0.02)
    assert found.error == 0
    assert "raised most by glucose = 165 (+" in found.sentence
    assert "lowered most by age = 40 (−" in found.sentence
    assert "bmi not measured" in found.frame().condition.tolist()


def test_lime_reads_as_conditions_and_agrees_with_shapley(model, new):
    found = model.explain(new, row=2, method="lime")
    assert found.frame().condition[0].startswith("glucose above 1")
    assert found.summary() == model.explain(new.iloc[[1]], method="lime").summary() | {"row": 2}
    assert found.agreement.correlation > 0.8
    assert 0.3 < found.summary()["fit"] < 1


def test_what_if_curves_are_the_models_own_predictions(model, new):
    curves = model.explain(new, row=2).what_if("GLUCOSE", "smoker", "bmi")
    assert curves[curves.own].label.tolist() == ["165", "never", "not measured"]
    for name, values in (("glucose", "value"), ("smoker", "label")):
        curve = curves[curves.predictor == name]
        altered = new.iloc[[1] * len(curve)].assign(**{name: curve[values].to_numpy()})
        assert curve.risk.to_numpy() == pytest.approx(model.predict(altered).risk.to_numpy())


def watched(model, new, asked):
    """`asked` gets the number of rows in each call of the model."""

    def predict(x):
        asked.append(len(x))
        return model.fitted.predict(x)

    return PatientReport(replace(model.explain(new).numbers, model=predict))


def test_parts_are_computed_only_when_asked_for(model, new):
    asked = []
    found = watched(model, new, asked)
    assert found.risk > 0
    assert asked == [1]
    found.what_if()
    assert sum(asked) < 2**6 * 48 + 300


def test_the_page_computes_each_method_once(model, new):
    asked = []
    found = watched(model, new, asked)
    assert found.comparison
    asked.clear()
    found.page()
    assert sum(asked) < 300


def test_shaps_own_plots_accept_it(model, new):
    shap = pytest.importorskip("shap")
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    found = model.explain(new, row=2)
    theirs = found.to_shap()
    assert theirs.base_values + theirs.values.sum() == pytest.approx(found.risk)
    axes = shap.plots.waterfall(theirs, show=False)
    assert any("never" in text.get_text() for text in axes.figure.axes[0].get_yticklabels())
    pyplot.close("all")


def test_with_several_classes_the_likeliest_is_explained_unless_another_is_named(new):
    table = simulate.patients()
    model = fitted(table.assign(outcome=table.outcome.where(table.index % 4 > 0, "Maybe")))
    predicted = model.predict(new).iloc[1]
    assert model.explain(new, 2).summary()["outcome"] == predicted.decision
    assert model.explain(new, 2, outcome="Maybe").risk == pytest.approx(predicted.risk_Maybe)


def test_sampled_values_say_so_and_the_waterfall_ends_at_the_risk():
    cohort = simulate.cohort(300, gaps=0)
    columns = tuple(replace(cohort.schema.columns[0], name=f"$x{j}$") for j in range(20))
    x = np.random.default_rng(0).normal(size=(300, 20))
    cohort = replace(cohort, schema=replace(cohort.schema, columns=columns), x=x)

    def risk(z):
        positive = 1 / (1 + np.exp(-z.sum(axis=1)))
        return np.column_stack([1 - positive, positive])

    view = cohort.schema.outcome.event
    found = PatientReport(Explanation(risk, cohort.schema, x[0], summarise(cohort).rows, view))
    assert 0 < found.error < 0.02
    assert "sampled" in found.quality
    drawn = render(found.plot()).decode()
    for text in ("10 other predictors", f"This patient: {percent(found.risk)}", "$x"):
        assert text in drawn


@pytest.mark.parametrize("row", [0, -1, 5, 1.5, "2"])
def test_a_row_out_of_range_is_refused(model, new, row):
    with pytest.raises(OptionError, match=r"the table has 4 rows\. Rows count from 1"):
        model.explain(new, row=row)


def test_a_row_that_cannot_be_scored_is_refused_with_the_reason(model, new):
    with pytest.raises(DataError, match="Row 3 has no risk") as refusal:
        model.explain(new, row=3)
    assert model.predict(new).warnings[2] in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "hint"), [({"method": "shapp"}, "shap"), ({"outcome": "yes"}, "Yes")]
)
def test_an_unknown_name_gets_a_hint(model, new, given, hint):
    with pytest.raises(OptionError, match=f"Did you mean '{hint}'"):
        model.explain(new, **given)


@pytest.mark.parametrize("method", ["shap", "lime"])
def test_the_command_prints_json_keyed_by_column(command, model, new, method):
    status, printed = command("--row", 2, "--method", method, "--json")
    found = json.loads(printed)
    assert status == 0
    assert found["risk"] == pytest.approx(model.predict(new).risk[1])
    assert set(found["contributions"]) == set(new.columns[1:])


def test_the_command_names_the_row_and_writes_private_files(command, tmp_path):
    for form in ("html", "csv", "png"):
        status, printed = command("--row", 2, "--out", tmp_path / f"why.{form}")
        assert status == 0
        assert not (tmp_path / f"why.{form}").stat().st_mode & 0o077
    assert printed.startswith("Row 2, patient <script>x")
    assert "<script>x" not in (tmp_path / "why.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "why.csv").predictor[0] == "glucose"


@pytest.mark.parametrize("models", [["dt"], {"mine": RandomForestClassifier(5)}], ids=["dt", "own"])
def test_a_saved_forest_is_explained_exactly_past_eight_columns(models, tmp_path):
    extra = np.random.default_rng(0).normal(size=(300, 3)).round(2)
    table = simulate.patients().join(pd.DataFrame(extra, columns=["u", "v", "w"]))
    options = {"models": models, "studies": ["compare"], "effort": "quick", "jobs": 1}
    result = workup.run(table, target="outcome", recalibrate=False, **options)
    result.model.save(tmp_path / "tree.workup")
    found = workup.load(tmp_path / "tree.workup", trusted=["sklearn.tree._tree.Tree"]).explain(
        table
    )
    truth = exact(found.model, found.patient[None], found.background)
    assert found.quality.startswith("These Shapley values are exact")
    np.testing.assert_allclose(found.shapley.values, truth.values, atol=1e-9)
    assert found.base + sum(found.contributions.values()) == pytest.approx(found.risk)


def test_a_model_without_signal_is_explained_with_a_warning(model, new):
    assert "no signal" not in repr(model.explain(new))
    assert (
        "no signal" in replace(model, card=replace(model.card, signal=False)).explain(new).warnings
    )


def test_the_command_refuses_with_one_message(command, tmp_path):
    before = (tmp_path / "new.csv").read_bytes()
    for arguments, words in (
        (("--row", 9), "no row 9"),
        (("--out", tmp_path / "why.docx"), "cannot tell what to write"),
        (("--out", tmp_path / "new.csv"), "is an input of this command"),
    ):
        status, printed = command(*arguments)
        assert (status, printed.count("\n")) == (2, 1)
        assert words in printed
    assert (tmp_path / "new.csv").read_bytes() == before
