"""The checks in order: from a table's columns to predictors, patients and findings."""

from dataclasses import dataclass

from workup.checks import identity, predictors, timing
from workup.checks.notices import Messages, Notices
from workup.checks.predictors import choose_levels, first_per_patient, interpret
from workup.checks.timing_names import outcome_name
from workup.core.arrays import Floats, Ints
from workup.core.findings import SMALLEST_GROUP
from workup.reading.cells import prefetch
from workup.reading.choices import Choices
from workup.reading.names import names_a_site
from workup.reading.table import RawTable
from workup.reading.variables import Variable, variable

LEAST_FILLED = 0.1
WORDING: Messages = {
    **timing.WORDING,
    **identity.WORDING,
    **predictors.WORDING,
    "nearly-empty": (
        "warning",
        "Set aside as nearly empty: {columns}.",
        "To use it, add --keep {first}.",
    ),
    "empty": ("note", "Set aside as empty in every row that has an outcome: {columns}.", ""),
    "constant": ("note", "Set aside as the same for all, or all but a few: {columns}.", ""),
}
"""The gravest come first."""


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


def screen(
    table: RawTable,
    y: Ints,
    choices: Choices,
    endings: timing.Endings | None = None,
    amounts: Floats | None = None,
) -> Screening:
    """Run every check on rows that all have an outcome.

    What leaks follows the status on record, so any `endings` take the place of the strata `y`.
    """
    y = next(iter(endings.contrasts), y) if endings else y
    notices = Notices(choices.keep)
    as_written = read_columns(table, choices)
    groupings = identity.find_identifiers(list(as_written.values()), y, choices, notices)
    read = [
        interpret(v, table.mark, choices, notices) for v in notices.remaining(as_written.values())
    ]
    # A baseline score has its 999s too; but site 9 is a site.
    reserved = (
        interpret(v, table.mark, choices, notices)
        for v in as_written.values()
        if notices.excluded.get(v.name) == "reserved"
        and v.kind != "date"
        and (choices.is_category(v.name) or not names_a_site(v.name))
    )
    variables = as_written | {v.name: v for v in (*read, *reserved) if not v.rule.is_date}
    unheard, known = Notices(choices.keep), {v.name: v for v in read}
    columns = [
        known.get(name) or interpret(v, table.mark, choices, unheard)
        for name, v in as_written.items()
        if name not in notices.verdicts and name not in choices.computed
    ]
    patient = identity.find_patients(y, groupings, columns, choices, notices)
    settled = [choose_levels(v, patient, choices, notices) for v in read]
    _set_aside_unmeasured(settled, patient, notices)
    candidates = notices.remaining(settled)
    latest = variables | {v.name: v for v in settled}
    named = [v for v in latest.values() if notices.excluded.get(v.name) != "identifier"]
    target = outcome_name(choices, table)
    written = table.columns[choices.target].codes
    timing.set_aside_later(named, target, y, patient, choices, notices, endings, amounts, written)
    leaks = [v for v in candidates if v.name in notices.excluded]
    _set_aside_uninformative(notices.remaining(settled), notices)
    timing.note_dominant(kept := notices.remaining(settled), y, patient, notices)
    _give_stated_reasons(choices, notices)
    if endings:
        notices.columns["follow-up-time"].clear()
    return Screening(table, y, choices, variables, kept, leaks, patient, notices)


def read_columns(table: RawTable, choices: Choices) -> dict[str, Variable]:
    """Every column but the outcome, before any check."""
    names = [name for name in table.columns if name != choices.target]
    prefetch(table.columns[name] for name in names)
    return {
        name: variable(table, name, choices.missing_in(name), choices.types.get(name, ""))
        for name in names
    }


def _give_stated_reasons(choices: Choices, notices: Notices) -> None:
    for name, code in choices.left_out.items():
        if notices.excluded[name] in ("dropped", "declared"):
            notices.excluded[name] = code
        if code == "follow-up-time" and name not in notices.columns[code]:
            notices.note(name, code)


def _set_aside_uninformative(variables: list[Variable], notices: Notices) -> None:
    for v in variables:
        if v.filled < LEAST_FILLED * len(v.values):
            notices.set_aside(v.name, "nearly-empty", f"{1 - v.filled / len(v.values):.0%} empty")
        elif len(v.distinct) < 2:
            notices.set_aside(v.name, "constant")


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
