"""Worker processes that are killed, stopped or given what cannot travel."""

import ctypes
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tests.engine.test_engine import DESIGN, LR
from workup.engine import Engine, processes
from workup.engine.backends import Call, Lost
from workup.engine.messages import UNSENT
from workup.engine.processes import Processes


@pytest.fixture(scope="module")
def pool():
    pool = Processes(1)
    yield pool
    pool.close()


def result(pool, function, *arguments, timeout=60):
    return next(pool.run([Call(function, arguments, timeout)]))[1]


def ended(process):
    deadline = time.monotonic() + 10
    try:
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        pass
    return True


def test_what_cannot_travel_is_lost_and_an_error_is_raised(pool):
    assert result(pool, repr, ctypes.pointer(ctypes.c_int())) == UNSENT
    assert result(pool, lambda: threading.Lock()) == UNSENT
    with pytest.raises(ValueError, match="invalid literal"):
        result(pool, int, "x")


def test_a_worker_that_died_while_idle_costs_nothing(pool):
    worker = psutil.Process(result(pool, os.getpid))
    worker.kill()
    assert ended(worker)
    assert result(pool, int, "7") == 7


def test_a_stopped_worker_is_replaced_while_being_sent_to_or_starting(pool, monkeypatch):
    psutil.Process(result(pool, os.getpid)).suspend()
    assert result(pool, len, bytes(10_000_000), timeout=1) == Lost.after(1)
    with monkeypatch.context() as patch:
        patch.setattr(processes, "START_SECONDS", 1)
        psutil.Process(pool._all[0]._process.pid).suspend()
        assert result(pool, int, timeout=1) == Lost.after(1)


@dataclass(frozen=True)
class DiesOnce:
    mark: Path
    name = "dies once"
    stacks = False

    def seconds(self, rows, columns):
        return 1e-6

    def fit_many(self, jobs):
        if not self.mark.exists():
            self.mark.touch()
            os._exit(9)
        return LR.fit_many(jobs)


def test_the_final_fit_outlives_its_worker(tmp_path):
    rows = DESIGN.cohort
    with Engine(timeout=60) as engine:
        model = engine.fit(DiesOnce(tmp_path / "died"), rows)
    assert (model.risk(rows.x) == Engine().fit(LR, rows).risk(rows.x)).all()


def test_a_daemonic_process_fits_by_itself(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with Engine(jobs=2) as engine:
        assert engine.call([os.getpid]) == [os.getpid()]


@pytest.mark.skipif(not processes.CAN_FORK, reason="forks, to start quickly")
def test_what_a_worker_started_ends_with_a_killed_command():
    code = """import subprocess, time
from workup.engine import Engine
print(*Engine(fork=True).call([lambda: subprocess.Popen(["sleep", "60"]).pid]), flush=True)
time.sleep(60)"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as command:
        started = psutil.Process(int(command.stdout.readline()))
        command.kill()
    assert ended(started)
