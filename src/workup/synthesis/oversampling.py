"""The resamplers of imbalanced-learn, on mixed types with gaps.

Each new row belongs to the group of the nearest real row of its class, so that inner folds keep it
with the patient from whom it was mostly made. It takes that row's gaps too.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.errors import ModelError
from workup.core.protocols import Failure
from workup.synthesis.augmenters import apportion
from workup.synthesis.margins import is_discrete, rounded
from workup.synthesis.space import Space, closest

NEIGHBOURS = 5
MOST_PAIRED = 4000
"""SMOTEN holds every pairwise distance, so it is given larger tables in parts of this size."""


def neighbours(counts: Ints) -> int:
    """How many neighbours a row can have in classes of these sizes."""
    return min(NEIGHBOURS, int(counts[counts > 0].min()) - 1)


@dataclass(frozen=True)
class Smote:
    """Rows between neighbours of one class: SMOTE, SMOTENC or SMOTEN, as the columns require."""

    def draw(self, train: Cohort, counts: Ints, rng: np.random.Generator) -> Cohort:
        space = Space.of(train)
        numbers = int(space.numbers.sum())
        given = np.column_stack([space.standard(train.x), space.codes(train.x)])
        parts, usual = [], counts.copy()
        for outcome in np.flatnonzero(counts) if 0 < numbers < given.shape[1] else ():
            own = given[train.y == outcome]
            used = (np.ptp(own, axis=0) > 0) | (np.arange(own.shape[1]) >= numbers)
            # SMOTENC scales categories by the numbers' median SD, and at zero it loses them.
            if np.median(used[:numbers]) == 0:
                alone, usual[outcome] = counts * (np.arange(len(counts)) == outcome), 0
                rows = np.tile(own[0], (counts[outcome], 1))
                rows[:, used], y = _smote(given[:, used], used[:numbers].sum(), train, alone, rng)
                parts.append((rows, y))
        if usual.any():
            parts.append(_smote(given, numbers, train, usual, rng))
        made, y = (np.concatenate(each) for each in zip(*parts, strict=True))
        x = np.empty_like(made)
        x[:, space.numbers] = made[:, :numbers] * space.scale + space.centre
        codes = made[:, numbers:]
        x[:, ~space.numbers] = np.where(codes == space.levels, np.nan, codes)
        parents = _parents(space(x), y, space(_filled_numbers(train.x, space)), train)
        return _as_recorded(train.take(parents), x, train)


@dataclass(frozen=True)
class Adasyn:
    """SMOTE that makes more rows where the outcomes overlap. Categories are the nearest row's."""

    def draw(self, train: Cohort, counts: Ints, rng: np.random.Generator) -> Cohort:
        from imblearn.over_sampling import ADASYN

        space = Space.of(train)
        if not space.numbers.any():
            raise ModelError("ADASYN needs a predictor that is a number.", "Use smote.")
        given = space(train.x)
        sampler = ADASYN(**_settings(train, counts, rng, "n_neighbors"))
        try:
            made, y = _new_rows(sampler, given, train.y)
        except RuntimeError as error:
            raise ModelError(
                "ADASYN adds rows where the outcomes overlap, and here they do not.", "Use smote."
            ) from error
        except ValueError as error:
            raise ModelError(
                "ADASYN has too few rows to add: the outcomes are about equally frequent."
            ) from error
        parents = train.take(_parents(made, y, given, train))
        x = parents.x.copy()
        x[:, space.numbers] = made[:, : len(space.scale)] * space.scale + space.centre
        return _as_recorded(parents, x, train)


@dataclass(frozen=True)
class Oversample:
    """Rows of the rarer outcomes repeated at random until all are equally frequent."""

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        from imblearn.over_sampling import RandomOverSampler

        return _chosen(RandomOverSampler(random_state=_seed(rng)), train)


@dataclass(frozen=True)
class Undersample:
    """Rows of the commoner outcomes dropped at random until all are equally frequent."""

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        from imblearn.under_sampling import RandomUnderSampler

        return _chosen(RandomUnderSampler(random_state=_seed(rng)), train)


@dataclass(frozen=True, eq=False)
class Resampler:
    """A user's object with `fit_resample`. A copy of it is fitted; the original is left alone.

    It is given a frame under the user's column names: numbers in their own units with gaps at the
    mean, categories as codes, and the outcome as its position among the classes.
    """

    sampler: Any

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        space = Space.of(train)
        given = _filled_numbers(train.x, space)
        given[:, ~space.numbers] = space.codes(train.x)
        frame = pd.DataFrame(given, columns=train.schema.names)
        name = f"{type(self.sampler).__name__}.fit_resample"
        try:
            made, outcomes = self._seeded(rng).fit_resample(frame, train.y.copy())
        except Exception as error:  # The user's own code may raise anything.
            raise ModelError(f"{name} raised {Failure.of(error).cause}") from error
        x, y = np.array(made, dtype=float), np.asarray(outcomes).astype(np.int64)
        if y.ndim != 1 or x.shape != (len(y), given.shape[1]) or not np.isin(y, train.y).all():
            raise ModelError(
                f"{name} changed the columns or the outcomes.",
                "It must return rows with the columns and classes that it was given.",
            )
        scale = np.ones(given.shape[1])
        scale[space.numbers] = space.scale
        parents = train.take(_parents(np.nan_to_num(x) / scale, y, given / scale, train))
        # A code between two categories, or that of a gap, names no category.
        codes = x[:, ~space.numbers]
        named = (codes == np.rint(codes)) & (codes >= 0) & (codes < space.levels)
        x[:, ~space.numbers] = np.where(named, codes, parents.x[:, ~space.numbers])
        return _as_recorded(parents, x, train)

    def _seeded(self, rng: np.random.Generator) -> Any:
        from sklearn.base import clone

        sampler = clone(self.sampler, safe=False)
        settings = sampler.get_params() if hasattr(sampler, "get_params") else {}
        for name, value in settings.items():
            if name.endswith("random_state") and value is None:
                sampler.set_params(**{name: _seed(rng)})
        return sampler


