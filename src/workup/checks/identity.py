"""Who is who: the columns that name a patient, and the rows that are one patient's."""

from itertools import chain

import numpy as np

from workup.checks import (
    blanks,
    copies,
    identifiers,
    labels,
    likeness,
    oversampling,
    patients,
    people,
)
from workup.checks.notices import KEEP, Messages, Notices
from workup.checks.people import Witnesses
from workup.core.arrays import Ints
from workup.core.findings import Finding
from workup.core.shell import quote
from workup.core.words import counted, listing
from workup.reading import clinical_codes
from workup.reading.choices import Choices
from workup.reading.variables import Variable

WORDING: Messages = {
    "possible-names": (
        "warning",
        "Set aside, since their values may name people and must not be shared: {columns}.",
        "If they are categories, add --categorical {first}. If they are the patients, add "
        "--group {first}.",
    ),
    "identifier": ("note", "Set aside as identifying patients or records: {columns}.", KEEP),
    "filled-down": (
        "note",
        "An identifier stands on each patient's first row only, as in merged cells, so it also "
        "serves for the blank rows below it: {columns}.",
        "If those rows are other patients, give each an identifier.",
    ),
    "free-text": (
        "warning",
        "Set aside as free text: {columns}.",
        "To use what it says, code it into columns of its own.",
    ),
    "date": (
        "warning",
        "Set aside as dates or times: {columns}.",
        "Work out an age or an interval, or add --keep {first} to use it as a number of days.",
    ),
}
_KEY = "patient-key"
_UNWANTED = ("dropped", "not-listed", "unused")
_REASONS = {
    "patient": "identifier",
    "possible-patient": "possible-names",
    "possible-name": "possible-names",
}


def grouping(notices: Notices) -> tuple[str | None, str | None]:
    """The `group` and `group_pattern` that tell patients apart, whether given or found."""
    name, pattern = next(iter(notices.columns[_KEY].items()), (None, None))
    return name, pattern or None


def find_identifiers(
    variables: list[Variable], y: Ints, choices: Choices, notices: Notices
) -> dict[str, Ints]:
    """Set aside what is no predictor by its nature. Gives the columns that tell patients apart."""
    groupings = _identify(variables, y, choices, notices)
    if choices.group is not None:
        blanks.settle(groupings, notices, is_given=True, is_sure=True)
    else:
        sure = [v for v in _identifiers(variables, notices) if _names_people(v)]
        if known := {v.name: patients.codes_of(v) for v in sure} | groupings:
            is_sure = any(v.name in groupings for v in sure)
            blanks.settle(known, notices, is_given=False, is_sure=is_sure)
    return {name: codes for name, codes in groupings.items() if patients.repeats(codes)}


def survey(variables: list[Variable], choices: Choices) -> tuple[dict[str, str], Ints]:
    """The verdicts and each row's patient, for rows that need have no outcome or identifier."""
    notices, y = Notices(choices.keep), np.zeros(len(variables[0].values), dtype=np.int64)
    patient = patients.link_rows(len(y), [*_identify(variables, y, choices, notices).values()])
    others = [v for v in variables if v.name not in notices.verdicts]
    if others and choices.group is None and not patients.repeats(patient):
        patient = patients.link_visits(others, y, _link_copies(patient, [others], y, notices))[0]
    return notices.verdicts, patient


def _identify(
    variables: list[Variable], y: Ints, choices: Choices, notices: Notices
) -> dict[str, Ints]:
    reasons = {v.name: identifiers.judge(v) for v in variables}
    witnesses = Witnesses(variables, [v for v in variables if reasons[v.name] is None], y)
    joining = []
    for v in variables:
        reason, is_stated = reasons[v.name], choices.left_out.get(v.name) == "identifier"
        is_reserved = v.name in choices.aside - choices.keep and v.name != choices.group
        is_category = choices.is_category(v.name) or clinical_codes.is_coded_diagnosis(v)
        if is_stated or v.name == choices.group:
            reason = "identifier"
        elif is_category:
            reason = None
        is_doubted = reason or not (is_category or v.name in choices.keep)
        if is_doubted and reason != "free-text" and v.name != choices.group and not is_reserved:
            verdict = people.judge(v, reason == "identifier", witnesses)
            reason = reason or _REASONS.get(verdict)
            if verdict in ("patient", "possible-patient"):
                joining.append(v)
        if reason:
            notices.verdicts[v.name] = reason
        if is_reserved:
            notices.excluded[v.name] = "reserved"
        elif v.name in choices.left_out and reason != "identifier":
            notices.excluded[v.name] = "dropped" if v.name in choices.drop else "declared"
        elif reason:
            notices.set_aside(v.name, reason)
    if choices.group is None:
        return _found_groupings(_identifiers(variables, notices), joining, witnesses, notices)
    given = next(v for v in variables if v.name == choices.group)
    codes = _completed(given, patients.codes_of(given, choices.pattern), witnesses, notices)
    notices.note(given.name, _KEY, choices.pattern or "")
    return {given.name: codes}


def _identifiers(variables: list[Variable], notices: Notices) -> list[Variable]:
    return [v for v in variables if notices.excluded.get(v.name) == "identifier"]


