"""Promises about a whole run."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import psutil
import pytest

import workup
from tests.engine.test_processes import ended
from tests.simulate import patients
from workup.api.folder import claim
from workup.engine.cache import Cache

QUICK = {"studies": "compare", "effort": "quick"}


def test_noise_scores_chance_and_is_not_called_signal():
    runs = []
    for seed in range(30):
        table = patients(100, seed)
        table["outcome"] = np.random.default_rng(seed).permutation(table.outcome)
        runs.append(workup.run(table, "outcome", models="lr,nb,dt,qda,knn", jobs=1, **QUICK))
    assert np.mean([run.comparison.headline.value for run in runs]) == pytest.approx(0.5, abs=0.03)
    silent = [run for run in runs if run.findings[0].code == "no-signal"]
    assert len(silent) >= 28
    assert silent[0].sentences[1].startswith("No signal was shown")


def test_figures_do_not_depend_on_jobs():
    one, two = (workup.run(patients(90), "outcome", jobs=jobs, **QUICK) for jobs in (1, 2))
    assert one.summary() == two.summary()
    assert one.predictions.equals(two.predictions)


LONG = {"models": "rf,lr", "studies": "compare", "repeats": 8}


def under_way(table, out, jobs):
    """The command's process, once it has finished its first fits."""
    patients(150).to_csv(table, index=False)
    flags = [f"--{name}={value}" for name, value in {**LONG, "jobs": jobs, "out": out}.items()]
    process = psutil.Popen(
        [sys.executable, "-m", "workup", "run", table, "--target=outcome", *flags],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while process.poll() is None and not any(out.glob("private/cache/*.npz")):
        time.sleep(0.01)
    return process


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere one job has no worker")
def test_a_killed_worker_changes_no_figure_even_with_one_job(tmp_path):
    table, out = tmp_path / "table.csv", tmp_path / "out"
    process = under_way(table, out, jobs=1)
    (worker,) = process.children()
    worker.kill()
    assert process.communicate(timeout=120)[1] == b""
    unbroken = workup.run(table, "outcome", jobs=1, **LONG).summary()
    assert json.loads((out / "summary.json").read_bytes()) == unbroken


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_worker_and_resumes_to_the_same_figures(tmp_path, stop, undrawn):
    table, out = tmp_path / "table.csv", tmp_path / "out"
    process = under_way(table, out, jobs=2)
    cache = out / "private" / "cache"
    workers = process.children(recursive=True)
    process.send_signal(getattr(signal, stop))
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert len(workers) >= 2
    assert all(ended(worker) for worker in workers)
    assert not (out / "summary.json").exists()

    kept = {path: path.stat().st_mtime_ns for path in cache.glob("*.npz")}
    assert kept
    resumed = workup.run(table, "outcome", jobs=1, out=out, **LONG)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert resumed.summary() == workup.run(table, "outcome", jobs=1, **LONG).summary()


@pytest.mark.skipif(sys.platform != "linux", reason="only there does the command fork")
def test_ctrl_c_within_a_fork_stops_the_command_and_a_worker_that_wakes_later(tmp_path):
    """The worker holds the output open, and the command is not reaped until that closes."""
    code = """import os, signal, sys, time
command = os.getpid()
def until_orphaned():
    while os.getppid() == command:
        time.sleep(0.01)
signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(
    after_in_parent=lambda: os.kill(command, signal.SIGINT), after_in_child=until_orphaned
)
from workup.cli import script
sys.exit(script())"""
    command = [sys.executable, "-c", code, "run", "absent.csv", "--target=outcome"]
    stopped = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60, check=False)
    assert stopped.returncode == 130
    assert stopped.stderr.startswith(b"workup: stopped")


