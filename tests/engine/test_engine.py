import os
import time
from dataclasses import dataclass, replace

import numpy as np
import pytest

from tests.simulate import cohort
from workup.core.experiment import Experiment, FoldResult, Scenario
from workup.core.resampling import k_fold
from workup.engine import Engine, runner
from workup.engine.cache import Cache
from workup.engine.keys import Keys
from workup.models.vote import Vote
from workup.outcomes.classes.catalogue import by_name

DESIGN = k_fold(cohort(90), 3)
LR, DT = by_name("lr"), by_name("dt")


@dataclass(frozen=True)
class Jitter:
    size: float
    kind = "jitter"

    def __call__(self, rows, train, rng):
        noise = self.size * rng.normal(size=rows.x.shape) * [1, 1, 1, 1, 0]
        return replace(rows, x=rows.x + noise)


@dataclass(frozen=True)
class Faulty:
    """Misbehaves on the first fold only."""

    how: str
    name = "faulty"
    stacks = False

    def seconds(self, rows, columns):
        return 1e-6

    def fit_many(self, jobs):
        if DESIGN.folds[0].test[0] not in jobs[0].train.groups:
            if self.how == "die":
                os._exit(9)
            if self.how == "hang":
                time.sleep(600)
            raise ValueError("collinear columns")
        return LR.fit_many(jobs)


@pytest.fixture
def fits(monkeypatch):
    """The names of the recipes fitted so far."""
    names, run_trials = [], runner.run_trials

    def counting(rows, given):
        names.extend(fit.learner.name for fit in given)
        return run_trials(rows, given)

    monkeypatch.setattr(runner, "run_trials", counting)
    return names


def risks(predictions):
    return np.concatenate([record.predicted for record in predictions.records])


def cached(folder, experiment):
    with Engine() as engine, engine.caching(folder):
        return engine.run([experiment])[0]


def test_votes_and_held_out_damage_cost_no_fit(fits):
    vote, engine = Vote((LR, DT), (1, 1)), Engine()
    scenarios = [Scenario(), Scenario(test=Jitter(1)), Scenario(test=Jitter(2))]
    ran = engine.run([Experiment(DESIGN, r, s) for s in scenarios for r in (vote, LR, DT)])
    engine.run([Experiment(DESIGN.first(1), by_name("lr"))])
    assert sorted(fits) == ["dt"] * 3 + ["lr"] * 3
    assert risks(ran[3]) == pytest.approx((risks(ran[4]) + risks(ran[5])) / 2)


def test_level_zero_is_the_clean_result():
    forest = by_name("rf").using(trees=5)
    zero = Scenario(Jitter(0), Jitter(0))
    clean, damaged = Engine().run([Experiment(DESIGN, forest), Experiment(DESIGN, forest, zero)])
    assert (risks(clean) == risks(damaged)).all()


def test_a_failure_is_a_record_with_its_cause():
    learners = Faulty("raise"), Vote((LR, Faulty("raise")), (1, 1)), LR
    failed, vote, sound = Engine().run([Experiment(DESIGN, learner) for learner in learners])
    assert failed.failure == "1 of 3 fits failed (ValueError: collinear columns)"
    assert "its member faulty" in vote.failure
    assert vote.root_failure == vote.failure.replace("its member faulty: ", "")
    assert not sound.failure


def test_a_worker_that_dies_or_hangs_costs_its_trial_only():
    experiments = [Experiment(DESIGN, learner) for learner in (Faulty("die"), Faulty("hang"), LR)]
    with Engine(jobs=2, timeout=4) as engine:
        died, hung, sound = engine.run(experiments)
    assert died.failure.startswith("1 of 3 fits failed (Its worker died")
    assert hung.failure.startswith("1 of 3 fits failed (It was stopped after 4 seconds")
    assert (risks(sound) == risks(Engine().run(experiments[2:])[0])).all()


def test_the_cache_is_used_mended_and_never_stale(tmp_path, fits):
    def run(resampling=DESIGN, learner=LR):
        fits.clear()
        return risks(cached(tmp_path, Experiment(resampling, learner)))

    first = run()
    assert (run() == first).all()
    assert not fits
    cut, flipped, _ = sorted(tmp_path.glob("*.npz"))
    cut.write_bytes(cut.read_bytes()[:200])
    content = bytearray(flipped.read_bytes())
    content[-300] ^= 1
    flipped.write_bytes(content)
    assert (run() == first).all()
    assert len(fits) == 2
    x = DESIGN.cohort.x.copy()
    x[0, 0] += 1e-9
    other_data = replace(DESIGN, cohort=replace(DESIGN.cohort, x=x))
    for changed in ((other_data, LR), (replace(DESIGN, seed=1), LR), (DESIGN, LR.using(C=1))):
        run()
        run(*changed)
        assert len(fits) == 3


def test_a_long_entry_with_a_damaged_shape_is_not_read(tmp_path):
    cache, key = Cache(tmp_path), "a" * 32
    cache.put(key, FoldResult(np.full((900, 2), 0.5)))
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"(900, 2)", b"(100, 2)"))
    assert cache.get(key) is None


def test_new_versions_make_new_keys(tmp_path, fits, monkeypatch):
    cached(tmp_path, Experiment(DESIGN, LR))
    monkeypatch.setattr("workup.engine.planning.software", lambda: {"numpy": "99"})
    cached(tmp_path, Experiment(DESIGN, LR))
    assert len(fits) == 6
    assert len(list(tmp_path.glob("*.npz"))) == 3


def test_a_users_code_is_never_taken_for_an_earlier_runs():
    assert Keys()(LR) == Keys()(by_name("lr"))
    own = Jitter(1)
    assert Keys()(own) != Keys()(own)
