"""The equation written out, so that anyone can compute it."""

import re
from collections.abc import Iterator, Mapping
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from workup.core.schema import Column
from workup.core.words import counted, listing
from workup.models.regression.equation import Equation, Lines
from workup.reading.profile import Rule
from workup.report.blocks import Block, Folded, Table, Text
from workup.report.cells import Cell, Number
from workup.report.kinds import wording

MOST_TERMS = 80
"""Of an equation on the page. Its files are whole."""
MOST_NAMED = 7
"""Of a category's other levels, in the meaning of one term. Their file is whole."""


def written_out(equation: Equation, rules: Mapping[str, Rule]) -> Iterator[Block]:
    meanings = [_term(equation, j, rules) for j in range(len(equation.measured))]
    frame, link = _frame(equation, meanings), link_lines(equation)
    if len(frame) <= MOST_TERMS:
        terms = [f"x{j} = {meaning}" for j, meaning in enumerate(meanings, 1)]
        arithmetic = _printed(equation.derived | equation.sums, _scores(equation))
        yield Text("\n".join([*terms, "", *arithmetic, *link]), "code")
    else:
        yield Text(f"With {len(frame):,} terms, each score is the sum over the table below. Then:")
        yield Text("\n".join(link), "code")
    caption = (
        "The same as a table; its file has full precision. Hold a number within low and high, take "
        "its logarithm where the term says ln, multiply, and add up. A term that follows from "
        "others has its formula in the file."
    )
    shown = frame.assign(term=["intercept", *equation.titles(labelled=True)])
    shown = shown.drop(columns=["formula", "if_missing", "meaning"]).head(MOST_TERMS).map(_cell)
    yield Table("equation", caption, frame, shown)
    if len(levels := _levels(equation, rules)):
        caption = (
            "The cells that are read as each level, in any letter case. A clinical code counts in "
            "the narrowest group that is listed. Any other cell of a category is not measured."
        )
        yield Table("equation-levels", caption, levels, on_page=False)
    results = _results(equation)
    yield _lines("equation-link", "From the scores to the prediction.", equation.link, results)
    if fillings := equation.fillings:
        passes = equation.encoder.passes
        rule = (
            "Start each term that was not measured at its value above (if_missing in the file). "
            f"Then go through these lines {counted(passes, 'time')}, for those terms only."
        )
        each = f"if not measured; go through all these lines {counted(passes, 'time')}"
        blocks: list[Block] = [
            Text(rule),
            _lines(
                "equation-gaps", "How gaps are filled.", fillings, dict.fromkeys(fillings, each)
            ),
        ]
        if len(frame) <= MOST_TERMS:
            blocks.append(Text("\n".join(_printed(fillings, {})), "code"))
        yield Folded("Where a predictor was not measured", blocks)


def score_subjects(equation: Equation) -> list[str]:
    """What each of several scores is about, such as "status = 2"."""
    outcome = equation.schema.outcome
    return [f"{outcome.title} = {label}" for label in wording(outcome).regression.scores(outcome)]


def _scores(equation: Equation) -> dict[str, str]:
    """By their symbols. An outcome's label can be a number too, and not that of its score."""
    symbols = list(equation.sums)
    return dict(zip(symbols, score_subjects(equation), strict=True)) if symbols[1:] else {}


def _results(equation: Equation) -> dict[str, str]:
    """What the link's last lines give, by their symbols."""
    subjects = [view.subject for view in equation.schema.outcome.reported]
    return dict(zip(list(equation.link)[-len(subjects) :], subjects, strict=True))


