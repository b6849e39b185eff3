"""Estimators in scikit-survival's style. A golden model names two of them."""

import numpy as np
from sklearn.base import BaseEstimator


class Step:
    """Like scikit-survival's, it refuses times outside its own."""

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __call__(self, times):
        if times.min() < self.x[0] or times.max() > self.x[-1]:
            raise ValueError("x must be within the domain")
        return self.y[self.x.searchsorted(times, "right") - 1]


class Hazard(BaseEstimator):
    """A constant hazard, which is its score."""

    def __init__(self, steps=8):
        self.steps = steps

    def fit(self, x, y):
        event, time = (y[name] for name in y.dtype.names)
        assert event.dtype == bool
        terms = np.column_stack([np.ones(len(x)), x])
        self.line_ = np.zeros(terms.shape[1])
        for _ in range(self.steps):
            expected = time * np.exp(terms @ self.line_)
            self.line_ += np.linalg.solve(terms.T * expected @ terms, (event - expected) @ terms)
        self.unique_times_ = np.unique(time)
        return self

    def hazard(self, x):
        return np.exp(self.line_[0] + np.asarray(x) @ self.line_[1:])

    def predict(self, x):
        return self.hazard(x)

    def score(self, x, y):
        return np.sum(y["event"] * np.log(self.hazard(x)) - y["time"] * self.hazard(x))


class ExpectedTime(Hazard):
    def predict(self, x):
        return 1 / self.hazard(x)

    def predict_survival_function(self, x):
        raise ValueError("only with fit_baseline_model")


class Cumulative(Hazard):
    def predict_cumulative_hazard_function(self, x):
        return [Step(self.unique_times_, self.unique_times_ * own) for own in self.hazard(x)]


class Survival(Hazard):
    def predict_survival_function(self, x):
        return [Step(self.unique_times_, np.exp(-self.unique_times_ * h)) for h in self.hazard(x)]


class Arrays(Hazard):
    def predict_survival_function(self, x):
        return np.exp(-np.outer(self.hazard(x), self.unique_times_))
