"""Small models of simulated patients, each fitted once, and a server to put them behind."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import uvicorn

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
    return workup.run(table, target, **quick, **options).model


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
def served(model, access=None):
    """The address of a real server on a free port of 127.0.0.1."""
    listener, address = listen("127.0.0.1", 0)
    server = uvicorn.Server(uvicorn.Config(create_app(model, access), log_config=None, ws="none"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()
