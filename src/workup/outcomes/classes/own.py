"""A user's own scikit-learn classifier."""

from dataclasses import replace
from functools import partial
from typing import Any

from workup.core.errors import OptionError
from workup.core.protocols import Learner
from workup.core.resampling import inner_folds
from workup.models.family import FittedFamily, Training
from workup.models.own import own_learner
from workup.outcomes.classes.families.margins import with_probabilities
from workup.outcomes.classes.families.simple import Estimator, fit


def own_classifier(name: str, estimator: Any, *, scaled: bool = True) -> Learner:
    from sklearn.base import is_classifier

    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise OptionError(
            f"The model {name!r} is not a scikit-learn classifier.",
            hint="Give a name from the catalogue, or an instance such as LogisticRegression().",
        )
    return own_learner(name, estimator, _learn, scaled=scaled)


def _learn(data: Training, *, estimator: Any = None) -> FittedFamily:
    data = replace(data, z=data.z.copy())  # The fold's models share these rows.
    if not hasattr(estimator, "predict_proba"):
        return with_probabilities(partial(_seeded, estimator, data.seed), data)
    model, cohort = _seeded(estimator, data.seed), data.cohort
    if "cv" in model.get_params(deep=False) and cohort.patients < len(cohort):
        count = model.cv if isinstance(model.cv, int) else getattr(model.cv, "n_splits", 5)
        model.set_params(cv=[(f.train, f.test) for f in inner_folds(cohort, count, data.seed)])
    return Estimator(fit(model, data.z, data.y, data.weights))


def _seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, in which every step and splitter that has no seed gets this one."""
    from sklearn.base import clone

    copy = clone(estimator)
    for part in (copy, *copy.get_params().values()):
        if getattr(part, "random_state", 0) is None:
            part.random_state = seed
    return copy
