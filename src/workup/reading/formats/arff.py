"""Weka's ARFF. SciPy's reader takes neither sparse rows nor text, and is slow to import."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from workup.core.dictionary import Entry
from workup.core.errors import DataError
from workup.reading.formats import grid
from workup.reading.formats.text import Lines
from workup.reading.limits import block_rows, within_limits
from workup.reading.table import RawTable

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_FIELD = re.compile(rf"(?:^|,)\s*+((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_TOKEN = re.compile(rf"{_QUOTED}|[^,\s]+")
_WEIGHT = re.compile(r"[,\s]\s*\{\s*([\d.]+)\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    name: str
    type: str
    """For the dictionary; empty where the cells must tell."""
    omitted: str
    """What a sparse row means by leaving it out: zero, or the first of its declared values."""


def is_arff(lines: Lines) -> bool:
    said = (line.lstrip() for line in lines.head if line.strip()[:1] not in ("", "%"))
    first = next(said, None)
    if first is None:  # So far, only comments.
        return any(line.startswith("%") for line in lines.head)
    return any(re.match(r"@(relation|attribute)\s", line, re.IGNORECASE) for line in (first, *said))


def blocks(path: Path, lines: Lines) -> Iterator[RawTable]:
    bare = map(_without_comment, chain(lines.head, lines.rest))
    numbered = ((f"Line {k:,} of {path.name}", line) for k, line in enumerate(bare, 1) if line)
    attributes = list(_attributes(numbered))
    if not attributes:
        raise DataError(f"{path.name} declares no attribute.", "Check that the export finished.")
    names, count = [attribute.name for attribute in attributes], 0
    within_limits(columns=len(names))
    rows = (_row(line, attributes, where) for where, line in numbered)
    while block := list(islice(rows, block_rows(len(names)))):
        count += len(block)
        within_limits(rows=count, columns=len(names))
        table = RawTable.headed(names, grid.columns(block, len(names)))
        types = zip(table.columns, attributes, strict=True)
        declared = {name: Entry(type=attribute.type) for name, attribute in types if attribute.type}
        yield replace(table, mark=".", declared=declared)


def _without_comment(line: str) -> str:
    found = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (found[0] if found else line).strip()


def _attributes(lines: Iterator[tuple[str, str]]) -> Iterator[_Attribute]:
    for where, line in lines:
        if line.lower().startswith("@data"):
            return
        if not (found := _ATTRIBUTE.match(line)):
            continue
        name, kind = _unquoted(found[1]), found[2]
        if kind.startswith("{"):
            while "}" not in kind and (more := next(lines, None)):
                kind += " " + more[1]
            values = kind[1:].rpartition("}")[0]
            first = (_FIELD if "," in values else _TOKEN).findall(values)[:1]
            yield _Attribute(name, "category", _unquoted("".join(first)))
        elif kind.lower().startswith(("numeric", "real", "integer")):
            yield _Attribute(name, "", "0")
        elif kind.lower().startswith(("string", "date")):
            yield _Attribute(name, "date" if kind.lower().startswith("date") else "", "")
        else:
            raise DataError(
                f"{where} declares {name!r} as {kind!r}, which workup does not read.",
                "Give each attribute one number, category, date or text for each patient.",
            )


def _row(line: str, attributes: list[_Attribute], where: str) -> list[str]:
    if line.endswith("}") and (weight := _WEIGHT.search(line)):
        if not re.fullmatch(r"1\.?0*", weight[1]):
            raise DataError(
                f"{where} has a weight, but workup counts every row once.",
                "Save the patients without weights.",
            )
        line = line[: weight.start()].rstrip(", ")
    if line.startswith("{"):
        return _sparse(line, attributes, where)
    cells = _FIELD.findall(line) if "'" in line or '"' in line else line.split(",")
    if len(cells) != len(attributes):
        cells = _TOKEN.findall(line)  # To Weka, any run of commas and spaces is one separator.
    if len(cells) != len(attributes):
        raise DataError(
            f"{where} has {len(cells):,} values for {len(attributes):,} attributes.",
            "Write ? for a value that is missing, and quote any that holds a comma or a space.",
        )
    return list(map(_unquoted, cells))


def _sparse(line: str, attributes: list[_Attribute], where: str) -> list[str]:
    row = [attribute.omitted for attribute in attributes]
    for pair in filter(None, _FIELD.findall(line[1:].removesuffix("}"))):
        index, *value = pair.split(maxsplit=1)
        if not (line.endswith("}") and value and index.isdecimal() and float(index) < len(row)):
            raise DataError(
                f"{where} is not a sparse row of {len(row):,} attributes.",
                "Write it as {0 value, 3 value}, counting the attributes from 0.",
            )
        row[int(float(index))] = _unquoted(value[0])
    return row


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return "" if cell == "?" else cell
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
