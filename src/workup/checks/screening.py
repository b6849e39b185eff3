"""The checks in order: from a table's columns to predictors, patients and findings."""

from dataclasses import dataclass

import numpy as np

from workup.checks import copies, identifiers, patients, target_leakage
from workup.checks.crosstable import CrossTable
from workup.checks.notices import Notices
from workup.checks.predictors import choose_levels, first_per_patient, interpret
from workup.core.arrays import Ints
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.words import counted, listing
from workup.reading.cells import prefetch
from workup.reading.choices import Choices
from workup.reading.names import names_a_site
from workup.reading.table import RawTable
from workup.reading.variables import Variable, variable

LEAST_FILLED = 0.1


@dataclass(frozen=True, eq=False)
class Screening:
    table: RawTable
    y: Ints
    choices: Choices
    variables: dict[str, Variable]
    """Every column but the outcome, with all of its categories."""
    predictors: list[Variable]
    leaks: list[Variable]
    patient: Ints
    notices: Notices


def screen(table: RawTable, y: Ints, choices: Choices) -> Screening:
    """Run every check on rows that all have an outcome."""
    notices = Notices(choices.keep)
    names = [name for name in table.columns if name != choices.target]
    prefetch(table.columns[name] for name in names)
    variables = {name: variable(table, name, choices.missing_in(name)) for name in names}
    groupings = _screen_identifiers(list(variables.values()), y, choices, notices)
    read = [
        interpret(v, table.mark, choices, notices) for v in notices.remaining(variables.values())
    ]
    # A baseline score has its 999s too; but site 9 is a site.
    reserved = (
        interpret(v, table.mark, choices, notices)
        for v in variables.values()
        if notices.excluded.get(v.name) == "reserved"
        and v.kind != "date"
        and (choices.is_category(v.name) or not names_a_site(v.name))
    )
    variables |= {v.name: v for v in (*read, *reserved) if not v.rule.is_date}
    patient = _link_patients(y, groupings, read, notices)
    if read and choices.group is None and all(f.code == "repeated-rows" for f in notices.others):
        patient, findings = patients.link_visits(read, y, patient)
        notices.others += findings
    settled = [choose_levels(v, patient, choices, notices) for v in read]
    _set_aside_unmeasured(settled, patient, notices)
    leaks = _screen_against_outcome(notices.remaining(settled), y, patient, choices.target, notices)
    predictors = notices.remaining(settled)
    return Screening(table, y, choices, variables, predictors, leaks, patient, notices)


def _screen_identifiers(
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


def _set_aside_unmeasured(variables: list[Variable], patient: Ints, notices: Notices) -> None:
    """Not even --keep restores these: whatever is said of them would describe a few patients."""
    for v in variables:
        if len(first_per_patient(v, patient)) >= SMALLEST_GROUP:
            continue
        if v.name in notices.columns["rare-categories"]:
            notices.excluded[v.name] = "rare-categories"
            notices.note(v.name, "rare-categories", "all rows, so it is set aside")
        else:
            notices.excluded[v.name] = "nearly-empty" if v.filled else "empty"
            notices.note(v.name, notices.excluded[v.name])


def _screen_against_outcome(
    variables: list[Variable], y: Ints, patient: Ints, target: str, notices: Notices
) -> list[Variable]:
    """Set aside what says too much, then what says too little. Gives the former."""
    classes = int(y.max()) + 1
    rows = np.unique(patient * classes + y, return_index=True)[1]
    crossed = {v.name: CrossTable.of(v, y, rows, classes) for v in variables}
    for name, column in crossed.items():
        if target_leakage.is_follow_up(column, target):
            notices.set_aside(name, "follow-up-time")
    found, separating = target_leakage.find([crossed[v.name] for v in notices.remaining(variables)])
    for name, how in found.items():
        notices.set_aside(name, "gives-outcome-away", how)
    for name in separating:
        notices.note(name, "separable-classes")
    leaks = [v for v in variables if v.name in notices.excluded]
    for v in notices.remaining(variables):
        if v.filled < LEAST_FILLED * len(y):
            notices.set_aside(v.name, "nearly-empty", f"{1 - v.filled / len(y):.0%} empty")
        elif len(v.distinct) < 2:
            notices.set_aside(v.name, "constant")
    for name in target_leakage.dominant([crossed[v.name] for v in notices.remaining(variables)]):
        notices.note(name, "dominant-column")
    return leaks
