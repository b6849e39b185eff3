"""A nomogram's scales give what its equation does."""

from dataclasses import replace

import numpy as np
import pytest

from tests.contracts.kinds import SAMPLES
from tests.simulate import cohort
from workup.core.protocols import Job
from workup.models.regression.equation import Equation
from workup.models.regression.nomogram import TOLERANCE, Nomogram, scale_count
from workup.models.regression.round_numbers import multiples, roundest


def fitted(rows, name="spline", **settings):
    [model] = rows.schema.outcome.learner(name, name, "cpu", **settings).fit_many([Job(rows, 0)])
    return model, Equation.of(model, rows.schema)


def total(nomogram, x):
    """By the listed values alone, of the scales whose conditions hold."""
    return np.zeros(len(x)) + sum(
        np.interp(x[:, scale.place], scale.listed, scale(scale.listed))
        * np.all([x[:, place] == value for place, value in scale.given], axis=0)
        for scale in nomogram.scales
    )


def read(equation, x):
    return np.column_stack([n.scores(total(n, x)) for n in Nomogram.of(equation)])


def complete(rows):
    """With values far beyond those of training."""
    x = rows.x[~np.isnan(rows.x).any(axis=1)]
    return np.vstack([x, x * [5, 5, 5, 5, 1]])


def u_shaped(n=1500):
    rows, rng = cohort(n, gaps=0), np.random.default_rng(1)
    x = np.column_stack([140 + 4 * rows.x[:, 0], np.exp(rows.x[:, 1]), rows.x[:, 2:]])
    y = rng.logistic(size=n) < (rows.x[:, 0] ** 2 + rows.x[:, 1] - 1)
    return replace(rows, x=x, y=y.astype(int))


@pytest.mark.parametrize("name", ["spline", "lasso", "plain"])
@pytest.mark.parametrize("kind", SAMPLES)
def test_reading_the_scales_gives_the_prediction(kind, name):
    rows = SAMPLES[kind](300)
    model, equation = fitted(rows, rows.schema.outcome.regression if name == "plain" else name)
    x = complete(rows)
    slopes = np.array([nomogram.slope for nomogram in Nomogram.of(equation)])
    assert (np.abs(read(equation, x) - equation.scores(x)) <= 4 * TOLERANCE * slopes).all()
    predicted = model.predict(x)
    assert equation.linked(read(equation, x)) == pytest.approx(
        predicted, abs=0.01 * np.ptp(predicted)
    )


def test_points_start_at_0_and_the_strongest_predictor_has_100():
    [nomogram] = Nomogram.of(fitted(cohort(400))[1])
    assert [scale.points.min() for scale in nomogram.scales] == pytest.approx([0] * 5)
    assert nomogram.scales[0].points.max() == pytest.approx(100)


def test_a_u_shaped_curve_turns_at_a_round_value_and_a_logged_one_is_read_right():
    rows = u_shaped()
    model, equation = fitted(rows)
    [nomogram] = Nomogram.of(equation)
    assert nomogram.scales[0].turns[1:-1] == [140]
    assert equation.encoder.logged[1]
    x = complete(rows)
    assert equation.linked(read(equation, x)) == pytest.approx(model.predict(x), abs=0.01)


@pytest.mark.parametrize(
    "pairs", [[["a", "kind"]], [["a", "b"]], [["a", "b"], ["b", "kind"], ["kind", "a"]]], ids=str
)
def test_an_interaction_has_a_scale_for_each_value_of_the_other(pairs):
    rows = cohort(600, gaps=0)
    rows = replace(rows, y=np.where(rows.x[:, 4] == 1, 1 - rows.y, rows.y))
    model, equation = fitted(rows, interactions=pairs)
    [nomogram], x, rng = Nomogram.of(equation), rows.x.copy(), np.random.default_rng(0)
    given = {pair for scale in nomogram.scales for pair in scale.given}
    for place in {place for place, _ in given}:
        x[:, place] = rng.choice(sorted(v for p, v in given if p == place), len(x))
    assert 5 < len(nomogram.scales) == scale_count(equation)
    assert equation.linked(read(equation, x)) == pytest.approx(model.predict(x), abs=0.01)


def test_a_predictor_without_a_coefficient_has_no_scale():
    [nomogram] = Nomogram.of(fitted(cohort(400), "lasso", penalty=60)[1])
    assert [scale.column.name for scale in nomogram.scales] == ["a"]


def test_round_numbers_are_exactly_as_written():
    assert multiples(0.1, 0.25, 0.7).tolist() == [0.3, 0.4, 0.5, 0.6, 0.7]
    assert [roundest(*ends) for ends in [(61, 78), (-3, 40), (0.012, 0.017)]] == [70, 0, 0.015]
    assert roundest(1.2, 1.8, least=1) is None
