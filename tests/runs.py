"""Small runs of logistic regression, without the further studies, and a table for them."""

import numpy as np

from tests import simulate
from workup.api.analysis import Analysis
from workup.core.options import Options
from workup.engine import Engine

USUAL = {"target": "outcome", "models": ["lr"], "effort": "quick", "studies": ["compare"]}
STABILITY = {"studies": ["stability"]}


def awkward(n=300, seed=0):
    """With gaps, a code for a gap, a skewed number and an ordered category."""
    table, rng = simulate.patients(n, seed), np.random.default_rng(seed)
    table["pain"] = rng.choice(["none", "mild", "severe"], n)
    for name in ("bmi", "crp", "smoker", "sex", "pain"):
        table.loc[rng.random(n) < 0.08, name] = None
    table.loc[rng.random(n) < 0.05, "glucose"] = 0
    return table


def planned(table, **given):
    """Nothing is fitted yet."""
    return Analysis(table, Options(**USUAL | given))


def analysed(table, **given):
    return planned(table, **given).run(Engine())


def studied(table, **given):
    return analysed(table, **given).evidence
