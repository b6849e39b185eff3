"""CSV and its relatives, packed or not."""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from workup.core.errors import DataError, OptionError
from workup.reading.formats import grid
from workup.reading.formats.layout import HEAD_ROWS
from workup.reading.limits import within_limits
from workup.reading.table import RawTable

_CHUNK = 2**22
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250"),
    *("cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "gb18030", "cp932", "cp949"),
    "mac-roman",
]
_WRAPPED = re.compile(r'"(?=.*[,;\t])(?:[^"]|"")*+"\s*|\s*')
"""A spreadsheet that took each line for one cell saves it in quotation marks."""
_RESAVE = "Save the table as CSV in UTF-8, or as an Excel workbook."


def blocks(
    path: Path, start: bytes, encoding: str | None, expected: Sequence[str]
) -> Iterator[RawTable]:
    with _unpacked(path, start) as stream:
        lines, sample = _survey(stream)
    encoding = encoding or _encoding(sample, path)
    with _unpacked(path, start) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, newline=None)
        except LookupError as error:
            raise OptionError(f"There is no encoding {encoding!r}.", "Try cp1252.") from error
        try:
            head = [line.lstrip("\ufeff") for line in _head(text)]
            rest: Iterator[str] = text
            if all(map(_WRAPPED.fullmatch, head)):
                head, rest = list(map(_unwrapped, head)), map(_unwrapped, text)
            dialect, rest = _dialect(head, path), chain(head, rest)
            rest = map(str.strip, rest) if dialect["delimiter"] == " " else rest
            reader = csv.reader(rest, strict=True, **dialect)
            for block in grid.blocks(reader, lines, expected):
                yield replace(block, likely_mark="," if dialect["delimiter"] == ";" else ".")
        except csv.Error as error:
            raise DataError(
                f"{path.name} cannot be split into cells at or before line {reader.line_num:,}: "
                f"{error}.",
                'Look for a quotation mark that is not closed; inside a cell, write it twice ("").',
            ) from error
        except UnicodeError as error:
            raise DataError(f"{path.name} is not {encoding} text throughout.", _RESAVE) from error


@contextmanager
def _unpacked(path: Path, start: bytes) -> Iterator[Any]:
    if start.startswith(b"PK\x03\x04"):
        with ZipFile(path) as archive:
            files = [f for f in archive.infolist() if f.file_size and "__MACOSX" not in f.filename]
            if len(files) != 1 or files[0].flag_bits & 1 or files[0].compress_type not in (0, 8):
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
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found is None:
        raise DataError(f"{path.name} is not a kind of table that workup reads.", _RESAVE)
    return found


def _head(text: io.TextIOWrapper) -> list[str]:
    return list(islice(text, 30)) + text.readlines(2**15)


def _unwrapped(line: str) -> str:
    return line.strip().removeprefix('"').removesuffix('"').replace('""', '"') + "\n"


def _dialect(head: list[str], path: Path) -> dict[str, Any]:
    """The separator that splits most lines into the same number of cells."""
    start = "".join(head)[:4000]
    if re.match(r"\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf)", start, re.IGNORECASE) or (
        len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50
    ):
        raise DataError(f"{path.name} is not a kind of table that workup reads.", _RESAVE)
    quote = "'" if re.match(r"'[^'\n]+'[,;\t] ?'", start) else '"'

    bare = re.sub(f"{quote}[^{quote}]*{quote}", "x", "".join(head)).split("\n")

    def agreement(delimiter: str) -> int:
        split = None if delimiter == " " else delimiter
        widths = Counter(len(line.split(split)) for line in bare if line.strip())
        width = max(widths, key=lambda w: (widths[w], w), default=0)
        return widths[width] if width > 1 else 0

    if head and (told := re.fullmatch(r'"?sep=(.)"?\s*', head[0], re.IGNORECASE)):
        head[0], delimiter = "\n", told[1]
    elif not agreement(delimiter := max("\t;|,", key=agreement)):
        delimiter = " " if agreement(" ") else "\t"
    return {"delimiter": delimiter, "quotechar": quote, "skipinitialspace": True}
