"""Who is who: the columns that name a patient, and the rows that are one patient's."""

from shlex import quote

import numpy as np

from workup.checks import blanks, copies, identifiers, labels, oversampling, patients, people
from workup.checks.notices import KEEP, Messages, Notices
from workup.checks.people import Witnesses
from workup.core.arrays import Ints
from workup.core.findings import Finding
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
    reasons = {v.name: identifiers.judge(v) for v in variables}
    witnesses = Witnesses(variables, [v for v in variables if reasons[v.name] is None], y)
    joining = []
    for v in variables:
        reason = reasons[v.name]
        if choices.left_out.get(v.name) == "identifier":
            reason = "identifier"
        if v.name == choices.group:
            reason = "identifier"
        elif v.name in choices.aside - choices.keep:
            notices.excluded[v.name] = "reserved"
            continue
        elif choices.left_out.get(v.name) != "identifier" and (
            choices.is_category(v.name) or clinical_codes.is_coded_diagnosis(v)
        ):
            reason = None
        elif reason != "free-text" and (reason or v.name not in choices.keep):
            verdict = people.judge(v, reason == "identifier", witnesses)
            reason = reason or _REASONS.get(verdict)
            if verdict in ("patient", "possible-patient"):
                joining.append(v)
        if v.name in choices.left_out and reason != "identifier":
            notices.excluded[v.name] = "dropped" if v.name in choices.drop else "declared"
        elif reason:
            notices.set_aside(v.name, reason)
    if choices.group is None:
        named = [v for v in variables if notices.excluded.get(v.name) == "identifier"]
        groupings = _found_groupings(named, joining, witnesses, notices)
    else:
        given = next(v for v in variables if v.name == choices.group)
        codes = _completed(given, patients.codes_of(given, choices.pattern), witnesses, notices)
        groupings = {given.name: codes}
        blanks.settle(groupings, notices, is_given=True, is_sure=True)
        notices.note(given.name, _KEY, choices.pattern or "")
    return {name: codes for name, codes in groupings.items() if patients.repeats(codes)}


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
    sure = [v for v in named if _names_people(v)]
    if known := {v.name: patients.codes_of(v) for v in sure} | groupings:
        blanks.settle(
            known, notices, is_given=False, is_sure=any(v.name in groupings for v in sure)
        )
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
    predictors: list[Variable],
    choices: Choices,
    notices: Notices,
) -> Ints:
    """Each row's patient, numbered from 0."""
    patient = _link_by_identifiers(len(y), groupings, notices)
    if not predictors or oversampling.leave_out(predictors, y, patient, notices):
        return patient
    patient = _link_copies(patient, predictors, y, notices)
    if choices.group is None and not groupings:
        patient, findings = patients.link_visits(predictors, y, patient)
        notices.others += findings
    return patient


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


def _link_copies(patient: Ints, predictors: list[Variable], y: Ints, notices: Notices) -> Ints:
    rows = len(y)
    found = patients.link_rows(rows, copies.find(predictors, y))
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
