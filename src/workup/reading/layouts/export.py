"""The columns of a REDCap export, raw or labelled: REDCap's own, and the fields of each form."""

import re
from dataclasses import dataclass

from workup.core.dictionary import Dictionary, Entry
from workup.reading.layouts.rows import among, filled
from workup.reading.names import may_name_a_record, names_a_record
from workup.reading.spelling import key
from workup.reading.table import RawTable, squash

SAVED = frozenset({"1", "2", "unverified", "complete"})
"""A form's status, once someone has set it. A form never opened is exported as incomplete."""

_STATUSES = SAVED | {"0", "incomplete"}
_OWN = {
    "event": "event_name",
    "instrument": "repeat_instrument",
    "instance": "repeat_instance",
    "group": "data_access_group",
    "respondent": "survey_identifier",
}
_SIGN = re.compile(r"^redcap|complete|event.?name|repeat.?ins", re.IGNORECASE)
_STATUS = re.compile(r"(?P<form>\w+)_complete|complete\?[._\d]*", re.IGNORECASE)
_STAMP = re.compile(r"survey timestamp[._\d]*", re.IGNORECASE)
_BOX = re.compile(r"(\w+?)___(\w+)|(.*?) ?\(choice=(.*)\)(?:_\d+)?")
_ROW_NUMBERS = re.compile(r"column1|row|x|index|unnamed: 0|\.\.\.1", re.IGNORECASE)


class Codebook(dict[str, Entry]):
    """The entries of a REDCap data dictionary, with the form of each column."""

    forms: dict[str, str]


@dataclass(frozen=True)
class Form:
    name: str
    """Empty where the export does not say."""
    fields: tuple[str, ...]
    status: str | None = None
    stamps: tuple[str, ...] = ()
    """When it was filled in as a survey."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.stamps, *self.fields, *filter(None, [self.status]))


@dataclass(frozen=True, eq=False)
class Export:
    table: RawTable
    record: str | None
    own: dict[str, str]
    """The columns that REDCap adds, by their keys in `_OWN`."""
    forms: list[Form]

    @classmethod
    def of(cls, table: RawTable, declared: Dictionary) -> "Export | None":
        signs = [name for name in table.columns if _SIGN.search(name)]
        is_described = isinstance(declared, Codebook)
        if not (signs or is_described):
            return None
        own = {
            part: found
            for part, name in _OWN.items()
            if (found := table.match(f"redcap_{name}") or table.match(name))
        }
        statuses = [name for name in signs if _is_status(table, name)]
        if not (is_described or _is_redcap(table, own, statuses)):
            return None
        record = _record(table, own)
        rest = [name for name in _names(table) if name != record and name not in own.values()]
        return cls(table, record, own, _forms(rest, statuses))

    @property
    def has_one_row_each(self) -> bool:
        return self.own.keys().isdisjoint({"event", "instrument", "instance"})


def box(name: str) -> tuple[str, str] | None:
    """The field and the choice of a checkbox's column: `race___1` or `Race (choice=Asian)`."""
    found = _BOX.fullmatch(name)
    return None if not found else (found[1], found[2]) if found[1] else (found[3], found[4])


def _names(table: RawTable) -> list[str]:
    """Without the row numbers that R and pandas write in front."""
    first, *others = table.columns
    return others if others and _ROW_NUMBERS.fullmatch(first) else [first, *others]


def _is_status(table: RawTable, name: str) -> bool:
    cells = table.columns[name]
    return bool(_STATUS.fullmatch(name)) and bool(among(cells, _STATUSES)[filled(cells)].all())


def _is_redcap(table: RawTable, own: dict[str, str], statuses: list[str]) -> bool:
    """`chemo_complete` and `Event Name` are found in other tables too, so one sign is too few."""
    names = _names(table)
    if any(squash(name).startswith("redcap") for name in own.values()):
        return True
    held = {key(cell) for name in statuses for cell in table.columns[name].distinct} & _STATUSES
    is_no_yes_or_no = bool(held) and ("1" not in held or "2" in held)
    signs = (
        len(own),
        bool(statuses),
        is_no_yes_or_no,
        is_no_yes_or_no and names[-1] in statuses and may_name_a_record(names[0]),
        any(map(box, names)),
        squash(names[0]) == "recordid",
    )
    is_labelled_event = "event" in own and names.index(own["event"]) == 1
    return sum(signs) >= (2 if is_labelled_event else 3)


def _record(table: RawTable, own: dict[str, str]) -> str | None:
    """The first field of a project names its records. REDCap's own columns follow it."""
    names = _names(table)
    fields = [name for name in names if name not in own.values()]
    place = min(map(names.index, own.values()), default=0)
    if place == 1:
        return names[0]
    # A report, or a table that was edited, can have its columns in any order or lack this one.
    first = [name for name in fields[:1] if may_name_a_record(name)]
    return table.match("record_id") or next(iter(first or filter(names_a_record, fields)), None)


def _forms(names: list[str], statuses: list[str]) -> list[Form]:
    """Each form ends with its status."""
    forms, held = [], list[str]()
    for name in names:
        if name not in statuses:
            held.append(name)
            continue
        title = name[: -len("_complete")] if name.lower().endswith("_complete") else ""
        forms.append(_form(title, held, name))
        held = []
    return [*forms, _form("", held, None)] if held else forms


def _form(title: str, columns: list[str], status: str | None) -> Form:
    stamps = tuple(n for n in columns if n == f"{title}_timestamp" or _STAMP.fullmatch(n))
    return Form(title, tuple(n for n in columns if n not in stamps), status, stamps)
