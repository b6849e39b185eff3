"""The logistic model written out, so that anyone can compute it."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

import numpy as np

from workup.core.logistic import logit
from workup.core.schema import Column
from workup.core.words import listing
from workup.models.calibration import PlattScaler
from workup.outcomes.classes.equation import Equation
from workup.report.blocks import Block, Table, Text
from workup.report.cells import Cell, Number

MOST_TERMS = 80
"""Of an equation on the page. Its file is whole."""
EDGE = float(logit(np.array(1.0), edge=1e-4))
"""Recalibration first holds the log odds within this."""


def written_out(equation: Equation) -> Iterator[Block]:
    terms = [f"x{j + 1} = {_term(equation, j)}" for j in range(len(equation.encoder.source))]
    links = list(
        _two_classes(equation) if equation.schema.outcome.event else _more_classes(equation)
    )
    if len(terms) <= MOST_TERMS:
        sums = [
            fill(line, 88, subsequent_indent="    ", break_on_hyphens=False)
            for line in _sums(equation)
        ]
        yield Text("\n".join([*terms, "", *sums, *links]), "code")
    else:
        yield Text(f"With {len(terms):,} terms, each score is the sum over the table below. Then:")
        yield Text("\n".join(links), "code")
    caption = (
        "The same as a table; its file has full precision. Hold a number within low and high, take "
        "its logarithm where the term says ln, use if_missing where it was not measured, multiply, "
        "and add up."
    )
    frame = equation.frame()
    titles = ["intercept", *equation.encoder.terms(equation.schema, labelled=True)]
    shown = frame.assign(term=titles).head(MOST_TERMS).map(_cell)
    yield Table("equation", caption, frame, shown)


def _cell(value: Any) -> Cell:
    return (
        value
        if isinstance(value, str)
        else ""
        if np.isnan(value)
        else Number(value, "{:.6g}".format)
    )


def _scores(equation: Equation) -> list[str]:
    count = len(equation.coefficients)
    return ["score"] if count == 1 else [f"score{k}" for k in range(1, count + 1)]


def _sums(equation: Equation) -> Iterator[str]:
    for name, (intercept, *weights) in zip(_scores(equation), equation.coefficients, strict=True):
        terms = (
            f"{'+' if b >= 0 else '-'} {_shown(abs(b))}*x{j}" for j, b in enumerate(weights, 1)
        )
        yield f"{name} = {_shown(intercept)} {' '.join(terms)}"


def _term(equation: Equation, j: int) -> str:
    encoder = equation.encoder
    column = equation.schema.columns[encoder.source[j]]
    codes = [] if column.is_category else list(map(column.show, equation.gaps.get(column.name, ())))
    absent = "not measured" + (f" (or given as {listing(codes)})" if codes else "")
    if encoder.gap[j]:
        return f"1 if {column.label or column.name} is {absent}, else 0"
    if not np.isnan(encoder.level[j]):
        value = f"1 if {column.label or column.name} is {column.show(encoder.level[j])}, else 0"
    else:
        ends = f"held within {_shown(encoder.low[j])} and {_shown(encoder.high[j])}"
        value = f"{_quantity(column)}, {ends}"
        value = f"ln({value})" if encoder.logged[j] else value
    return f"{value}; {_shown(encoder.fill[j])} if {absent}"


def _quantity(column: Column) -> str:
    label = column.label or column.name
    if column.is_category:
        ranks = ", ".join(f"{level} = {rank}" for rank, level in enumerate(column.levels))
        return f"{label} [{ranks}]"
    unit = "days since 1970-01-01" if column.is_date else column.unit
    return f"{label} [{unit}]" if unit else label


def _recalibrated(line: PlattScaler, log_odds: str, k: int) -> str:
    held = f"min(max({log_odds}, {_shown(-EDGE)}), {_shown(EDGE)})"
    return f"{_shown(line.intercept[k])} + {_shown(line.slope[k])}*{held}"


def _two_classes(equation: Equation) -> Iterator[str]:
    if equation.line:
        yield f"score = {_recalibrated(equation.line, 'score', 0)}  # recalibration"
    if equation.offset:
        yield f"score = score + ({_shown(equation.offset)})  # to the true prevalence"
    outcome = equation.schema.outcome
    yield f"risk = 1 / (1 + exp(-score))  # that {outcome.title} is {outcome.labels[1]}"


def _more_classes(equation: Equation) -> Iterator[str]:
    labels = dict(enumerate(equation.schema.outcome.labels, start=1))
    parts = [f"exp({score})" for score in _scores(equation)]
    yield f"total = {' + '.join(parts)}"
    if equation.line:
        for k, part in zip(labels, parts, strict=True):
            others = " + ".join(other for other in parts if other != part)
            log_odds = _recalibrated(equation.line, f"score{k} - ln({others})", k - 1)
            yield f"p{k} = 1 / (1 + exp(-({log_odds})))  # recalibration"
        parts = [f"p{k}" for k in labels]
        yield f"total = {' + '.join(parts)}"
    for (k, label), part in zip(labels.items(), parts, strict=True):
        yield f"risk{k} = {part} / total  # that {equation.schema.outcome.title} is {label}"


def _shown(value: float) -> str:
    return np.format_float_positional(value + 0.0, precision=7, fractional=False, trim="-")
