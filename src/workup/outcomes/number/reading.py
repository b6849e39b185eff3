"""An outcome that is a number. Its cells are read as a predictor's are."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workup.checks import predictors
from workup.checks.notices import LISTED, Messages, Notices
from workup.checks.timing_names import ENDPOINT, FOLLOW_UP, TIME, read_names, shares_endpoint
from workup.core.arrays import Floats, Ints
from workup.core.counting import patients_by_code
from workup.core.errors import DataError, OptionError
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.labels import told_apart
from workup.core.shell import quote
from workup.core.words import counted
from workup.outcomes.classes.reading import MOST_NUMBERS
from workup.outcomes.column import OutcomeColumn
from workup.outcomes.number.outcome import Continuous
from workup.reading.choices import Choices
from workup.reading.names import words
from workup.reading.table import RawTable
from workup.reading.variables import Variable, variable

WORDING: Messages = {
    **predictors.WORDING,
    "wild-values": (
        "warning",
        "Left out rows whose outcome is far beyond all others, as a few would swamp R² and RMSE: "
        "{columns}.",
        f"Mend them; {LISTED} If they are real, add --keep {{first}}.",
    ),
    "unreadable-cells": (
        "warning",
        "Cells that are not numbers are read as no outcome in {columns}.",
        "Mend them. If the column holds categories, add --categorical {first}.",
    ),
}
HEAP = 0.05
"""The share of patients at the lowest or highest value from which it is taken for a limit."""
_FOLLOW_UP = re.compile(
    r"(fu|f|s|surv|len|o?s|[pdre]fs)?_?(time|days|months|years|weeks)|t|tt[dfr]|lenfol|[pdre]fs_\w+|os_\w+"
    r"|(\w+_)?(followup|survival|surv)(_\w+)?|(time|days|months|years)_to_(event|death|relapse)"
)
_PERCENT = re.compile(r"(?i)^(?!.*pred).*(%|percent|pct|spo2|sao2)")
"""A percentage of a predicted value may pass 100."""
_STATUS = re.compile(r"f?stat(us)?|event|death|dead|died|cens(or(ed)?)?|delta|relapsed?")


def is_number(table: RawTable, choices: Choices) -> bool:
    """Many different numbers, unless the user has asked for classes."""
    target = choices.target
    if choices.positive or choices.is_category(target):
        return False
    v = variable(table, target, choices.missing_in(target), choices.types.get(target, ""))
    return v.kind == "number" and len(v.distinct) > MOST_NUMBERS


def read_number(
    table: RawTable, choices: Choices, patient: Ints, need_positive: bool
) -> OutcomeColumn:
    target, notices = choices.target, Notices(choices.keep)
    if choices.positive:
        raise OptionError(
            f"--positive names a class, and {target!r} is to be read as a number.",
            "Leave out --positive, or --outcome-kind.",
        )
    if choices.kind != "number":
        _refuse_censored(table, target)
    choices = replace(
        choices,
        types=choices.types | {target: "number"},
        labels=told_apart(dict.fromkeys(table.columns, "") | choices.labels),
    )
    v = variable(table, target, choices.missing_in(target), "number")
    v = predictors.interpret(v, table.mark, choices, notices)
    _cuts(v, patient)  # Refuses a column that is too empty to describe.
    column, rule = predictors.describe(v, patient, 1, choices, notices)
    wild = np.zeros(len(table), bool)
    if target in choices.keep:
        rule = replace(rule, range=None)
        notices.columns["wild-values"].clear()
    elif rule.range:
        wild = (v.values < rule.range.least) | (v.values > rule.range.most)
        v = replace(v, stored=np.where(wild, np.nan, v.values))
    cuts, held = _cuts(v, patient), patients_by_code(v.codes, patient, len(v.distinct))
    floor, ceiling = _limits(v, held, f"{column.title} {target}")
    outcome = Continuous(column, cuts, floor, ceiling, rule)
    findings = (*notices.findings(WORDING), *_heaps(v, held))
    rare, unusable = np.zeros(len(table), bool), {"wild outcome": wild}
    return OutcomeColumn(outcome, v.values, rare, findings, unusable, amounts=v.values)


def _refuse_censored(table: RawTable, target: str) -> None:
    """For those still followed, a time to an event is only a lower limit."""
    names = read_names(list(table.columns), {})
    time = names.pop(target)
    flags = [name for name in names if 2 <= len(table.columns[name].counts) <= 4]
    flags = [name for name in flags if not names[name].is_earlier]
    is_follow_up = (
        _FOLLOW_UP.fullmatch("_".join(words(target)))
        or time.only(FOLLOW_UP | ENDPOINT - {"mortality"}, TIME)
        or (time.has(TIME) and time.has(FOLLOW_UP | ENDPOINT))
    )
    own = [
        name
        for name in flags
        if (is_follow_up or time.has(TIME)) and shares_endpoint(time, names[name])
        if names[name].is_flag or names[name].has(ENDPOINT)
    ]
    others = [name for name in flags if is_follow_up and any(map(_STATUS.fullmatch, words(name)))]
    for name in own or others:
        raise OptionError(
            f"{target!r} seems to be a follow-up time, which for some patients ended before "
            f"the event in {name!r}. Predicted as a number, it would come out too short.",
            f"Use --target {quote(name)} --followup {quote(target)}. If no time was cut "
            "short, add --outcome-kind number.",
        )


def _cuts(v: Variable, patient: Ints) -> tuple[float, ...]:
    """Round values near the quartiles, or the median of few patients, that leave no small group."""
    values = np.sort(predictors.first_per_patient(v, patient))
    count, cuts, passed = len(values), list[float](), 0
    for share in (0.25, 0.5, 0.75) if count >= 100 else (0.5,) if count else ():
        for cut in _round_values(values, share):
            below = int(values.searchsorted(cut))
            if min(below - passed, count - below) >= max(SMALLEST_GROUP, count // 50):
                cuts.append(cut)
                passed = below
                break
    if not cuts:
        raise DataError(
            f"{v.name!r} is a number for {counted(count, 'patient')}, and too few of them differ "
            "to test a model at all.",
            f"At least {2 * SMALLEST_GROUP} different values are needed; a dependable model needs "
            "about 250 patients. If the column holds categories, leave out --outcome-kind.",
        )
    return tuple(cuts)


def _round_values(values: Floats, share: float) -> Iterator[float]:
    """Near that quantile, the roundest first; then just above it, for a value that many share."""
    at = float(np.quantile(values, share))
    low, high = np.quantile(values, [share - 0.05, share + 0.05])
    above = values[values > at]
    ends = [(at, low, high)]
    if len(above):
        ends.append((float(above[0]), np.nextafter(at, np.inf), np.quantile(above, 0.1)))
    for middle, start, end in ends:
        first = -math.floor(math.log10(max(abs(start), abs(end), 1e-300)))
        rounded = (round(middle, digits) + 0.0 for digits in range(first, first + 12))
        yield from (value for value in rounded if start <= value <= end)


def _limits(v: Variable, held: Ints, title: str) -> tuple[float, float]:
    """An end at which patients gather; or else 0 for what is never negative, and 100 per cent."""
    lowest, highest = v.distinct[[0, -1]].tolist()
    is_limit = held[[0, -1]] >= max(SMALLEST_GROUP, HEAP / 2 * held.sum())
    floor = lowest if is_limit[0] else 0.0 if lowest >= 0 else -np.inf
    is_share = _PERCENT.search(title) and lowest >= 0 and 1 < highest <= 100
    return floor, highest if is_limit[1] else 100.0 if is_share else np.inf


def _heaps(v: Variable, held: Ints) -> Iterator[Finding]:
    for end, which, beside in ((0, "lowest", held[1:4]), (-1, "highest", held[-4:-1])):
        if held[end] >= max(SMALLEST_GROUP, HEAP * held.sum(), 3 * beside.mean()):
            message = (
                f"{held[end] / held.sum():.0%} of patients have the {which} value of {v.name}, "
                f"{v.distinct[end]:g}. It is taken for a limit, which no prediction passes."
            )
            advice = (
                "If true values lie beyond it, as past a limit of detection, the model predicts "
                "what is recorded, not those."
            )
            yield Finding("heap-at-limit", (v.name,), message, advice)
