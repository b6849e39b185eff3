"""The outcome and the checks, which depend on each other: the checks may find a follow-up time."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workup.checks.derived import sample
from workup.checks.screening import Screening, screen
from workup.checks.timing_names import FOLLOW_UP, TIME, Name
from workup.core.counting import patients_by_code
from workup.core.errors import OptionError, WorkupError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.options import Options
from workup.core.options.base import flag
from workup.core.options.reading import ReadOptions
from workup.core.shell import join
from workup.outcomes.column import OutcomeColumn, UnclearOutcomeError, Way
from workup.outcomes.kinds import read_outcome, reconsider
from workup.reading.choices import Choices
from workup.reading.spelling import as_text
from workup.reading.table import RawTable

UNCLEAR = "follow-up-unclear"
LARGE = 20_000


def settle(
    table: RawTable, choices: Choices, refuse: bool, path: Path | None, options: ReadOptions
) -> tuple[OutcomeColumn, Screening]:
    """Unless told to `refuse`, an outcome in doubt is read as classes, with a finding."""
    first = None
    if _is_open(choices) and len(table) > LARGE:
        choices = _by_a_sample(table, choices)
    try:
        if not _is_open(choices):
            return _screened(table, choices, refuse)
        first = _screened(table, choices, False)
        if (again := reconsider(*first)) is not choices:
            choices = again
            return _screened(table, choices, refuse)
        if refuse:
            read_outcome(table, choices, np.arange(len(table)), refuse)
        return first
    except UnclearOutcomeError as doubt:
        ways = (f"\n{meaning}:\n  {_command(path, options, way)}" for meaning, way in doubt.ways)
        advice = (("Choose one." if doubt.ways[1:] else "") + "".join(ways)).lstrip()
        if refuse:
            raise OptionError(doubt.message, advice) from None
        column, screening = first or _screened(table, replace(choices, kind="classes"), False)
        columns = tuple(dict.fromkeys([*doubt.columns, *choices.followup]))
        screening.notices.columns["follow-up-time"].clear()
        screening.notices.others.insert(0, Finding(UNCLEAR, columns, doubt.message, advice))
        return column, screening


def _is_open(choices: Choices) -> bool:
    return not choices.followup and choices.kind in ("", "time")


def _by_a_sample(table: RawTable, choices: Choices) -> Choices:
    """Where some rows show the follow-up plainly, all of them need be checked only once."""
    if any(Name.of(name).has(TIME | FOLLOW_UP) for name in table.columns):
        with suppress(WorkupError):
            return reconsider(*_screened(table.take(sample(np.arange(len(table)))), choices, False))
    return choices


def _screened(table: RawTable, choices: Choices, refuse: bool) -> tuple[OutcomeColumn, Screening]:
    """A stratum can turn out to be too rare only once its rows are joined into patients."""
    patient = np.arange(len(table))
    for _ in range(2):
        column = read_outcome(table, choices, patient, refuse)
        strata = column.strata
        rows = np.flatnonzero(strata >= 0)
        amounts = None if column.amounts is None else column.amounts[rows]
        screening = screen(table.take(rows), strata[rows], choices, column.endings, amounts)
        sizes = patients_by_code(strata[rows], screening.patient, len(column.outcome.labels))
        if len(sizes) == 2 or sizes.min() >= SMALLEST_GROUP:
            break
        patient[rows] = screening.patient + len(table)
        patient = np.unique(patient, return_inverse=True)[1]
    column.check_rows(screening)
    return column, screening


def _command(path: Path | None, options: ReadOptions, way: Way) -> str:
    """The whole run with these options changed; for a frame, the options alone."""
    words, usual = ["workup", "run", str(path)] if path else [], vars(Options())
    changed = vars(options) | dict(way) | {"keep": (*options.keep, *way.get("keep", ()))}
    for name, value in changed.items():
        if name == "config" or value is usual[name] or repr(value) == repr(usual[name]):
            continue
        if name == "followup":
            value = ",".join(value)
        for one in value.items() if isinstance(value, dict) else _several(value):
            if isinstance(value, dict):
                words += [f"{flag(name)}.{one[0]}", str(one[1])]
            elif isinstance(one, bool):
                words.append(flag(name if one else f"no_{name}"))
            elif isinstance(one, tuple | list):
                words += [flag(name), f"{one[0]}={','.join(map(as_text, _several(one[1])))}"]
            elif isinstance(one, str | int | float | Path):
                words += [flag(name), as_text(one)]
    return join(words)


def _several(value: object) -> list[Any]:
    return list(value) if isinstance(value, tuple | list) else [value]
