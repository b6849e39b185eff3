"""What a control does to an analysis. Each change is small, so two tabs do not undo each other."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from workup.app import controls
from workup.app.folders import AnalysisFolder, patiently, title_of
from workup.app.rewording import OF_THE_OUTCOME
from workup.core.dictionary import Dictionary, Entry
from workup.core.errors import OptionError
from workup.core.options import Options
from workup.core.options.running import RunningOptions
from workup.dataset.opening import open_table
from workup.files import atomic
from workup.reading import codebook
from workup.reading.writing import csv_bytes

Cells = Mapping[str, Mapping[str, str]]
"""By column and heading, text as one would type it into the dictionary."""

_USUAL = Options()
_WITH_THE_OUTCOME = (*OF_THE_OUTCOME, "keep")
_RUNNING = {field.name for field in fields(RunningOptions)}


def is_setting(name: str) -> bool:
    """Whether it leaves the figures of the run alone, and so is no part of its config."""
    return name.startswith("use.") or name in _RUNNING


def set_settings(folder: AnalysisFolder, given: Mapping[str, Any]) -> None:
    for name, value in given.items():
        controls.check(name, value)
    Options(**{name: value for name, value in given.items() if name in _RUNNING})
    settings = folder.notes["settings"] | dict(given)
    folder.note(settings={name: value for name, value in settings.items() if value is not None})


def set_options(folder: AnalysisFolder, given: Mapping[str, Any]) -> None:
    """None restores a default. Choices that rested on the former value are taken back."""
    for name, value in given.items():
        controls.check(name, value)
    table, options = folder.read()
    book, before = folder.dictionary, options
    changed = {name for name, value in given.items() if value != getattr(options, name)}
    if "target" in changed:
        options, book = _for_outcome(folder, given["target"], options, book)
    if given.get("outcome_kind") and "outcome_kind" in changed:
        options = _without(options, *OF_THE_OUTCOME)
    values = {n: getattr(_USUAL, n) if value is None else value for n, value in given.items()}
    options = replace(options, **values)
    if "target" in changed:
        _remember(folder, before)
    _save(folder, table, options, book)


def _remember(folder: AnalysisFolder, options: Options) -> None:
    """What was chosen for this outcome, so that a slip in the list of columns loses nothing."""
    chosen = {
        "options": {name: getattr(options, name) for name in _WITH_THE_OUTCOME},
        "roles": {n: {"role": e.role, "reason": e.reason} for n, e in folder.dictionary.items()},
    }
    folder.note(outcomes=folder.notes.get("outcomes", {}) | {options.target or "": chosen})


def _for_outcome(
    folder: AnalysisFolder, target: str | None, options: Options, book: Dictionary
) -> tuple[Options, Dictionary]:
    """What is known before one outcome may give another away, so each has its own roles."""
    earlier = folder.notes.get("outcomes", {}).get(target, {"options": {}, "roles": {}})
    book = {n: e if e.role == "identifier" else _no_role(e) for n, e in book.items()}
    for name, role in earlier["roles"].items():
        if not (entry := book.get(name, Entry())).role:
            book[name] = replace(entry, **role)
    return replace(_without(options, *_WITH_THE_OUTCOME), **earlier["options"]), book


def set_columns(folder: AnalysisFolder, given: Cells) -> None:
    table, options = folder.read()
    rows = {row["name"]: row for row in codebook.as_frame(folder.dictionary).to_dict("records")}
    for name, cells in given.items():
        reason = {"reason": ""} if "role" in cells else {}
        rows[name] = {**rows.get(name, {}), **reason, **cells, "name": name}
    frame = pd.DataFrame(list(rows.values()), columns=codebook.HEADINGS, dtype=str).fillna("")
    book = codebook.entries(codebook.open_sheet(frame))
    left_out = {name for name in given if given[name].get("role", "predictor") != "predictor"}
    ticks: dict[str, Any] = {
        n: [c for c in getattr(options, n) if c not in left_out] for n in ("keep", "indicator")
    }
    _save(folder, table, replace(options, **ticks), book)


def reset_columns(folder: AnalysisFolder) -> None:
    table, options = folder.read()
    _save(folder, table, _without(options, "keep", "indicator"), {})


def receive(folder: AnalysisFolder, slot: str, name: str, file: Path) -> None:
    """A table that takes another's place keeps every choice, as it is mostly the same, mended."""
    if slot == "validation":
        folder.receive(slot, name, file)
        return set_settings(folder, {"use.sheet": None})
    table, options = folder.read()
    if slot == "dictionary":
        given = folder.receive(slot, name, file)
        return _save(folder, table, options, _imported(table, options, given))
    path = folder.receive(slot, name, file)
    if slot == "table":
        if folder.notes["title"] == title_of(table.name):
            folder.note(title=title_of(name))
        is_alike = path.suffix == table.suffix
        return folder.configure(path, options if is_alike else _without(options, "sheet"))
    return folder.configure(table, replace(options, external=path, external_sheet=None))


def remove_external(folder: AnalysisFolder) -> None:
    table, options = folder.read()
    folder.configure(table, _without(options, "external", "external_sheet", "differs"))
    if path := folder.upload("external"):
        patiently(path.unlink)


def _imported(table: Path, options: Options, given: Path) -> Dictionary:
    """Ours or REDCap's, by the table's own names for its columns."""
    written = open_table(table, replace(options, dictionary=given), ()).written
    if codebook.is_ours(sheet := codebook.open_sheet(given)):
        return {written.find(name): entry for name, entry in codebook.entries(sheet).items()}
    plain = open_table(table, replace(options, dictionary=None), ()).written
    if not plain.columns.keys() & written.declared.keys():
        raise OptionError(f"{given.name} describes no column of this table.", "Check the file.")
    return {name: entry for name, entry in written.declared.items() if name in plain.columns}


def _without(options: Options, *names: str) -> Options:
    return replace(options, **{name: getattr(_USUAL, name) for name in names})


def _no_role(entry: Entry) -> Entry:
    return replace(entry, role="", reason="")


def _save(folder: AnalysisFolder, table: Path, options: Options, book: Dictionary) -> None:
    """A column that an option claims, such as the score to beat, has no role besides."""
    path = folder.dictionary_file
    claimed = {options.target, options.group, *options.aside, *options.followup}
    book = {name: _no_role(entry) if name in claimed else entry for name, entry in book.items()}
    if book := {name: entry for name, entry in book.items() if entry != Entry()}:
        with atomic(path, private=True) as stream:
            stream.write("\ufeff".encode() + csv_bytes(codebook.as_frame(book)))
    folder.configure(table, replace(options, dictionary=path if book else None))
    if not book:
        patiently(path.unlink, missing_ok=True)
