"""The models of a number that can be asked for by name, and a user's own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.errors import OptionError
from workup.core.protocols import Learner
from workup.models.family import Family, FittedFamily, Grid, Training
from workup.models.own import own_learner, unfitted
from workup.models.pooling import pooled
from workup.models.regression import families
from workup.models.regression.families import Pairs, Regression, regression, spline_and_lasso
from workup.models.trees.boosters import Boosters, boosted
from workup.models.trees.forests import BINNED, EXACT_SPLIT_ROWS, bagged, randomised
from workup.outcomes.classes.families.paths import BOOSTING
from workup.outcomes.classes.families.simple import Constant, fit, own_weights


def mean(data: Training) -> Constant:
    return Constant(np.average(data.y, weights=data.weights, keepdims=True))


def lasso(data: Training, *, penalty: float | None = None, interactions: Pairs = ()) -> Regression:
    """Fitted in standard deviations of the outcome, so that a penalty suits any unit."""
    unit = data.y.std()
    line = families.lasso(
        replace(data, y=data.y / unit), penalty=penalty, interactions=interactions
    )
    return replace(line, coefficients=line.coefficients * unit, intercept=line.intercept * unit)


def _pooled(data: Training) -> Training:
    """With outcomes that each stand for five patients, so that no leaf holds one patient's."""
    return replace(data, y=pooled(data.y[:, None], data.cohort.patient))


def random_forest(
    data: Training,
    *,
    trees: int | None = None,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float = 0.5,
) -> FittedFamily:
    from sklearn.tree import DecisionTreeRegressor

    return bagged(
        _pooled(data), DecisionTreeRegressor(), trees, depth, leaf, _few(data, column_share)
    )


def extra_trees(
    data: Training,
    *,
    trees: int | None = None,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float | None = None,
) -> FittedFamily:
    share = column_share or (1.0 if data.cohort.real_rows > EXACT_SPLIT_ROWS else 0.7)
    return randomised(_pooled(data), trees, depth, leaf, _few(data, share))


def _few(data: Training, share: float) -> float:
    """A split weighs at most 100 columns, and at least one."""
    width = data.z.shape[1]
    return float(np.clip(share, 1 / width, max(100 / width, width**-0.5)))


def gradient_boosting(
    data: Training, *, trees: int = 75, depth: int = 3, rate: float | None = None, leaf: int = 5
) -> Boosters:
    booster = boosted(data, _pooled(data).y[:, 0], trees, depth, rate, leaf, objective="l2")
    return Boosters((booster,), trees)


FOREST_GRID: tuple[Grid] = ({"leaf": (None, 10, 25), "column_share": (0.3, 0.6, 1.0)},)
BOOSTING_GRID: tuple[Grid] = (
    {"trees": (25, 50, 100, 200, 400), "depth": (1, 3, 5), "rate": (None, 0.1)},
)
_SHARED = spline_and_lasso("linear regression")
FAMILIES = {
    "dummy": Family("Mean only", mean, 0.0005, linear=True),
    "linear": regression("Linear regression", families.ridge),
    "spline": _SHARED["spline"],
    "lasso": replace(_SHARED["lasso"], learn=lasso),
    "rf": Family("Random forest", random_forest, 0.06, FOREST_GRID, approximate_above=BINNED),
    "et": Family("Extra trees", extra_trees, 0.04, FOREST_GRID, approximate_above=BINNED),
    "gbc": Family("Gradient boosting", gradient_boosting, 0.007, BOOSTING_GRID, BOOSTING),
}
VOTERS = ("spline", "rf", "et", "gbc")


@dataclass(frozen=True, eq=False)
class Regressor(FittedFamily):
    """A fitted scikit-learn regressor."""

    estimator: Any

    def predict(self, z: Floats) -> Floats:
        return np.asarray(self.estimator.predict(z), dtype=np.float64).reshape(len(z), 1)

    def weights(self) -> Floats | None:
        return own_weights(self.estimator)


def own_regressor(name: str, estimator: Any) -> Learner:
    from sklearn.base import is_regressor

    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
    ):
        raise OptionError(
            f"The outcome is a number, and the model {name!r} is not a scikit-learn regressor.",
            hint="Give a name from the catalogue, or an instance such as Ridge().",
        )
    return own_learner(name, estimator, _learn)


def _learn(data: Training, *, estimator: Any = None) -> Regressor:
    """The fold's models share its rows, so it is given copies."""
    model = unfitted(estimator, data.cohort, data.seed)
    return Regressor(fit(model, data.z.copy(), data.y.copy(), data.weights))
