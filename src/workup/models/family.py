"""The plain learner: encode the training rows, then fit one family to them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, Protocol, Self

import numpy as np

from workup.core.arrays import Floats, Ints, seed_for
from workup.core.cohort import Cohort
from workup.core.errors import ModelError, OptionError, nearest
from workup.core.outcome import Y
from workup.core.protocols import Fitted, Job
from workup.models.encoding import Encoder, Scaled
from workup.models.imputation import Filled
from workup.models.recentring import recentred

MAY_BE_ZERO = ("penalty", "shrinkage", "smoothing", "knots")
_MOST_KEPT = 10_000
"""Cells of held-out rows whose filling is kept for the next model. With so few, filling them
costs as much as scoring them does."""

Settings = dict[str, Any]
Grid = Mapping[str, Sequence[Any]]
"""Values by setting; every combination is tried."""
Risks = Callable[[Floats], list[Floats]]
"""From raw rows to their predictions under each of several settings."""


@dataclass(frozen=True, eq=False)
class Training:
    """Encoded rows. `y` and its count of `outputs` are as `Outcome.learnable` gives them."""

    z: Floats
    y: Y
    outputs: int
    cohort: Cohort
    seed: int
    weights: Floats | None = None

    def once(self, key: object, make: Callable[[], Any]) -> Any:
        """`Cohort.once`, for work on these encoded rows.

        The key has the array's `id`, so the entry keeps the array alive: once it was freed, another
        array could get the same id and be handed this result.
        """
        return self.cohort.once((key, id(self.z)), lambda: (self.z, make()))[1]


class FittedFamily(Protocol):
    """What a family fits. Subclass this to inherit the default."""

    def predict(self, z: Floats) -> Floats: ...

    @property
    def deals_draws(self) -> bool:
        """Whether `predict` also takes `z` by (row, draw, column), and gives each of its many
        members one draw. That costs no more than a row without gaps."""
        return False

    def weights(self) -> Floats | None:
        """How much each encoded column counts, if it can say."""
        return None


@dataclass(frozen=True)
class SettingsPath:
    """Candidates that differ in the `shared` settings alone come from one call of `fit`."""

    shared: tuple[str, ...]
    fit: Callable[["FamilyLearner", Job, Sequence[Settings]], Risks]


@dataclass(frozen=True)
class Family:
    """One entry of the catalogue. Its settings are the keyword parameters of `learn`."""

    title: str
    learn: Callable[..., FittedFamily]
    cost: float
    """Rough seconds to fit 1,000 rows of 10 columns."""
    grids: tuple[Grid, ...] = ()
    """What tuning tries. None is the default, which follows the size of the table."""
    path: SettingsPath | None = None
    approximate_above: tuple[int | Callable[..., int], str] | None = None
    """The number of rows past which the method changes, and to what. A function gives that number
    from the count of outputs and the settings."""
    keeps_rows: bool = False
    is_regression: bool = False
    """Whether it can be published as an `Equation`."""
    linear: bool = False
    """A regression or the like: it takes a gap's conditional mean, where others average draws."""

    @property
    def defaults(self) -> dict[str, Any]:
        """A default of None follows the size of the table."""
        return dict(self.learn.__kwdefaults__ or {})


@dataclass(frozen=True, eq=False)
class Encoded(Fitted):
    """A fitted family behind its encoder. `seen` are the outputs that it learned, of `outputs`."""

    encoder: Encoder
    fitted: FittedFamily
    seen: Ints
    outputs: int
    draws: bool = False
    """Whether a row with gaps gets the mean prediction over values drawn for them."""

    def predict(self, x: Floats) -> Floats:
        return self.of_filled(self.encoder.filled(x))

    @property
    def may_share_rows(self) -> bool:
        """A user's estimator may change the rows that it is given."""
        return not hasattr(self.fitted, "estimator")

    def of_cohort(self, rows: Cohort) -> Floats:
        if rows.x.size > _MOST_KEPT or not self.may_share_rows:
            return self.predict(rows.x)
        encoder = self.encoder
        return self.of_filled(rows.once(encoder.content, lambda: encoder.filled(rows.x)))

    def of_filled(self, rows: Filled) -> Floats:
        if not self.draws:
            return self.of_encoded(rows.z)
        return (rows.dealt if self.fitted.deals_draws else rows.average)(self.of_encoded)

    def of_encoded(self, z: Floats) -> Floats:
        predicted = np.zeros((len(z), self.outputs))
        predicted[:, self.seen] = self.fitted.predict(z)
        return predicted

    def importances(self) -> Floats | None:
        weights = self.fitted.weights()
        return None if weights is None else self.encoder.by_predictor(weights)


