"""Write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from workup.core.errors import OutputError


@contextmanager
def atomic(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[BinaryIO]:
    """A binary stream that takes the place of `path` only if the block finishes.

    A private file is readable by its owner alone, from its first byte on.
    """
    path = Path(path)
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}.part"
    mode = 0o600 if private else 0o666
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                yield stream
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(
            f"Could not write {path}: {error.strerror}.",
            hint="Check that the disk has room and that the folder can be written to.",
        ) from error


def write(path: str | os.PathLike[str], content: str | bytes, *, private: bool = False) -> None:
    """Replace `path` with `content`; text is written as UTF-8."""
    with atomic(path, private=private) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
