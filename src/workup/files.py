"""Write a file whole or not at all, and never over one that is somebody else's."""

import glob
import hashlib
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from workup.core.errors import OutputError

AnyPath = str | os.PathLike[str]
WRITTEN = ".workup-written"
"""In each folder of outputs: a line for each file written there, which hashes name and content."""


@contextmanager
def atomic(
    path: AnyPath, *, private: bool = False, before: Callable[[Path], None] | None = None
) -> Iterator[BinaryIO]:
    """A binary stream that takes the place of `path` only if the block finishes.

    A private file is readable by its owner alone, from its first byte on. `before` sees the
    finished draft.
    """
    path = Path(path)
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}.part"
    mode = 0o600 if private else 0o666
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                yield stream
            if before:
                before(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def drafts(folder: Path, name: str = "") -> list[Path]:
    """What `atomic` left in a process that was killed: of the named file, or of any."""
    return list(folder.glob(f".{glob.escape(name) or '*'}.{'[0-9a-f]' * 8}.part"))


def output(path: AnyPath, *, private: bool = False) -> AbstractContextManager[BinaryIO]:
    """`atomic`, for a path that came from `--out`: it replaces only what workup wrote."""
    target = Path(path)
    refuse_overwrite(target)

    def note_as_written(draft: Path) -> None:
        written = target.parent / WRITTEN
        written.touch(0o600 if private else 0o666)
        with written.open("a") as lines:
            lines.write(f"{_mark(target.name, draft)}\n")

    return atomic(target, private=private, before=note_as_written)


def write(path: AnyPath, content: str | bytes, *, private: bool = False) -> None:
    """`output` in one step; text is written as UTF-8."""
    with output(path, private=private) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


def refuse_overwrite(path: AnyPath, *inputs: object) -> None:
    """Refuse an output that would replace an input, or a file that is not as workup left it."""
    path = Path(path)
    with writing(path):
        if not path.exists():
            return
        given = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
        if any(source.exists() and source.samefile(path) for source in given):
            raise OutputError(f"{path} is an input of this command.", "Choose another --out.")
        if not (is_ours(path) or (path.is_file() and path.stat().st_size == 0)):
            raise OutputError(
                f"{path} exists, and workup did not write it (or it has been changed since).",
                hint="Move it away, or choose another --out.",
            )


def is_ours(path: Path) -> bool:
    written = path.parent / WRITTEN
    known = path.is_file() and written.is_file()
    return known and _mark(path.name, path).encode() in written.read_bytes()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's refusal into a message."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"Could not write {path}: {error.strerror}.",
            hint="Check that the disk has room, and that this is a place you can write to.",
        ) from error


def _mark(name: str, content: Path) -> str:
    with content.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha256(os.fsencode(name))).hexdigest()
