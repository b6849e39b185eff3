"""One suite over every kind of outcome and its measures."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import r2_score

import workup
from tests.contracts.kinds import SAMPLES
from tests.simulate import patients
from workup.core.arrays import rng_for
from workup.core.errors import OptionError
from workup.outcomes.kinds import KINDS
from workup.predictor.parts import TAGS
from workup.report.kinds import WORDINGS
from workup.report.wording import Wording
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

pytestmark = pytest.mark.usefixtures("undrawn")
COHORTS = {name: sample(2000) for name, sample in SAMPLES.items()}
each_kind = pytest.mark.parametrize("rows", COHORTS.values(), ids=COHORTS)
each_measure = pytest.mark.parametrize(
    ("rows", "measure"),
    [
        pytest.param(rows, measure, id=f"{name}-{measure.name}")
        for name, rows in COHORTS.items()
        for measure in rows.schema.outcome.measures.values()
    ],
)


def informed(rows):
    """Predictions halfway between the truth and the mean, and the same given to other patients."""
    observed = rows.schema.outcome.observed(rows.y)
    predicted = (observed + observed.mean(axis=0)) / 2
    return predicted, rng_for("others").permutation(predicted)


def test_every_kind_is_simulated_worded_and_savable():
    assert {type(rows.schema.outcome) for rows in COHORTS.values()} >= {*KINDS}
    assert all(kind in WORDINGS and kind in TAGS for kind in KINDS)


@each_kind
def test_its_wording_is_whole(rows):
    asked = {*Wording.__annotations__, *(name for name in vars(Wording) if name[0] != "_")}
    assert asked <= {*dir(WORDINGS[type(rows.schema.outcome)])}


@each_kind
def test_it_declares_what_the_shared_code_relies_on(rows):
    outcome = rows.schema.outcome
    assert outcome.primary.greater_is_better
    assert outcome.primary.chance is not None
    assert {"slope", "intercept"} <= outcome.measures.keys()
    assert {outcome.squared_error, outcome.accuracy} <= {*outcome.measures.values(), None}
    assert {"dummy", "spline", "lasso", outcome.regression, *outcome.voters} <= {*outcome.models}
    assert [view.output for view in outcome.outputs] == list(range(len(outcome.outputs)))
    assert {*outcome.views} <= {*outcome.outputs}
    assert set(rows.row_strata) == set(range(len(outcome.labels)))
    assert rows.y[0].size == len(outcome.columns)
    assert outcome.has_amount != np.array_equal(rows.y, rows.row_strata)
    assert rows.cases.any() == bool(outcome.event)
    assert (outcome.decide(outcome.observed(rows.y), 0.5) == rows.row_strata).all()


@each_measure
def test_a_measure_has_the_direction_and_the_chance_that_it_declares(rows, measure):
    scorer = Scorer(rows, draws=200)
    good, blind = (scorer(as_predictions(rows, own), 0.4)[measure.name] for own in informed(rows))
    if measure.ideal is None:
        assert measure.gain(good, blind).low > 0
    if measure.chance is not None:
        mean = np.tile(informed(rows)[0].mean(axis=0), (len(rows), 1))
        flat = scorer(as_predictions(rows, mean))[measure.name]
        assert measure.beats_chance(good)
        assert not measure.beats_chance(blind)
        assert np.isnan(flat.value) or flat.value == pytest.approx(measure.chance, abs=1e-4)


@each_measure
def test_a_draw_scores_as_the_patients_that_it_drew(rows, measure):
    """Calibration takes one Newton step a draw, so it is only near."""
    noisy = np.mean([*informed(rows), informed(rows)[1][::-1]], axis=0)
    times = rng_for("draw").poisson(1, len(rows))
    scores = Scorer(rows, draws=1)(as_predictions(rows, noisy), 0.45)
    weights = np.column_stack([np.ones(len(rows)), times]).astype(np.float32)
    drawn = np.repeat(np.arange(len(rows)), times)
    again = rows.take(drawn)
    expected = Scorer(again, draws=1)(as_predictions(again, noisy[drawn]), 0.45)[measure.name]
    [found] = replace(scores, weights=weights)[measure.name].draws
    assert found == pytest.approx(
        expected.value, rel=1e-4 if measure.ideal is None else 0.02, abs=1e-3
    )


def measured(seed):
    """With an outcome near 60, which nothing can take for a risk or a class."""
    rows = patients(seed=seed)
    noise = rng_for(seed).normal(0, 5, len(rows))
    return rows.assign(outcome=60 + (rows.age - 62) / 1.6 + noise, site=np.arange(len(rows)) % 3)


@pytest.fixture
def run_numbers():
    return partial(workup.run, measured(0), "outcome", effort="quick", jobs=1)


def test_another_kind_goes_through_a_default_run(run_numbers, tmp_path):
    result = run_numbers(out=tmp_path)
    assert "R²" in result.synthetic.verdict
    assert result.evidence.stability.numbers.learning
    scored = result.model.predict(measured(1))
    assert scored.prediction.mean() == pytest.approx(60, abs=2)
    assert list(scored) == [
        "patient",
        "prediction",
        "prediction_low",
        "prediction_high",
        "warnings",
    ]
    said = result.model.explain(measured(1)).sentence
    assert f"the predicted outcome at {scored.prediction[0]:.0f}, against" in said
    assert "points" not in said
    assert workup.validate(result.model, measured(1)).plot().axes
    with pytest.raises(OptionError, match="influence of single patients"):
        result.explanations.influence(measured(1))


@pytest.mark.parametrize(
    ("option", "value", "refusal"),
    [
        ("prevalence", 0.1, "--prevalence needs"),
        ("threshold", 0.3, "--threshold needs"),
        ("sensitivity", 0.9, "--sensitivity needs"),
        ("voting", "hard", "--voting hard needs"),
        ("generators", "cart,weights", "weights needs an outcome of classes"),
        ("augment", "smote", "smote needs an outcome of classes"),
    ],
)
def test_another_kind_refuses_what_needs_classes(run_numbers, option, value, refusal):
    with pytest.raises(OptionError, match=refusal):
        run_numbers(**{option: value})


def test_another_kind_is_tuned_recalibrated_and_validated(run_numbers, tmp_path):
    asked = {"external": measured(1), "site": "site", "subgroup": "sex", "tune": True}
    asked |= {"recalibrate": True, "studies": "stress,explain", "stress_kinds": "noise,missing"}
    result = run_numbers(out=tmp_path, models="dummy,linear", **asked)
    summary = result.summary()
    assert summary["headline"]["low"] < 0.8 < summary["headline"]["high"]
    predicted = workup.load(tmp_path / "model.workup").predict(measured(1)).prediction
    assert summary["external"]["r2"] == pytest.approx(r2_score(measured(1).outcome, predicted))
    assert summary["explanations"]["importance"][0]["predictor"] == "age"
    assert summary["single_columns"][0]["column"] == "age"
    page = re.sub(r"base64,[^\"]*", "", (tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "known when you predict, expect R²" in page
    assert "auc" not in f"{page}{summary}".lower()
