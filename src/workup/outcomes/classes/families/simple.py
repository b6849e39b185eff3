"""Families that scikit-learn fits in one call."""

from dataclasses import InitVar, dataclass
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.errors import ModelError
from workup.models.family import FittedFamily, Training
from workup.models.regression.basis import STRAIGHT
from workup.models.regression.families import Regression
from workup.models.regression.links import Logistic, Softmax
from workup.outcomes.classes.families.neighbours import NeighbourSearch

WIDE = 200
"""Encoded columns past which a covariance matrix is too costly to invert."""
MOST_SEARCHED = 100_000
"""Rows among which neighbours are sought: the cost is these times the rows that are scored."""
WHOLE_BATCH_ROWS, BATCH, STEPS = 1000, 512, 120
"""Past so many rows, the perceptron takes about so many steps of Adam. More steps are shorter."""


@dataclass(frozen=True, eq=False)
class Linear(FittedFamily):
    """Log odds as a weighted sum: one row of coefficients for two classes, else one per class."""

    coefficients: Floats
    intercept: Floats

    def predict(self, z: Floats) -> Floats:
        return self.as_regression().predict(z)

    def as_regression(self) -> Regression:
        link = Logistic() if len(self.intercept) == 1 else Softmax()
        return Regression(STRAIGHT, self.coefficients, self.intercept, link)

    def weights(self) -> Floats:
        return np.asarray(np.abs(self.coefficients).mean(axis=0))


@dataclass(frozen=True, eq=False)
class Constant(FittedFamily):
    shares: Floats

    def predict(self, z: Floats) -> Floats:
        return np.tile(self.shares, (len(z), 1))


@dataclass(frozen=True, eq=False)
class Estimator(FittedFamily):
    """A fitted scikit-learn classifier that gives probabilities."""

    estimator: Any
    quicker: InitVar[NeighbourSearch | None] = None
    """It gives the same probabilities, and is not saved."""

    def __post_init__(self, quicker: NeighbourSearch | None) -> None:
        vars(self)["quicker"] = quicker

    def predict(self, z: Floats) -> Floats:
        scorer = vars(self).get("quicker") or self.estimator
        return np.asarray(scorer.predict_proba(z), dtype=np.float64)

    def weights(self) -> Floats | None:
        return own_weights(self.estimator)


def own_weights(estimator: Any) -> Floats | None:
    if hasattr(estimator, "feature_importances_"):
        return np.asarray(estimator.feature_importances_, dtype=np.float64)
    if hasattr(estimator, "coef_"):
        return np.asarray(np.abs(np.atleast_2d(estimator.coef_)).mean(axis=0))
    return None


def fit(estimator: Any, z: Any, y: Any, weights: Floats | None) -> Any:
    """Fit an estimator, and never let it ignore the rows' weights."""
    from sklearn.utils.validation import has_fit_parameter

    if weights is None:
        return estimator.fit(z, y)
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ModelError("This model takes no weights for its rows.")
    return estimator.fit(z, y, sample_weight=weights)


def prevalence(data: Training) -> Constant:
    counts = np.bincount(data.y, data.weights)
    return Constant(counts / counts.sum())


def logistic(data: Training, *, C: float = 0.3) -> Linear:
    from sklearn.linear_model import LogisticRegression

    model = fit(LogisticRegression(C=C, max_iter=1000), data.z, data.y, data.weights)
    return Linear(model.coef_, model.intercept_)


def linear_discriminant(data: Training, *, shrinkage: float | None = None) -> Linear:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    rows, columns = data.z.shape
    if shrinkage is None:
        shrinkage = min(columns / rows, 0.9)
    reduced, back = _leading_components(data.z)
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)
    model = fit(model, reduced, data.y, data.weights)
    return Linear(model.coef_ if back is None else model.coef_ @ back, model.intercept_)


@dataclass(frozen=True, eq=False)
class Projected(FittedFamily):
    components: Floats
    classifier: FittedFamily

    def predict(self, z: Floats) -> Floats:
        return self.classifier.predict(z @ self.components.T)


def quadratic_discriminant(data: Training, *, shrinkage: float | None = None) -> FittedFamily:
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    reduced, back = _leading_components(data.z)
    if shrinkage is None:
        shrinkage = float(np.clip(reduced.shape[1] / np.bincount(data.y).min(), 0.01, 0.9))
    model = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage, tol=1e-10)
    fitted = Estimator(fit(model, reduced, data.y, data.weights))
    return fitted if back is None else Projected(back, fitted)


def _leading_components(z: Floats) -> tuple[Floats, Floats | None]:
    """A wide table's leading principal components, too few to rebuild a row from; else itself."""
    from sklearn.utils.extmath import randomized_svd

    if z.shape[1] <= WIDE:
        return z, None
    components = randomized_svd(z, max(2, min(len(z) // 5, WIDE)), random_state=0)[2]
    return z @ components.T, components


def naive_bayes(data: Training, *, smoothing: float = 0.01) -> Estimator:
    from sklearn.naive_bayes import GaussianNB

    return Estimator(fit(GaussianNB(var_smoothing=smoothing), data.z, data.y, data.weights))


def nearest_neighbours(
    data: Training,
    *,
    neighbours: int | None = None,
    weighting: str = "uniform",
    metric: str = "euclidean",
) -> Estimator:
    from sklearn.neighbors import KNeighborsClassifier

    order = search_order(len(data.y))
    count = min(neighbours or int(np.clip(np.sqrt(len(order)), 5, 50)), len(order))
    model = KNeighborsClassifier(count, weights=weighting, metric=metric, algorithm="brute")
    z, y = data.z[order], data.y[order]
    return Estimator(fit(model, z, y, data.weights), NeighbourSearch.of(model, z, y))


def search_order(rows: int) -> Ints:
    """Ties go to the earlier row, which in a table sorted by outcome would favour one class."""
    return rng_for("neighbours").permutation(rows)[:MOST_SEARCHED]


@dataclass(frozen=True, eq=False)
class Perceptron(FittedFamily):
    """Its weights alone: the estimator would bring a private optimiser along."""

    hidden: Floats
    bias: Floats
    output: Linear

    def predict(self, z: Floats) -> Floats:
        return self.output.predict(np.maximum(z @ self.hidden + self.bias, 0))


def perceptron(
    data: Training, *, units: int = 32, penalty: float = 3.0, epochs: int | None = None
) -> Perceptron:
    from sklearn.neural_network import MLPClassifier

    z, rows = data.z, len(data.y)
    if rows <= WHOLE_BATCH_ROWS:
        training = {"solver": "lbfgs", "alpha": penalty, "max_iter": epochs or 60}
    else:
        z, epochs = z.astype(np.float32), epochs or max(5, STEPS * BATCH // rows)
        # scikit-learn divides the penalty by the batch size, where L-BFGS divides it by the rows.
        training = {
            "batch_size": BATCH,
            "alpha": penalty * BATCH / rows,
            "learning_rate_init": 0.02 * min(1, STEPS * BATCH / (epochs * rows)) ** 0.5,
            "max_iter": epochs,
        }
    model = MLPClassifier(units, random_state=data.seed, **training)
    fit(model, z, data.y, data.weights)
    hidden, last, bias, intercept = (w.astype(float) for w in (*model.coefs_, *model.intercepts_))
    return Perceptron(hidden, bias, Linear(last.T, intercept))
