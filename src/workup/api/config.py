"""Options from keywords and a TOML file, and back to a file that repeats a run."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomli_w

from workup.core.errors import OptionError, nearest
from workup.core.options import Options
from workup.core.options.comparison import EXCLUSIVE
from workup.core.options.running import RunningOptions

PATHS = ("table", "external", "out")
"""In a file, these are relative to the file."""


def resolve(table: Any, given: Mapping[str, Any]) -> tuple[Any, Options]:
    """The table and the options; what was given wins over the file that `config` names."""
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


def repeats(path: Path, text: str) -> bool:
    """Whether the file at `path`, however it is laid out, says what `as_toml` gave as `text`."""
    try:
        return as_toml(*resolve(None, {"config": path}), path.parent) == text
    except OptionError:
        return False


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise OptionError(
            f"Could not read {path}: {cause}.", "--config takes a TOML file."
        ) from error
    return {
        name.replace("-", "_"): path.parent / str(value) if name in PATHS else value
        for name, value in stored.items()
    }


def as_toml(table: Any, options: Options, folder: Path) -> str:
    """The options that shape the figures, where they are not the defaults."""
    usual, running = Options(), {field.name for field in fields(RunningOptions)}
    values = {"table": table} | {
        name: value
        for name, value in vars(options).items()
        if name not in running
        and (name in ("effort", "seed") or _differs(value, getattr(usual, name)))
    }
    kept, lost = {}, []
    for name, value in values.items():
        if name in PATHS and isinstance(value, str | os.PathLike):
            value = _relative(Path(value), folder)
        if _is_plain(value):
            kept[name] = value
        else:
            lost.append(name)
    notes = ["Repeat this run with: workup run --config config.toml --out ANOTHER-FOLDER"]
    notes += [f"{name} was a Python object, which must be given again." for name in lost]
    return "".join(f"# {note}\n" for note in notes) + tomli_w.dumps(kept)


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
