"""A folder holds one run, whichever of the operations on its files fails."""

import builtins
import errno
import io
import os
import shutil
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from workup import files
from workup.api.folder import claim
from workup.core.errors import OutputError

BOTH = ("report.html", "model.workup", "tables/models.csv", "private/predictions.csv")
OLD = dict.fromkeys((*BOTH, "equation.workup", "tables/stress.csv"), b"old")
NEW = dict.fromkeys((*BOTH, "figures/roc.svg"), b"new")
MINE = {"notes.txt": b"mine", "tables/mine.csv": b"mine", "private/risks.csv": b"predicted"}
OPERATIONS = [(os, name) for name in ("replace", "unlink", "mkdir", "open", "utime")]
OPERATIONS += [(io, "open"), (builtins, "open")]


def fill(path, contents, *inputs):
    with claim(path, *inputs) as folder:
        folder.fill(contents)


def held(path, hidden=False):
    found = [f for f in path.rglob("*") if f.is_file() and f.name not in (files.WRITTEN, ".lock")]
    shown = [f for f in found if hidden or not f.name.startswith(".")]
    return {f.relative_to(path).as_posix(): f.read_bytes() for f in shown}


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PAUSES", (0,))
    out = tmp_path / "out"
    fill(out, OLD)
    (out / "notes.txt").write_bytes(b"mine")
    (out / "tables/mine.csv").write_bytes(b"mine")
    files.write(out / "private/risks.csv", b"predicted")
    return out


@contextmanager
def failing(error, fails, after=False):
    """Each operation for which `fails(number, arguments)` raises, before its work or after."""
    numbers, raised = count(), []

    def wrapped(operation):
        def call(*arguments, **options):
            if not fails(next(numbers), arguments):
                return operation(*arguments, **options)
            if after and operation.__name__ == "replace":
                operation(*arguments, **options)
            raised.append(operation.__name__)
            raise error

        return call

    with pytest.MonkeyPatch.context() as patch:
        for module, name in OPERATIONS:
            patch.setattr(module, name, wrapped(getattr(module, name)))
        yield raised


def each_failure(out, error, lasting=False, after=False):
    """For each operation in turn: a copy of the folder in which it failed, and what was raised."""
    for step in count():
        copy, caught = shutil.copytree(out, out.with_name(str(step))), None

        def fails(number, _, step=step):
            return number == step or (lasting and number > step)

        with claim(copy) as folder, failing(error, fails, after) as raised:
            try:
                folder.fill(NEW)
            except (OutputError, KeyboardInterrupt) as found:
                caught = found
        if not raised:
            assert step > 30
            return
        yield copy, caught


def test_a_full_disk_leaves_the_old_run_or_the_new_one(out):
    for copy, caught in each_failure(out, OSError(errno.ENOSPC, "No space left on device")):
        if caught:
            assert "Make room on the disk" in str(caught)
            assert held(copy, hidden=True) == OLD | MINE
        else:
            assert held(copy) == NEW | MINE


def test_ctrl_c_leaves_the_old_run_or_the_new_one(out):
    for copy, _ in each_failure(out, KeyboardInterrupt(), after=True):
        assert held(copy) in (OLD | MINE, NEW | MINE)


def test_a_killed_process_mixes_no_runs_and_the_next_one_clears_up(out):
    """Nothing that it tries after that moment has any effect."""
    for copy, _ in each_failure(out, KeyboardInterrupt(), lasting=True):
        left = held(copy).items()
        assert MINE.items() <= left
        assert left <= (OLD | MINE).items() or left <= (NEW | MINE).items()
        if (copy / "report.html").exists():
            assert dict(left) in (OLD | MINE, NEW | MINE)
        fill(copy, NEW)
        assert held(copy, hidden=True) == NEW | MINE


@pytest.mark.parametrize("name", OLD)
def test_a_file_that_windows_holds_open_is_named_and_the_old_run_stays(out, name):
    def is_moved(_, arguments):
        return out / name in arguments and all(isinstance(each, Path) for each in arguments)

    in_use = PermissionError(errno.EACCES, "It is being used by another process")
    with failing(in_use, is_moved), pytest.raises(OutputError, match="close it") as refusal:
        fill(out, NEW)
    assert str(out / name) in refusal.value.message
    assert held(out, hidden=True) == OLD | MINE


def test_a_file_that_does_not_change_is_never_moved(out):
    """The app reads a run's settings while the run is written."""
    same = out / "tables/models.csv"
    before = same.stat().st_ino
    fill(out, NEW | {"tables/models.csv": b"old"})
    assert same.stat().st_ino == before


def test_an_earlier_validations_model_goes_unless_it_is_an_input(tmp_path):
    fill(tmp_path, {"report.html": b"first", "updated.workup": b"first"})
    fill(tmp_path, {"report.html": b"second"}, tmp_path / "updated.workup")
    assert held(tmp_path) == {"report.html": b"second", "updated.workup": b"first"}
    fill(tmp_path, {"report.html": b"third"})
    assert held(tmp_path) == {"report.html": b"third"}


def test_a_report_without_a_model_is_not_put_beside_a_runs(out):
    with pytest.raises(OutputError, match="holds the results of a run"):
        claim(out, names=("report.html", "results.csv")).__enter__()
