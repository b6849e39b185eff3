"""The folder of results."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from workup.core.errors import OutputError
from workup.files import AnyPath, drafts, is_ours, refuse_overwrite, write, writing

MAIN_FILES = ("report.html", "summary.json", "model.workup", "calculator.html", "config.toml")
PAPER_FILE = re.compile(r"(manuscript|supplement)\.docx|figure-\d+\.(pdf|png)")
SOMETIMES = ("equation.workup",)
PRIVATE = "private"
SUBFOLDERS = ("tables", "figures", "paper", PRIVATE)


class Folder:
    """`kept` names files that are there already and stay as they are."""

    def __init__(self, path: Path, kept: tuple[str, ...]) -> None:
        self.path = path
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
        """Write them all, and remove an earlier run's drafts and what it left in the subfolders."""
        self.check(tuple(files))
        paths = {self.path / name: content for name, content in files.items()}
        for path, content in paths.items():
            if path not in self._kept:
                write(path, content, private=path.parent.name == PRIVATE)
            for draft in drafts(path.parent, path.name):
                draft.unlink()
        earlier = {path for name in SUBFOLDERS for path in (self.path / name).glob("*")}
        for path in (earlier | {self.path / name for name in SOMETIMES}) - paths.keys():
            if path.exists() and is_ours(path):
                path.unlink()


@contextmanager
def claim(
    out: AnyPath,
    *inputs: object,
    names: tuple[str, ...] = MAIN_FILES,
    kept: tuple[str, ...] = (),
) -> Iterator[Folder]:
    """The folder, for this run alone. `names` are checked now, before any work is done."""
    folder = Folder(Path(out), kept)
    with writing(folder.path):
        if folder.path.exists() and not folder.path.is_dir():
            raise OutputError(
                f"{out} is a file, and --out names a folder.", "Choose another --out."
            )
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
