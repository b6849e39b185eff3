"""The printed equation, followed by hand."""

import re

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.runs import analysed, awkward
from workup.report.blocks import Folded, Table, Text


class Missing(float):
    """The value from which a term that was not measured starts."""


def term_by_hand(line, patient):
    """Follows one printed line, and nothing but its words."""
    absent = (
        r"(?:anything else \(not measured\)|not measured(?: \(or given as (?P<code>[\d.]+)\))?)"
    )
    if said := re.fullmatch(rf"1 if (?P<name>\w+) is {absent}, else 0", line):
        value = patient[said["name"]]
        return float(pd.isna(value) or value == float(said["code"] or "nan"))
    level = r"1 if (?P<category>\w+) is (?P<level>\w+), 0 if (?P<others>[\w ]+)"
    number = r"(?P<ln>ln\()?(?P<name>\w+)(?: \[(?P<ranks>.+)\])?, held within (?P<low>\S+) and (?P<high>[\d.]+)\)?"  # noqa: E501
    said = re.fullmatch(rf"(?:{level}|{number}); from (?P<fill>\S+) if {absent}", line)
    value = patient[said["category"] or said["name"]]
    if pd.isna(value) or value == float(said["code"] or "nan"):
        return Missing(said["fill"])
    if said["level"]:
        is_level = value in (said["level"], *said["others"].split(" or "))
        return float(value == said["level"]) if is_level else Missing(said["fill"])
    if said["ranks"]:
        ranks = dict(pair.split(" = ") for pair in said["ranks"].split(", "))
        if (value := ranks.get(value)) is None:
            return Missing(said["fill"])
    held = min(max(float(value), float(said["low"])), float(said["high"]))
    return np.log(held) if said["ln"] else held


def blocks(result):
    folded = (block for block in result.regression.section.blocks if isinstance(block, Folded))
    return next(block.blocks for block in folded if block.title == "The full equation")


def printed(result):
    """The equation as the page has it: its terms, its arithmetic, and how gaps are filled."""
    rule, *_, fillings = next(b for b in blocks(result) if isinstance(b, Folded)).blocks
    passes = int(re.search(r"(\d+) time", rule.text)[1])
    text = next(block.text for block in blocks(result) if isinstance(block, Text))
    return *text.replace("\n    ", " ").split("\n\n"), fillings.text.replace("\n    ", " "), passes


def by_hand(terms, arithmetic, fillings, passes, patient):
    known = {"exp": np.exp, "ln": np.log}
    for line in terms.splitlines():
        symbol, words = line.split(" = ", 1)
        known[symbol] = term_by_hand(words, patient)
    missing = {symbol for symbol, value in known.items() if isinstance(value, Missing)}
    exec("\n".join(f for f in fillings.splitlines() * passes if f.split()[0] in missing), known)
    exec(arithmetic, known)
    return [value for name, value in known.items() if name.startswith("result")]


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        (2, {"recalibrate": True, "prevalence": 0.05}),
        (2, {"tune": True, "screen": 4}),
        (2, {"models": ["spline"], "indicator": "bmi"}),
        (2, {"models": ["spline"], "set": {"spline": {"interactions": [["age", "smoker"]]}}}),
        (2, {"models": ["lasso"]}),
        (3, {"models": ["spline"]}),
        (3, {}),
        (3, {"recalibrate": True}),
    ],
    ids=str,
)
def test_the_printed_equation_gives_the_models_risks(classes, options):
    table, new = awkward(), awkward(40, seed=1)
    if classes == 3:
        table["outcome"] = table.outcome.where((table.age < 70) | (table.outcome == "No"), "Late")
    new.loc[:3, "age"], new.loc[4:6, "crp"] = [20, 101, 25, 99], [0.1, 70, 80]
    new.loc[7:9, "smoker"], new.loc[9:10, "pain"] = ["missing", "unknown", "pipe"], "missing"
    result = analysed(table, ordinal="pain=none,mild,severe", **options)
    terms, *rest = printed(result)
    if "screen" not in options:
        assert all(
            part in terms for part in ("ln(crp", "given as 0", "mild = 1", "smoker is never")
        )
    risks = result.model.predict(new).filter(regex="^risk")
    ours = [by_hand(terms, *rest, patient) for _, patient in new.iterrows()]
    np.testing.assert_allclose(ours, risks, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"recalibrate": True, "prevalence": 0.015}], ids=str)
def test_the_table_alone_gives_the_saved_risks(options):
    table = simulate.patients()[["age", "glucose", "sex", "outcome"]]
    result = analysed(table, **options)
    terms = next(block.data for block in blocks(result) if isinstance(block, Table))
    values = {"intercept": 1, "sex = male": table.sex == "male"}
    for term in terms.dropna(subset="low").itertuples():
        held = table[term.term.removeprefix("ln(").removesuffix(")")].clip(term.low, term.high)
        values[term.term] = np.log(held) if "ln(" in term.term else held
    score = sum(values[term.term] * term.coefficient for term in terms.itertuples())
    np.testing.assert_allclose(1 / (1 + np.exp(-score)), result.model.predict(table).risk, 1e-9)


def test_the_regression_has_figures_of_its_own_whichever_model_is_saved():
    table = simulate.patients()
    alone = analysed(table, models=["spline"])
    assert alone.regression.model is alone.model
    assert "equation.workup" not in alone.files()
    for other in (analysed(table, models=["nb"]), analysed(table, models=["vote", "spline"])):
        assert printed(other) == printed(alone)
        assert other.regression.model.card.headline == alone.model.card.headline
        assert other.regression.model.card.headline != other.model.card.headline
        assert f"{alone.model.card.headline}" in other.regression.lead
        assert "equation.workup" in other.files()


def test_the_files_say_what_each_symbol_is():
    table = awkward()
    table["outcome"] = np.where(table.outcome == "No", 0, 1 + (table.age < 70))
    result = analysed(table, ordinal="pain=none,mild,severe", outcome_kind="classes")
    terms, levels, link = (block.data for block in blocks(result) if isinstance(block, Table))
    assert list(terms.filter(like="coefficient")) == [
        f"coefficient in score{k + 1} (outcome = {k})" for k in range(3)
    ]
    assert "mild = 1" in terms.set_index("term").meaning["pain"]
    assert ["pain", "mild", "mild"] in levels.to_numpy().tolist()
    assert link.set_index("symbol").meaning["result1"] == "outcome = 0"
