"""From the user's table to a cohort."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workup.checks import gaps, identity, novelty
from workup.checks.predictors import describe
from workup.checks.screening import WORDING, Screening, read_columns
from workup.core.arrays import Ints
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.errors import DataError, OptionError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.options.reading import ReadOptions
from workup.core.schema import Schema
from workup.core.words import counted, listing
from workup.dataset.opening import included, open_table
from workup.dataset.outcome import settle
from workup.dataset.proposal import proposed
from workup.dataset.result import Dataset
from workup.outcomes.column import OutcomeColumn
from workup.reading.criteria import judge
from workup.reading.profile import Criterion, Profile, Rule
from workup.reading.spelling import GAPS, fold
from workup.reading.table import RawTable
from workup.reading.variables import Variable, variable


def prepare(
    source: Any,
    options: ReadOptions,
    *,
    aside: Sequence[str] = (),
    computed: Sequence[str] = (),
    need_positive: bool = True,
) -> Dataset:
    """Read and check a table: a path, or a pandas or Polars frame.

    `aside` names columns that the caller needs but that are not predictors. Without
    `need_positive`, an unclear positive class and too few events are findings, not errors.
    """
    opened = open_table(source, options, aside)
    table, path = opened.table, opened.origin.path
    choices = replace(opened.choices, computed=frozenset(computed))
    eligible, criteria, ineligible = included(table, choices)
    flow = {"read": len(table), **ineligible}
    column, screening = settle(table.take(eligible), choices, need_positive, path, options)
    told: list[Finding] = []
    while unreal := screening.notices.left_out:
        told += [finding for finding in screening.notices.others if finding.code in unreal]
        flow |= {why: flow.get(why, 0) + int(found.sum()) for why, found in unreal.items()}
        gone = np.flatnonzero(column.strata >= 0)[np.any([*unreal.values()], axis=0)]
        eligible = np.delete(eligible, gone)
        column, screening = settle(table.take(eligible), choices, need_positive, path, options)
    screening.notices.others[:0] = told
    _require_anonymous(criteria, table, screening)
    refusals = _require_enough(column, screening, need_positive)
    rows = eligible[column.strata >= 0]
    cohort, rules = _cohort(screening.predictors, screening, column)
    flow |= _without_usable_outcome(table.take(eligible), column)
    excluded = screening.notices.excluded
    with_leaks = None
    if screening.leaks:
        with_leaks = _cohort(screening.predictors + screening.leaks, screening, column)[0]
    findings = [
        *refusals,
        *screening.notices.findings(WORDING),
        *_without_outcome(choices.target, flow.get("no outcome", 0)),
        *column.findings,
        *column.outcome.findings(cohort),
        *gaps.findings(cohort),
        *_not_included(ineligible),
        *table.notes,
    ]
    return Dataset(
        cohort=cohort,
        profile=replace(_profile(cohort, rules, screening), criteria=criteria),
        findings=tuple(sorted(findings, key=lambda finding: finding.level == "note")),
        excluded={name: excluded[name] for name in table.columns if name in excluded},
        rows=rows + 1,
        odd_cells=_odd_cells(table, screening, rows, eligible, column),
        flow=flow,
        with_leaks=with_leaks,
        dominant=tuple(screening.notices.columns["dominant-column"]),
        name=opened.origin.name or "table",
        written=opened.written,
        file_digest=_digest(path) if path else "",
        dictionary=proposed(screening, cohort.schema, rules),
        grouping=identity.grouping(screening.notices),
        variables=screening.variables,
        ordinal=choices.ordinal,
        confirmed=choices.keep,
    )


def _require_enough(column: OutcomeColumn, screening: Screening, refuse: bool) -> list[Finding]:
    strata = column.strata[column.strata >= 0]
    sizes = patients_by_code(strata, screening.patient, len(column.outcome.labels))
    found = []
    if sizes.min() < SMALLEST_GROUP:
        label = column.outcome.labels[int(sizes.argmin())]
        found = [_too_few_events(screening.choices.target, label, int(sizes.min()))]
        if refuse or not screening.predictors:
            raise DataError(found[0].message, found[0].advice)
    if not screening.predictors:
        excluded = screening.notices.excluded.items()
        reasons = listing(f"{name} ({why})" for name, why in excluded if why != "not-listed")
        raise DataError(
            f"No usable predictor is left. Set aside: {reasons}."
            if reasons
            else "The table has no predictor: its only column is the outcome.",
            "Put what was measured before the outcome on the same row as the outcome, or restore "
            "a column with --keep COL.",
        )
    return found


def _require_anonymous(
    criteria: Sequence[Criterion], table: RawTable, screening: Screening
) -> None:
    """The report and the model quote each criterion, so the rows that it leaves out count too."""
    choices = screening.choices
    if not criteria or not (variables := read_columns(table, choices)):
        return
    verdicts, patient = identity.survey(list(variables.values()), choices)
    for rule in criteria:
        found = {verdicts.get(rule.column), screening.notices.verdicts.get(rule.column)}
        if found - {None, "date"} and rule.column not in choices.keep:
            raise OptionError(
                f"--include cannot use {rule.column}: it identifies patients or may name people, "
                "and the report quotes each rule.",
                "Remove those rows from the table, or add a column that says who is eligible.",
            )
        if rule.sign not in ("=", "!="):
            continue
        v = variables.get(rule.column) or variable(table, rule.column, rule.missing)
        values = np.floor(v.in_days(table.mark).values) if rule.is_date else v.values
        named = judge(replace(rule, sign="="), table)[0]
        if (pd.Series(patient[named]).groupby(values[named]).nunique() < SMALLEST_GROUP).any():
            raise OptionError(
                f"--include cannot name a value of {rule.column} that fewer than "
                f"{SMALLEST_GROUP} patients share, since the report quotes each rule.",
                "Give a range, list the common values to include, or remove those rows from the "
                "table.",
            )


def _too_few_events(target: str, label: str, patients: int) -> Finding:
    return Finding(
        "too-few-events",
        (target,),
        f"Too few events: the outcome {label!r} occurs in {counted(patients, 'patient')}, and at "
        f"least {SMALLEST_GROUP} are needed to test a model at all.",
        f"Add at least {SMALLEST_GROUP - patients} more; a dependable model needs about 100.",
    )


def _not_included(rows: dict[str, int]) -> Iterator[Finding]:
    if rows:
        reasons = listing((f"{counted(n, 'row')} ({why})" for why, n in rows.items()), len(rows))
        yield Finding("not-included", (), f"Left out by --include: {reasons}.", level="note")


def _without_outcome(target: str, rows: int) -> Iterator[Finding]:
    if rows:
        message = f"Left out {counted(rows, 'row')} in which {target} is missing."
        advice = "If the outcome is missing for a reason, those who remain may not be typical."
        yield Finding("missing-outcome", (target,), message, advice)


def _cohort(
    variables: list[Variable], screening: Screening, column: OutcomeColumn
) -> tuple[Cohort, tuple[Rule, ...]]:
    context = (screening.patient, len(screening.predictors), screening.choices, screening.notices)
    columns, rules = zip(*(describe(v, *context) for v in variables), strict=True)
    schema = Schema(columns, column.outcome)
    x = np.empty((len(screening.patient), len(variables)))
    for j, v in enumerate(variables):
        x[:, j] = v.values
    return Cohort(schema, x, column.y[column.strata >= 0], screening.patient), rules


def _profile(cohort: Cohort, rules: tuple[Rule, ...], screening: Screening) -> Profile:
    table, first = screening.table, np.unique(cohort.groups, return_index=True)[1]
    return Profile(
        identifiers=tuple(
            n for n in table.columns if screening.notices.excluded.get(n) == "identifier"
        ),
        rules=rules,
        shape=novelty.learn(cohort.x, first, cohort.schema.columns, rules),
        unnamed=0 if table.named else len(table.columns),
    )


def _without_usable_outcome(table: RawTable, column: OutcomeColumn) -> dict[str, int]:
    is_held = np.any([column.rare, *column.unusable.values()], axis=0)
    absent = empty = np.flatnonzero((column.strata < 0) & ~is_held)
    for cells in table.columns.values():
        if not len(empty):
            break
        empty = empty[[fold(cell) in GAPS for cell in cells.at(empty)]]
    left_out = {
        "empty": len(empty),
        "no outcome": len(absent) - len(empty),
        "rare outcome": int(column.rare.sum()),
        **{why: int(rows.sum()) for why, rows in column.unusable.items()},
    }
    return {reason: count for reason, count in left_out.items() if count}


def _odd_cells(
    table: RawTable, screening: Screening, rows: Ints, eligible: Ints, column: OutcomeColumn
) -> pd.DataFrame:
    odd = [(name, problem, rows[found]) for (name, problem), found in screening.notices.odd.items()]
    odd.append((screening.choices.target, "rare outcome", eligible[column.rare]))
    sources = screening.choices.followup or (screening.choices.target,)
    for why, found in column.unusable.items():
        odd += [(name, why, eligible[found]) for name in sources]
    records = [
        (row + 1, name, cell, problem)
        for name, problem, found in odd
        for row, cell in zip(found.tolist(), table.columns[name].at(found), strict=True)
    ]
    return pd.DataFrame(sorted(records), columns=["row", "column", "value", "problem"])


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
