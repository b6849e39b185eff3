"""A user's own scikit-learn classifier."""

from dataclasses import replace
from functools import partial
from typing import Any

from workup.core.errors import OptionError
from workup.core.protocols import Learner
from workup.models.family import FittedFamily, Training
from workup.models.own import own_learner, seeded, unfitted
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
    return own_learner(name, estimator, learn_classes, scaled=scaled)


def learn_classes(data: Training, *, estimator: Any = None) -> FittedFamily:
    data = replace(data, z=data.z.copy())  # The fold's models share these rows.
    if not hasattr(estimator, "predict_proba"):
        return with_probabilities(partial(seeded, estimator, data.seed), data)
    model = unfitted(estimator, data.cohort, data.seed)
    return Estimator(fit(model, data.z, data.y, data.weights))
