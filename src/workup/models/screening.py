"""Keep the predictors that are associated with the outcome in the training rows."""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Floats
from workup.core.association import with_outcome
from workup.core.cohort import Cohort
from workup.core.schema import Schema


@dataclass(frozen=True)
class SelectedFeatures:
    schema: Schema
    places: tuple[int, ...]

    def __call__(self, x: Floats) -> Floats:
        return x[:, self.places]


@dataclass(frozen=True)
class Screen:
    """A step. From 1 up, `keep` is how many predictors stay; below 1, the V that they must pass.

    The strongest always stays. Without `banded`, each distinct number is a category.
    """

    keep: float
    banded: bool = True

    def fit(self, train: Cohort) -> SelectedFeatures:
        v = with_outcome(train, banded=self.banded)
        count = int(self.keep) if self.keep >= 1 else max(1, int((v > self.keep).sum()))
        places = tuple(sorted(np.argsort(-v, kind="stable")[:count].tolist()))
        columns = tuple(train.schema.columns[place] for place in places)
        return SelectedFeatures(replace(train.schema, columns=columns), places)
