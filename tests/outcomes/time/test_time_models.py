from dataclasses import replace

import numpy as np
import pytest

from tests.contracts.test_saved_values import saved_numbers
from tests.outcomes.time.hazards import evaluated, fitted, followed, rows_of
from workup.outcomes.time.calibration import HazardLine, log_hazard
from workup.outcomes.time.catalogue import FAMILIES
from workup.predictor.codec import Reader, Writer

LEARNING = [name for name in FAMILIES if name != "dummy"]
SETTINGS = {
    "70% censored": {"leaving": 0.6},
    "competing": {"competing": 0.2},
    "the sickest leave": {"leaving": 0.4, "selective": 0.7},
}


def is_curve(risks, rows):
    steps = np.diff(risks[:, np.argsort(rows.schema.outcome.times)], prepend=0, append=1)
    return (steps >= 0).all()


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("name", LEARNING)
def test_new_patients_get_the_true_risks(name, setting):
    rows, _ = followed(3000, **SETTINGS[setting])
    new, truth = followed(1000, **SETTINGS[setting], seed=1)
    risks = fitted(name, rows).predict(new.x)
    assert risks.mean(axis=0)[:3] == pytest.approx(truth.mean(axis=0)[:3], abs=0.025)
    assert np.corrcoef(risks[:, 0], truth[:, 0])[0, 1] > 0.9
    assert is_curve(risks, rows)


@pytest.mark.parametrize("name", ["rf", "et", "gbc"])
def test_trees_find_little_in_noise_though_each_patient_has_four_rows(name):
    rows = followed(200, signal=0)[0].take(np.arange(200).repeat(4))
    assert fitted(name, rows).fitted.slopes[0] < 0.7


@pytest.mark.parametrize("name", FAMILIES)
def test_weights_count(name):
    rows = followed(300)[0]
    heavy = replace(rows, weights=np.where(rows.y[:, 1] == 1, 4.0, 1.0))
    plain, weighted = (fitted(name, each).predict(rows.x)[:, 0].mean() for each in (rows, heavy))
    assert weighted > plain + 0.1


def awkward(kind):
    rows = followed(40, competing=0.2)[0]
    x, (time, state) = rows.x, rows.y.T
    return {
        "constant predictors": (x * 0, time, state),
        "one event": (x, time, np.arange(40) == time.argmin()),
        "events at time 0": (x, time * (np.arange(40) > 9), state),
        "one time": (x, time * 0 + 1, state),
        "every event after the cut": (x, time + 5, state),
        "competing events after the cut": (x, time + 5 * (state == 2), state),
        "a predictor that orders the events": (time[:, None], time, state * 0 + 1),
        "more predictors than rows": (np.random.default_rng(0).normal(size=(40, 60)), time, state),
    }.get(kind) or (x[:6], time[:6], np.arange(6) % 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "kind",
    [
        *("constant predictors", "one event", "events at time 0", "one time", "six patients"),
        *("every event after the cut", "competing events after the cut"),
        *("a predictor that orders the events", "more predictors than rows"),
    ],
)
@pytest.mark.parametrize("name", FAMILIES)
def test_awkward_rows_give_curves_before_and_after_calibration(name, kind):
    x, *y = awkward(kind)
    rows = rows_of(x, np.column_stack(y))
    risks = fitted(name, rows).predict(x)
    assert is_curve(risks, rows)
    assert is_curve(HazardLine.of(risks, rows.y, rows.schema.outcome)(risks), rows)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_saved_model_gives_the_same_risks_and_holds_no_patients_time_or_value(name):
    rows = followed(120, competing=0.2)[0]
    model, write = fitted(name, rows), Writer()
    stored = write(model)
    assert Reader(write.files.get, ())(stored).predict(rows.x) == pytest.approx(
        model.predict(rows.x), abs=1e-12
    )
    numbers = saved_numbers(model)
    for secrets in (rows.y[:, 0], rows.x[:, 0], np.sort(model.encoder(rows.x)[:, 0])[5:-5]):
        assert np.isclose(secrets[:, None], numbers, 2e-7, 0).any(axis=1).mean() < 0.03


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_line_mends_cautious_risks_at_every_time(setting):
    rows, truth = followed(6000, **SETTINGS[setting])
    cautious = 1 - np.exp(-np.exp(0.3 + 0.6 * log_hazard(truth)))
    line = HazardLine.of(cautious, rows.y, rows.schema.outcome)
    assert line.slope == pytest.approx(1 / 0.6, rel=0.1)
    assert np.abs(line(cautious) - truth).mean(axis=0).max() < 0.025


def test_few_patients_barely_move_the_slope_and_none_reverse_it():
    rows, truth = followed(20)
    assert 0.7 < HazardLine.of(truth, rows.y, rows.schema.outcome).slope < 1.4
    rows, truth = followed(2000)
    assert 0 < HazardLine.of(1 - truth, rows.y, rows.schema.outcome).slope < 0.1


def test_any_intercepts_keep_a_curve_rising_and_the_written_line_agrees():
    rows, truth = followed(50)
    truth[:2] = [[0], [1]]
    line = HazardLine(np.array([0, 2, -1, -2.0]), 1.3, np.argsort(rows.schema.outcome.times))
    assert is_curve(line(truth), rows)
    assert evaluated(line, truth) == pytest.approx(line(truth), abs=1e-12)
