"""Trees that LightGBM grows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from workup.core.arrays import Floats
from workup.models.family import FittedFamily, Training, library
from workup.models.pooling import pooled

MOST_COLUMNS = 200
"""A boosted tree sees a sample of so many."""


@dataclass(frozen=True, eq=False)
class Boosters(FittedFamily):
    """LightGBM's models, with their scores side by side."""

    boosters: tuple[Any, ...]
    trees: int

    def first(self, trees: int) -> Self:
        """The model that growing only this many trees would have given."""
        return replace(self, trees=trees)

    def predict(self, z: Floats) -> Floats:
        return np.column_stack(
            [b.predict(z, num_iteration=self.trees, num_threads=1) for b in self.boosters]
        )

    def weights(self) -> Floats:
        return np.asarray(sum(b.feature_importance("gain", self.trees) for b in self.boosters))


def pooled_rows(data: Training) -> Floats:
    """The encoded rows as trees may see them, so that no threshold gives a patient's value."""
    return np.asarray(data.once("pooled", lambda: pooled(data.z, data.cohort.patient)))


def grow(data: Training, target: Any, trees: int, **parameters: Any) -> Any:
    """A LightGBM model that is the same on any machine. The models of a fold share their bins."""
    lightgbm = library("lightgbm")
    rows, columns = data.z.shape
    fixed = {
        "verbosity": -1,
        "num_threads": 1,
        "deterministic": True,
        "force_row_wise" if columns <= MOST_COLUMNS else "force_col_wise": True,
        "is_enable_sparse": False,
        "metric": "none",
        "max_bin": 63 if rows < 20_000 else 127,
        "min_data_in_bin": 1,
        "feature_pre_filter": False,
    }
    bins = data.once(
        ("binned for LightGBM", data.weights is None or data.weights.tobytes()),
        lambda: lightgbm.Dataset(
            pooled_rows(data), target, weight=data.weights, params=fixed
        ).construct(),
    )
    settings = {**fixed, "seed": data.seed, **parameters}
    booster = lightgbm.train(settings, bins.set_label(target), trees, keep_training_booster=True)
    return booster.free_dataset()


def step_size(data: Training, small: float) -> float:
    """More patients can bear longer steps."""
    return float(np.clip(small * (len(data.y) / 300) ** 0.3, small, 0.2))


def boosted(
    data: Training,
    target: Any,
    trees: int,
    depth: int,
    rate: float | None,
    leaf: int,
    **objective: Any,
) -> Any:
    """Gradient boosting with shallow trees, each split among a sample of the columns."""
    return grow(
        data,
        target,
        trees,
        **objective,
        learning_rate=rate or step_size(data, 0.07),
        max_depth=depth,
        num_leaves=2**depth,
        min_data_in_leaf=leaf,
        lambda_l2=1.0,
        feature_fraction=min(1.0, MOST_COLUMNS / data.z.shape[1]),
        feature_fraction_bynode=0.5,
    )
