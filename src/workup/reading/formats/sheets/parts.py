"""The parts of an xlsx or xlsb archive. They can be anywhere in it: relationships say where."""

import posixpath
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile


class Related(NamedTuple):
    kind: str
    """The last word of the relationship's type, such as `worksheet`."""
    name: str


def related(archive: ZipFile, source: str = "") -> dict[str, Related]:
    """By the relationship's id, the parts that `source` points to; by default the archive does."""
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    folder, file = posixpath.split(source.replace("\\", "/"))
    if not (index := members.get(posixpath.join(folder, "_rels", f"{file}.rels").lower())):
        return {}
    parts = {}
    for link in ElementTree.fromstring(archive.read(index)):
        target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))
        if name := members.get(target.lstrip("/").lower()):
            parts[link.get("Id", "")] = Related(link.get("Type", "").rpartition("/")[2], name)
    return parts


def of_kind(parts: dict[str, Related], kind: str) -> str | None:
    return next((part.name for part in parts.values() if part.kind == kind), None)


def main_part(archive: ZipFile) -> str | None:
    usual = (name for name in archive.namelist() if name in ("xl/workbook.xml", "xl/workbook.bin"))
    return of_kind(related(archive), "officeDocument") or next(usual, None)
