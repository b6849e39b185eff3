"""Running out of memory, threads or processes gives one message."""

import errno
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest

from tests.engine.test_engine import DESIGN
from workup.core.errors import NO_MEMORY, NO_THREADS, ModelError, ResourceError, shortage
from workup.engine import Engine, processes
from workup.engine.backends import Call

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs its limits and signals")


def caused(error, cause):
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), NO_MEMORY),
        (Exception("std::bad_alloc"), NO_MEMORY),
        (ImportError("libarrow.so: failed to map segment from shared object"), NO_MEMORY),
        (ImportError("DLL load failed: The paging file is too small for this"), NO_MEMORY),
        (caused(ModelError("It is damaged."), OSError(errno.ENOMEM, "")), NO_MEMORY),
        (RuntimeError("can't start new thread"), NO_THREADS),
        (BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable"), NO_THREADS),
        (ImportError("No module named 'torch'"), None),
        (ModelError("There is no model 'bad_alloc'."), None),
    ],
)
def test_a_shortage_is_told_from_other_errors(error, message):
    assert str(shortage(error)) == str(message)


@dataclass(frozen=True)
class Greedy:
    name = "greedy"
    stacks = False

    def seconds(self, rows, columns):
        return 1e-6

    def fit_many(self, jobs):
        return np.empty(2**58)


def test_a_fit_without_memory_is_not_ranked_as_a_failure():
    with pytest.raises(ResourceError, match=f"greedy could not be fitted. {NO_MEMORY}"):
        Engine().fit(Greedy(), DESIGN.cohort)


@pytest.fixture
def forking(monkeypatch):
    """A pool whose workers are all forked, which spares their imports."""
    monkeypatch.setattr(processes, "_spawn", processes._fork)
    pools = []

    def result(function):
        pools.append(processes.Processes(1, threading.Event()))
        return next(pools[-1].run([Call(function, (), 60)]))[1]

    yield result
    for pool in pools:
        pool.close()


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
class TestWorkers:
    def test_one_that_lacks_memory_once_is_replaced(self, forking, tmp_path):
        def once():
            if not (tmp_path / "tried").exists():
                (tmp_path / "tried").touch()
                raise MemoryError
            return 7

        assert forking(once) == 7

    def test_one_that_the_system_kills_twice_ends_the_run(self, forking):
        with pytest.raises(ResourceError, match=NO_MEMORY):
            forking(lambda: os.kill(os.getpid(), signal.SIGKILL))

    def test_one_that_cannot_start_says_why_and_prints_nothing(self, forking, monkeypatch, capfd):
        def refused():
            raise RuntimeError("can't start new thread")

        monkeypatch.setattr(processes, "load_learners", refused)
        with pytest.raises(ResourceError, match=NO_THREADS):
            forking(int)
        assert capfd.readouterr().err == ""


SHORT = """import resource, sys, threading, time
from workup import cli
from workup.core.errors import ModelError
def limit(room):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + room, used + room))
def in_an_import():
    limit(2**22)
    import numpy
def in_a_thread():
    threading.Thread(target=bytes, args=(2**60,)).start()
    time.sleep(60)
def under_another_name():
    raise ModelError("It is damaged.") from MemoryError()
threading.Thread(target=time.sleep, args=(600,)).start()
cli._command = lambda _: globals()[sys.argv[1]]()
if sys.argv[1] == "from_the_start":
    limit(2**24)
sys.exit(cli.script())"""


@on_linux
@pytest.mark.parametrize(
    "when", ["in_an_import", "in_a_thread", "under_another_name", "from_the_start"]
)
def test_the_command_gives_one_line_and_waits_for_no_thread(when):
    done = subprocess.run([sys.executable, "-c", SHORT, when], capture_output=True, timeout=60)
    (line,) = done.stderr.decode().lower().splitlines()
    assert (done.returncode, line[:8]) == (2, "workup: ")
    assert "memory" in line


def test_nothing_slow_is_imported_before_ctrl_c_is_handled():
    code = "import sys, workup.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "workup.cli" in loaded.split()
    assert not {"cyclopts", "rich", "dataclasses"} & set(loaded.split())