def _found_groupings(
    named: list[Variable], joining: list[Variable], witnesses: Witnesses, notices: Notices
) -> dict[str, Ints]:
    """`named` are the identifiers, and `joining` the columns whose repeats are one patient's."""
    groupings, keys = {}, {}
    for v in dict.fromkeys([*joining, *named]):
        codes = _completed(v, patients.codes_of(v), witnesses, notices)
        if v in joining or v.name in notices.columns["filled-down"]:
            groupings[v.name] = patients.within_sites(codes, witnesses.others, witnesses.y)
            if groupings[v.name] is codes and v.kind != "date":
                keys[v.name] = ""
    for v in named:
        if groupings.keys() <= {v.name} and (stem := patients.find_stem(v, witnesses)):
            keys[v.name], groupings[v.name] = stem
            if v.name in notices.columns["filled-down"]:
                groupings[v.name] = blanks.filled_down(groupings[v.name])
    if keys:
        fewest = min(keys, key=lambda name: len(np.unique(groupings[name])))
        notices.note(fewest, _KEY, keys[fewest])
    return groupings


def _names_people(v: Variable) -> bool:
    is_headed = identifiers.is_a_patient(v) or labels.heading(v.name) == "subject"
    return is_headed or (v.kind == "category" and labels.Labels(v).share("full-name") >= 0.5)


def _completed(v: Variable, codes: Ints, witnesses: Witnesses, notices: Notices) -> Ints:
    """With the blanks filled in that the order of the rows explains."""
    if codes.min() >= 0:
        return codes
    if blanks.is_written_once(codes, witnesses.columns(v)):
        notices.flag(v.name, "filled-down", codes != blanks.filled_down(codes))
        return blanks.filled_down(codes)
    return blanks.enclosed(codes)


def find_patients(
    y: Ints,
    groupings: dict[str, Ints],
    columns: list[Variable],
    choices: Choices,
    notices: Notices,
) -> Ints:
    """Each row's patient, numbered from 0. `columns` are all without a verdict, in any role."""
    patient = _link_by_identifiers(len(y), groupings, notices)
    if not columns:
        return patient
    views = [columns]
    if hiding := _hiding(columns, choices):
        views.append([v for v in columns if v.name not in hiding])
    # One column that was added afterwards hides the lines of SMOTE, and nothing shows which.
    predictors = notices.remaining(columns)
    narrow = [predictors] if 0 < 2 * len(predictors) < len(columns) else []
    whole = _each_once(columns)
    searched = chain([whole], map(_each_once, views[1:] + narrow))
    if any(oversampling.leave_out(view, y, patient, notices) for view in searched):
        return patient
    patient = _link_copies(patient, views, y, notices)
    if choices.group is None and not groupings:
        patient, findings = patients.link_visits(whole, y, patient)
        notices.others += findings
    return patient


def _each_once(columns: list[Variable]) -> list[Variable]:
    again = likeness.restated([v.narrow_codes for v in columns])
    return [v for j, v in enumerate(columns) if j not in again]


def _hiding(columns: list[Variable], choices: Choices) -> set[str]:
    """The unwanted columns that may make copies differ, as a random number would.

    What the checks would set aside anyway is not among them, so that a dictionary changes nothing.
    """
    unwanted = choices.aside - choices.keep | {
        name for name, why in choices.left_out.items() if why in _UNWANTED
    }
    varied = [v for v in columns if v.filled >= 0.1 * len(v.values)]
    varied = [v for v in varied if v.counts.max() < 0.9 * v.filled]
    suspects = [v for v in varied if v.name in unwanted]
    # Rows that agree in the lesser part of a table are no copies.
    if 2 * len(suspects) > len(columns):
        suspects = copies.hidden_by(suspects, columns)
    return {v.name for v in suspects} if len(suspects) < len(columns) else set()


def _link_by_identifiers(rows: int, groupings: dict[str, Ints], notices: Notices) -> Ints:
    patient = patients.link_rows(rows, list(groupings.values()))
    if (count := int(patient.max()) + 1) < rows:
        by, advice = listing(groupings), "If another column names the patient, add --group COL."
        name, pattern = grouping(notices)
        if name and pattern:
            by = f"a part of {name}"
            advice = f"If all of it names the patient, give only --group {quote(name)}."
        message = (
            f"By {by}, the {rows:,} rows belong to {counted(count, 'patient')}. "
            "Each patient's rows stay in one fold and count once in intervals."
        )
        notices.others.append(Finding("repeated-patients", tuple(groupings), message, advice))
    return patient


def _link_copies(patient: Ints, views: list[list[Variable]], y: Ints, notices: Notices) -> Ints:
    rows = len(y)
    found, *others = (patients.link_rows(rows, copies.find(view, y)) for view in views)
    for other in others:
        # Without any one column a few more rows agree; one that hides copies hides most.
        if rows - 1 - other.max() > 1.5 * (rows - 1 - found.max()):
            found = patients.link_rows(rows, [found, other])
    linked = patients.link_rows(rows, [patient, found])
    if linked.max() < patient.max():
        extra = rows - int(found.max()) - 1
        message = (
            f"Found {counted(extra, 'repeated row')}, more than chance explains. Copies stay in "
            "one fold and count once in intervals."
        )
        advice = "Find out how they came about, and remove them if they are errors."
        notices.others.append(Finding("repeated-rows", (), message, advice))
    return linked
