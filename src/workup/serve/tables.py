"""Patients sent as a file, in any form that `workup predict` reads."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from workup.core.errors import DataError
from workup.predictor.model import SavedModel
from workup.predictor.patients import Patients
from workup.reading.formats import Source
from workup.reading.formats.workbooks import sheet_names
from workup.reading.table import RawTable
from workup.reading.writing import csv_bytes
from workup.serve.records import blaming

MOST_ROWS = 200_000


@dataclass(frozen=True, repr=False)
class Upload:
    content: bytes
    extension: str
    """Without the dot. A file's name is never sent, as it may be a patient's."""
    sheet: str | None


def scores(
    model: SavedModel, upload: Upload, over_time: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """Every row's, and the notes on the table as a whole."""
    with blocks(model, upload) as read:
        frames, notes = zip(
            *((model.scores(block, over_time=over_time), block.notes) for block in read),
            strict=True,
        )
    return pd.concat(frames, ignore_index=True), notes[-1]


def sheets(upload: Upload) -> list[str]:
    with blaming("body"), _as_file(upload) as path:
        return sheet_names(path)


def for_spreadsheet(frame: pd.DataFrame) -> str:
    """CSV behind a byte order mark, without which Excel takes it for the machine's code page."""
    return "\ufeff" + csv_bytes(frame).decode()


@contextmanager
def blocks(model: SavedModel, upload: Upload) -> Iterator[Iterator[Patients]]:
    with blaming("body"), _as_file(upload) as path, ExitStack() as stack:
        yield _bounded(model.stream(_ClosingSource(path, upload.sheet, stack=stack)))


@dataclass(frozen=True)
class _ClosingSource(Source):
    """A request may end before its table has been read through. Windows deletes no open file."""

    stack: ExitStack = field(kw_only=True)

    def blocks(self) -> Generator[RawTable, None, None]:
        return self.stack.enter_context(closing(block for block in super().blocks()))


def _bounded(read: Iterator[Patients]) -> Iterator[Patients]:
    rows = 0
    for block in read:
        if (rows := rows + len(block)) > MOST_ROWS:
            raise DataError(
                f"The table has more than {MOST_ROWS:,} rows, which is the server's limit.",
                "Split it, or use workup predict.",
            )
        yield block


@contextmanager
def _as_file(upload: Upload) -> Iterator[Path]:
    """The readers take a path. On Linux it leads to memory, so not even a crash leaves a copy."""
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="workup-"))
        path = Path(folder, f"upload.{upload.extension}")
        if hasattr(os, "memfd_create"):
            memory = os.memfd_create("upload")
            stack.callback(os.close, memory)
            path.symlink_to(f"/proc/self/fd/{memory}")
        path.write_bytes(upload.content)
        yield path
