"""The settings that tuning tries. None is the default, which follows the size of the table."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from workup.core.protocols import Recipe
from workup.models.catalogue import FAMILIES
from workup.models.learner import Learner
from workup.models.wrappers import core_of

Settings = dict[str, Any]
Grid = Mapping[str, Sequence[Any]]
"""Values by setting; every combination is tried."""

_TREES = (50, 100, 200)
_DEPTHS = (None, 20, 10, 5, 3)
_RATES = (0.01, 0.1, 0.2)
_CRITERIA = ("gini", "entropy")

SPACES: dict[str, tuple[Grid, ...]] = {
    "lr": ({"C": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)},),
    "ridge": ({"penalty": (0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)},),
    "lda": ({"shrinkage": (0.001, 0.03, 0.1, 0.3, 0.6, 0.9)},),
    "qda": ({"shrinkage": (0.01, 0.1, 0.3, 0.6, 0.9)},),
    "nb": ({"smoothing": (1e-6, 0.001, 0.1, 1.0, 10.0)},),
    "knn": (
        {
            "neighbours": (3, 5, 7, 11, 15, 25, 41, 75),
            "weighting": ("uniform", "distance"),
            "metric": ("euclidean", "manhattan"),
        },
    ),
    "svm": ({"C": (0.001, 0.01, 0.1, 1.0, 10.0)},),
    "svm-rbf": (
        {"C": (0.1, 1.0, 10.0), "gamma": ("scale", 0.01, 0.1, 0.5, 1.0)},
        {"C": (0.1, 1.0, 10.0), "kernel": ("linear",)},
    ),
    "dt": ({"depth": (None, 6, 4, 3, 2), "leaf": (None, 5, 25), "criterion": _CRITERIA},),
    "rf": ({"trees": _TREES, "depth": _DEPTHS, "criterion": _CRITERIA},),
    "et": ({"trees": _TREES, "depth": _DEPTHS, "column_share": (None, 1.0)},),
    "ada": ({"trees": (10, 25, *_TREES), "rate": (0.1, 0.4, 1.0)},),
    "gbc": ({"trees": (25, *_TREES, 300), "depth": (1, 3, 5), "rate": (None, 0.1)},),
    "xgb": ({"trees": (25, *_TREES), "depth": (2, 3, 5, 7), "rate": _RATES},),
    "lightgbm": ({"trees": (25, *_TREES), "leaves": (None, 4, 31), "rate": (None, 0.1)},),
    "mlp": ({"units": (8, 32, 100), "penalty": (0.3, 3.0, 10.0, 30.0)},),
}


def candidates(recipe: Recipe, grids: Sequence[Grid] = ()) -> list[Settings]:
    """The changes to try, starting with none. `grids` take the place of the model's own space."""
    found: list[Settings] = [{}]
    for grid in grids or _space(core_of(recipe)):
        for values in product(*grid.values()):
            if (settings := dict(zip(grid, values, strict=True))) not in found:
                found.append(settings)
    return found


def _space(model: Any) -> list[Grid]:
    """A network brings its own. What the user has set on a model is not searched."""
    if not isinstance(model, Learner):
        return [getattr(model, "space", {})]
    return [
        {setting: values for setting, values in grid.items() if setting not in model.settings}
        for name, family in FAMILIES.items()
        if family == model.family
        for grid in SPACES.get(name, ())
    ]
