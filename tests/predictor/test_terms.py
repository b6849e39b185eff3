"""A wide model taken apart must give what the whole gives, for less."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from workup.core.cohort import Cohort
from workup.core.protocols import Job
from workup.core.schema import Column, Schema
from workup.explain.interaction import interactions
from workup.explain.scoring import Sum, with_values
from workup.explain.shapley import sampled
from workup.models.calibration import AtPrevalence, Calibrated
from workup.models.encoding import Encoder
from workup.models.screening import Screen
from workup.models.tuning.search import TunedModel
from workup.models.vote import Vote
from workup.models.wrappers import Transformed
from workup.outcomes.classes.catalogue import by_name
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.terms import in_terms

WIDTH = 400
PLAIN = {name: by_name(name) for name in ("lr", "spline", "ridge", "svm", "dt")} | {
    name: by_name(name).using(trees=trees) for name, trees in (("et", 30), ("gbc", 5), ("ada", 5))
}
LEARNERS = PLAIN | {
    "vote": Vote((PLAIN["lr"], PLAIN["et"], PLAIN["gbc"]), (3.0, 1.0, 2.0)),
    "recalibrated": Calibrated(PLAIN["lr"]),
    "screened": Transformed(by_name("nb"), Screen(20)),
    "without a split": by_name("dt").using(leaf=40),
}


def wide(seen):
    """The first columns decide the outcome: a category, and a number with gaps."""
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(60, WIDTH))
    x[:, 2:] *= rng.lognormal(size=(60, 1))
    x[:, 0] = rng.integers(0, 4, 60)
    x[:, :9][rng.random((60, 9)) < 0.2] = np.nan
    y = np.array(seen)[(np.isnan(x[:, 1]) + np.nan_to_num(x[:, 0]).astype(int)) % len(seen)]
    columns = (Column("c", "category", tuple("wxyz")), *map(Column, map(str, range(1, WIDTH))))
    return Cohort(Schema(columns, Classes("y", tuple("abc")[: seen[-1] + 1])), x, y, np.arange(60))


def answers(risk, x):
    walked = sampled(risk, x[:2], x[2:4], rounds=2)
    pooled = sampled(risk, x[:2], x[2:4], players=np.minimum(np.arange(WIDTH), 3))
    columns = np.array([1, 0, 1, WIDTH - 1])
    altered = with_values(risk, x[:5], columns, x[5:10, columns].T)
    pairs = interactions(risk, x[:6], [0, 1, 200])
    return *vars(walked).values(), pooled.values, altered, pairs.size


def check(model, x):
    split = in_terms(model, WIDTH)
    assert isinstance(split, Sum)
    for found, truth in zip(answers(split, x), answers(model.predict, x), strict=True):
        np.testing.assert_allclose(found, truth, atol=1e-10)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("seen", [(0, 2), (0, 1, 2)])
def test_the_terms_give_the_figures_of_the_whole(name, seen):
    cohort = wide(seen)
    check(LEARNERS[name].fit_many([Job(cohort, 0)])[0], cohort.x)


def test_so_do_those_of_a_tuned_model_at_another_prevalence():
    cohort = wide((0, 1))
    model = TunedModel(PLAIN["et"].fit(Job(cohort, 0)), {}, 0)
    check(AtPrevalence(model, 0.5, 0.1), cohort.x)


def test_far_fewer_cells_are_scored(monkeypatch):
    cohort, cells, encode = wide((0, 1)), [], Encoder.filled
    model = PLAIN["lr"].fit(Job(cohort, 0))
    monkeypatch.setattr(Encoder, "filled", lambda own, x: cells.append(x.size) or encode(own, x))
    sampled(in_terms(model, WIDTH), cohort.x[:1], cohort.x[1:2])
    assert sum(cells) < 2 * WIDTH**2 / 5


def test_it_can_still_be_pickled():
    cohort = wide((0, 1))
    model = PLAIN["lr"].fit(Job(cohort, 0))
    copy = pickle.loads(pickle.dumps(in_terms(model, WIDTH)))
    np.testing.assert_array_equal(copy(cohort.x), model.predict(cohort.x))


def test_a_model_that_gains_nothing_stays_whole():
    job = Job(wide((0, 1)), 0)
    for learner in (by_name("nb"), replace(LEARNERS["vote"], hard=True)):
        model = learner.fit_many([job])[0]
        assert in_terms(model, WIDTH) == model.predict
