"""The headline names the predictors that it depends on, until the user confirms them."""

import numpy as np
import pytest

import workup
from tests import runs, simulate
from workup.report.card import HOW_TO_CONFIRM, statements
from workup.serve import form

TABLE = simulate.patients(500)[["age", "sex", "glucose", "outcome"]]


@pytest.mark.parametrize("study", ["compare", "explain"])
def test_the_headline_names_the_leading_predictors(study, tmp_path):
    result = runs.analysed(TABLE, studies=[study], labels={"glucose": "Glucose"})
    assert result.sentences[1].startswith("If Glucose and age are known when you predict, expect")
    assert result.sentences[3] == HOW_TO_CONFIRM
    assert result.summary()["headline"]["condition"] == ["glucose", "age"]
    result.model.save(tmp_path / "model.workup")
    loaded = workup.load(tmp_path / "model.workup")
    assert statements(loaded)["performance"] == result.sentences[1]
    assert "patients, if Glucose and age are known when you predict." in form.page(loaded)


def test_a_confirmed_predictor_is_no_condition():
    sentences = runs.analysed(TABLE, keep=["glucose"]).sentences
    assert sentences[1].startswith("If age is known when you predict, expect AUC")
    sentences = runs.analysed(TABLE, keep=["glucose", "age"]).sentences
    assert sentences[1].startswith("Expect AUC")
    assert HOW_TO_CONFIRM not in sentences


def test_predictors_and_the_dictionary_confirm(tmp_path):
    assert runs.analysed(TABLE, predictors=["age,glucose"]).model.card.condition == ()
    workup.check(TABLE, target="outcome", write_dictionary=tmp_path / "columns.csv")
    assert runs.analysed(TABLE, dictionary=tmp_path / "columns.csv").model.card.condition == ()


def test_a_model_without_signal_has_no_condition():
    noise = TABLE.assign(outcome=np.random.default_rng(1).permutation(TABLE.outcome))
    result = runs.analysed(noise)
    assert result.sentences[1].startswith("No signal was shown")
    assert result.model.card.condition == ()
    assert HOW_TO_CONFIRM not in result.sentences


def test_labels_with_commas_stay_apart():
    labels = {"glucose": "Glucose, fasting", "age": "Age", "bmi": "BMI"}
    schema = workup.check(simulate.patients(), target="outcome", labels=labels).cohort.schema
    assert schema.labels.listing(labels) == "Glucose, fasting; Age and BMI"


def test_a_predictor_that_screening_dropped_is_no_condition():
    assert runs.analysed(TABLE, screen=1).model.card.condition == ("glucose",)
