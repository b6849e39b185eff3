"""The models of a time to an event that can be asked for by name."""

from dataclasses import replace

from workup.models.family import Family
from workup.models.regression.families import regression, ridge, spline_and_lasso
from workup.outcomes.time import families, trees

_REGRESSIONS = {"cox": regression("Cox regression", ridge), **spline_and_lasso("Cox regression")}
_FOREST = ({"leaf": (None, 5, 40), "column_share": (0.3, 0.6, 1.0)},)
_BOOSTING = ({"depth": (1, 3, 5), "rate": (None, 0.05, 0.3)},)

FAMILIES = {
    "dummy": Family("Average risk only", families.average_risk, 0.0005, linear=True),
    **{name: replace(f, learn=families.WithCut(f.learn)) for name, f in _REGRESSIONS.items()},
    "rf": Family("Random survival forest", trees.random_forest, 0.035, _FOREST),
    "et": Family("Extra survival trees", trees.extra_trees, 0.03, _FOREST),
    "gbc": Family("Cox gradient boosting", trees.gradient_boosting, 0.03, _BOOSTING),
}
VOTERS = ("cox", "spline", "rf", "et", "gbc")
