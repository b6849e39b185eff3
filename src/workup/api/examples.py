"""A table for each kind of outcome, for `workup demo`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes

from workup.core.arrays import rng_for

PATIENTS = 800
SIMULATED = "These patients are simulated, so the results say nothing about medicine."


@dataclass(frozen=True)
class Example:
    name: str
    """Of its file, which the report quotes."""
    source: str
    table: Callable[[], pd.DataFrame]
    options: Mapping[str, Any] = field(default_factory=dict)


def _breast_cancer() -> pd.DataFrame:
    shipped = load_breast_cancer(as_frame=True)
    return pd.DataFrame(shipped.data.assign(diagnosis=shipped.target_names[shipped.target]))


def _diabetes() -> pd.DataFrame:
    shipped = load_diabetes(as_frame=True, scaled=False)
    names = {"s1": "cholesterol", "s2": "ldl", "s3": "hdl", "s4": "cholesterol_to_hdl"}
    names |= {"s5": "log_triglycerides", "s6": "glucose", "target": "progression"}
    return pd.DataFrame(shipped.frame.rename(columns=names))


def _relapse() -> pd.DataFrame:
    """Relapse, death without one, and a study that closes 2 to 10 years after each entry."""
    rng, n = rng_for("relapse"), PATIENTS
    age, size = rng.normal(63, 11, n).clip(30, 92), rng.lognormal(3.1, 0.45, n)
    grade, nodes = rng.choice(3, n, p=[0.2, 0.45, 0.35]), rng.negative_binomial(1, 0.3, n)
    albumin = rng.normal(41, 4, n) - (age - 63) / 10
    relapse = 0.025 * (size / 22) ** 0.9 * (1 + nodes) ** 0.6 * np.exp(0.45 * grade)
    death = 0.02 * np.exp((age - 63) / 12 - (albumin - 41) / 12)
    ends = np.column_stack(
        [rng.uniform(2, 10, n), rng.exponential(1 / relapse), rng.exponential(1 / death)]
    )
    return pd.DataFrame(
        {
            "age": age.round(),
            "sex": rng.choice(["female", "male"], n),
            "tumour_size": size.round(),
            "grade": np.array(["low", "intermediate", "high"])[grade],
            "positive_nodes": nodes,
            "albumin": np.where(rng.random(n) < 0.06, np.nan, albumin.round()),
            "years": np.ceil(100 * ends.min(axis=1)) / 100,
            "status": np.array(["alive", "relapsed", "died"])[ends.argmin(axis=1)],
        }
    )


def _disability() -> pd.DataFrame:
    """After a stroke, with proportional odds."""
    rng, n = rng_for("disability"), PATIENTS
    age, nihss = rng.normal(71, 12, n).clip(30, 98), rng.gamma(2.2, 4, n).clip(max=36)
    glucose, has_diabetes = rng.lognormal(1.9, 0.22, n), rng.random(n) < 0.22
    glucose *= np.where(has_diabetes, 1.35, 1)
    score = (age - 71) / 22 + (nihss - 9) / 5 + 1.2 * np.log(glucose / 7) + rng.logistic(size=n)
    levels = np.array(["none", "mild", "moderate", "severe"])
    return pd.DataFrame(
        {
            "age": age.round(),
            "sex": rng.choice(["female", "male"], n),
            "admission_nihss": nihss.round(),
            "glucose": np.where(rng.random(n) < 0.06, np.nan, glucose.round(1)),
            "systolic_bp": rng.normal(155, 24, n).round(),
            "diabetes": np.where(has_diabetes, "yes", "no"),
            "disability": levels[np.digitize(score, (-1.3, 0.2, 1.7))],
        }
    )


EXAMPLES = {
    "classes": Example(
        "breast-cancer",
        "The breast cancer table that scikit-learn ships (Wolberg, Street and Mangasarian).",
        _breast_cancer,
        {"target": "diagnosis", "positive": ("malignant",)},
    ),
    "time": Example(
        "simulated-relapse",
        SIMULATED,
        _relapse,
        {"target": "status", "positive": ("relapsed",), "competing": ("died",)}
        | {"followup": ("years",), "horizon": (5,)},
    ),
    "number": Example(
        "diabetes",
        "The diabetes table that scikit-learn ships (Efron et al. 2004).",
        _diabetes,
        {"target": "progression"},
    ),
    "ordered": Example("simulated-disability", SIMULATED, _disability, {"target": "disability"}),
}
"""By `--outcome-kind`."""
