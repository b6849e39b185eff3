"""A run that is cancelled ends at once, leaves nothing behind, and can go on later."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

import workup
from tests.engine.test_engine import DESIGN, LR
from tests.simulate import patients
from workup.api.config import resolve
from workup.api.folder import claim
from workup.api.run import execute
from workup.core.experiment import Experiment
from workup.engine import Cancelled, Engine, WorkDone
from workup.engine.cache import Cache

OPTIONS = {"models": "vote,lr,nb", "studies": "compare", "repeats": 4}
TABLE = patients(120)


@pytest.fixture(scope="module")
def unbroken():
    return workup.run(TABLE, "outcome", jobs=1, **OPTIONS)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def children():
    return set(psutil.Process().children(recursive=True))


def cancel_and_resume(out, unbroken, label="Comparing models", **backend):
    """Cancels when the first work under `label` is done."""
    cancel, before = threading.Event(), children()

    def listener(event):
        if isinstance(event, WorkDone) and event.label == label:
            cancel.set()

    table, options = resolve(TABLE, {"target": "outcome", "out": out, **OPTIONS, **backend})
    with pytest.raises(Cancelled, match="The run was cancelled"):
        execute(table, options, listeners=[listener], cancel=cancel)
    assert children() <= before
    assert [path.name for path in out.iterdir()] == ["private"]
    assert not list(out.rglob("*.part"))
    with claim(out):
        kept = {path: path.stat().st_mtime_ns for path in out.rglob("*.npz")}
    assert kept
    resumed = workup.run(TABLE, "outcome", jobs=1, out=out, **OPTIONS)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert resumed.summary() == unbroken.summary()
    assert resumed.predictions.equals(unbroken.predictions)
    return len(kept) / len(list(out.rglob("*.npz")))


def cancel_while_busy(folder, **backend):
    """Cancels while one step waits for a worker and another computes. Neither would end."""
    cancel, release, before = threading.Event(), folder / "release", children()

    def block(name):
        (folder / name).touch()
        while not release.exists():
            time.sleep(0.01)

    def run():
        with Engine(cancel=cancel, **backend) as engine:
            calls = [partial(block, "worker")] * 8
            engine.side_by_side(partial(engine.call, calls), partial(block, "here"))

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        try:
            wait_until(lambda: (folder / "worker").exists() and (folder / "here").exists())
            cancel.set()
            assert isinstance(running.exception(30), Cancelled)
            assert children() <= before
        finally:
            release.touch()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cancelled_run_goes_on_from_its_finished_fits(tmp_path, unbroken, jobs, undrawn):
    assert cancel_and_resume(tmp_path, unbroken, jobs=jobs) < 0.5


def test_a_run_cancelled_while_it_draws_writes_no_result(tmp_path, unbroken, undrawn):
    assert cancel_and_resume(tmp_path, unbroken, "Drawing the report", jobs=2) == 1


def test_cancelling_waits_for_no_worker_and_no_step(tmp_path):
    cancel_while_busy(tmp_path, jobs=2)


def test_a_run_cancelled_before_it_starts_makes_nothing(tmp_path):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(Cancelled):
        execute(*resolve(TABLE, {"target": "outcome", "out": tmp_path / "out"}), cancel=cancel)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("jobs", [1, 2])
def test_no_step_starts_once_cancelled_even_with_nothing_to_fit(jobs):
    cancel, started = threading.Event(), []
    with Engine(jobs, cancel=cancel) as engine:
        engine.run([Experiment(DESIGN, LR)])
        cancel.set()
        for step in (
            lambda: engine.run([Experiment(DESIGN, LR)]),
            lambda: engine.fit(LR, DESIGN.cohort),
            lambda: engine.call([int]),
            lambda: engine.side_by_side(lambda: started.append(True)),
        ):
            with pytest.raises(Cancelled):
                step()
    assert not started


def test_without_workers_the_next_step_is_not_started():
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        Engine(cancel=cancel).side_by_side(cancel.set, pytest.fail)


def test_a_busy_worker_is_killed_without_waiting_for_the_engines_exit(tmp_path):
    cancel, mark = threading.Event(), tmp_path / "busy"
    with ThreadPoolExecutor(1) as thread, Engine(timeout=600, cancel=cancel) as engine:
        [pid] = engine.call([os.getpid])
        running = thread.submit(engine.call, [lambda: (mark.touch(), time.sleep(600))])
        wait_until(mark.exists)
        cancel.set()
        assert isinstance(running.exception(30), Cancelled)
        assert not psutil.pid_exists(pid)


def test_a_write_to_the_cache_ends_before_the_run_does(tmp_path, monkeypatch):
    cancel, put, written = threading.Event(), Cache.put, []

    def slow_put(*arguments):
        cancel.set()
        time.sleep(1)  # Long enough for the run to end, if it would.
        written.append(put(*arguments))

    monkeypatch.setattr(Cache, "put", slow_put)
    with (
        pytest.raises(Cancelled),
        Engine(timeout=60, cancel=cancel) as engine,
        engine.caching(tmp_path),
    ):
        engine.side_by_side(lambda: engine.run([Experiment(DESIGN, LR)]))
    assert written


def test_cancelling_too_late_leaves_the_result_usable():
    cancel = threading.Event()
    with Engine(cancel=cancel) as engine:
        pass
    cancel.set()
    assert engine.call([int]) == [0]
