"""`summary.json` and the report's text of several kinds of run, against the stored ones.

A change that means to move a figure or a sentence stores them anew, and shows the difference in
its commit: WORKUP_SNAPSHOTS=write pytest tests/snapshots
"""

import json
import os
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workup
from tests.outcomes.time.followed import table as followed
from tests.simulate import patients

STORED = Path(__file__).parent / "stored"
NUMBER = re.compile(r"[−+-]?\d[\d,]*\.?\d*")
FEW = {"models": "lr,dt,nb", "effort": "quick"}


def clinic(n=360, seed=0):
    """With gaps, sites, dates of entry and an existing score."""
    table, rng = patients(n, seed), np.random.default_rng(seed + 100)
    return table.assign(
        bmi=table.bmi.mask(rng.random(n) < 0.1),
        hospital=rng.choice(["north", "south", "west"], n),
        entered=pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 1500, n), "D"),
        score=(table.age // 10 + rng.integers(0, 3, n)),
    )


def three_classes(n=300, seed=1):
    table = clinic(n, seed).drop(columns=["entered", "score"])
    severity = table.glucose + table.age + np.random.default_rng(seed).normal(0, 15, n)
    return table.assign(outcome=pd.qcut(severity, [0, 0.5, 0.8, 1], ["mild", "moderate", "severe"]))


def number(n=300, seed=1):
    table = patients(n, seed)
    error = np.random.default_rng(seed).normal(0, 15, n)
    return table.assign(outcome=(table.glucose + table.age + error).round(1))


def visits():
    first = patients(120, seed=2)
    again = first.head(60).assign(glucose=lambda t: t.glucose + 3, crp=lambda t: t.crp * 1.5)
    return pd.concat([first, again], ignore_index=True)


def noise():
    table = patients(80, seed=3)
    return table.assign(outcome=np.random.default_rng(3).permutation(table.outcome))


def run(table, **options):
    return workup.run(table, "outcome", jobs=1, **options)


RUNS = {
    "every-study": lambda: run(
        clinic().drop(columns=["hospital", "entered", "score"]),
        models="vote,lr,dt,dummy",
        effort="quick",
    ),
    "validated": lambda: run(
        clinic(),
        external=clinic(200, seed=7).assign(glucose=lambda t: t.glucose + 15),
        time="entered",
        site="hospital",
        subgroup=["sex", "age"],
        baseline="score",
        studies="sizes,score",
        **FEW,
    ),
    "three-classes": lambda: run(
        three_classes(),
        external=three_classes(150, seed=5),
        site="hospital",
        subgroup="sex",
        outcome_kind="classes",
        **FEW,
    ),
    "ordered": lambda: run(three_classes(), subgroup="sex", studies="sizes,score", **FEW),
    "number": lambda: run(
        number(), external=number(150, seed=5), models="linear,gbc", effort="quick"
    ),
    "competing-events": lambda: run(
        followed(400, competing=True).rename(columns={"status": "outcome"}),
        positive="relapsed",
        competing="died",
        followup="years",
        models="cox,gbc",
        effort="quick",
    ),
    "case-control": lambda: run(
        visits(),
        prevalence=0.05,
        sensitivity=0.9,
        recalibrate=True,
        tune=True,
        screen=4,
        studies="stress",
        stress_kinds="flip-labels,noise",
        models="lr,nb",
        effort="quick",
    ),
    "no-signal": lambda: run(noise(), holdout=0.3, **FEW),
    "saved-model": lambda: workup.validate(
        run(patients(), studies="compare", **FEW).model, patients(150, seed=4), subgroup="sex"
    ),
}


def text_of(html):
    """A line for each paragraph and each row of a table, without times and versions."""
    html = re.sub(r"(?s)<(style|script)>.*?</\1>", "", html)
    html = re.sub(r'(?s)<figure id="table-(models-fit|versions)".*?</figure>', "", html)
    html = re.sub(r"(?<=workup )\d[\w.]*\d|(?<=Python )[\d.]*\d|(?<=learn )[\d.]*\d", "…", html)
    lines = unescape(re.sub(r"<[^>]*>", "", re.sub(r"</(t[dh]|li|dt)>", " | ", html))).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {path: len(value)} | {
        place: leaf for key, item in items for place, leaf in flat(item, f"{path}/{key}").items()
    }


def reads_alike(line, stored):
    """Another processor may round a last digit the other way."""
    numbers = zip(NUMBER.findall(line), NUMBER.findall(stored), strict=False)

    def digits(number):
        return int(re.sub(r"[^\d-]", "", number.replace("−", "-")))

    return NUMBER.sub("#", line) == NUMBER.sub("#", stored) and all(
        a == b or ("." in b and abs(digits(a) - digits(b)) <= 1) for a, b in numbers
    )


@pytest.mark.parametrize("name", RUNS)
def test_a_run_gives_the_stored_figures_and_words(name, tmp_path, undrawn):
    result = RUNS[name]()
    result.report(tmp_path / "report.html")
    lines = text_of((tmp_path / "report.html").read_text(encoding="utf-8"))
    summary = {key: part for key, part in result.summary().items() if key != "provenance"}
    figures, words = STORED / f"{name}.json", STORED / f"{name}.txt"
    if os.environ.get("WORKUP_SNAPSHOTS") == "write":
        figures.write_text(json.dumps(summary, indent=0, ensure_ascii=False), encoding="utf-8")
        words.write_text("\n".join(lines), encoding="utf-8")
    stored = flat(json.loads(figures.read_text(encoding="utf-8")))
    assert flat(summary) == pytest.approx(stored, abs=1e-4)
    pairs = zip(lines, words.read_text(encoding="utf-8").splitlines(), strict=True)
    assert [pair for pair in pairs if not reads_alike(*pair)] == []
