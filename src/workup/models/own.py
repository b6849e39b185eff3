"""A user's own scikit-learn classifier or pipeline as a recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints, seed_for
from workup.core.errors import OptionError
from workup.core.protocols import Fitted, Job, Recipe
from workup.core.schema import Schema
from workup.models.families.margins import with_probabilities
from workup.models.families.simple import Estimator, fit
from workup.models.learner import Classifier, Family, Learner, Training

COST = 0.2
READS_COLUMNS = {
    "ColumnTransformer",
    "OneHotEncoder",
    "OrdinalEncoder",
    "TableVectorizer",
    "TargetEncoder",
}
"""A pipeline with one of these steps encodes for itself, so it is given the user's own columns."""


def own_recipe(name: str, estimator: Any, *, scaled: bool = True) -> Recipe:
    from sklearn.base import is_classifier

    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise OptionError(
            f"The model {name!r} is not a scikit-learn classifier.",
            hint="Give a name from the catalogue, or an instance such as LogisticRegression().",
        )
    if READS_COLUMNS & {type(part).__name__ for part in estimator.get_params().values()}:
        return OnRawColumns(name, estimator)
    family = Family(type(estimator).__name__, _learn, COST)
    return Learner(name, family, {"estimator": estimator}, scaled)


def _learn(data: Training, *, estimator: Any = None) -> Classifier:
    from sklearn.base import clone

    def fresh() -> Any:
        copy = clone(estimator)
        unseeded = [k for k, v in copy.get_params().items() if "random_state" in k and v is None]
        return copy.set_params(**dict.fromkeys(unseeded, data.seed))

    if hasattr(estimator, "predict_proba"):
        return Estimator(fit(fresh(), data.z, data.y, data.weights))
    return with_probabilities(fresh, data)


@dataclass(frozen=True, eq=False)
class RawPipeline(Fitted):
    schema: Schema
    classifier: Classifier
    seen: Ints

    def risk(self, x: Floats) -> Floats:
        risk = np.zeros((len(x), len(self.schema.classes)))
        risk[:, self.seen] = self.classifier.proba(self.schema.frame(x))
        return risk


@dataclass(frozen=True)
class OnRawColumns:
    name: str
    estimator: Any
    stacks = False

    def seconds(self, rows: int, columns: int) -> float:
        return COST * max(1, rows / 1000)

    def fit_many(self, jobs: Sequence[Job]) -> list[RawPipeline]:
        return [self._fit(job) for job in jobs]

    def _fit(self, job: Job) -> RawPipeline:
        train = job.train
        seen, y = np.unique(train.y, return_inverse=True)
        frame = train.schema.frame(train.x)
        data = Training(frame, y, len(seen), train, seed_for(job.seed, self.name))
        return RawPipeline(train.schema, _learn(data, estimator=self.estimator), seen)