def _frame(equation: Equation, meanings: list[str]) -> pd.DataFrame:
    encoder, titles = equation.encoder, equation.titles()
    number = np.isnan(encoder.level) & ~encoder.gap
    encoded = {
        "low": np.where(number & np.isfinite(encoder.low), encoder.low, np.nan),
        "high": np.where(number & np.isfinite(encoder.high), encoder.high, np.nan),
        "if_missing": np.where(encoder.gap, 1, encoder.fill),
    }
    symbols = ["1", *(f"x{j}" for j in range(1, len(titles) + 1))]
    names = [f"coefficient in {score} ({of})" for score, of in _scores(equation).items()]
    return pd.DataFrame(
        {
            "symbol": symbols,
            "term": ["intercept", *titles],
            **{name: pd.Series(own, range(1, len(own) + 1)) for name, own in encoded.items()},
            **dict(zip(names or ["coefficient"], equation.coefficients, strict=True)),
            "formula": list(map(equation.derived.get, symbols)),
            "meaning": pd.Series(meanings, range(1, len(meanings) + 1)),
        },
        index=range(len(symbols)),
    )


def _levels(equation: Equation, rules: Mapping[str, Rule]) -> pd.DataFrame:
    """Of the categories; and the words that a number's cells may hold for 0."""
    rows = [
        (column.name, cell, column.levels[level] if column.is_category else "0")
        for column in equation.schema.columns
        for cell, level in sorted(rules[column.name].spellings.items(), key=lambda s: s[::-1])
    ]
    return pd.DataFrame(rows, columns=["predictor", "cell", "read_as"])


def _lines(name: str, caption: str, lines: Lines, meanings: Mapping[str, str]) -> Table:
    # The brackets keep a spreadsheet from taking a line that starts with a minus for its own.
    rows = [(symbol, f"({line})" if line[0] == "-" else line) for symbol, line in lines.items()]
    frame = pd.DataFrame(rows, columns=["symbol", "formula"])
    return Table(name, caption, frame.assign(meaning=frame.symbol.map(meanings)), on_page=False)


def link_lines(equation: Equation) -> list[str]:
    return _printed(equation.link, _results(equation))


def _printed(lines: Lines, meanings: Mapping[str, str]) -> list[str]:
    def rounded(line: str) -> str:
        return re.sub(r"(?<!\w)\d+\.?\d*(e[-+]\d+)?", lambda found: _shown(float(found[0])), line)

    return [
        fill(f"{symbol} = {rounded(line)}", 88, subsequent_indent="    ", break_on_hyphens=False)
        + (f"  # {meanings[symbol]}" if symbol in meanings else "")
        for symbol, line in lines.items()
    ]


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return value
    return "" if np.isnan(value) else Number(value, "{:.6g}".format)


def _term(equation: Equation, j: int, rules: Mapping[str, Rule]) -> str:
    encoder = equation.encoder
    column = equation.schema.columns[encoder.source[j]]
    absent = _absent(column, rules[column.name])
    if encoder.gap[j]:
        state = "none of its levels (not measured)" if column.is_category else absent
        return f"1 if {column.label or column.name} is {state}, else 0"
    if not np.isnan(encoder.level[j]):
        own = column.show(encoder.level[j])
        others = [level for level in column.levels if level != own]
        rest = " or ".join(others) if 0 < len(others) <= MOST_NAMED else "another level"
        value = f"1 if {column.label or column.name} is {own}, 0 if {rest}"
    else:
        value = _quantity(column)
        if np.isfinite(encoder.low[j]):
            value += f", held within {_shown(encoder.low[j])} and {_shown(encoder.high[j])}"
        value = f"ln({value})" if encoder.logged[j] else value
    return f"{value}; {'from ' if encoder.passes else ''}{_shown(encoder.fill[j])} if {absent}"


def _absent(column: Column, rule: Rule) -> str:
    """A word such as "missing" or "unknown" is no level of its own, unless it is named as one."""
    if column.is_category:
        return "anything else (not measured)"
    codes = dict.fromkeys([*map(column.show, rule.codes), *rule.missing])
    return "not measured" + (f" (or given as {listing(codes, len(codes))})" if codes else "")


def _quantity(column: Column) -> str:
    label = column.label or column.name
    if column.is_category:
        ranks = ", ".join(f"{level} = {rank}" for rank, level in enumerate(column.levels))
        return f"{label} [{ranks}]"
    unit = "days since 1970-01-01" if column.is_date else column.unit
    return f"{label} [{unit}]" if unit else label


def _shown(value: float) -> str:
    return np.format_float_positional(value + 0.0, precision=7, fractional=False, trim="-")
