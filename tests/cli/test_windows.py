"""What Windows does otherwise, brought about on any system."""

import _thread
import errno
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import workup
from workup.cli.app import browse
from workup.cli.results import folder_for
from workup.cli.streams import standardise_streams
from workup.core import shell
from workup.engine.backends import Call
from workup.engine.processes import Processes

TEXT = "−0.2 for płeć 患者"


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shell, "ON_WINDOWS", True)


def test_the_command_writes_utf_8_whatever_the_code_page():
    done = subprocess.run(
        [sys.executable, "-m", "workup", "explain", "m", "t", "--out", TEXT],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert TEXT in done.stderr.decode()


@pytest.fixture
def redirected(tmp_path, monkeypatch):
    """A function, as pytest puts its own streams back between a fixture and its test."""
    with (tmp_path / "out").open("w", encoding="cp1252") as stream:

        def redirect(is_device=False):
            monkeypatch.setattr(stream, "isatty", lambda: is_device)
            monkeypatch.setattr(sys, "stdout", stream)
            monkeypatch.setattr(sys, "stderr", stream)
            standardise_streams()
            return Path(stream.name)

        yield redirect


@pytest.mark.parametrize(("is_device", "wanted"), [(False, "−é"), (True, "\\u2212é")])
def test_no_letter_stops_the_output(redirected, is_device, wanted):
    file = redirected(is_device)
    print("−é\udcff", flush=True)
    assert file.read_text("cp1252" if is_device else "utf-8") == f"{wanted}\\udcff\n"


def test_a_reader_that_has_left_is_a_broken_pipe(redirected, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    redirected()
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", refuse)
        with pytest.raises(BrokenPipeError):
            print(TEXT)
    sys.stdout.flush()


@pytest.mark.usefixtures("windows")
@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("âge", "âge"),
        ("C:\\data\\a.csv", "C:\\data\\a.csv"),
        ("days > 0", '"days > 0"'),
        ("a&b", '"a&b"'),
        ("Crohn's", '"Crohn\'s"'),
        ("", '""'),
        ('5" disc', '"5"" disc"'),
        ('a\\"b', '"a\\\\""b"'),
        ("C:\\my data\\", '"C:\\my data\\\\"'),
    ],
)
def test_advice_is_quoted_for_the_shells_of_windows(word, typed):
    assert shell.quote(word) == typed
    assert shell.split(shell.join(["--keep", word, word])) == ["--keep", word, word]


def test_no_message_is_quoted_for_a_posix_shell_alone():
    root = Path(workup.__file__).parent
    using = [p for p in root.rglob("*.py") if re.search(rb"\bshlex\b", p.read_bytes())]
    assert using == [root / "core" / "shell.py"]


@pytest.mark.usefixtures("windows")
def test_the_browser_is_given_no_escaped_letter(monkeypatch, tmp_path):
    monkeypatch.setattr("webbrowser.open", (given := []).append)
    browse(page := tmp_path / "Zoë" / "open-workup.html")
    assert given == [str(page)]


def test_ctrl_c_is_heard_though_it_ends_no_wait():
    """`interrupt_main` sends no signal, and so only leaves a note, as Windows does."""
    pool, start = Processes(1, threading.Event()), time.monotonic()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.1, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            next(pool.run([Call(time.sleep, (30,), 60)]))
    finally:
        signal.signal(signal.SIGINT, handler)
        pool.close()
    assert time.monotonic() - start < 20


def test_a_folder_of_results_ends_in_no_space_or_dot():
    assert folder_for("workup", Path("ward 3. .csv.gz")) == Path("workup-ward 3")
