"""Models that ask only for the predictors that they use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.protocols import Failure, Fitted, Job
from workup.core.schema import Schema
from workup.models.calibration import AtPrevalence, Recalibrated
from workup.models.family import Encoded, fit_linear
from workup.models.regression.families import Regression
from workup.models.screening import SelectedFeatures
from workup.models.tuning.search import TunedModel
from workup.models.vote import Voters
from workup.models.wrappers import AfterTransform, Wrapper


def used_by(model: Fitted, schema: Schema) -> list[str]:
    """The predictors that it reads, in the order of the `schema` that it was trained on."""
    match model:
        case AfterTransform(transform=SelectedFeatures() as kept):
            return used_by(model.model, kept.schema)
        case TunedModel() | Recalibrated() | AtPrevalence():
            return used_by(model.model, schema)
        case Voters(members=members):
            used = {name for member in members for name in used_by(member, schema)}
            return [name for name in schema.names if name in used]
    return schema.names


def importances_of(model: Fitted, schema: Schema) -> Floats | None:
    """Its own, for every predictor of the `schema`: one that it has dropped has none."""
    match model:
        case AfterTransform(transform=SelectedFeatures() as kept):
            if (own := importances_of(model.model, kept.schema)) is None:
                return None
            return np.bincount(kept.places, own, len(schema.columns)).astype(np.float64)
        case TunedModel() | Recalibrated() | AtPrevalence():
            return importances_of(model.model, schema)
    return model.importances()


def narrowed(model: Fitted, schema: Schema) -> Fitted:
    """The same model for rows of `schema`, which has every predictor that it uses."""
    match model:
        case AfterTransform(transform=SelectedFeatures() as wider):
            kept = SelectedFeatures.of(schema, map(schema.index, used_by(model, wider.schema)))
            return AfterTransform(kept, narrowed(model.model, kept.schema))
        case TunedModel() | Recalibrated() | AtPrevalence():
            return replace(model, model=narrowed(model.model, schema))
        case Voters(members=members):
            return replace(model, members=tuple(narrowed(member, schema) for member in members))
    return model


@dataclass(frozen=True)
class Pruned(Wrapper):
    """A lasso without the predictors that it gave no weight. Its gaps are then filled from the
    rest alone, in every fold as in the saved model."""

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        fitted = zip(self.learner.fit_many(jobs), jobs, strict=True)
        return [_pruned(m, job.train) if isinstance(m, Encoded) else m for m, job in fitted]


def _pruned(model: Encoded, train: Cohort) -> Fitted:
    regression, source = model.fitted, model.encoder.source
    assert isinstance(regression, Regression)
    kept = SelectedFeatures.of(train.schema, source[regression.weights() > 0].tolist() or [0])
    if len(kept.places) == len(train.schema.columns):
        return model
    fewer = regression.on(np.flatnonzero(np.isin(source, kept.places)))
    encoder, _ = fit_linear(train.select(kept.schema.names), True, lambda _: fewer)
    return AfterTransform(kept, replace(model, encoder=encoder, fitted=fewer))
