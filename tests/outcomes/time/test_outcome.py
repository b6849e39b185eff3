"""What a time to an event tells the shared code."""

from dataclasses import replace

import numpy as np
import pytest

from tests.outcomes.time.followed import followed, outcome
from workup.core.errors import ModelError, OptionError
from workup.core.options import Options
from workup.core.schema import Column
from workup.outcomes.time import sample_size
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.recording import LostToFollowUp, MissedEvents, NoisyTimes
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

ROWS = followed(2000, competing=True)


def predict(x):
    risk = 1 / (1 + np.exp(-np.nan_to_num(x[:, :2]) @ [1.3, 0.4]))
    return np.tile(risk[:, None], 4)


def test_its_summary():
    assert outcome().summary() == {"kind": "time", "followup": "years", "horizon": 5}
    further = outcome((0.5, 2.0), competing=True).summary()
    assert (further["other_horizons"], further["competing"]) == ([2], "died")


def test_a_prevalence_is_refused_and_a_threshold_is_not():
    outcome().check_options(Options(threshold=0.2))
    with pytest.raises(OptionError, match="--prevalence cannot"):
        outcome().check_options(Options(prevalence=0.1))


@pytest.mark.parametrize(
    "risks", [(0.3, 0.1, 0.4, 0.5), (0.3, -0.1, 0.2, 0.5), (0.3, 0.1, 0.2, 1.5), (np.nan,) * 4]
)
def test_risks_must_rise_with_time(risks):
    outcome().check_predictions(np.array([[0.3, 0.1, 0.2, 0.5]]))
    with pytest.raises(ModelError):
        outcome().check_predictions(np.array([risks]))


@pytest.mark.parametrize(
    ("n", "censoring", "codes"),
    [
        (1000, 0.1, []),
        (90, 0.05, ["small-sample"]),
        (1000, 0.3, ["heavy-censoring"]),
        (3000, 0.6, ["short-follow-up"]),
    ],
)
def test_its_findings(n, censoring, codes):
    rows = followed(n, censoring=censoring)
    assert [finding.code for finding in rows.schema.outcome.findings(rows)] == codes


def test_permutation_importance_is_the_fall_in_the_auc_under_censoring():
    own = ROWS.schema.outcome
    lost = own.shuffled(predict, ROWS, np.random.default_rng(0), 1)
    found = own.permutation_importance([(ROWS, lost)])
    x, scorer = ROWS.x.copy(), Scorer(ROWS, draws=1)
    x[:, 0] = np.random.default_rng(0).permuted(ROWS.x.T, axis=1)[0]
    clean, shuffled = (scorer(as_predictions(ROWS, predict(each)))["auc"] for each in (ROWS.x, x))
    assert found.fall[0] == pytest.approx(clean.value - shuffled.value, abs=1e-5)
    assert 0 < found.low[0] < found.fall[0] < found.high[0] < found.fall[0] + 0.06
    assert (found.fall[2:] == 0).all()


def damaged(corruption, rows=ROWS):
    return corruption(rows, rows, np.random.default_rng(0))


def test_each_corruption_does_as_much_as_it_says():
    noisy = damaged(NoisyTimes(0.3)).y
    assert np.log(noisy[:, 0] / ROWS.y[:, 0]).std() == pytest.approx(0.3, abs=0.02)
    assert (noisy[:, 1] == ROWS.y[:, 1]).all()
    before, after = (
        np.bincount(y[:, 1].astype(int)) for y in (ROWS.y, damaged(MissedEvents(0.3)).y)
    )
    assert after[1:] == pytest.approx(before[1:] * [0.7, 1], abs=1)
    lost = damaged(LostToFollowUp(0.5))
    assert (lost.y[:, 0] >= 5).sum() == pytest.approx((ROWS.y[:, 0] >= 5).sum() / 2, rel=0.1)
    assert lost.rate == pytest.approx(ROWS.rate, abs=0.02)


@pytest.mark.parametrize("kind", [NoisyTimes, MissedEvents, LostToFollowUp])
def test_the_rows_of_a_patient_go_wrong_together_and_a_higher_level_adds(kind):
    twice = ROWS.take(np.repeat(np.arange(200), 2))
    low, high = (damaged(kind(level), twice).y for level in (0.2, 0.6))
    assert (low[::2] == low[1::2]).all()
    assert not ((low != twice.y) & (high == twice.y)).any()


def test_riley_agrees_with_the_example_of_pmsampsize():
    assert sample_size.most_r2(0.065 * 2.07) == pytest.approx(0.555, abs=5e-4)
    assert sample_size.riley(0.051, 30, 0.065, 2.07, 2)[:2] == (5143, 1039)
    assert sample_size.riley(0.051, 25, 0.065, 2.07, 2)[0] == 4286


def test_the_third_criterion_puts_the_risk_within_five_points():
    def margin(patients):
        ends = 0.065 + 1.96 * np.sqrt(0.065 / (2.07 * patients)) * np.array([-1, 1])
        return np.abs(np.exp(-2 * ends) - np.exp(-2 * 0.065)).max()

    needed = sample_size.riley(0.051, 30, 0.065, 2.07, 2)[2]
    assert margin(needed) <= 0.05 < margin(needed - 1)


def test_the_r2_from_c_is_near_that_of_the_likelihood_ratio():
    rows = followed(5000)
    score = np.nan_to_num(rows.x[:, 0]) * 0.6
    rng = np.random.default_rng(1)
    time = rng.exponential(10 * np.exp(-score))
    rows = replace(rows, y=np.column_stack([np.minimum(time, 5), time < 5]))
    scores = Scorer(rows, draws=20)(as_predictions(rows, predict(score[:, None] * [1, 0])))
    [cox] = rows.schema.outcome.response(rows.y, np.ones(5000)).likelihoods
    gain = cox.loss(cox.start, 0 * score) - cox.loss(cox.start, score)
    found = sample_size.needs(scores, scores.primary, 5)["r2"]
    assert found == pytest.approx(1 - np.exp(-2 * gain / 5000), rel=0.15)


def test_whole_years_are_not_called_a_fraction_of_days():
    span = FollowUp(Column("time", unit="days")).span
    assert [span(days) for days in (1826.25, 365.25, 90)] == ["5 years", "1 year", "90 days"]
