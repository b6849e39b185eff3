"""Against a real scheduler and two workers on loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client

import workup
from tests.engine.test_cancelling import (
    OPTIONS,
    TABLE,
    cancel_and_resume,
    cancel_while_busy,
    wait_until,
)
from tests.engine.test_engine import DESIGN, LR, Faulty
from workup.core.experiment import Experiment
from workup.engine import Engine, cluster
from workup.engine.cache import Cache


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    def start(*arguments):
        return psutil.Popen(
            [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--host=127.0.0.1",
                "--no-dashboard",
                "--dashboard-address=127.0.0.1:0",
            ],
            cwd=tmp_path_factory.mktemp("dask"),
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *sys.path]),
            },
            stderr=subprocess.DEVNULL,
        )

    file = tmp_path_factory.mktemp("scheduler") / "address.json"
    processes = [start("scheduler", "--port=0", f"--scheduler-file={file}")]
    processes += [
        start("worker", f"--scheduler-file={file}", "--nthreads=2", "--no-nanny") for _ in "ab"
    ]
    try:
        with Client(scheduler_file=str(file), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = json.loads(file.read_text())["address"]
            yield SimpleNamespace(client=client, address=address, workers=processes[1:])
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()


@pytest.fixture(scope="module")
def local():
    return workup.run(TABLE, "outcome", jobs=1, **OPTIONS)


def test_a_client_gives_the_same_figures_and_the_cohort_travels_once(dask, local, monkeypatch):
    sent, submit = [], dask.client.submit
    monkeypatch.setattr(
        dask.client, "submit", lambda f, *a, **k: sent.append(f) or submit(f, *a, **k)
    )
    assert (
        workup.run(TABLE, "outcome", scheduler=dask.client, **OPTIONS).summary() == local.summary()
    )
    assert [function.__name__ for function in sent].count("loads") == 1
    assert len(sent) > 20
    assert dask.client.status == "running"


def test_other_versions_are_refused(dask, monkeypatch):
    ours = {**cluster.software(), "numpy": "0.1"}
    monkeypatch.setattr(cluster, "software", lambda: ours)
    with pytest.raises(workup.WorkupError, match=r"other versions.*numpy \S+ \(here 0.1\)"):
        Engine(scheduler=dask.address)


def test_a_model_that_cannot_be_sent_fails_alone(dask):
    with Engine(scheduler=dask.client) as engine:
        learners = Faulty(threading.Lock()), LR
        unsent, sound = engine.run([Experiment(DESIGN, learner) for learner in learners])
    assert "could not be sent" in unsent.failure
    assert not sound.failure


def test_the_threads_of_a_worker_draw_one_at_a_time(dask):
    def draw():
        start = time.monotonic()
        time.sleep(0.1)
        return os.getpid(), start, time.monotonic()

    with Engine(scheduler=dask.client) as engine:
        spans = sorted(engine.call([draw] * 8))
    moments = [(worker, moment) for worker, *span in spans for moment in span]
    assert moments == sorted(moments)


def test_a_fit_that_hangs_costs_its_trial_only(dask):
    with Engine(scheduler=dask.client, timeout=2) as engine:
        hung, sound = engine.run([Experiment(DESIGN, Faulty("hang")), Experiment(DESIGN, LR)])
    assert hung.failure.startswith("1 of 3 fits failed (It was stopped")
    assert not sound.failure


def test_a_scheduler_lost_between_two_steps_gets_a_message(dask):
    with Client(dask.address, set_as_default=False) as client, Engine(scheduler=client) as engine:
        client.close()  # As it does once it has failed to reconnect.
        with pytest.raises(workup.WorkupError, match="connection to the scheduler was lost"):
            engine.fit(LR, DESIGN.cohort)


def test_a_cancelled_run_goes_on_from_its_finished_fits(dask, local, tmp_path):
    cancel_and_resume(tmp_path, local, scheduler=dask.address)


@pytest.mark.parametrize("by", ["client", "address"])
def test_cancelling_does_not_wait_for_the_cluster(dask, tmp_path, by):
    cancel_while_busy(tmp_path, scheduler=getattr(dask, by))
    wait_until(
        lambda: not dask.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )


def test_losing_a_worker_midway_changes_no_figure(dask, local, tmp_path, monkeypatch):
    cache, finished_before, put = tmp_path / "private" / "cache", [], Cache.put

    def put_and_kill(*arguments):
        put(*arguments)
        if not finished_before:
            dask.workers[0].kill()
            finished_before.append(len(list(cache.glob("*.npz"))))

    monkeypatch.setattr(Cache, "put", put_and_kill)
    result = workup.run(TABLE, "outcome", scheduler=dask.address, out=tmp_path, **OPTIONS)
    assert finished_before[0] < len(list(cache.glob("*.npz"))) / 2
    assert len(dask.client.nthreads()) == 1
    assert result.summary() == local.summary()


def test_an_unreachable_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:  # Ours, and not listening.
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(workup.WorkupError, match="No Dask scheduler could be reached"):
            Engine(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
