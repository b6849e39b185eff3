"""A text file, packed or not, in any encoding."""

import bz2
import gzip
import io
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZIP_STORED, ZipFile

from workup.core.errors import DataError, OptionError
from workup.reading.formats.layout import HEAD_ROWS
from workup.reading.limits import within_limits

_CHUNK = 2**22
_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
}
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250"),
    *("cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "gb18030", "cp932", "cp949"),
    "mac-roman",
]
_METHODS = (ZIP_STORED, ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA)
_RESAVE = "Save the table as CSV in UTF-8, or as an Excel workbook."


class Lines(NamedTuple):
    head: list[str]
    rest: Iterator[str]
    total: int


@contextmanager
def opened(path: Path, start: bytes, encoding: str | None) -> Iterator[Lines]:
    with _unpacked(path, start) as stream:
        total, sample = _survey(stream)
    encoding = encoding or _encoding(sample, path)
    with _unpacked(path, start) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, newline=None)
        except (LookupError, ValueError) as error:
            raise OptionError(f"There is no encoding {encoding!r}.", "Try cp1252.") from error
        try:
            head = list(islice(text, 30)) + text.readlines(2**15)
            yield Lines([line.lstrip("\ufeff") for line in head], text, total)
        except UnicodeError as error:
            raise DataError(f"{path.name} is not {encoding} text throughout.", _RESAVE) from error


def not_a_table(path: Path) -> DataError:
    return DataError(f"{path.name} is not a kind of table that workup reads.", _RESAVE)


@contextmanager
def _unpacked(path: Path, start: bytes) -> Iterator[Any]:
    if start.startswith(b"PK\x03\x04"):
        with ZipFile(path) as archive:
            files = [f for f in archive.infolist() if f.file_size and "__MACOSX" not in f.filename]
            if len(files) != 1 or files[0].flag_bits & 1 or files[0].compress_type not in _METHODS:
                raise DataError(f"{path.name} is not a plain archive of one table.", "Unpack it.")
            with archive.open(files[0]) as stream:
                yield stream
    else:
        opener = next((f for magic, f in _UNPACKERS.items() if start.startswith(magic)), open)
        with opener(path, "rb") as stream:
            yield stream


def _survey(stream: Any) -> tuple[int, bytes]:
    """Hold the file to the limits. Gives its number of lines, and some that show its encoding."""
    size, lines, sample = 0, 0, b""
    while chunk := stream.read(_CHUNK):
        if not size and b"\0" in chunk[:16]:  # Two or four bytes a character: keep them aligned.
            sample = chunk[: 2**16]
        elif len(sample) < 2**14 and not chunk.isascii():
            chunk += stream.readline(_CHUNK)
            telling = islice(filterfalse(bytes.isascii, chunk.splitlines()), 500)
            different = {line.translate(None, bytes(range(128))): line for line in telling}
            sample += b"\n".join([*different.values(), b""])
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        if len(chunk) >= _CHUNK and not ends:
            raise DataError(
                f"The file has a line of more than {_CHUNK:,} bytes, which is the limit.",
                "Check that it is a table with one patient on each line.",
            )
        size, lines = size + len(chunk), lines + ends
        within_limits(size=size, rows=lines - HEAD_ROWS)
    return lines, sample


def _encoding(sample: bytes, path: Path) -> str:
    if not sample:  # All of the file is ASCII.
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found is None:
        raise not_a_table(path)
    return found
