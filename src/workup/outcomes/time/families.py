"""What the models share: each gives a score for each cause, which a baseline makes a risk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

import numpy as np

from workup.core.arrays import Floats
from workup.models.family import FittedFamily, Training
from workup.models.regression.families import Regression
from workup.outcomes.time.cox import Breslow, CauseSpecific, cut_at
from workup.outcomes.time.incidence import incidence

CUT = 1.5
"""Scores are learned from the follow-up until so many times the last horizon."""


class Timed(Protocol):
    """What the models need of their outcome."""

    @property
    def horizons(self) -> tuple[float, ...]: ...

    @property
    def times(self) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Incidence(FittedFamily):
    risks: Floats

    def predict(self, z: Floats) -> Floats:
        return np.tile(self.risks, (len(z), 1))


def average_risk(data: Training) -> Incidence:
    return Incidence(incidence(data.y, response(data).times, data.weights))


def response(data: Training) -> CauseSpecific:
    outcome = cast(Timed, data.cohort.schema.outcome)
    weights = np.ones(len(data.y)) if data.weights is None else data.weights
    return CauseSpecific(data.y, weights, outcome.times)


def baseline(data: Training, scores: Floats) -> Breslow:
    """From all the follow-up, so that a curve goes on past the cut."""
    whole = response(data)
    return Breslow.of(whole.y, whole.weights, whole.times, scores)


def early(data: Training, cut: float | None) -> Training:
    """What happens long after the horizons says less about them, as effects fade."""
    outcome = cast(Timed, data.cohort.schema.outcome)
    return replace(data, y=cut_at(data.y, cut or CUT * max(outcome.horizons)))


@dataclass(frozen=True)
class WithCut:
    """One of the shared regressions, with the further setting `cut`."""

    regression: Callable[..., FittedFamily]

    @property
    def __kwdefaults__(self) -> dict[str, Any]:
        return {**(self.regression.__kwdefaults__ or {}), "cut": None}

    def __call__(self, data: Training, *, cut: float | None = None, **settings: Any) -> Regression:
        if settings.get("penalty") == 0:  # A prespecified model is of the whole follow-up.
            cut = cut or np.inf
        fitted = self.regression(early(data, cut), **settings)
        assert isinstance(fitted, Regression)
        return replace(fitted, link=baseline(data, fitted.scores(data.z)))
