"""A user's own scikit-learn estimator or pipeline as a learner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints, seed_for
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.protocols import Blend, Fitted, Job, Learner
from workup.core.resampling import inner_folds
from workup.core.schema import Schema
from workup.models.family import Family, FamilyLearner, FittedFamily, Training

Learn = Callable[..., FittedFamily]

COST = 0.2
READS_COLUMNS = {
    "ColumnTransformer",
    "OneHotEncoder",
    "OrdinalEncoder",
    "TableVectorizer",
    "TargetEncoder",
}
"""A pipeline with one of these steps encodes for itself, so it is given the user's own columns."""


def own_learner(name: str, estimator: Any, learn: Learn, *, scaled: bool = True) -> Learner:
    """`learn(training, estimator=estimator)` fits it, as the kind of outcome requires."""
    parts = {type(part).__name__ for part in (estimator, *estimator.get_params().values())}
    if "FrozenEstimator" in parts:
        raise OptionError(
            f"The model {name!r} holds a step that is already fitted, so it may have seen the "
            "held-out patients.",
            hint="Give it unfitted, or put its risks in a column and name that with --baseline.",
        )
    if _picks_by_position(estimator):
        raise OptionError(
            f"The model {name!r} picks columns by position, which shift as columns are set aside.",
            hint="Give its ColumnTransformer the columns' names.",
        )
    if parts & READS_COLUMNS:
        return OnRawColumns(name, estimator, learn)
    family = Family(f"Your own {type(estimator).__name__}", learn, COST)
    return FamilyLearner(name, family, {"estimator": estimator}, scaled)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, in which every step and splitter that has no seed gets this one."""
    from sklearn.base import clone

    copy = clone(estimator)
    for part in (copy, *copy.get_params().values()):
        if getattr(part, "random_state", 0) is None:
            part.random_state = seed
    return copy


def unfitted(estimator: Any, train: Cohort, seed: int) -> Any:
    """A seeded copy. Where patients repeat, a search gets folds by patient."""
    model = seeded(estimator, seed)
    if "cv" in model.get_params(deep=False) and train.patients < len(train):
        count = model.cv if isinstance(model.cv, int) else getattr(model.cv, "n_splits", 5)
        model.set_params(cv=[(f.train, f.test) for f in inner_folds(train, count, seed)])
    return model


def estimators_in(learner: Learner) -> list[Any]:
    """The user's own estimators in a learner without wrappers."""
    if isinstance(learner, Blend):
        return [estimator for member in learner.members for estimator in estimators_in(member)]
    if isinstance(learner, FamilyLearner) and "estimator" in learner.settings:
        return [learner.settings["estimator"]]
    return [learner.estimator] if isinstance(learner, OnRawColumns) else []


def hint_for(learner: Learner, failure: str) -> str:
    """What to try when a learner with the user's own estimator has failed in this way."""
    if "could not be sent" in failure or "pickle" in failure:
        return "Each fit gets a copy of your model, so leave out any lock, open file or connection."
    if isinstance(learner, OnRawColumns):
        return "Your own model is given the predictors with their gaps, and outcomes from 0."
    return (
        "Your own model is given standardised, unnamed columns and outcomes numbered from 0. "
        "If it needs your own columns, start it with a ColumnTransformer."
    )


def is_pipeline(estimator: Any) -> bool:
    from sklearn.pipeline import Pipeline

    return isinstance(estimator, Pipeline)


def _picks_by_position(estimator: Any) -> bool:
    first = estimator[0] if is_pipeline(estimator) else None
    picks = [columns for _, _, columns in getattr(first, "transformers", ())]
    items = [
        item for p in picks for item in ((p.start, p.stop) if isinstance(p, slice) else np.ravel(p))
    ]
    return any(isinstance(item, int | np.integer | np.bool_) for item in items)


@dataclass(frozen=True, eq=False)
class RawPipeline(Fitted):
    schema: Schema
    fitted: FittedFamily
    seen: Ints

    def predict(self, x: Floats) -> Floats:
        predicted = np.zeros((len(x), len(self.schema.outcome.outputs)))
        predicted[:, self.seen] = self.fitted.predict(self.schema.frame(x))
        return predicted


@dataclass(frozen=True)
class OnRawColumns:
    name: str
    estimator: Any
    learn: Learn
    stacks = False

    def seconds(self, rows: int, columns: int) -> float:
        return COST * max(1, rows / 1000)

    def fit_many(self, jobs: Sequence[Job]) -> list[RawPipeline]:
        return [self._fit(job) for job in jobs]

    def _fit(self, job: Job) -> RawPipeline:
        train = job.train
        seen, y = train.schema.outcome.learnable(train.y)
        frame = train.schema.frame(train.x)
        data = Training(frame, y, len(seen), train, seed_for(job.seed, self.name), train.weights)
        return RawPipeline(train.schema, self.learn(data, estimator=self.estimator), seen)
