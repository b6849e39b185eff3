"""The least that a kind of outcome takes: a number, with one model and a few measures.

It exists to show that the shared code needs nothing that only classes have.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workup.core.estimate import Estimate, ratio
from workup.core.measure import Measure, View
from workup.core.outcome import Outcome
from workup.core.schema import Column
from workup.models.family import Family, FamilyLearner, FittedFamily
from workup.outcomes.column import OutcomeColumn
from workup.report.wording import RegressionReport, SizeReport


def from_moments(formula):
    """A score from the weighted means of y, the prediction p, and their products."""

    def score(scores):
        values = []
        for r in scores.repeats():
            y, p = r.y, r.predicted[:, 0]
            sums = np.array([y**0, y, p, y * y, p * p, y * p]) @ r.weights
            values.append(formula(*ratio(sums[1:], sums[0])))
        return Estimate.of(np.mean(values, axis=0))

    return score


R2 = from_moments(lambda y, p, yy, pp, yp: 1 - ratio(yy - 2 * yp + pp, yy - y * y))
MSE = from_moments(lambda y, p, yy, pp, yp: yy - 2 * yp + pp)
SLOPE = from_moments(lambda y, p, yy, pp, yp: ratio(yp - y * p, pp - p * p))
INTERCEPT = from_moments(lambda y, p, *_: y - p)


@dataclass(frozen=True, eq=False)
class LinearModel(FittedFamily):
    coefficients: np.ndarray

    def predict(self, z):
        return (z @ self.coefficients[1:] + self.coefficients[0])[:, None]


def ridge(data, *, penalty=1.0):
    z = np.column_stack([np.ones(len(data.z)), data.z])
    shrinkage = np.diag([0.0] + [penalty] * data.z.shape[1])
    return LinearModel(np.linalg.solve(z.T @ z + shrinkage, z.T @ data.y))


FAMILIES = {
    "dummy": Family("Mean only", lambda data: ridge(data, penalty=1e15), 0.001),
    "lr": Family("Ridge regression", ridge, 0.001, ({"penalty": (0.1, 1000.0)},)),
}


@dataclass(frozen=True, eq=False)
class Shifted:
    by: float

    def __call__(self, predicted):
        return predicted + self.by


@dataclass(frozen=True)
class Numbers(Outcome):
    target: str = ""
    median: float = 0.0

    labels = ("lower half", "upper half")
    regression = "lr"
    models, voters = tuple(FAMILIES), ("lr",)
    measures = {  # noqa: RUF012
        "r2": Measure("r2", "R²", R2, chance=0),
        "mse": Measure("mse", "Mean squared error", MSE, greater_is_better=False),
        "slope": Measure("slope", "Calibration slope", SLOPE, ideal=1),
        "intercept": Measure("intercept", "Calibration intercept", INTERCEPT, ideal=0),
    }
    squared_error = measures["mse"]

    @property
    def columns(self):
        return (Column(self.target),)

    @property
    def outputs(self):
        return (View(0, self.target, self.target, "prediction"),)

    def encode(self, table):
        return table.columns[self.target].numbers(table.mark).values

    def strata(self, y):
        return np.where(np.isnan(y), -1, y > self.median)

    def observed(self, y):
        return y[:, None]

    def decide(self, predicted, threshold):
        return self.strata(predicted[:, 0])

    def learner(self, name, what, device, /, **settings):
        return FamilyLearner(name, FAMILIES[what]).using(**settings)

    def summary(self):
        return {"kind": "number"}

    def calibration(self, held_out, y, weight=1.0):
        return Shifted(float(np.mean(y - held_out[:, 0])) if weight else 0.0)

    def shuffled(self, predict, rows, rng, times):
        def errors(x):
            return (predict(x)[:, 0] - rows.y) ** 2 / rows.y.var()

        columns = np.eye(rows.x.shape[1], dtype=bool)
        lost = [errors(np.where(one, rng.permutation(rows.x), rows.x)) for one in columns]
        return (lost - errors(rows.x)).T

    def permutation_importance(self, folds):
        lost = pd.DataFrame(np.vstack([lost for _, lost in folds]))
        fall, margin = lost.mean(), 2 * lost.sem()
        return pd.DataFrame({"fall": fall, "low": fall - margin, "high": fall + margin})


PARTS = {"numbers": Numbers, "linear-model": LinearModel, "shifted": Shifted}


def read_numbers(table, choices, patient, need_positive):
    outcome = Numbers(choices.target)
    y = outcome.encode(table)
    return OutcomeColumn(replace(outcome, median=np.nanmedian(y)), y, np.zeros(len(y), bool))


class NumberWording:
    chance, scale, caption = "the mean", "0 is the mean, 1 is perfect", "Less error is better."
    main_measures, other_measures, decimals = ("mse", "slope"), {}, {}
    noun = "expected value"

    def prediction(self, value):
        return f"{value:.1f}"

    def contribution(self, change):
        return f"{change:+.1f}"

    def calibration(self, scores, threshold):
        figure, repeat = Figure(), next(scores.repeats())
        figure.subplots().scatter(repeat.predicted[:, 0], repeat.y)
        return figure

    def question(self, schema, development, patients, source):
        return f"The model predicts {schema.target} {source}."

    def meaning(self, outcome, value):
        return f"It explains {value:.0%} of the variance."

    def in_practice(self, development, patients, threshold):
        return f"Its mean squared error is {development.measures['mse']}."

    def methods(self, outcome, draws):
        return "We assessed R²."

    def side_by_side(self, name, models, threshold):
        return []

    def benefit(self, scores, threshold):
        return ""

    def sample_size(self, scores, headline):
        return SizeReport(True, "Not judged.", "", [], {})

    def regression(self, model, dataset, prevalence):
        return RegressionReport("linear", [], pd.DataFrame())

    def held_out(self, *_):
        return []

    validation = further = held_out
