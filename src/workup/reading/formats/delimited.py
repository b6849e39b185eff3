"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from workup.core.errors import DataError
from workup.reading.formats import grid
from workup.reading.formats.text import Lines, not_a_table
from workup.reading.table import RawTable, squash

_WRAPPED = re.compile(r'"(?=.*[,;\t])(?:[^"]|"")*+"\s*|\s*')
"""A spreadsheet that took each line for one cell saves it in quotation marks."""


def blocks(path: Path, lines: Lines, expected: Sequence[str]) -> Iterator[RawTable]:
    head, rest = lines.head, lines.rest
    if all(map(_WRAPPED.fullmatch, head)):
        head, rest = list(map(_unwrapped, head)), map(_unwrapped, rest)
    dialect, rest = _dialect(head, path, expected), chain(head, rest)
    rest = map(str.strip, rest) if dialect["delimiter"] == " " else rest
    reader = csv.reader(rest, strict=True, **dialect)
    try:
        for block in grid.blocks(reader, lines.total, expected):
            yield replace(block, likely_mark="," if dialect["delimiter"] == ";" else ".")
    except csv.Error as error:
        raise DataError(
            f"{path.name} cannot be split into cells at or before line {reader.line_num:,}: "
            f"{error}.",
            'Look for a quotation mark that is not closed; inside a cell, write it twice ("").',
        ) from error


def _unwrapped(line: str) -> str:
    return line.strip().removeprefix('"').removesuffix('"').replace('""', '"') + "\n"


def _dialect(head: list[str], path: Path, expected: Sequence[str]) -> dict[str, Any]:
    """The separator that splits most lines into the same number of cells."""
    start = "".join(head)[:4000]
    if re.match(r"\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf)", start, re.IGNORECASE) or (
        len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50
    ):
        raise not_a_table(path)
    quote = "'" if re.match(r"'[^'\n]+'[,;\t] ?'", start) else '"'

    bare = re.sub(f"{quote}[^{quote}]*{quote}", "x", "".join(head)).split("\n")

    def agreement(delimiter: str) -> int:
        split = None if delimiter == " " else delimiter
        widths = Counter(len(line.split(split)) for line in bare if line.strip())
        width = max(widths, key=lambda w: (widths[w], w), default=0)
        return widths[width] if width > 1 else 0

    if head and (told := re.fullmatch(r"\"?sep=([^\"'\n])\"?\s*", head[0], re.IGNORECASE)):
        head[0], delimiter = "\n", told[1]
    elif not agreement(delimiter := max("\t;|,", key=agreement)):
        is_one_column = squash("".join(head[:1]).strip('"\n')) in map(squash, expected)
        delimiter = " " if agreement(" ") and not is_one_column else "\t"
    return {"delimiter": delimiter, "quotechar": quote, "skipinitialspace": True}