@dataclass(frozen=True)
class FamilyLearner:
    """A family of the catalogue with some of its settings changed."""

    name: str
    family: Family
    settings: Mapping[str, Any] = field(default_factory=dict)
    scaled: Scaled = True
    stacks = False

    @property
    def grids(self) -> list[Grid]:
        """What the user has set is not searched."""
        return [{k: v for k, v in g.items() if k not in self.settings} for g in self.family.grids]

    def using(self, **settings: Any) -> Self:
        for setting in settings.keys() - self.family.defaults:
            raise OptionError(
                f"{self.name} has no setting {setting!r}.", nearest(setting, self.family.defaults)
            )
        for setting, value in settings.items():
            if isinstance(value, int | float) and not value > 0 and setting not in MAY_BE_ZERO:
                raise OptionError(f"{self.name}.{setting} is {value}.", "Give a number above 0.")
        return replace(self, settings={**self.settings, **settings})

    def approximation(self, rows: int, outputs: int) -> str | None:
        """The method that takes the exact one's place on so many rows."""
        most, method = self.family.approximate_above or (rows, None)
        return (
            method if rows > (most(outputs, **self.settings) if callable(most) else most) else None
        )

    def seconds(self, rows: int, columns: int) -> float:
        return self.family.cost * float((0.3 + 0.7 * (rows / 1000) ** 0.8) * (columns / 10) ** 0.45)

    def fit_many(self, jobs: Sequence[Job]) -> list[Encoded]:
        return [self.fit(job) for job in jobs]

    def fit(self, job: Job) -> Encoded:
        from sklearn import config_context

        train = job.train
        seen, y = train.schema.outcome.learnable(train.y)
        seed, outputs = seed_for(job.seed, self.name), len(train.schema.outcome.outputs)

        def learn(z: Floats) -> FittedFamily:
            training = Training(z, y, len(seen), train, seed, train.weights)
            return self.family.learn(training, **self.settings)

        encoder, rows = encoded(train, self.scaled)
        with config_context(assume_finite=True, skip_parameter_validation=not self.settings):
            if self.family.linear:
                return Encoded(*fit_linear(train, self.scaled, learn), seen, outputs)
            fitted = learn(train.once(("drawn", self.scaled), lambda: rows.drawn(train.patient)))
        return Encoded(encoder, fitted, seen, outputs, draws=True)


def encoded(train: Cohort, scaled: Scaled) -> tuple[Encoder, Filled]:
    encoder = Encoder.fit(train, scaled=scaled)
    return encoder, train.once(("encoded", scaled), lambda: encoder.filled(train.x))


def fit_linear(
    train: Cohort, scaled: Scaled, learn: Callable[[Floats], FittedFamily]
) -> tuple[Encoder, FittedFamily]:
    """On conditional means, and once more if recentring has moved those of the training rows."""
    first, rows = encoded(train, scaled)
    fitted = learn(rows.z)
    encoder = recentred(first, rows, fitted.predict, fitted.weights())
    if encoder is not first and not np.array_equal(z := encoder(train.x), rows.z):
        fitted = learn(z)
    return encoder, fitted


def library(name: str) -> Any:
    try:
        return import_module(name)
    except (OSError, ValueError) as error:  # XGBoost raises a ValueError for a missing libomp.
        raise ModelError(
            f"{name} could not load the OpenMP library.",
            hint="On macOS run `brew install libomp`; on Debian, `apt install libgomp1`.",
        ) from error
