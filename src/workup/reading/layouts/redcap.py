"""A REDCap export as one row a record, in which only the first event can predict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from workup.core.arrays import Ints
from workup.core.dictionary import Dictionary, Entry
from workup.core.errors import DataError, WorkupError
from workup.core.findings import Finding
from workup.core.shell import quote
from workup.core.words import counted, listing, paragraph
from workup.reading.cells import Cells
from workup.reading.layouts.answers import Answers
from workup.reading.layouts.events import in_days
from workup.reading.layouts.export import Codebook, Export, Form
from workup.reading.layouts.occasions import Occasion
from workup.reading.layouts.outcome import Target
from workup.reading.layouts.rows import filled, picked
from workup.reading.layouts.schedule import Schedule
from workup.reading.names import names_a_contact, names_a_person, names_a_record
from workup.reading.table import RawTable

ARM = "redcap_arm"
_NEARLY_ALL = 0.9
_WHOLE_RECORD = {
    "group": Entry("unused", reason="REDCap's data access group"),
    "respondent": Entry("identifier", reason="names who answered a survey"),
}


@dataclass(frozen=True, eq=False)
class _Piece:
    """A column of the result."""

    source: str
    rows: Ints
    """The rows of the export that it comes from. Each record's first of them counts."""
    event: str = ""
    """Empty for the first."""


def for_training(export: Export, given: str, declared: Dictionary) -> RawTable:
    if (target := Target.of(export.table, given)) is None:
        return export.table
    answers = Answers.of(export)
    schedule = Schedule.of(export, answers)
    outcome = _Piece(target.field, target.rows(answers.columns[target.field], schedule))
    pieces = _pieces(export, answers, schedule, target, outcome)
    table = _table(export, answers, schedule, pieces)
    roles = _roles(export, answers, schedule, outcome, declared)
    entries = {}
    for name, piece in pieces.items():
        said = export.table.declared.get(piece.source, Entry())
        said = said.amended(declared.get(piece.source, Entry()))
        role = roles.get(piece.source, Entry())
        if piece.event and role.role in ("", "later"):
            role = Entry("later", reason=f"recorded at {piece.event}")
        if said.label and name != piece.source:
            said = replace(said, label=f"{said.label} ({name[len(piece.source) + 1 :]})")
        if piece is outcome:
            entries[name] = replace(said, role="", reason="")
        else:
            entries[name] = said if said.role == "identifier" else said.amended(role)
    if ARM in table.columns:
        entries[ARM] = Entry("unused", "category", "Arm", reason="the record's arm in REDCap")
    table = replace(table, declared={n: e for n, e in entries.items() if e != Entry()})
    return table.noting(*_findings(export, answers, schedule, outcome, table))


def for_prediction(export: Export, predictors: Sequence[str], given: str) -> RawTable:
    answers = Answers.of(export)
    if export.has_one_row_each:
        is_same = all(answers.columns[n] is cells for n, cells in export.table.columns.items())
        if is_same and not export.table.repeats:
            return export.table
        return replace(export.table, columns=answers.columns, repeats={})
    schedule = Schedule.of(export, answers, predictors)
    pieces = dict(_of_the_record(export, answers))
    for form, opened in zip(export.forms, answers.opened, strict=True):
        # A field that is empty at a few patients' first event must not be filled from a later one.
        is_asked_first = (opened & schedule.is_first).any() or (
            form.status and filled(answers.columns[form.status])[schedule.is_first].any()
        )
        for field in form.fields:
            first, *later = _by_event(field, answers.columns[field], schedule)
            pieces |= {f"{field}@{piece.event}": piece for piece in later}
            pieces[field] = later[0] if len(later) == 1 and not is_asked_first else first
    for name in predictors:  # An event that none of these patients has reached.
        if name not in pieces and (wanted := Target.of(export.table, name)) and wanted.selectors:
            pieces[name] = _Piece(wanted.field, np.arange(0))
    pieces = {
        name: piece
        for name, piece in pieces.items()
        if not piece.event or name == piece.source or name in predictors
    }
    if target := Target.of(export.table, given):
        pieces.pop(target.name, None)
        with suppress(WorkupError):  # Only validation needs it, and says so if it is absent.
            rows = target.rows(answers.columns[target.field], schedule)
            pieces[target.name] = _Piece(target.field, rows)
    return _table(export, answers, schedule, pieces, with_arm=ARM in predictors)


