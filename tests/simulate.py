"""Simulated patients whose true risk is known."""

import numpy as np
import pandas as pd

from workup.core.cohort import Cohort
from workup.core.schema import Column, Schema
from workup.outcomes.classes.outcome import Classes


def patients(n=300, seed=0):
    """A table as a clinic might keep it. The outcome ignores `sex` and `crp`."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "patient": [f"P{seed}-{i:05}" for i in range(n)],
            "age": rng.integers(35, 90, n),
            "sex": rng.choice(["female", "male"], n),
            "bmi": rng.normal(26, 4, n).round(1),
            "glucose": rng.normal(115, 20, n).round(),
            "crp": rng.lognormal(1.5, 0.7, n).round(1),
            "smoker": rng.choice(["never", "former", "current"], n, p=[0.45, 0.3, 0.25]),
        }
    )
    score = (
        -0.9
        + (table.age - 62) / 25
        + (table.glucose - 115) / 18
        + (table.bmi - 26) / 10
        + (table.smoker == "current")
    )
    return table.assign(outcome=np.where(rng.logistic(size=n) < score, "Yes", "No"))


def cohort(n=200, classes=2, gaps=0.05, signal=1.5, seed=0):
    """Four numbers and a category. The outcome depends on `a`, less on `b` and `kind`."""
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=(n, 4)), rng.integers(0, 3, n)])
    score = signal * (x[:, 0] + 0.5 * x[:, 1] + 0.5 * (x[:, 4] == 2)) + rng.logistic(size=n)
    y = np.digitize(score, np.quantile(score, np.linspace(0, 1, classes + 1)[1:-1] + 0.05))
    x[rng.random(x.shape) < gaps] = np.nan
    columns = (
        *(Column(name, low=-3, high=3) for name in "abcd"),
        Column("kind", "category", ("x", "y", "z")),
    )
    labels = ("no", "yes") if classes == 2 else tuple(f"class {k}" for k in range(classes))
    return Cohort(Schema(columns, Classes("outcome", labels)), x, y, np.arange(n))
