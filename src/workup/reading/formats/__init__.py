"""From a file or a frame to a table of cells. A file is known by its content, then by its name."""

import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from lzma import LZMAError
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from workup.core.errors import DataError, OptionError, nearest
from workup.reading.formats import arff, delimited, frames, packages, text, turned, workbooks
from workup.reading.limits import within_limits
from workup.reading.table import RawTable


@dataclass(frozen=True)
class Source:
    """A table that has not been read yet."""

    given: Any
    sheet: str | None = None
    encoding: str | None = None
    expected: Sequence[str] = ()
    """Names that the header should hold. They help to find it, and the sheet."""

    @property
    def path(self) -> Path | None:
        return expanded(self.given) if isinstance(self.given, str | os.PathLike) else None

    @property
    def name(self) -> str:
        """Of its file, without folder or suffix; empty for a frame."""
        return Path(self.path.name.removesuffix(".gz")).stem if self.path else ""

    def read(self) -> RawTable:
        return RawTable.joined(self.blocks())

    def blocks(self) -> Iterator[RawTable]:
        """At least one block of rows."""
        rows = 0
        for block in self._from_file(self.path) if self.path else [self._from_frame()]:
            rows += len(block)
            yield block
        if not rows:
            raise DataError("The table has no rows.", "Check that the export finished.")

    def _from_frame(self) -> RawTable:
        return turned.if_needed(frames.read(self.given), self.expected)

    def _from_file(self, path: Path) -> Iterator[RawTable]:
        try:
            _require(path)
            with path.open("rb") as stream:
                start = stream.read(128)
            if workbooks.is_workbook(path, start):
                yield from workbooks.blocks(path, start, self.sheet, self.expected)
            elif self.sheet is not None:
                raise OptionError(f"{path.name} has no sheets.", "Leave out --sheet.")
            elif start.startswith((b"PAR1", b"ARROW1")):
                yield from frames.blocks(path, start)
            elif reader := packages.reader_for(path, start):
                yield packages.read(path, reader, self.encoding)
            elif path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
                yield frames.read_json(path)
            else:
                with text.opened(path, start, self.encoding) as lines:
                    if arff.is_arff(lines):
                        yield from arff.blocks(path, lines)
                    else:
                        yield from delimited.blocks(path, lines, self.expected)
        except (OSError, EOFError, BadZipFile, LZMAError, zlib.error) as error:
            raise DataError(
                f"Could not read {path}: {getattr(error, 'strerror', None) or error}.",
                "Check that you may open the file and that it was copied whole.",
            ) from error


def expanded(path: str | os.PathLike[str]) -> Path:
    """With the home folder for `~`. pathlib's own fails on a name such as Excel's `~$data.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _require(path: Path) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder.", "Name the file that holds the table.")
    if not path.exists():
        hint = nearest(path.name, (other.name for other in path.parent.glob("*")))
        raise DataError(
            f"There is no file {path}.", hint if "Did you" in hint else "Check the path."
        )
    if not path.is_file():
        raise DataError(f"{path} is a pipe or a device.", "Save the table as a file first.")
    if not path.stat().st_size:
        raise DataError(f"{path.name} is empty.", "Check that the export finished.")
    within_limits(size=path.stat().st_size)
