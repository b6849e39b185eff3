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
from workup.engine.backends import Call, WorkerLost
from workup.engine.messages import NOT_SENT
from workup.engine.processes import Processes


@pytest.fixture(scope="module")
def pool():
    pool = Processes(1, threading.Event())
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
    assert result(pool, repr, ctypes.pointer(ctypes.c_int())) == NOT_SENT
    assert result(pool, lambda: threading.Lock()) == NOT_SENT
    with pytest.raises(ValueError, match="invalid literal"):
        result(pool, int, "x")


def test_a_worker_that_died_while_idle_costs_nothing(pool):
    worker = psutil.Process(result(pool, os.getpid))
    worker.kill()
    assert ended(worker)
    assert result(pool, int, "7") == 7


def test_a_stopped_worker_is_replaced_while_being_sent_to_or_starting(pool, monkeypatch):
    psutil.Process(result(pool, os.getpid)).suspend()
    assert result(pool, len, bytes(10_000_000), timeout=1) == WorkerLost.timed_out(1)
    with monkeypatch.context() as patch:
        patch.setattr(processes, "START_SECONDS", 1)
        psutil.Process(pool._all[0]._process.pid).suspend()
        assert result(pool, int, timeout=1) == WorkerLost.timed_out(1)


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
    assert (model.predict(rows.x) == Engine().fit(LR, rows).predict(rows.x)).all()


def test_a_daemonic_process_fits_by_itself(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with Engine(jobs=2) as engine:
        assert engine.call([os.getpid]) == [os.getpid()]


@pytest.mark.skipif(sys.platform != "linux", reason="only there does the kernel end them")
def test_what_a_dead_worker_started_ends_with_it(pool):
    started = psutil.Process(result(pool, lambda: subprocess.Popen(["sleep", "60"]).pid))
    assert result(pool, os._exit, 9) == processes.DIED
    assert ended(started)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does the kernel end them")
@pytest.mark.parametrize("engine", ["Engine(2, fork=True)", "Engine(timeout=60)"])
def test_a_worker_stuck_in_c_and_what_it_started_end_with_a_killed_command(engine):
    code = f"""import ctypes, os, subprocess
from workup.engine import Engine
def stuck():
    pids = b"%d %d\\n" % (os.getpid(), subprocess.Popen(["sleep", "60"]).pid)
    holding_the_gil = ctypes.PyDLL(None)
    holding_the_gil.write(1, pids, len(pids))
    holding_the_gil.sleep(60)
{engine}.call([stuck])"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as command:
        worker, started = (psutil.Process(int(pid)) for pid in command.stdout.readline().split())
        command.kill()
        assert ended(worker)
        assert ended(started)


@pytest.mark.skipif(os.name != "posix", reason="starts sleep")
def test_without_the_kernels_help_an_idle_worker_ends_what_it_started():
    """It finds its pipe closed before it finds the command gone."""
    code = """import os, subprocess
from workup.engine import processes
processes._kill_group_on_close = lambda lifeline: None
print(subprocess.Popen(["sleep", "60"], stdout=subprocess.DEVNULL).pid, flush=True)
input()
processes._serve(os.open(os.devnull, os.O_RDONLY), os.pipe()[1], os.pipe()[0])"""
    piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **piped) as worker:
        started = psutil.Process(int(worker.stdout.readline()))
        worker.communicate(b"\n")
    assert ended(started)


@pytest.mark.skipif(os.name != "posix", reason="forks")
def test_a_death_is_seen_though_a_fork_of_the_worker_lives_on(pool):
    def fork():
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=(60,))
        child.start()
        os.setpgid(child.pid, 0)
        return child.pid

    child = psutil.Process(result(pool, fork))
    assert result(pool, os._exit, 9) == processes.DIED
    assert child.status() != psutil.STATUS_ZOMBIE
    child.kill()


def test_a_worker_finds_the_users_modules_and_does_not_run_their_script_again(tmp_path):
    (tmp_path / "modèles.py").write_text("def seven(): return 7")
    (tmp_path / "script.py").write_text(
        """import threading
from modèles import seven
from workup.engine.backends import Call
from workup.engine.processes import Processes
print("started", flush=True)
print(*Processes(1, threading.Event()).run([Call(seven, (), 60)]))""",
        encoding="utf-8",
    )
    command = [sys.executable, tmp_path / "script.py"]
    done = subprocess.run(command, capture_output=True, timeout=120, check=True)
    assert (done.stdout.splitlines(), done.stderr) == ([b"started", b"(0, 7)"], b"")


def test_closing_after_ctrl_c_waits_for_no_call(monkeypatch):
    class Interrupted(processes.SimpleQueue):
        def get(self, timeout):
            raise KeyboardInterrupt

    pool = Processes(1, threading.Event())
    monkeypatch.setattr(processes, "SimpleQueue", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        result(pool, time.sleep, 60)
    closing = threading.Thread(target=pool.close)
    closing.start()
    closing.join(30)
    assert not closing.is_alive()


def test_a_worker_finds_a_module_of_the_folder_that_the_user_has_left(tmp_path):
    (tmp_path / "mine.py").write_text("import os\ndef pid(): return os.getpid()")
    script = (
        "import os, mine; os.chdir('..'); from workup.engine import Engine\n"
        "with Engine(2) as engine: assert engine.call([mine.pid]) != [os.getpid()]"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
