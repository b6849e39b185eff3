"""The models of a time to an event that can be asked for by name."""

from dataclasses import replace

from workup.models.family import Family
from workup.models.regression.families import PENALTIES, ridge, spline_and_lasso
from workup.outcomes.time import families

_REGRESSIONS = {
    "cox": Family("Cox regression", ridge, 0.004, PENALTIES),
    **spline_and_lasso("Cox regression"),
}

FAMILIES = {
    "dummy": Family("Average risk only", families.average_risk, 0.0005),
    **{name: replace(f, learn=families.WithCut(f.learn)) for name, f in _REGRESSIONS.items()},
}
VOTERS = ("cox", "spline")