def _of_the_record(export: Export, answers: Answers) -> Iterator[tuple[str, _Piece]]:
    for name in filter(None, (export.record, *map(export.own.get, _WHOLE_RECORD))):
        yield name, _Piece(name, np.flatnonzero(filled(answers.columns[name])))


def _by_event(field: str, cells: Cells, schedule: Schedule) -> list[_Piece]:
    """The first event, even if empty, and the others that hold the field. Never a repeat."""
    rows = np.flatnonzero(filled(cells) & (schedule.instance <= 1))
    event = np.where(schedule.is_first[rows], -1, schedule.event[rows])
    pieces = [_Piece(field, rows[event == -1])]
    pieces += [
        _Piece(field, rows[event == e], schedule.names[e]) for e in np.unique(event[event >= 0])
    ]
    for piece in pieces:
        if clash := schedule.owners.clash(cells, piece.rows):
            raise DataError(
                f"Rows {clash} of this REDCap export are the same record at the same event, but "
                f"differ in {field!r}.",
                "Remove one, or give each patient a record ID of their own. If a form repeats, "
                "export redcap_repeat_instance too.",
            )
    return pieces


def _pieces(
    export: Export, answers: Answers, schedule: Schedule, target: Target, outcome: _Piece
) -> dict[str, _Piece]:
    """A field keeps its name at the first event, or at its only one. Elsewhere it adds @event."""
    pieces, added = dict(_of_the_record(export, answers)), dict[str, _Piece]()
    for form, opened in zip(export.forms, answers.opened, strict=True):
        for field in form.columns:
            cells = answers.columns[field]
            if field not in form.fields:  # These say nothing of a patient, so once is enough.
                pieces[field] = _Piece(field, np.flatnonzero(opened))
                continue
            if field == target.name:
                pieces[field] = outcome
                continue
            first, *later = _by_event(field, cells, schedule)
            if len(later) == 1 and not (opened & schedule.is_first).any():
                pieces[field] = later.pop()
            elif len(first.rows) or not later:
                pieces[field] = first
            added |= {f"{field}@{piece.event}": piece for piece in later}
    others = {
        name: piece
        for name, piece in (pieces | added).items()
        if piece is outcome
        or piece.source != target.field
        or not np.isin(piece.rows, outcome.rows).any()
    }
    return others | {target.name: outcome}


def _table(
    export: Export,
    answers: Answers,
    schedule: Schedule,
    pieces: dict[str, _Piece],
    with_arm: bool = False,
) -> RawTable:
    first = schedule.owners.first
    columns = {n: picked(answers.columns[p.source], first(p.rows)) for n, p in pieces.items()}
    if with_arm or len(np.unique(schedule.arm)) > 1:
        last = first(np.argsort(-schedule.arm, kind="stable"))
        columns[ARM] = Cells(schedule.arm[last].astype(float))
    return replace(export.table, columns=columns, repeats={})


def _roles(
    export: Export, answers: Answers, schedule: Schedule, outcome: _Piece, declared: Dictionary
) -> dict[str, Entry]:
    """For the export's columns that are no predictors even at the first event."""
    forms = _as_declared(export.forms, declared)
    own = next((k for k, form in enumerate(forms) if outcome.source in form.fields), None)
    is_revisit = (schedule.instance > 1) & ~schedule.is_repeated_form
    if not (schedule.is_first & ~is_revisit)[outcome.rows].any():
        own = None
    opening = next((k for k, f in enumerate(forms) if _could_predict(f, answers, declared)), 0)
    roles: dict[str, Entry] = {}
    for k, form in enumerate(forms):
        holding = np.any([filled(answers.columns[name]) for name in form.fields], axis=0)
        if form.fields and (
            reason := _why_later(form, np.flatnonzero(holding), schedule)
            or (k > opening and _beside_the_outcome(form, k, own))
        ):
            roles |= dict.fromkeys(form.fields, Entry("later", reason=reason))
    for form in export.forms:
        roles |= dict.fromkeys(form.stamps, Entry("unused", reason="when a survey was answered"))
        if form.status:
            roles[form.status] = Entry("unused", reason="whether a form was marked as complete")
    roles |= dict.fromkeys(answers.code_boxes, Entry("unused", reason="a missing-data code"))
    roles |= {export.own[part]: e for part, e in _WHOLE_RECORD.items() if part in export.own}
    if export.record:
        roles[export.record] = Entry("identifier", reason="REDCap's record ID")
    return roles