@dataclass
class _DenseSearch:
    """SMOTENC's neighbours, found on dense rows: on its sparse ones, time and memory run away."""

    n_neighbors: int

    def __sklearn_clone__(self) -> "_DenseSearch":
        return replace(self)

    def fit(self, rows: Any) -> None:
        from sklearn.neighbors import NearestNeighbors

        self.search = NearestNeighbors(n_neighbors=self.n_neighbors).fit(rows.toarray())

    def kneighbors(self, rows: Any, return_distance: bool) -> Any:
        return self.search.kneighbors(rows.toarray(), return_distance=return_distance)

    def kneighbors_graph(self, rows: Any) -> Any:
        return self.search.kneighbors_graph(rows.toarray())


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def _settings(train: Cohort, counts: Ints, rng: np.random.Generator, key: str) -> dict[str, Any]:
    """imbalanced-learn's settings for `counts` new rows; `key` is its word for neighbours."""
    if (near := neighbours(train.counts[counts > 0])) < 1:
        raise ModelError(
            "Making rows between neighbours needs two training rows of each outcome.",
            "Use copula or oversample.",
        )
    totals = {int(k): int(train.counts[k] + counts[k]) for k in np.flatnonzero(counts)}
    return {"sampling_strategy": totals, "random_state": _seed(rng), key: near}


def _new_rows(sampler: Any, given: Floats, y: Ints) -> tuple[Floats, Ints]:
    """An oversampler returns the rows that it was given, and then its own."""
    made, outcomes = sampler.fit_resample(given, y)
    return np.asarray(made[len(y) :], dtype=float), outcomes[len(y) :]


def _smote(
    given: Floats, numbers: int, train: Cohort, counts: Ints, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """`given` holds so many numbers, and then the categories."""
    from imblearn.over_sampling import SMOTE, SMOTENC

    if numbers == 0:
        return _smoten(given, train, counts, rng)
    settings = _settings(train, counts, rng, "k_neighbors")
    sampler = SMOTE(**settings)
    if categories := list(range(numbers, given.shape[1])):
        search = _DenseSearch(settings["k_neighbors"] + 1)
        sampler = SMOTENC(categories, **settings | {"k_neighbors": search})
    return _new_rows(sampler, given, train.y)


def _smoten(
    codes: Floats, train: Cohort, counts: Ints, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    from imblearn.over_sampling import SMOTEN

    parts = 1 + int(train.counts[counts > 0].max()) // MOST_PAIRED
    members = [rng.permutation(np.flatnonzero(train.y == k)) for k in range(len(counts))]
    shares = np.array([apportion(np.ones(parts, dtype=np.int64), count) for count in counts])
    made = []
    for part, wanted in enumerate(shares.T):
        rows = np.concatenate([m[part::parts] if len(m) > MOST_PAIRED else m for m in members])
        if wanted.any():
            sampler = SMOTEN(**_settings(train.take(rows), wanted, rng, "k_neighbors"))
            made.append(_new_rows(sampler, codes[rows], train.y[rows]))
    return np.vstack([x for x, _ in made]), np.concatenate([y for _, y in made])


def _chosen(sampler: Any, train: Cohort) -> Cohort:
    rows, _ = sampler.fit_resample(np.arange(len(train))[:, None], train.y)
    return train.take(rows[:, 0])


def _filled_numbers(x: Floats, space: Space) -> Floats:
    filled = x.copy()
    numbers = x[:, space.numbers]
    filled[:, space.numbers] = np.where(np.isnan(numbers), space.centre, numbers)
    return filled


def _parents(points: Floats, y: Ints, real: Floats, train: Cohort) -> Ints:
    """For each point, the nearest training row of the same class."""
    parents = np.empty(len(y), dtype=np.int64)
    for outcome in np.unique(y):
        members = np.flatnonzero(train.y == outcome)
        parents[y == outcome] = members[closest(points[y == outcome], real[members])[0]]
    return parents


def _as_recorded(parents: Cohort, x: Floats, train: Cohort) -> Cohort:
    """`x` with the gaps and groups of its parents, rounded as the real rows were."""
    discrete = is_discrete(train.schema.columns, train.x)
    for j, column in enumerate(train.schema.columns):
        if column.is_category:
            continue
        if discrete[j]:
            points = np.unique(train.x[~np.isnan(train.x[:, j]), j])
            x[:, j] = points[np.searchsorted((points[1:] + points[:-1]) / 2, x[:, j])]
        else:
            x[:, j] = rounded(x[:, j], column.decimals)
        x[np.isnan(parents.x[:, j]), j] = np.nan
    return replace(parents, x=x)
