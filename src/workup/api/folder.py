"""The folder of results."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from workup.core.errors import OutputError
from workup.files import (
    AnyPath,
    discard,
    drafts,
    is_among,
    is_of_a_set,
    refuse_overwrite,
    replace_set,
    writing,
)

MAIN_FILES = ("report.html", "summary.json", "model.workup", "calculator.html", "config.toml")
PAPER_FILE = re.compile(r"(manuscript|supplement)\.docx|figure-\d+\.(pdf|png)")
SOMETIMES = ("equation.workup", "updated.workup", "results.csv")
PRIVATE = "private"
SUBFOLDERS = ("tables", "figures", "paper", PRIVATE)


class Folder:
    """`kept` names files that are there already and stay as they are, as do `inputs`."""

    def __init__(self, path: Path, kept: tuple[str, ...], inputs: tuple[object, ...] = ()) -> None:
        self.path = path
        self._inputs = inputs
        self._kept = {path / name for name in kept}

    @property
    def cache(self) -> Path:
        return self.path / PRIVATE / "cache"

    def check(self, names: tuple[str, ...], *inputs: object) -> None:
        for path in {self.path / name for name in names} - self._kept:
            refuse_overwrite(path, *inputs)

    def check_paper(self) -> None:
        """Authors edit its files in place, and would not be told until the work was done."""
        for path in sorted(self.path.glob("paper/*")):
            if PAPER_FILE.fullmatch(path.name):
                refuse_overwrite(path)

    def fill(self, files: Mapping[str, bytes]) -> None:
        """Put these in the place of an earlier run's files, or else leave that run whole.

        The report leaves first and arrives last, so a folder that has one has all of its run.
        """
        self.check(tuple(files), *self._inputs)
        names = sorted(files, key=lambda name: name == "report.html")
        paths = {self.path / name: files[name] for name in names}
        new = {path: content for path, content in paths.items() if path not in self._kept}
        with writing(self.path):
            stale = [path for path in self._earlier() - paths.keys() if self._is_stale(path)]
        replace_set(new, stale, private={path for path in new if path.parent.name == PRIVATE})
        with suppress(OSError):
            for name in (*MAIN_FILES, *SOMETIMES):
                discard(drafts(self.path, name))
            for name in SUBFOLDERS:
                discard(drafts(self.path / name))

    def _earlier(self) -> set[Path]:
        within = {path for name in SUBFOLDERS for path in (self.path / name).glob("*")}
        return within | {self.path / name for name in (*MAIN_FILES, *SOMETIMES)}

    def _is_stale(self, path: Path) -> bool:
        with writing(path):
            return is_of_a_set(path) and not is_among(path, self._inputs)


@contextmanager
def claim(
    out: AnyPath,
    *inputs: object,
    names: tuple[str, ...] = MAIN_FILES,
    kept: tuple[str, ...] = (),
) -> Iterator[Folder]:
    """The folder, for this run alone. `names` are checked now, before any work is done."""
    folder = Folder(Path(out), kept, inputs)
    with writing(folder.path):
        if folder.path.exists() and not folder.path.is_dir():
            raise OutputError(
                f"{out} is a file, and --out names a folder.", "Choose another --out."
            )
        if "model.workup" not in names and is_of_a_set(folder.path / "model.workup"):
            raise OutputError(f"{out} holds the results of a run.", "Choose another --out.")
        folder.check(names, *inputs)
        folder.check_paper()
        folder.path.mkdir(parents=True, exist_ok=True)
        for private in (folder.path / PRIVATE, folder.cache):
            private.mkdir(mode=0o700, exist_ok=True)
            private.chmod(0o700)
        lock = FileLock(folder.path / PRIVATE / ".lock", mode=0o600)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise OutputError(
                f"Another run is writing to {out}.", "Wait for it, or choose another --out."
            ) from None
    try:
        yield folder
    finally:
        lock.release()
