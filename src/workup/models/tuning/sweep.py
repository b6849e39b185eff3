"""Many settings from one fit, for a family that has a `SettingsPath`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.protocols import Fitted, Job
from workup.models.family import FamilyLearner, Risks, Settings, SettingsPath
from workup.models.wrappers import Wrapper

SWEEP_COST = 3
"""In plain fits, roughly: the largest candidate is grown, and all of them are scored."""


@dataclass(frozen=True)
class CandidatePredictions(Fitted):
    """Those of every candidate side by side, which wrappers pass on like any others."""

    each: Risks

    def predict(self, x: Floats) -> Floats:
        return np.hstack(self.each(x))


@dataclass(frozen=True)
class Sweep(Wrapper):
    """Stands in for a learner, and fits it under all of `variants` at once."""

    learner: FamilyLearner
    path: SettingsPath
    variants: tuple[Settings, ...]

    def seconds(self, rows: int, columns: int) -> float:
        return SWEEP_COST * super().seconds(rows, columns)

    def fit_many(self, jobs: Sequence[Job]) -> list[CandidatePredictions]:
        return [
            CandidatePredictions(self.path.fit(self.learner, job, self.variants)) for job in jobs
        ]


def sweeps(
    learner: FamilyLearner, candidates: Sequence[Settings]
) -> Iterator[tuple[list[int], Sweep]]:
    """The candidates that each fit serves, by their places."""
    path = learner.family.path
    assert path
    full = [{**learner.family.defaults, **learner.using(**c).settings} for c in candidates]
    branches: dict[str, list[int]] = {}
    for place, settings in enumerate(full):
        rest = {name: value for name, value in settings.items() if name not in path.shared}
        branches.setdefault(repr(rest), []).append(place)
    for places in branches.values():
        variants = tuple(full[place] for place in places)
        yield places, Sweep(learner.using(**variants[0]), path, variants)
