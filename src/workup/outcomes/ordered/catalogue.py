"""The models of ordered classes that can be asked for by name, and a user's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.errors import OptionError
from workup.core.protocols import Learner
from workup.models.family import Family, FittedFamily, Training
from workup.models.own import own_learner
from workup.models.regression.families import regression, ridge, spline_and_lasso
from workup.models.trees.arrays import Trees
from workup.models.trees.boosters import Boosters, boosted
from workup.models.trees.forests import BINNED, bagged, randomised
from workup.outcomes.classes import catalogue as classes
from workup.outcomes.classes.families.paths import BOOSTING
from workup.outcomes.classes.families.simple import Constant
from workup.outcomes.classes.own import learn_classes
from workup.outcomes.number.catalogue import BOOSTING_GRID
from workup.outcomes.ordered.levels import from_cuts, reached


def _reached(data: Training) -> Floats:
    return reached(data.y, len(data.cohort.schema.outcome.labels))


def frequencies(data: Training) -> Constant:
    return Constant(from_cuts(np.average(_reached(data), 0, data.weights, keepdims=True))[0])


@dataclass(frozen=True, eq=False)
class AtEachCut(FittedFamily):
    """Trees that give the risk of each level or higher. Where two risks cross, they are swapped."""

    trees: Trees | Boosters

    def first(self, trees: int) -> Self:
        return replace(self, trees=self.trees.first(trees))

    @property
    def deals_draws(self) -> bool:
        return self.trees.deals_draws

    def predict(self, z: Floats) -> Floats:
        return from_cuts(-np.sort(-self.trees.predict(z).clip(0, 1), axis=1))

    def weights(self) -> Floats:
        return self.trees.weights()


def random_forest(
    data: Training,
    *,
    trees: int | None = None,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float | None = None,
) -> AtEachCut:
    from sklearn.tree import DecisionTreeRegressor

    rows = replace(data, y=_reached(data))
    return AtEachCut(bagged(rows, DecisionTreeRegressor(), trees, depth, leaf, column_share))


def extra_trees(
    data: Training,
    *,
    trees: int | None = None,
    depth: int | None = None,
    leaf: int | None = None,
    column_share: float | None = None,
) -> AtEachCut:
    return AtEachCut(randomised(replace(data, y=_reached(data)), trees, depth, leaf, column_share))


def gradient_boosting(
    data: Training, *, trees: int = 50, depth: int = 3, rate: float | None = None, leaf: int = 10
) -> AtEachCut:
    cuts = _reached(data).T.copy()
    boosters = (boosted(data, cut, trees, depth, rate, leaf, objective="binary") for cut in cuts)
    return AtEachCut(Boosters(tuple(boosters), trees))


_FOREST = ({"leaf": (None, 10, 25), "column_share": (None, 0.6)},)
FAMILIES = {
    "dummy": Family("Frequencies only", frequencies, 0.0005, linear=True),
    "lr": regression("Proportional odds regression", ridge),
    **spline_and_lasso("proportional odds regression"),
    "rf": Family("Random forest", random_forest, 0.045, _FOREST, approximate_above=BINNED),
    "et": Family("Extra trees", extra_trees, 0.03, _FOREST, approximate_above=BINNED),
    "gbc": Family("Gradient boosting", gradient_boosting, 0.02, BOOSTING_GRID, BOOSTING),
}
VOTERS = ("lr", "spline", "rf", "et", "gbc")


@dataclass(frozen=True, eq=False)
class Unordered(FittedFamily):
    """A classifier that knows nothing of the order. It learned the levels that were `seen`."""

    classifier: FittedFamily
    seen: Ints
    levels: int

    def predict(self, z: Floats) -> Floats:
        return from_cuts((self.classifier.predict(z) @ reached(self.seen, self.levels)).clip(0, 1))

    def weights(self) -> Floats | None:
        return self.classifier.weights()


@dataclass(frozen=True)
class IgnoringOrder:
    """A classifier's `learn`, with the same settings."""

    learn: Callable[..., FittedFamily]

    @property
    def __kwdefaults__(self) -> dict[str, Any] | None:
        return self.learn.__kwdefaults__

    def __call__(self, data: Training, **settings: Any) -> Unordered:
        seen, y = np.unique(data.y, return_inverse=True)
        classifier = self.learn(replace(data, y=y, outputs=len(seen)), **settings)
        return Unordered(classifier, seen, len(data.cohort.schema.outcome.labels))


CLASSIFIERS = {
    name: replace(family, learn=IgnoringOrder(family.learn), path=None)
    for name, family in classes.FAMILIES.items()
    if name not in FAMILIES
}


def own_classifier_of_levels(name: str, estimator: Any) -> Learner:
    from sklearn.base import is_classifier

    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise OptionError(
            f"The model {name!r} is not a scikit-learn classifier.",
            hint="Give an instance such as LogisticRegression(). A regressor needs "
            "--outcome-kind number.",
        )
    return own_learner(name, estimator, _learn)


def _learn(data: Training, *, estimator: Any = None) -> Unordered:
    return IgnoringOrder(learn_classes)(data, estimator=estimator)
