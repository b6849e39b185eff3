"""Options from keywords and a TOML file, and back to a file that repeats a run."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import tomli_w

from workup.api.folder import PRIVATE
from workup.core.errors import OptionError, nearest
from workup.core.options import Options
from workup.core.options.comparison import EXCLUSIVE
from workup.core.options.running import RunningOptions
from workup.reading.formats import expanded

PATHS = ("table", "external", "dictionary", "out")
"""In a file, these are relative to the file."""
WEIGHTS = "weights"
"""The setting of a model that may name a folder."""
LOCATIONS = f"{PRIVATE}/paths.toml"
"""Beside a run's config: where each file that it names was. The config itself names no folder."""

PathChange = Callable[[str, str], Any]
"""From an option and the path that it holds to what stands in that path's place."""


@dataclass(frozen=True)
class RunConfig:
    """What repeats a run, as two TOML texts."""

    shared: str
    locations: str


def resolve(table: Any, given: Mapping[str, Any]) -> tuple[Any, Options]:
    """The table and the options; what was given wins over the file that `config` names."""
    source, options = _merged(table, given)
    inputs = {**vars(options), "table": source}
    for name in PATHS[:-1]:
        is_stored = (table if name == "table" else given.get(name)) is None
        if is_stored and isinstance(path := inputs.get(name), Path) and not _exists(path):
            typed = "TABLE" if name == "table" else f"--{name} FILE"
            raise OptionError(
                f"{options.config} names {path.name} as its {name}, and there is no {path}.",
                f"Put the file there, or say where it is: workup run {typed} --config "
                f"{options.config}",
            )
    return source, options


def _merged(table: Any, given: Mapping[str, Any]) -> tuple[Any, Options]:
    given = {name: _python(value) for name, value in given.items() if value is not None}
    stored = _read(Path(str(given["config"]))) if "config" in given else {}
    for pair in EXCLUSIVE:
        if given.keys() & pair:
            stored = {name: value for name, value in stored.items() if name not in pair}
    in_file = stored.pop("table", None)
    known = [field.name for field in fields(Options)]
    for name in {*stored, *given} - {*known}:
        raise OptionError(f"There is no option {name!r}.", nearest(name, known))
    options = Options(**(stored | given))
    if table is None and in_file is None:
        raise OptionError("No table was given.", "Name it first: workup run TABLE --target COL.")
    return in_file if table is None else table, options


def _python(value: Any) -> Any:
    """NumPy's scalars as Python's, which a file can hold."""
    return value.item() if getattr(value, "shape", None) == () else value


def repeats(path: Path, config: RunConfig) -> bool:
    """Whether the file at `path`, however it is laid out, says just what `config` shares."""
    folders: list[str] = []
    try:
        _with_paths(_parsed(path), lambda _, text: folders.extend(Path(text).parts[:-1]))
        again = run_config(*_merged(None, {"config": path}), path.parent)
    except OptionError:
        return False
    return again.shared == config.shared and not folders


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise OptionError(
            f"Could not read {path}: {cause}.", "--config takes a TOML file."
        ) from error


def _read(path: Path) -> dict[str, Any]:
    """A file is sought where the run found it, and then beside the config."""
    stored = {name.replace("-", "_"): value for name, value in _parsed(path).items()}
    # Unlike pathlib, this is false for a private folder that is somebody else's.
    known = os.access(path.parent / LOCATIONS, os.R_OK)
    locations = _parsed(path.parent / LOCATIONS) if known else {}

    def located(option: str, text: str) -> Any:
        found = path.parent / str(locations.get(text, text))
        found = found if _exists(found) else path.parent / text
        if option == WEIGHTS:  # It may also be a published name, or relative to the user's folder.
            return str(found) if _exists(found) else text
        return found

    return _with_paths(stored | {n: str(stored[n]) for n in PATHS if n in stored}, located)


def _exists(path: Path) -> bool:
    """pathlib's own test fails on a name that is too long to be a file's."""
    return os.path.exists(path)  # noqa: PTH110


def _with_paths(values: Mapping[str, Any], change: PathChange) -> dict[str, Any]:
    changed = {
        name: change(name, str(value))
        for name, value in values.items()
        if name in PATHS and isinstance(value, str | os.PathLike)
    }
    if "set" in values:
        changed["set"] = _with_weights(values["set"], change)
    return {**values, **changed}


def _with_weights(settings: Any, change: PathChange) -> Any:
    """In each form that `set` takes: text, pairs and mappings, one within another."""

    def is_weights(key: str) -> bool:
        return key.strip().rpartition(".")[2] == WEIGHTS

    match settings:
        case str() if is_weights(settings.partition("=")[0]):
            key, _, path = settings.partition("=")
            return f"{key}={change(WEIGHTS, path.strip())}"
        case (str(key), str() | os.PathLike() as path) if is_weights(key) and "=" not in key:
            return [key, change(WEIGHTS, str(path))]
        case Mapping():
            return dict(_with_weights(pair, change) for pair in settings.items())
        case list() | tuple():
            return [_with_weights(each, change) for each in settings]
    return settings


def run_config(table: Any, options: Options, folder: Path) -> RunConfig:
    """The options that shape the figures, where they are not the defaults."""
    usual, running = Options(), {field.name for field in fields(RunningOptions)}
    values = {"table": table} | {
        name: value
        for name, value in vars(options).items()
        if name not in running
        and (name in ("effort", "seed") or _differs(value, getattr(usual, name)))
    }
    locations: dict[str, str] = {}

    def named(option: str, text: str) -> str:
        path = expanded(text)
        if option == WEIGHTS and not path.is_dir():
            return text
        name, location = f"{option}-folder" if path.is_dir() else path.name, _relative(path, folder)
        while locations.setdefault(name, location) != location:  # Namesakes in two folders.
            name = f"{option}-{name}"
        return name

    values = _with_paths(values, named)
    kept = {name: value for name, value in values.items() if _is_plain(value)}
    lost = [name for name in values if name not in kept]
    notes = ["Repeat this run with: workup run --config config.toml --out ANOTHER-FOLDER"]
    if locations:
        notes.append(f"Without {LOCATIONS}, put the files that are named here beside this one.")
    notes += [f"{name} was a Python object, which must be given again." for name in lost]
    comments = "".join(f"# {note}\n" for note in notes)
    return RunConfig(comments + tomli_w.dumps(kept), tomli_w.dumps(locations))


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.resolve(), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _differs(value: Any, usual: Any) -> bool:
    return value is not usual and (not _is_plain(value) or bool(value != usual))


def _is_plain(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(key, str) and _is_plain(item) for key, item in value.items())
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return type(value) in (str, int, float, bool)