AWKWARD = """import os, signal, sys, threading, time, weakref
from workup import cli
def ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)
def in_a_finalizer():
    weakref.finalize(set(), ctrl_c)
def in_a_fork():
    os.register_at_fork(before=ctrl_c)
    os.fork() or os._exit(0)
def in_an_import():
    try:
        ctrl_c()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None
def twice():
    sys.stdout.flush = ctrl_c
    ctrl_c()
def with_no_reader():
    reading, writing = os.pipe()
    os.dup2(writing, 2)
    os.close(reading)
    ctrl_c()
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=time.sleep, args=(600,)).start()
cli._command = lambda *_, **__: globals()[sys.argv[1]]()
sys.exit(cli.script())"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    "when", ["in_a_finalizer", "in_a_fork", "in_an_import", "twice", "with_no_reader"]
)
def test_ctrl_c_at_an_awkward_moment_waits_for_no_thread_and_shows_no_traceback(when):
    command = [sys.executable, "-c", AWKWARD, when]
    stopped = subprocess.run(command, capture_output=True, timeout=60, check=False)
    assert stopped.returncode == 130
    assert all(line.startswith(b"workup: stopped") for line in stopped.stderr.splitlines())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_gets_a_message():
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "workup", "--version"]
        refused = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert refused.returncode == 2
    assert refused.stderr.endswith(b"Make room on the disk, and run again.\n")


def test_the_drafts_of_a_killed_run_are_removed(tmp_path):
    (tmp_path / ".report.html.0123abcd.part").write_text("half")
    (tmp_path / ".report.html.mine.part").write_text("the user's")
    with claim(tmp_path) as folder:
        folder.fill({"report.html": b"whole"})
    assert [path.name for path in tmp_path.glob(".*.part")] == [".report.html.mine.part"]


def test_the_cache_drops_the_drafts_of_a_killed_run(tmp_path):
    (tmp_path / f".{'0' * 32}.npz.0123abcd.part").write_text("half")
    Cache(tmp_path).prune()
    assert not any(tmp_path.iterdir())


def test_nothing_shareable_holds_a_patients_values(tmp_path):
    table = patients(200)
    table["name"] = [f"Zq{i}x Planted{i}" for i in range(200)]
    table["crp"] += np.random.default_rng(0).random(200).round(7)
    table.loc[0, ["bmi", "glucose", "smoker"]] = [51.234567, 19, "snuffonly"]
    table.loc[1, "bmi"] = 9.876543
    workup.run(table, "outcome", models="vote,lr", effort="quick", jobs=1, out=tmp_path)

    shared = [p for p in tmp_path.rglob("*") if p.is_file() and "private" not in p.parts[-3:-1]]
    with zipfile.ZipFile(tmp_path / "model.workup") as model:
        contents = [model.read(name) for name in model.namelist()]
    everything = b"".join([*contents, *(path.read_bytes() for path in shared)])
    assert len(shared) > 30
    for word in ("Planted", "P0-00", "snuffonly", "51.2345", "9.87654"):
        assert word.encode() not in everything
    for value in (*table.crp, 51.234567, 9.876543):
        assert np.float64(value).tobytes() not in everything
    assert not {*re.findall(rb"\d+\.\d{7}\b", everything)} & {b"%.7f" % v for v in table.crp}
    assert "P0-00" in (tmp_path / "private" / "predictions.csv").read_text()
    if os.name == "posix":
        assert all(not p.stat().st_mode & 0o077 for p in tmp_path.glob("private/**/*"))
        assert not (tmp_path / "private").stat().st_mode & 0o077


def test_users_text_stays_text(tmp_path):
    names = {"age": "<script>alert(1)</script>", "bmi": "=1+1", "glucose": r"$\x$", "crp": "../x"}
    table = patients(150).rename(columns=names).replace({"current": "@now<b>", "Yes": "=ill"})
    out = tmp_path / "out"
    workup.run(table, "outcome", positive="=ill", models="lr", effort="quick", jobs=1, out=out)
    html = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in html
    assert html.count("<script") == 1  # The page's own.
    figures = "".join(path.read_text(encoding="utf-8") for path in out.glob("figures/*.svg"))
    assert r"$\x$" in figures
    assert "<script" not in figures
    for path in out.rglob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', path.read_text(encoding="utf-8"), re.MULTILINE), path
    assert list(tmp_path.iterdir()) == [out]
    assert "=1+1" in json.loads((out / "summary.json").read_bytes())["data"]["predictors"]
