"""Small models of simulated patients, each fitted once, and a server to put them behind."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

import workup
from tests import simulate
from workup.predictor.model import RiskRange
from workup.serve import create_app, listen

TOKEN = "a-token-for-these-tests"
PATIENT = {"age": 71, "sex": "male", "bmi": 31.5, "glucose": 133, "crp": 4.2, "smoker": "current"}
MARKUP = "<img src=x onerror=alert(1)>"
HOSTILE = {"age": "<script>alert(1)</script>", "bmi": "=1+1", "glucose": '$x$ "&{{7*7}}'}
HOSTILE |= {"crp": "__proto__", "smoker": MARKUP, "sex": "../" + "long_name" * 12}


def fitted(table, target="outcome", **options):
    quick = {"studies": ["compare"], "effort": "quick", "models": ["lr"], "jobs": 1}
    return workup.run(table, target, **quick | options).model


@cache
def plain():
    model = fitted(simulate.patients(), labels={"glucose": "Glucose"}, units={"glucose": "mg/dL"})
    return replace(model, range=None)


def with_range():
    levels = np.array([0, 0.5, 1])
    return replace(plain(), range=RiskRange(levels, levels - 0.1, levels + 0.05))


@cache
def graded():
    table = simulate.patients()
    score = table.glucose + np.random.default_rng(0).normal(0, 15, len(table))
    outcome = pd.qcut(score, 3, ["low", "medium", "high"])
    return fitted(table.assign(outcome=outcome), outcome_kind="classes")


def followed_table(n=300, seed=0):
    """Older patients, and those with more glucose, relapse sooner. Anyone may die first."""
    table, rng = simulate.patients(n, seed).drop(columns="outcome"), np.random.default_rng(seed)
    hazard = 0.12 * np.exp((table.age - 62) / 20 + (table.glucose - 115) / 20)
    ends = np.column_stack([rng.uniform(3, 12, n), rng.exponential([1 / hazard, [20] * n]).T])
    state = np.array(["alive", "relapsed", "died"])[ends.argmin(axis=1)]
    return table.assign(years=ends.min(axis=1).round(2) + 0.01, outcome=state)


@cache
def timed():
    table = followed_table().replace({"died": "alive"})
    return fitted(table, positive="relapsed", followup="years", horizon=[5, 2], models=["cox"])


@cache
def competing():
    events = {"positive": "relapsed", "competing": "died"}
    return fitted(followed_table(), **events, followup="years", horizon=5, models=["cox"])


def _severity(table):
    return table.glucose + table.age + np.random.default_rng(0).normal(0, 15, len(table))


@cache
def measured():
    table = simulate.patients()
    table["outcome"] = (150 - _severity(table) / 2).round(1)
    named = {"labels": {"outcome": "eGFR"}, "units": {"outcome": "mL/min"}}
    return fitted(table, **named, models=["linear"])


@cache
def staged():
    table = simulate.patients()
    return fitted(table.assign(outcome=pd.qcut(_severity(table), 4, ["I", "II", "III", "IV"])))


KINDS = {
    "two classes": plain,
    "three classes": graded,
    "a time": timed,
    "competing events": competing,
    "a number": measured,
    "ordered classes": staged,
}
THERAPIES = [f"Chemotherapy followed by radiotherapy and then {last}" for last in ("A", "B")]


def ward_table():
    table, rng = simulate.patients(400), np.random.default_rng(2)
    return table.assign(
        therapy=rng.choice(THERAPIES, len(table)),
        ward=rng.choice(["medical", "surgical"], len(table), p=[0.9, 0.1]),
    )


@cache
def restricted():
    """With long categories, a rule on a predictor, and one on a column that is none."""
    return fitted(ward_table(), include=["age >= 40", "ward = medical"], labels={"age": "Age now"})


@cache
def noise():
    table = simulate.patients(200)
    return fitted(table.assign(outcome=np.random.default_rng(0).permutation(table.outcome)))


@cache
def failing_elsewhere():
    new = simulate.patients(300, seed=1)
    new["outcome"] = np.random.default_rng(0).permutation(new.outcome)
    return fitted(simulate.patients(600), external=new)


def hostile_table():
    table = simulate.patients(150).replace({"smoker": {"former": "</select><b>x"}})
    outcome = table.outcome.map({"Yes": "<i>ill</i>", "No": "well"})
    return table.assign(outcome=outcome).rename(columns=HOSTILE | {"outcome": "</title><u>y"})


@cache
def hostile():
    return fitted(hostile_table(), "</title><u>y", positive="<i>ill</i>")


def unusual_table():
    """A date, a box that is ticked or left empty, and gaps."""
    table, rng = simulate.patients(), np.random.default_rng(1)
    days = pd.to_timedelta(rng.integers(0, 900, len(table)), "D")
    return table.assign(
        seen=(pd.Timestamp("2020-01-01") + days).strftime("%Y-%m-%d"),
        cough=rng.choice(["x", ""], len(table)),
        crp=table.crp.mask(rng.random(len(table)) < 0.2),
    )


@cache
def unusual():
    return fitted(unusual_table(), keep=["seen"])


@contextmanager
def served(model, access=None, prefix=""):
    """The address of a real server on a free port of 127.0.0.1."""
    listener, address = listen("127.0.0.1", 0)
    app = create_app(model, access)
    if prefix:
        app, address = Starlette(routes=[Mount(f"/{prefix}", app)]), f"{address}{prefix}/"
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()
