"""Forward selection, and models that keep only the predictors that they use."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import statsmodels.api as sm

from tests import simulate
from tests.contracts.kinds import SAMPLES
from tests.outcomes.time.hazards import rows_of
from workup.core.cohort import Cohort
from workup.core.experiment import Experiment
from workup.core.options import Options
from workup.core.protocols import Job
from workup.core.resampling import k_fold
from workup.core.schema import Column, Schema
from workup.engine import Engine
from workup.models.narrowing import narrowed, used_by
from workup.models.regression.forward import ForwardSelection
from workup.models.screening import AtMost, Screen
from workup.outcomes.classes.outcome import Classes
from workup.stats.scorer import Scorer
from workup.studies.candidates import candidates


def binary(x, score, seed=0, columns=None):
    y = (np.random.default_rng([seed, 1]).logistic(size=len(x)) < score).astype(int)
    columns = columns or tuple(Column(f"x{j}") for j in range(x.shape[1]))
    return Cohort(Schema(columns, Classes("y", ("0", "1"))), x, y, np.arange(len(x)))


def order(rows, steps):
    return list(islice(ForwardSelection(rows), steps))[-1].places


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_kind_takes_its_strongest_predictor_first_and_each_once(kind):
    rows = SAMPLES[kind](400)
    found = order(rows, 99)
    assert found[0] == 0
    assert sorted(found) == list(range(rows.x.shape[1]))


def test_the_order_is_that_of_refitting_every_candidate():
    rng = np.random.default_rng(0)
    x = ((rng.normal(size=(3000, 8)) + 0.7 * rng.normal(size=(3000, 1))) > 0) * 1.0
    rows, kept = binary(x, x[:, :5] @ [0.5, -1.8, 0.9, 1.4, -0.7]), []
    for _ in range(5):
        fits = {
            j: sm.Logit(rows.y, sm.add_constant(x[:, [*kept, j]])) for j in {*range(8)} - {*kept}
        }
        kept.append(max(fits, key=lambda j: fits[j].fit(disp=0).llf))
    assert list(order(rows, 5)) == kept


@pytest.mark.parametrize("step", [AtMost(3), Screen(3)], ids=str)
@pytest.mark.parametrize("noise", [3, 500])
def test_predictors_that_repeat_one_another_leave_room_for_weaker_ones(step, noise):
    rng = np.random.default_rng(0)
    pressure, others = rng.normal(size=(2000, 1)), rng.integers(2, size=(2000, 2))
    readings = pressure + 0.1 * rng.normal(size=(2000, 3))
    x = np.hstack([readings, others, rng.normal(size=(2000, noise))])
    first, *rest = step.fit(binary(x, pressure[:, 0] + 0.7 * others.sum(axis=1))).places
    assert first < 3
    assert rest == [3, 4]


def test_a_u_and_a_category_are_each_one_predictor():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(800, 5)), rng.integers(4, size=800)])
    columns = (*map(Column, "abcde"), Column("kind", "category", tuple("wxyz")))
    rows = binary(x, x[:, 2] ** 2 + 1.5 * np.isin(x[:, 5], (0, 3)) - 2, columns=columns)
    assert AtMost(2).fit(rows).schema.names == ["c", "kind"]


@pytest.mark.parametrize("step", [AtMost(1), Screen(1), Screen(0.2)], ids=str)
def test_a_gap_earns_a_predictor_nothing_unless_its_indicator_was_asked_for(step):
    x = np.random.default_rng(0).normal(size=(600, 3))
    rows = binary(x, 0.8 * x[:, 0])
    x[(rows.y == 1) & (np.arange(600) % 4 > 0), 1] = np.nan
    assert step.fit(replace(rows, x=x)).places == (0,)
    columns = (Column("x0"), Column("x1", indicator=True), Column("x2"))
    assert 1 in step.fit(replace(rows, schema=replace(rows.schema, columns=columns))).places


def test_a_limit_stops_when_nothing_adds_and_a_screen_fills_up():
    x = np.random.default_rng(0).normal(size=(1000, 12))
    rows = binary(x, 1.5 * x[:, 4])
    assert 4 in AtMost(10).fit(rows).places
    assert len(AtMost(10).fit(rows).places) < 6
    assert len(Screen(10).fit(rows).places) == 10
    assert AtMost(3, ("x0", "x7")).fit(rows).places == (0, 4, 7)


def test_predictors_are_chosen_for_the_event_and_not_for_the_commoner_competing_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 3))
    times = rng.exponential(size=(2000, 2)) / (np.exp(x[:, :2] * [0.7, 1.0]) * [0.03, 0.2])
    y = np.column_stack([times.min(axis=1), times.argmin(axis=1) + 1])
    assert order(rows_of(x, y), 1) == (0,)


def test_constant_empty_and_copied_columns_do_no_harm():
    x = np.random.default_rng(0).normal(size=(60, 5))
    x[:, 1], x[:, 2], x[:, 3] = 1, np.nan, x[:, 0]
    found = order(binary(x, 9 * x[:, 0]), 5)
    assert found[0] in (0, 3)
    assert sorted(found) == list(range(5))


def test_choosing_among_noise_scores_at_chance():
    honest, leaky = [], []
    for seed in range(8):
        rows = binary(np.random.default_rng(seed).normal(size=(100, 120)), 0, seed)
        models = candidates(Options(models="lr", max_predictors=4), rows.schema.outcome)
        early = rows.select(AtMost(4).fit(rows).schema.names)
        both = [(rows, models.learners["lr"]), (early, models.plain["lr"])]
        ran = Engine().run([Experiment(k_fold(own, 4), learner) for own, learner in both])
        for found, predictions in zip((honest, leaky), ran, strict=True):
            found.append(Scorer(rows, draws=1)(predictions).primary.value)
    assert np.mean(honest) == pytest.approx(0.5, abs=0.07)
    assert np.mean(leaky) > 0.7


@pytest.mark.parametrize(
    "options",
    [
        {"models": "lasso", "set": "lasso.penalty=25"},
        {"models": "lasso", "set": "lasso.penalty=25", "interaction": [("a", "kind")]},
        {"models": "lasso", "set": "lasso.penalty=25", "screen": 4, "recalibrate": True},
        {"models": "vote", "vote": "lasso,nb", "screen": 4, "max_predictors": 2, "tune": True},
    ],
    ids=str,
)
def test_a_narrowed_model_predicts_the_same_from_fewer_columns(options):
    rows, new = simulate.cohort(300, gaps=0.15), simulate.cohort(50, gaps=0.3, seed=1)
    [learner] = candidates(Options(**options), rows.schema.outcome).learners.values()
    [model] = learner.fit_many([Job(rows, 0)])
    fewer = new.select(used := used_by(model, rows.schema))
    assert "a" in used
    assert len(used) < 4
    np.testing.assert_array_equal(
        narrowed(model, fewer.schema).predict(fewer.x), model.predict(new.x)
    )


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("penalty", [25, 1e6])
def test_pruning_leaves_a_lassos_predictions_for_complete_rows(kind, penalty):
    rows = SAMPLES[kind](300)
    options = Options(models="lasso", set=f"lasso.penalty={penalty}")
    models, x = candidates(options, rows.schema.outcome), np.nan_to_num(rows.x)
    [whole], [pruned] = (
        m["lasso"].fit_many([Job(rows, 0)]) for m in (models.plain, models.learners)
    )
    np.testing.assert_allclose(pruned.predict(x), whole.predict(x), atol=1e-12)
