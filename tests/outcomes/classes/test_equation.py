"""The printed equation, followed by hand."""

import re

import numpy as np
import pandas as pd
import pytest

from tests import simulate
from tests.runs import analysed, awkward, studied
from workup.report.sections import paper


def term_by_hand(line, patient):
    """Follows one printed line, and nothing but its words."""
    absent = r"not measured(?: \(or given as (?P<code>[\d.]+)\))?"
    if said := re.fullmatch(rf"1 if (?P<name>\w+) is {absent}, else 0", line):
        value = patient[said["name"]]
        return float(pd.isna(value) or value == float(said["code"] or "nan"))
    level = r"1 if (?P<category>\w+) is (?P<level>\w+), else 0"
    number = r"(?P<ln>ln\()?(?P<name>\w+)(?: \[(?P<ranks>.+)\])?, held within (?P<low>\S+) and (?P<high>[\d.]+)\)?"  # noqa: E501
    said = re.fullmatch(rf"(?:{level}|{number}); (?P<fill>\S+) if {absent}", line)
    value = patient[said["category"] or said["name"]]
    if pd.isna(value) or value == float(said["code"] or "nan"):
        return float(said["fill"])
    if said["level"]:
        return float(value == said["level"])
    if said["ranks"]:
        value = dict(pair.split(" = ") for pair in said["ranks"].split(", "))[value]
    held = min(max(float(value), float(said["low"])), float(said["high"]))
    return np.log(held) if said["ln"] else held


def printed(evidence):
    """The equation as the page has it: its terms, then its arithmetic."""
    text, _ = evidence.regression.blocks[-1].blocks
    return text.text.split("\n\n")


def by_hand(terms, arithmetic, patient):
    known = {"exp": np.exp, "ln": np.log}
    for line in terms.splitlines():
        symbol, words = line.split(" = ", 1)
        known[symbol] = term_by_hand(words, patient)
    exec(arithmetic.replace("\n    ", " "), known)  # A long sum is wrapped.
    return [value for name, value in known.items() if name.startswith("risk")]


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        (2, {"recalibrate": True, "prevalence": 0.05}),
        (2, {"tune": True, "screen": 4}),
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
    result = analysed(table, ordinal="pain=none,mild,severe", **options)
    terms, arithmetic = printed(result.evidence)
    if "screen" not in options:
        assert all(
            part in terms for part in ("ln(crp", "given as 0", "mild = 1", "smoker is never")
        )
    risks = result.model.predict(new).filter(regex="^risk(?!_low|_high)")
    ours = [by_hand(terms, arithmetic, patient) for _, patient in new.iterrows()]
    np.testing.assert_allclose(ours, risks, atol=1e-5)


def test_the_equation_is_lrs_when_another_model_is_saved():
    table = simulate.patients()
    alone = studied(table)
    beside = studied(table, models=["vote", "lr"], vote=["lr", "nb"])
    absent = studied(table, models=["nb"])
    assert printed(alone) == printed(beside) == printed(absent)
    assert "not compared" in paper.regression(absent).lead
    assert "not compared" not in paper.regression(beside).lead
