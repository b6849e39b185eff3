"""Write a file, or a set of them, whole or not at all, and never over somebody else's."""

import errno
import glob
import hashlib
import os
import secrets
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from workup.core.errors import FULL_DISK, MAKE_ROOM, OutputError

AnyPath = str | os.PathLike[str]
WRITTEN = ".workup-written"
"""In each folder of outputs: a line for each file written there, which hashes name and content."""
_ALONE = " alone"
"""Ends the line of a file that was not written as one of a set."""
_PAUSES = (0.01, 0.05, 0.2, 0.7)
"""Seconds between tries to rename. On Windows a virus scanner holds each new file for a moment."""


@contextmanager
def atomic(
    path: AnyPath, *, private: bool = False, before: Callable[[Path], None] | None = None
) -> Iterator[BinaryIO]:
    """A binary stream that takes the place of `path` only if the block finishes.

    A private file is readable by its owner alone, from its first byte on. `before` sees the
    finished draft.
    """
    path = Path(path)
    draft = _draft_of(path)
    with writing(path):
        try:
            with _create(draft, private) as stream:
                yield stream
            if before:
                before(draft)
            _rename(draft, path)
        finally:
            discard([draft])


def replace_set(
    files: Mapping[Path, bytes], stale: Iterable[Path], private: Container[Path]
) -> None:
    """Write `files` and remove the `stale` ones, or else change nothing.

    All are drafted first. Then every old file is moved aside, the last of `files` first, and only
    then are the drafts moved in. So even a killed process leaves no old file beside a new one.
    Files move one by one because their folder may hold the user's too, and Windows cannot rename
    a folder in which any is open.
    """
    new: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            with writing(path):
                if path.exists() and path.read_bytes() == content:
                    continue
                new[path] = _draft_of(path)
                with _create(new[path], path in private) as stream:
                    stream.write(content)
                _note(path, new[path], path in private)
        old = {path: _draft_of(path) for path in (*reversed(new), *stale) if os.path.lexists(path)}
        leaving = [(path, path, aside) for path, aside in old.items()]
        _rename_all([*leaving, *((path, draft, path) for path, draft in new.items())])
        discard(old.values())
    finally:
        discard(new.values())


def _rename_all(moves: Sequence[tuple[Path, Path, Path]]) -> None:
    """Each move is the file's name for a message, a source and a target that does not exist."""
    begun = []
    try:
        for path, source, target in moves:
            begun.append((source, target))
            with writing(path):
                _rename(source, target)
    except BaseException:
        with suppress(OSError):  # To go on past one that is stuck would mix the two sets.
            for source, target in reversed(begun):
                if os.path.lexists(target):
                    _rename(target, source)
        raise


def _rename(source: Path, target: Path) -> Path:
    for pause in _PAUSES:
        with suppress(PermissionError):
            return source.replace(target)
        time.sleep(pause)
    return source.replace(target)


def _draft_of(path: Path) -> Path:
    return path.parent / f".{path.name}.{secrets.token_hex(4)}.part"


def _create(path: Path, private: bool) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600 if private else 0o666
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def drafts(folder: Path, name: str = "") -> list[Path]:
    """What a killed process left of its writing: of the named file, or of any."""
    return list(folder.glob(f".{glob.escape(name) or '*'}.{'[0-9a-f]' * 8}.part"))


def discard(paths: Iterable[Path]) -> None:
    """Remove files that do no harm if they must stay."""
    for path in paths:
        with suppress(OSError):
            path.unlink()


def output(path: AnyPath, *, private: bool = False) -> AbstractContextManager[BinaryIO]:
    """`atomic`, for a path that came from `--out`: it replaces only what workup wrote."""
    target = Path(path)
    refuse_overwrite(target)
    return atomic(target, private=private, before=lambda new: _note(target, new, private, _ALONE))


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
        if is_among(path, inputs):
            raise OutputError(f"{path} is an input of this command.", "Choose another --out.")
        if not (is_ours(path) or (path.is_file() and path.stat().st_size == 0)):
            raise OutputError(
                f"{path} exists, and workup did not write it (or it has been changed since).",
                hint="Move it away, or choose another --out.",
            )


def is_among(path: Path, inputs: Iterable[object]) -> bool:
    given = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    return any(source.exists() and source.samefile(path) for source in given)


def is_ours(path: Path) -> bool:
    return _is_noted(path, "")


def is_of_a_set(path: Path) -> bool:
    """Ours, and not what the user had a command such as `predict` write there."""
    return is_ours(path) and not _is_noted(path, _ALONE)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's refusal into a message."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        hint = "Check that this is a place you can write to."
        if error.errno in FULL_DISK:
            hint = MAKE_ROOM
        elif error.errno in (errno.EACCES, errno.EBUSY, errno.ETXTBSY) and os.path.lexists(path):
            hint = f"If it is open, as in Excel, close it and run again. If not, {hint.lower()}"
        raise OutputError(f"Could not write {path}: {error.strerror or error}.", hint) from error


def _note(path: Path, draft: Path, private: bool, ending: str = "") -> None:
    written = path.parent / WRITTEN
    written.touch(0o600 if private else 0o666)
    with written.open("a") as lines:
        lines.write(f"{_mark(path.name, draft)}{ending}\n")


def _is_noted(path: Path, ending: str) -> bool:
    written = path.parent / WRITTEN
    known = path.is_file() and written.is_file()
    return known and f"{_mark(path.name, path)}{ending}".encode() in written.read_bytes()


def _mark(name: str, content: Path) -> str:
    with content.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha256(os.fsencode(name))).hexdigest()
