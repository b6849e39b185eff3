"""The app's folder, and in it a run folder for each analysis. All that the app knows is here."""

import hashlib
import json
import re
import secrets
import shutil
import time
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from workup.api.config import LOCATIONS, resolve, run_config
from workup.api.folder import PRIVATE
from workup.api.run import CONFIG
from workup.core.dictionary import Dictionary
from workup.core.errors import OptionError
from workup.core.options import Options
from workup.core.shell import join
from workup.files import atomic, write
from workup.reading import codebook

INPUT, STATE = f"{PRIVATE}/input", f"{PRIVATE}/app"
SYNTHETIC = f"{STATE}/synthetic.csv"
"""Private, so that it leaves the folder only when the user downloads it."""
_ID = re.compile(r"[a-z0-9][a-z0-9-]*")
_DEVICES = re.compile(r"(?i)(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)")
"""Windows has no file of such a name."""


@dataclass(frozen=True)
class AnalysisFolder:
    """`config.toml` holds the options, as in any run. The tables and the dictionary are private."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def config(self) -> Path:
        return self.path / CONFIG

    @property
    def notes(self) -> dict[str, Any]:
        """Its `title`, when it was `created`, the `settings` that are no part of a config, and
        what was chosen for other `outcomes`."""
        return dict(json.loads((self.path / STATE / "notes.json").read_bytes()))

    def note(self, **changes: Any) -> None:
        path = self.path / STATE / "notes.json"
        notes = (self.notes if path.exists() else {}) | changes
        with atomic(path, private=True) as stream:
            stream.write(json.dumps(notes).encode())

    def upload(self, slot: str) -> Path | None:
        """The file that was given as the "table", the "external" one, or for "validation"."""
        return next((self.path / INPUT / slot).glob("[!.]*"), None)

    def receive(self, slot: str, name: str, file: Path) -> Path:
        """Moves a file in, in place of any that was there."""
        former, path = self.upload(slot), self.path / INPUT / slot / file_name(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        patiently(file.replace, path)
        if former and not former.samefile(path):
            try:
                patiently(former.unlink)
            except OptionError:
                path.unlink()
                raise
        return path

    def read(self) -> tuple[Path, Options]:
        table, options = resolve(None, {"config": self.config})
        for path in filter(None, (table, options.external, options.dictionary)):
            if not Path(path).resolve().is_relative_to(self.path):
                raise OptionError(
                    f"The settings of this analysis name {Path(path).name}, outside its folder.",
                    "Start a new analysis with that file.",
                )
        return table, replace(options, config=None)

    def configure(self, table: Path, options: Options) -> None:
        """Writes the very config that a run with these options would write."""
        config, locations = run_config(table, options, self.path), self.path / LOCATIONS
        if not locations.exists() or locations.read_bytes() != config.locations.encode():
            write(locations, config.locations, private=True)
        with atomic(self.config) as stream:
            stream.write(config.shared.encode())

    @property
    def dictionary_file(self) -> Path:
        return self.path / INPUT / "dictionary.csv"

    @property
    def dictionary(self) -> Dictionary:
        """Only what the user has said. The checks propose the rest."""
        if not self.dictionary_file.exists():
            return {}
        return codebook.entries(codebook.open_sheet(self.dictionary_file))

    @property
    def revision(self) -> str:
        """Changes whenever anything that a run would read does."""
        files = [path for path in (self.config, self.dictionary_file) if path.exists()]
        tables = filter(None, map(self.upload, ("table", "external")))
        state = [*(path.read_bytes() for path in files), *(t.stat().st_mtime_ns for t in tables)]
        return hashlib.sha256(repr(state).encode()).hexdigest()[:16]

    @property
    def command(self) -> str:
        """For this system's shell."""
        return join(["workup", "run", "--config", self.config, "--out", f"{self.id}-again"])


class Workspace:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.scratch = self.path / ".scratch"
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.scratch.mkdir(mode=0o700, exist_ok=True)

    def __iter__(self) -> Iterator[AnalysisFolder]:
        return filter(None, (self.find(path.name) for path in sorted(self.path.iterdir())))

    def find(self, name: str) -> AnalysisFolder | None:
        """Only a folder that the app made, so that it changes and deletes no other."""
        path = self.path / name
        is_own = _ID.fullmatch(name) and (path / STATE / "notes.json").is_file()
        return AnalysisFolder(path) if is_own and not path.is_symlink() else None

    def draft(self) -> Path:
        """A name for a file that is on its way in or out."""
        return self.scratch / secrets.token_hex(8)

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(mode=0o700, exist_ok=True)

    def create(self, name: str, file: Path, options: Mapping[str, Any]) -> AnalysisFolder:
        title = title_of(name)
        folder = self._new(title)
        folder.configure(folder.receive("table", name, file), Options(**options))
        folder.note(title=title, created=_now(), settings={})
        return folder

    def copy(self, original: AnalysisFolder) -> AnalysisFolder:
        """With its tables and every choice of the run, and without results or what came after."""
        (table, options), notes = original.read(), original.notes
        folder = self._new(re.sub(r"-\d+$", "", original.id))
        shutil.copytree(original.path / INPUT, folder.path / INPUT, copy_function=shutil.copy)
        shutil.rmtree(folder.path / INPUT / "validation", ignore_errors=True)
        notes["settings"] = {n: v for n, v in notes["settings"].items() if not n.startswith("use.")}

        def moved(path: Any) -> Any:
            return path and folder.path / Path(path).resolve().relative_to(original.path)

        files = {name: moved(getattr(options, name)) for name in ("external", "dictionary")}
        folder.configure(moved(table), replace(options, **files))
        folder.note(**notes | {"title": f"{notes['title']} (copy)", "created": _now()})
        return folder

    def delete(self, folder: AnalysisFolder) -> None:
        """It leaves the list at once, even where Windows still holds one of its files."""
        patiently(folder.path.replace, aside := self.draft())
        shutil.rmtree(aside, ignore_errors=True)

    def _new(self, title: str) -> AnalysisFolder:
        plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title.casefold()))
        stem = "-".join(re.findall("[a-z0-9]+", plain))[:40].rstrip("-") or "analysis"
        path = next(path for n in count(1) if not (path := self.path / f"{stem}-{n}").exists())
        path.mkdir()
        (path / PRIVATE).mkdir(mode=0o700)
        return AnalysisFolder(path)


def patiently(change: Callable[..., object], *arguments: Any, **options: Any) -> None:
    """Windows moves and deletes no file that a step, an ending job or a virus scanner has open."""
    for _ in range(20):
        with suppress(PermissionError):
            change(*arguments, **options)
            return
        time.sleep(0.1)
    raise OptionError(
        "A file of this analysis is still being read, or is open in another program.",
        "Wait a moment or close it, and try again.",
    )


def title_of(name: str) -> str:
    """Of an analysis, from the name of its file."""
    return Path(file_name(name).removesuffix(".gz")).stem


def file_name(given: str) -> str:
    """One that any system takes, and that leads into no other folder."""
    name = re.sub(r'[<>:"|?*\x00-\x1f]', "_", re.split(r"[/\\]", given)[-1])
    name = name.encode(errors="ignore")[-120:].decode(errors="ignore").strip(". ")
    return f"_{name}" if _DEVICES.match(name) else name or "table"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