def _as_declared(forms: list[Form], declared: Dictionary) -> list[Form]:
    """A dictionary names the forms where an export has labels, or lacks the forms' statuses."""
    if not isinstance(declared, Codebook):
        return [form for form in forms if form.fields]
    titles = {n: declared.forms.get(n, form.name) for form in forms for n in form.fields}
    order = list(dict.fromkeys([*declared.forms.values(), *titles.values()]))
    fields = sorted(titles, key=lambda name: order.index(titles[name]))
    return [Form(title, tuple(names)) for title, names in groupby(fields, titles.__getitem__)]


def _could_predict(form: Form, answers: Answers, declared: Dictionary) -> bool:
    """A form of names, addresses and dates alone does not make the next one a later form."""
    return not all(
        declared.get(name, Entry()).role
        or any(says(name) for says in (names_a_person, names_a_contact, names_a_record))
        or in_days(name, answers.columns[name]) is not None
        for name in form.fields
    )


def _why_later(form: Form, rows: Ints, schedule: Schedule) -> str:
    """A form can hang on the first event and still be filled in afterwards."""
    when, first = Occasion.named(form.name), rows[schedule.is_first[rows]]
    is_at_every_visit = len(first) < len(rows)
    if when.is_later and not is_at_every_visit:
        return f"on the form {form.name}"
    if schedule.is_repeated_form[first].any() and not when.is_start:
        # Who has an entry in a log, such as one of adverse events, is itself known only later.
        expected = schedule.owners.having(schedule.is_first).sum()
        if schedule.owners.having(first).sum() < _NEARLY_ALL * expected:
            return "on a repeating form that only some records have"
    return ""


def _beside_the_outcome(form: Form, position: int, own: int | None) -> str:
    """Where the outcome is at the first event, only the forms' order shows what came first."""
    if own is None or position < own or Occasion.named(form.name).is_start:
        return ""
    return "on the outcome's form" if position == own else "on a form after the outcome's"


def _findings(
    export: Export, answers: Answers, schedule: Schedule, outcome: _Piece, table: RawTable
) -> Iterator[Finding]:
    owners, has_events = schedule.owners, "event" in export.own
    absent = owners.count - int(owners.having(schedule.is_first).sum())
    repeats = int((schedule.instance > 1).sum())
    message = paragraph(
        f"Read as a REDCap export of {counted(owners.count, 'record')}"
        + ("." if export.has_one_row_each else f" in {counted(len(export.table), 'row')}."),
        f"Predictors come from {listing(schedule.named(schedule.is_first))}, and the outcome "
        f"from {listing(schedule.named(outcome.rows)) or 'no event'}."
        if has_events
        else "",
        f"The first event is absent from {counted(absent, 'record')}." if absent else "",
        f"No predictor comes from a second or later instance ({counted(repeats, 'row')})."
        if repeats
        else "",
    )
    yield Finding("redcap-export", (), message, level="note")
    if later := [name for name, entry in table.declared.items() if entry.role == "later"]:
        yield Finding(
            "redcap-later",
            tuple(later),
            f"Set aside as belonging to a later event or form: {listing(later)}.",
            f"If one is known when you predict, add --keep {quote(later[0])}.",
            # The order of events is certain. That of forms is a cautious guess.
            "note"
            if all(table.declared[name].reason.startswith("recorded at") for name in later)
            else "warning",
        )
    if changed := [name for name in answers.changed if name in table.columns]:
        message = (
            "Missing-data codes, and the empty boxes of forms that were never opened, are read as "
            f"not measured in {listing(changed)}."
        )
        yield Finding("redcap-unanswered", tuple(changed), message, level="note")
