"""What the page can ask for, apart from how it is sent."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from workup.api.examples import EXAMPLES
from workup.app import changes, downloads
from workup.app.controls import CONTROLS
from workup.app.folders import AnalysisFolder, Workspace, patiently
from workup.app.jobs import RUN, Jobs, jobs_of, journal_of
from workup.app.journal import UNFINISHED
from workup.app.review import View, problem
from workup.app.rewording import Rewording
from workup.core.errors import OptionError, WorkupError
from workup.core.options import Options
from workup.reading.writing import csv_bytes

_SETTINGS = {
    RUN: ("jobs", "timeout"),
    "validation": ("use.sheet", "use.differs", "use.subgroup", "use.prevalence", "use.update"),
    "synthetic": ("use.generator", "use.rows", "use.seed", "use.allow_disclosure"),
}
"""Those that each kind of job is given."""


class Desk:
    """Its methods are called one at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.jobs = Jobs()

    def listing(self) -> list[View]:
        """The newest first."""
        return sorted(map(_line, self.workspace), key=lambda line: line["created"], reverse=True)

    def example(self, kind: str) -> AnalysisFolder:
        example, file = EXAMPLES[kind], self.workspace.draft()
        file.write_bytes(csv_bytes(example.table()))
        folder = self.workspace.create(f"{example.name}.csv", file, example.options)
        folder.note(source=example.source)
        return folder

    def state(self, folder: AnalysisFolder) -> View:
        jobs, notes = jobs_of(folder), folder.notes
        state = _line(folder) | {
            "source": notes.get("source"),
            "revision": folder.revision,
            "folder": str(folder.path),
            "command": folder.command,
            "jobs": {name: _job(folder, name, job) for name, job in jobs.items()},
            "downloads": downloads.offered(folder),
            "files": {
                slot: path.name
                for slot in ("table", "external", "validation")
                if (path := folder.upload(slot))
            },
        }
        try:
            return state | {"options": _chosen(folder.read()[1]) | notes["settings"]}
        except WorkupError as error:
            return state | {"options": {}, "problem": problem(error)}

    def change(
        self,
        folder: AnalysisFolder,
        options: dict[str, Any],
        columns: changes.Cells,
        title: str | None,
    ) -> None:
        settings = {name: value for name, value in options.items() if changes.is_setting(name)}
        if options := {name: options[name] for name in options if name not in settings}:
            self._edit(folder, changes.set_options, options)
        if columns:
            self._edit(folder, changes.set_columns, columns)
        if settings:
            changes.set_settings(folder, settings)
        if title and title.strip():
            folder.note(title=title.strip())

    def receive(self, folder: AnalysisFolder, slot: str, name: str, file: Path) -> None:
        if slot != "validation":
            return self._edit(folder, changes.receive, slot, name, file)
        if _is_validating(folder):
            raise OptionError("A validation is under way.", "Wait for it, or press “Cancel”.")
        for job, state in jobs_of(folder).items():
            if job.startswith(slot) and state["status"] != "done":  # It spoke of another table.
                patiently(journal_of(folder, job).path.unlink)
        return changes.receive(folder, slot, name, file)

    def take_back(self, folder: AnalysisFolder, slot: str) -> None:
        self._edit(folder, changes.remove_external if slot == "external" else changes.reset_columns)

    def start(self, folder: AnalysisFolder, kind: str) -> None:
        jobs, settings, name = jobs_of(folder), folder.notes["settings"], kind
        request = {n.removeprefix("use."): settings[n] for n in _SETTINGS[kind] if n in settings}
        if kind == RUN and _status(folder) == "done":
            return
        if kind != RUN and _status(folder) != "done":
            raise OptionError("The analysis has no model yet.", "Press “Run the analysis” first.")
        if kind == "validation":
            if (file := folder.upload(kind)) is None:
                raise OptionError("No other table was given.", "Press “Choose a table” first.")
            if _is_validating(folder):
                return
            done = sum(job["status"] == "done" for n, job in jobs.items() if n.startswith(kind))
            name, request = f"{kind}-{done + 1}", request | {"file": file.name}
        self.jobs.start(folder, name, **request)

    def delete(self, folder: AnalysisFolder) -> None:
        for name in jobs_of(folder):
            self.jobs.cancel(folder, name)
        self.workspace.delete(folder)

    def _edit(self, folder: AnalysisFolder, change: Any, *arguments: Any) -> None:
        """Results always belong to the choices beside them. Finished fits stay in the cache."""
        if _status(folder) in ("done", *UNFINISHED):
            raise OptionError(
                "This analysis has been started, so its choices stay as they are.",
                "Press “Copy with changes”.",
            )
        change(folder, *arguments)
        patiently(journal_of(folder, RUN).path.unlink, missing_ok=True)


def run_of(folder: AnalysisFolder) -> View:
    journal = journal_of(folder, RUN)
    return journal.read() if journal.path.exists() else {"status": "draft"}


def _status(folder: AnalysisFolder) -> str:
    return str(run_of(folder)["status"])


def _is_validating(folder: AnalysisFolder) -> bool:
    jobs = jobs_of(folder).items()
    return any(name.startswith("validation") and j["status"] in UNFINISHED for name, j in jobs)


def _line(folder: AnalysisFolder) -> View:
    notes, run = folder.notes, run_of(folder)
    line = {"id": folder.id, "title": notes["title"], "created": notes["created"], "target": ""}
    with suppress(WorkupError):
        line["target"] = folder.read()[1].target
    return line | {name: run.get(name) for name in ("status", "headline", "holds")}


def _chosen(options: Options) -> dict[str, Any]:
    """Those with a control, where they are not the defaults."""
    usual = Options()
    return {
        name: value
        for name in (field.name for field in fields(Options))
        if name in CONTROLS and CONTROLS[name].widget != "own"
        if (value := getattr(options, name)) != getattr(usual, name)
    }


def _job(folder: AnalysisFolder, name: str, job: View) -> View:
    rewording = Rewording(is_after_run=name != RUN)
    if "message" in job:
        job["problem"] = problem(WorkupError(job.pop("message")), rewording)
    for part in (job, job.get("verdict", {})):
        part["sentences"] = list(map(rewording.text, part.get("sentences", ())))
    job["warnings"] = list(map(rewording.text, job.get("warnings", ())))
    job.pop("set_aside", None)
    return job | {"downloads": downloads.offered(folder, name)}
