"""Families that LightGBM or XGBoost grow."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from workup.core.arrays import Floats
from workup.core.logistic import indicators, probabilities, sigmoid
from workup.models.family import FittedFamily, Training, library
from workup.models.pooling import pooled
from workup.models.trees.boosters import MOST_COLUMNS, Boosters, boosted, grow, step_size


@dataclass(frozen=True, eq=False)
class LightTrees(Boosters):
    """One LightGBM model of all classes, or one for each class against the rest."""

    output: Literal["probability", "half log odds"] = "probability"

    def predict(self, z: Floats) -> Floats:
        scores, halved = super().predict(z), self.output == "half log odds"
        return probabilities(sigmoid(2 * scores) if halved else np.clip(scores, 0, 1))


def _log_loss(data: Training) -> dict[str, Any]:
    if data.outputs == 2:
        return {"objective": "binary"}
    return {"objective": "multiclass", "num_class": data.outputs}


def gradient_boosting(
    data: Training, *, trees: int = 75, depth: int = 3, rate: float | None = None, leaf: int = 5
) -> LightTrees:
    booster = boosted(data, data.y, trees, depth, rate, leaf, **_log_loss(data))
    return LightTrees((booster,), trees)


def lightgbm(
    data: Training,
    *,
    trees: int = 50,
    leaves: int | None = None,
    rate: float | None = None,
    leaf: int | None = None,
) -> LightTrees:
    rows = len(data.y)
    booster = grow(
        data,
        data.y,
        trees,
        **_log_loss(data),
        learning_rate=rate or step_size(data, 0.1),
        num_leaves=leaves or int(np.clip(np.sqrt(rows) / 6, 4, 31)),
        min_data_in_leaf=leaf or int(np.clip(rows // 10, 3, 20)),
        lambda_l2=1.0,
        feature_fraction=min(0.8, MOST_COLUMNS / data.z.shape[1]),
    )
    return LightTrees((booster,), trees)


def adaboost(data: Training, *, trees: int = 50, rate: float = 0.4) -> LightTrees:
    """Gentle AdaBoost: Newton steps on the exponential loss, whose score is half the log odds."""
    weights = 1.0 if data.weights is None else data.weights

    def against_rest(target: Floats) -> Any:
        sign = 2 * target - 1

        def exponential(score: Floats, _: Any) -> tuple[Floats, Floats]:
            loss = weights * np.exp(-sign * score)
            return -sign * loss, loss

        settings = {"num_leaves": 2, "min_data_in_leaf": 5, "lambda_l2": 1.0}
        return grow(data, target, trees, objective=exponential, learning_rate=rate, **settings)

    boosters = tuple(map(against_rest, indicators(data.y, data.outputs).T.copy()))
    return LightTrees(boosters, trees, "half log odds")


@dataclass(frozen=True, eq=False)
class XgbTrees(FittedFamily):
    booster: Any
    trees: int

    def first(self, trees: int) -> "XgbTrees":
        return replace(self, trees=trees)

    def predict(self, z: Floats) -> Floats:
        scores = self.booster.inplace_predict(z, iteration_range=(0, self.trees))
        return probabilities(np.asarray(scores, dtype=np.float64).reshape(len(z), -1))

    def weights(self) -> Floats:
        gains = self.booster.get_score(importance_type="total_gain")
        return np.array([gains.get(f"f{i}", 0.0) for i in range(self.booster.num_features())])


def xgboost(
    data: Training,
    *,
    trees: int = 50,
    depth: int = 4,
    rate: float | None = None,
    row_share: float = 1.0,
    column_share: float | None = None,
) -> XgbTrees:
    xgb = library("xgboost")
    many = {"objective": "multi:softprob", "num_class": data.outputs}
    parameters = {
        **(many if data.outputs > 2 else {"objective": "binary:logistic"}),
        "eta": rate or step_size(data, 0.1),
        "max_depth": depth,
        "subsample": row_share,
        "colsample_bytree": column_share or min(0.8, MOST_COLUMNS / data.z.shape[1]),
        "max_bin": 64,
        "nthread": 1,
        "seed": data.seed,
    }

    def binned() -> Any:
        z = pooled(data.z, data.cohort.patient, floors=True)
        return xgb.QuantileDMatrix(z, data.y, weight=data.weights, max_bin=64, nthread=1)

    bins = data.once("binned for XGBoost", binned)
    return XgbTrees(xgb.train(parameters, bins, trees, verbose_eval=False), trees)
