"""Who is who: the columns that name a patient, and the rows that are one patient's."""

from workup.checks import copies, identifiers, patients
from workup.checks.notices import KEEP, Messages, Notices
from workup.core.arrays import Ints
from workup.core.findings import Finding
from workup.core.words import counted, listing
from workup.reading.choices import Choices
from workup.reading.variables import Variable

WORDING: Messages = {
    "identifier": ("note", "Set aside as identifying patients or records: {columns}.", KEEP),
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


def find_identifiers(
    variables: list[Variable], y: Ints, choices: Choices, notices: Notices
) -> dict[str, Ints]:
    """Set aside what is no predictor by its nature. Gives the columns that tell patients apart."""
    reasons = {v.name: identifiers.judge(v) for v in variables}
    others = [v for v in variables if reasons[v.name] is None]
    groupings = {}
    for v in variables:
        reason = reasons[v.name]
        if v.name == choices.group:
            groupings[v.name], reason = patients.codes_of(v, choices.pattern), "identifier"
        elif v.name in choices.aside - choices.keep:
            notices.excluded[v.name] = "reserved"
            continue
        elif choices.is_category(v.name):
            reason = None
        elif reason != "free-text" and patients.identifies_patients(
            v, reason == "identifier", others, y
        ):
            reason = reason or "identifier"
            if choices.group is None:
                groupings[v.name] = patients.within_sites(patients.codes_of(v), others, y)
        if v.name in choices.drop and reason != "identifier":
            notices.excluded[v.name] = "dropped"
        elif reason:
            notices.set_aside(v.name, reason)
    groupings = {name: codes for name, codes in groupings.items() if patients.repeats(codes)}
    if not groupings:
        named = (v for v in variables if notices.excluded.get(v.name) == "identifier")
        notices.others += filter(None, (patients.suggest_pattern(v, others, y) for v in named))
    return groupings


def find_patients(
    y: Ints,
    groupings: dict[str, Ints],
    predictors: list[Variable],
    choices: Choices,
    notices: Notices,
) -> Ints:
    """Each row's patient, numbered from 0."""
    patient = _link_patients(y, groupings, predictors, notices)
    if (
        predictors
        and choices.group is None
        and all(f.code == "repeated-rows" for f in notices.others)
    ):
        patient, findings = patients.link_visits(predictors, y, patient)
        notices.others += findings
    return patient


def _link_patients(
    y: Ints, groupings: dict[str, Ints], predictors: list[Variable], notices: Notices
) -> Ints:
    """Each row's patient, by identifiers and by copies."""
    rows = len(y)
    patient = patients.link_rows(rows, list(groupings.values()))
    if (count := int(patient.max()) + 1) < rows:
        message = (
            f"By {listing(groupings)}, the {rows:,} rows belong to {counted(count, 'patient')}. "
            "Each patient's rows stay in one fold and count once in intervals."
        )
        advice = "If another column names the patient, add --group COL."
        notices.others.append(Finding("repeated-patients", tuple(groupings), message, advice))
    if not predictors:
        return patient
    found = patients.link_rows(rows, copies.find(predictors, y))
    patient = patients.link_rows(rows, [patient, found])
    if patient.max() + 1 < count:
        extra = rows - int(found.max()) - 1
        message = (
            f"Found {counted(extra, 'repeated row')}, more than chance explains. Copies stay in "
            "one fold and count once in intervals."
        )
        advice = "Find out how they came about, and remove them if they are errors."
        notices.others.append(Finding("repeated-rows", (), message, advice))
    return patient
