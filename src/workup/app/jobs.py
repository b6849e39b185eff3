"""Long work, each piece in a process of its own, so that its crash is not the app's."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock
from typing import Any

from workup.app.folders import STATE, AnalysisFolder
from workup.app.journal import UNFINISHED, Journal
from workup.engine.processes import ONE_THREAD

RUN = "run"
CRASHED = (
    "The work ended without a word, most likely for lack of memory. Finished fits are kept. "
    "Close other programs and go on, or choose fewer --jobs or a lower --effort."
)
_OFFLINE = {"HF_HUB_OFFLINE": "1"}


def journal_of(folder: AnalysisFolder, name: str) -> Journal:
    """`name` is "run", "synthetic", or such as "validation-2"."""
    return Journal(folder.path / STATE / f"{name}.jsonl")


def jobs_of(folder: AnalysisFolder) -> dict[str, dict[str, Any]]:
    paths = sorted((folder.path / STATE).glob("*.jsonl"), key=lambda p: (len(p.name), p.name))
    return {path.stem: Journal(path).read() for path in paths}


@dataclass(eq=False)
class _Job:
    journal: Journal
    command: list[str]
    process: "subprocess.Popen[bytes] | None" = None
    is_stopped: bool = False


class Jobs:
    """One run at a time, as each uses every core. Shorter jobs do not wait for a run."""

    def __init__(self) -> None:
        self._runs, self._others = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._active: dict[Journal, _Job] = {}
        self._lock = Lock()

    def start(self, folder: AnalysisFolder, name: str, **request: Any) -> None:
        """A job that is under way is left to go on."""
        journal = journal_of(folder, name)
        arguments = [str(folder.path), name, str(os.getpid())]
        job = _Job(journal, [sys.executable, "-P", "-m", "workup.app.worker", *arguments])
        with self._lock:
            if self._active.setdefault(journal, job) is job:
                journal.begin(**request)
                (self._runs if name == RUN else self._others).submit(self._attend, job)

    def resume(self, folder: AnalysisFolder) -> None:
        """Whatever was under way when the app last ended."""
        for name, state in jobs_of(folder).items():
            if state["status"] in UNFINISHED:
                self.start(folder, name, **state["request"])

    def cancel(self, folder: AnalysisFolder, name: str) -> None:
        journal = journal_of(folder, name)
        if self._stop(journal) and journal.read()["status"] in UNFINISHED:
            journal.add(status="cancelled")

    def close(self) -> None:
        """Their journals stay unfinished, so they go on at the next start."""
        for journal in reversed(list(self._active)):
            self._stop(journal)

    def _stop(self, journal: Journal) -> bool:
        """Each finished fit is on disk already, and the workers end with their process."""
        with self._lock:
            if (job := self._active.pop(journal, None)) is None:
                return False
            job.is_stopped = True
        if job.process:
            job.process.kill()
            job.process.wait()
        return True

    def _attend(self, job: _Job) -> None:
        try:
            with self._lock:
                if job.is_stopped:
                    return
                job.journal.add(status="running")
                job.process = subprocess.Popen(
                    job.command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,  # A library's warning may quote a patient.
                    env=os.environ | ONE_THREAD | _OFFLINE,
                    # Ctrl-C, or closing the terminal, is for the app to handle.
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            job.process.wait()
        finally:
            with self._lock:
                if not job.is_stopped:
                    del self._active[job.journal]
                    if job.journal.read()["status"] in UNFINISHED:
                        job.journal.add(status="failed", message=CRASHED)
