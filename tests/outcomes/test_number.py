"""An outcome that is a number."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from tests.contracts.ordered_outcomes import numbers, written
from tests.contracts.test_saved_values import saved_numbers
from workup.core.arrays import rng_for
from workup.core.errors import DataError, OptionError
from workup.core.options.reading import ReadOptions
from workup.core.protocols import Job
from workup.dataset.preparing import prepare
from workup.outcomes.number.calibration import IntervalLine
from workup.outcomes.number.catalogue import FAMILIES
from workup.outcomes.number.curves import by_prediction
from workup.outcomes.number.sample_size import riley
from workup.reading.formats import Source
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

ROWS = numbers(300)
OUTCOME = ROWS.schema.outcome


def fit(what, rows=ROWS, **settings):
    return OUTCOME.learner("model", what, "cpu", **settings).fit_many([Job(rows, 0)])[0]


def kidneys(n=400):
    """eGFR by the CKD-EPI equation of 2021."""
    rng = rng_for("kidneys")
    age, female = rng.integers(25, 90, n), rng.random(n) < 0.5
    creatinine = np.exp(rng.normal(0.1 + (age - 60) / 150 - 0.2 * female, 0.4)).round(2)
    ratio = creatinine / np.where(female, 0.7, 0.9)
    egfr = 142 * ratio ** np.where(ratio > 1, -1.2, np.where(female, -0.241, -0.302)) * 0.9938**age
    table = {"age": age, "sex": np.where(female, "F", "M"), "bmi": rng.normal(27, 4, n).round(1)}
    table["urea"] = (6 * creatinine * np.exp(rng.normal(0, 0.2, n))).round(1)
    return pd.DataFrame(table).assign(
        creatinine=creatinine, egfr=(egfr * np.where(female, 1.012, 1)).round()
    )


def read(table, target="egfr", **options):
    return prepare(table, ReadOptions(target=target, **options))


def codes(dataset):
    return {finding.code for finding in dataset.findings}


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e6, 1e3), (0, 1e-6)])
def test_measures_agree_with_scikit_learn_in_any_unit(offset, unit):
    y = offset + unit * ROWS.y
    p = offset + unit * (0.6 * ROWS.y + rng_for(0).normal(0.5, 1, 300))
    predicted = p[:, None] + unit * np.array([0, -2, 1])
    scores = Scorer(replace(ROWS, y=y), draws=20)(as_predictions(replace(ROWS, y=y), predicted))
    found = {name: each.value for name, each in scores.all().items() if name != "ici"}
    assert found == pytest.approx(
        {
            "r2": metrics.r2_score(y, p),
            "rmse": metrics.root_mean_squared_error(y, p),
            "mae": metrics.mean_absolute_error(y, p),
            "mse": metrics.mean_squared_error(y, p),
            "slope": np.polyfit(p - offset, y, 1)[0],
            "intercept": np.mean(y - p) / y.std(),
            "coverage": np.mean((y >= predicted[:, 1]) & (y <= predicted[:, 2])),
            "width": 3 * unit,
        }
    )


def test_without_a_penalty_linear_is_least_squares():
    model = fit("linear", penalty=0)
    z = model.encoder(ROWS.x)
    expected = LinearRegression().fit(z, ROWS.y).predict(z)
    assert model.predict(ROWS.x)[:, 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["linear", "spline", "lasso"])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_regression_is_the_same_in_any_unit(name, unit):
    scaled = fit(name, replace(ROWS, y=ROWS.y * unit)).predict(ROWS.x) / unit
    assert scaled == pytest.approx(fit(name).predict(ROWS.x), abs=1e-5)


@pytest.mark.parametrize("name", FAMILIES)
def test_no_patients_outcome_is_saved(name):
    model = fit(name)
    line = OUTCOME.calibration(model.predict(ROWS.x), ROWS.y)
    saved = saved_numbers((model, line))
    nearest = np.abs(ROWS.y[:, None] - saved[np.abs(saved) < 20]).min(axis=1)
    assert (nearest < 2e-7).mean() < 0.02
    assert nearest[[ROWS.y.argmin(), ROWS.y.argmax()]].min() > 1e-4


SHAPES = {
    "normal": lambda mean, noise: mean + 2 * noise,
    "skewed": lambda mean, noise: mean * np.exp(0.7 * noise - 0.245),
    "growing": lambda mean, noise: mean + mean * noise / 4,
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("n", [40, 150, 1000])
def test_the_interval_holds_95_in_100_new_values(shape, n):
    rng, inside = rng_for("coverage"), []
    for _ in range(100):
        mean = rng.lognormal(2, 0.5, n + 500)
        y = shape(mean, rng.normal(size=len(mean)))
        _, low, high = IntervalLine.of(mean[:n], y[:n])(mean[n:, None]).T
        inside.append(((low <= y[n:]) & (y[n:] <= high))[np.argsort(mean[n:])])
    assert 0.93 < np.mean(inside) < 0.97
    if n == 1000:
        assert np.mean(np.split(np.mean(inside, axis=0), 2), axis=1) == pytest.approx(
            0.95, abs=0.01
        )


def test_a_skewed_interval_is_asymmetric_and_stays_possible():
    mean = rng_for(1).lognormal(2, 0.5, 500)
    y = SHAPES["skewed"](mean, rng_for(2).normal(size=500))
    line = replace(IntervalLine.of(mean, y), floor=0.0, ceiling=90.0)
    predicted = np.array([[-5.0], [8], [80]])
    below, (own, low, high), above = line(predicted)
    assert high - own > 2 * (own - low)
    assert (below[:2] == 0).all()
    assert above[2] == 90
    assert written(line, predicted) == pytest.approx(line(predicted))


def test_few_rows_barely_move_the_line_and_many_mend_it():
    p = rng_for(3).normal(size=5000)
    y = 1 + 2 * p + rng_for(4).normal(0, 3, 5000)
    assert IntervalLine.of(p[:15], y[:15]).slope == pytest.approx(1, abs=0.15)
    many, unwanted = IntervalLine.of(p, y), IntervalLine.of(p, y, 0)
    assert (many.intercept, many.slope) == pytest.approx((1, 2), abs=0.12)
    assert (unwanted.intercept, unwanted.slope) == (0, 1)


@pytest.mark.parametrize(("r2", "needed"), [(0.2, (918, 401, 259)), (0.3, (574, 351, 259))])
def test_rileys_criteria_agree_with_pmsampsize(r2, needed):
    found = riley(r2, 25, 1.9, 0.6)
    assert found[:3] == needed
    assert max(found) == needed[0]


def test_cells_are_read_as_a_predictors_are_and_alike_in_another_table():
    table = kidneys().drop(columns="creatinine")
    egfr = table.egfr.clip(upper=90) + 0.5 * (table.egfr < 90)
    cells = [">90" if value == 90 else f"{value} mL/min".replace(".", ",") for value in egfr]
    cells[:6] = ["999"] * 5 + ["haemolysed"]
    dataset = read(table.assign(egfr=cells))
    outcome = dataset.cohort.schema.outcome
    assert dataset.cohort.y == pytest.approx(egfr[6:])
    assert codes(dataset) >= {"missing-codes", "unreadable-cells", "heap-at-limit"}
    assert (outcome.floor, outcome.ceiling) == (0, 90)
    again = outcome.encode(Source(table.assign(egfr=cells)).read())
    assert np.isnan(again[:6]).all()
    assert again[6:] == pytest.approx(egfr[6:])


def test_a_wild_value_is_left_out_unless_it_is_confirmed():
    table = kidneys().drop(columns="creatinine")
    table.loc[0, "egfr"] = 54321
    dataset, kept = read(table), read(table, keep="egfr")
    assert (len(dataset.cohort), len(kept.cohort)) == (399, 400)
    assert "wild-values" in codes(dataset) - codes(kept)
    assert list(dataset.odd_cells.value) == ["54321"]
    encode = dataset.cohort.schema.outcome.encode
    assert np.isnan(encode(Source(table).read())).sum() == 1
    assert not np.isnan(encode(Source(table.assign(egfr=table.egfr * 60)).read())).any()


LEAKS = {
    "copy": lambda y: y,
    "mistyped copy": lambda y: y.where(y.index % 200 > 0, y * 10),
    "logarithm": lambda y: np.log(y).round(1),
    "reciprocal": lambda y: 1 / y,
    "bands": lambda y: pd.cut(y, [0, 45, 90, 999], labels=["x", "a", "m"]).astype(str),
    "flag": lambda y: (y < 30).astype(int),
}


@pytest.mark.parametrize("made", LEAKS.values(), ids=LEAKS)
def test_a_column_that_restates_it_is_set_aside(made):
    table = kidneys().drop(columns="creatinine")
    assert read(table.assign(v=made(table.egfr))).excluded == {"v": "gives-outcome-away"}


@pytest.mark.parametrize(("target", "leak"), [("egfr", "creatinine"), ("creatinine", "egfr")])
def test_the_measured_part_of_its_formula_is_set_aside(target, leak):
    assert read(kidneys(), target).excluded == {leak: "gives-outcome-away"}
    assert not read(kidneys(), target, keep=leak).excluded


def test_the_two_ends_of_a_stay_are_set_aside_and_a_baseline_value_is_not():
    rng, table = rng_for("stay"), kidneys().drop(columns="creatinine")
    first, stay = rng.integers(0, 2000, 400), rng.geometric(0.15, 400)
    assert set(read(table.assign(a=first, b=first + stay, los=stay), "los").excluded) == {"a", "b"}
    assert not read(table.assign(earlier=table.egfr + rng.normal(0, 3, 400).round())).excluded


def test_what_is_no_plain_number_is_refused():
    table = kidneys().rename(columns={"egfr": "futime"}).assign(status=np.arange(400) % 2)
    with pytest.raises(OptionError, match="seems to be a follow-up time"):
        read(table, "futime")
    assert read(table, "futime", outcome_kind="number").cohort.schema.outcome.cuts
    with pytest.raises(DataError, match="too few of them differ"):
        read(kidneys(8), outcome_kind="number")


def test_a_users_own_regressor_runs_and_a_classifier_is_refused():
    assert metrics.r2_score(ROWS.y, fit(Ridge()).predict(ROWS.x)[:, 0]) > 0.8
    with pytest.raises(OptionError, match="not a scikit-learn regressor"):
        fit(LogisticRegression())


def test_permutation_importance_is_the_fall_in_r2():
    rows = numbers(3000)
    truth = lambda x: np.tile(np.nan_to_num(x[:, :2]) @ [[3], [1]], 3)  # noqa: E731
    found = OUTCOME.permutation_importance([(rows, OUTCOME.shuffled(truth, rows, rng_for(0), 3))])
    expected = 2 * 0.95 * np.array([9, 1, 0, 0, 0]) / 10.5
    assert ((found.low <= expected) & (expected <= found.high)).all()


@pytest.mark.parametrize("corruption", OUTCOME.corruptions, ids=lambda each: each.kind)
def test_more_damage_moves_the_values_further(corruption):
    rows = replace(ROWS, y=np.exp(ROWS.y / 5))
    damaged = [replace(corruption, level=v)(rows, rows, rng_for(0)).y for v in corruption.levels]
    assert (np.diff(np.abs(damaged - rows.y).mean(axis=1)) > 0).all()
    assert np.min(damaged) >= 0


def test_groups_of_tied_predictions_ignore_the_order_of_the_rows():
    rows = ROWS.take(np.argsort(ROWS.y))
    groups = by_prediction(Scorer(rows, draws=1)(as_predictions(rows, np.zeros((300, 3)))))
    assert len(groups) == 10
    assert groups.observed.abs().max() < 2


@pytest.mark.filterwarnings("error")
def test_a_column_without_a_measurable_spread_hides_no_formula():
    rng = np.random.default_rng(0)
    a, b, faint = rng.normal(size=(3, 200))
    table = pd.DataFrame({"a": a, "b": b, "faint": faint * 1e-200, "c": rng.normal(size=200)})
    assert {"a", "b"} <= set(read(table.assign(egfr=a - b)).excluded)
