"""Families that give a score, which is then turned into a probability."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from workup.core.arrays import Floats
from workup.core.logistic import indicators
from workup.core.resampling import inner_folds
from workup.models.calibration import FOLDS, PlattScaler
from workup.models.family import FittedFamily, Training
from workup.outcomes.classes.families.simple import fit, own_weights

EXACT_KERNEL_ROWS = 1000
LANDMARKS = 100


@dataclass(frozen=True, eq=False)
class Margin(FittedFamily):
    estimator: Any
    line: PlattScaler

    def predict(self, z: Any) -> Floats:
        return self.line(_scores(self.estimator, z))

    def weights(self) -> Floats | None:
        return own_weights(self.estimator)


def _scores(estimator: Any, z: Any) -> Floats:
    """Its decision function or, failing that, its decisions."""
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(z), dtype=np.float64).reshape(len(z), -1)
    return indicators(estimator.predict(z), len(estimator.classes_))


def with_probabilities(make: Callable[[], Any], data: Training, *, linear: bool = False) -> Margin:
    """Scores of inner held-out patients set the line.

    A linear model with 10 rows of its rarest class for each column hardly overfits, so its own
    training scores serve. So must they where a class has too few patients to hold any out.
    """
    from sklearn import config_context

    z, y, weights = data.z, data.y, data.weights
    estimator = fit(make(), z, y, weights)
    patients = data.cohort.patients_by_stratum
    plenty = linear and np.bincount(y).min() >= 10 * z.shape[1]
    if plenty or (patients >= 2).sum() < data.outputs:
        scores = _scores(estimator, z)
    else:
        scores = np.empty((len(y), 1 if data.outputs == 2 else data.outputs))
        split = partial(inner_folds, data.cohort, FOLDS, data.seed)
        for fold in data.cohort.once(("inner folds", FOLDS, data.seed), split):
            rows = fold.train
            own = z.take(rows, 0), y[rows], None if weights is None else weights[rows]
            with config_context(skip_parameter_validation=True):  # The first fit has checked.
                part = fit(make(), *own)
            scores[fold.test] = _scores(part, z.take(fold.test, 0))
    return Margin(estimator, PlattScaler.fit(scores, indicators(y, data.outputs)))


def ridge(data: Training, *, penalty: float | None = None) -> Margin:
    from sklearn.linear_model import RidgeClassifier

    alpha = data.z.shape[1] if penalty is None else penalty
    return with_probabilities(lambda: RidgeClassifier(alpha), data, linear=True)


def linear_svm(data: Training, *, C: float = 0.05) -> Margin:
    from sklearn.svm import LinearSVC

    return with_probabilities(lambda: LinearSVC(C=C, dual=False), data, linear=True)


@dataclass(frozen=True, eq=False)
class Landmarks(FittedFamily):
    kernel_map: Any
    margin: Margin

    def predict(self, z: Floats) -> Floats:
        return self.margin.predict(self.kernel_map.transform(z))


def kernel_width(gamma: float | str, z: Floats) -> float:
    """The number that `gamma` stands for with these training rows, as in scikit-learn."""
    if gamma == "scale":
        return 1 / float(z.shape[1] * z.var() or 1)
    return 1 / z.shape[1] if gamma == "auto" else float(gamma)


def kernel_svm(
    data: Training, *, C: float = 1.0, gamma: float | str = "scale", kernel: str = "rbf"
) -> FittedFamily:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import RidgeClassifier
    from sklearn.svm import SVC

    if data.cohort.real_rows <= EXACT_KERNEL_ROWS:
        return with_probabilities(lambda: SVC(C=C, gamma=gamma, kernel=kernel), data)
    width = kernel_width(gamma, data.z)
    landmarks = min(LANDMARKS, len(data.z))
    kernel_map = Nystroem(kernel, gamma=width, n_components=landmarks, random_state=data.seed)
    mapped = replace(data, z=kernel_map.fit_transform(data.z))
    margin = with_probabilities(lambda: RidgeClassifier(0.5 / C), mapped, linear=True)
    return Landmarks(kernel_map, margin)
