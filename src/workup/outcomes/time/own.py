"""A user's own estimator in scikit-survival's style, fitted once for each cause."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.errors import ModelError, OptionError
from workup.core.protocols import Learner
from workup.core.resampling import inner_folds
from workup.models.calibration import FOLDS, LEAST_SLOPE
from workup.models.family import FittedFamily, Training
from workup.models.own import is_pipeline, own_learner, unfitted
from workup.models.regression.fitting import with_ridge
from workup.outcomes.classes.families.simple import fit
from workup.outcomes.time.cox import TINY, Breslow, Cox, risks_from, step_ends
from workup.outcomes.time.families import baseline, response

CURVES = ("predict_survival_function", "predict_cumulative_hazard_function")
OF_OTHER_OUTCOMES = ("sklearn", "lightgbm", "xgboost")
CURVES_AT_ONCE = 1000
"""Each may have a step for every training row."""


def own_survival(name: str, estimator: Any, *, scaled: bool = True) -> Learner:
    is_estimator = not isinstance(estimator, type) and all(
        hasattr(estimator, method) for method in ("get_params", "fit")
    )
    if not is_estimator or not _learns_times(estimator):
        raise OptionError(
            f"The model {name!r} is not an estimator of a time to an event.",
            hint="Give a name from the catalogue, or an instance such as scikit-survival's "
            "CoxPHSurvivalAnalysis().",
        )
    return own_learner(name, estimator, _learn, scaled=scaled)


def _learns_times(estimator: Any) -> bool:
    if is_pipeline(estimator):
        return _learns_times(estimator.steps[-1][1])
    if type(estimator).__module__.startswith("sklearn.model_selection"):
        return _learns_times(estimator.estimator)
    return type(estimator).__module__.partition(".")[0] not in OF_OTHER_OUTCOMES and any(
        hasattr(type(estimator), method) for method in ("predict", *CURVES)
    )


@dataclass(frozen=True, eq=False)
class OwnCurves(FittedFamily):
    estimators: tuple[Any, ...]
    method: str
    ends: Floats
    steps: Ints
    """For each output, which of `ends` is its time."""

    def predict(self, z: Any) -> Floats:
        starts, risks = range(0, len(z), CURVES_AT_ONCE), [np.zeros((0, len(self.ends)))]
        for rows in (z[start : start + CURVES_AT_ONCE] for start in starts):
            risks.append(risks_from([self._hazards(own, rows.copy()) for own in self.estimators]))
        return np.vstack(risks)[:, self.steps]

    def _hazards(self, estimator: Any, rows: Any) -> Floats:
        estimator, rows = _last_step(estimator, rows)
        is_survival = self.method == CURVES[0]
        curves = getattr(estimator, self.method)(rows)
        values = np.array([_at(c, estimator, self.ends, float(is_survival)) for c in curves])
        hazards = -np.log(np.maximum(values, TINY)) if is_survival else values
        return np.maximum.accumulate(np.clip(hazards, 0, -np.log(TINY)), axis=1)


def _last_step(estimator: Any, rows: Any) -> tuple[Any, Any]:
    """Pipelines and searches do not pass on methods that scikit-learn does not know."""
    if is_pipeline(estimator):
        rows = estimator[:-1].transform(rows) if len(estimator) > 1 else rows
        return _last_step(estimator[-1], rows)
    if hasattr(estimator, "best_estimator_"):
        return _last_step(estimator.best_estimator_, rows)
    return estimator, rows


def _at(curve: Any, estimator: Any, times: Floats, start: float) -> Floats:
    """A step function refuses times outside its own: it has not begun, or it stays level."""
    if not callable(curve):
        return np.append(start, curve)[np.searchsorted(estimator.unique_times_, times, "right")]
    first, last = getattr(curve, "x", np.array([0, np.inf]))[[0, -1]]
    return np.where(times < first, start, curve(np.clip(times, first, last)))


@dataclass(frozen=True, eq=False)
class OwnScore:
    """A score of any scale and direction, put on one like that of a log hazard."""

    estimator: Any
    logged: bool
    centre: float
    spread: float

    @classmethod
    def of(cls, estimator: Any, rows: Any, cox: Cox) -> "OwnScore":
        """Some estimators predict a hazard, which is skewed, or a time, of which more is better."""
        values = _predicted(estimator, rows, logged=False)
        logged = bool(values.min() > 0 and _skewness(np.log(values)) < _skewness(values))
        values = np.log(values) if logged else values
        outer = len(values) // 4
        centre = float(np.sort(values)[outer : len(values) - outer].mean())
        apart = np.sort(np.abs(values - centre))
        spread = 2 * float(apart[: len(apart) - outer // 2].mean() or apart.mean() or 1)
        excess = cox.residuals(cox.start, np.zeros(len(values)))[:, 0]
        is_risk = excess @ np.arcsinh((values - centre) / spread) >= 0
        return cls(estimator, logged, centre, spread if is_risk else -spread)

    def __call__(self, rows: Any) -> Floats:
        values = _predicted(self.estimator, rows, self.logged)
        return np.asarray(np.arcsinh((values - self.centre) / self.spread))


def _skewness(values: Floats) -> float:
    return abs(float(np.mean(((values - values.mean()) / (values.std() or 1)) ** 3)))


def _predicted(estimator: Any, rows: Any, logged: bool) -> Floats:
    values = np.asarray(estimator.predict(rows.copy()), dtype=np.float64).ravel()
    if len(values) != len(rows) or not np.isfinite(values).all():
        raise ModelError("It did not predict one finite score for each row.")
    return np.asarray(np.log(np.maximum(values, TINY))) if logged else values


@dataclass(frozen=True, eq=False)
class OwnScores(FittedFamily):
    causes: tuple[OwnScore, ...]
    slopes: Floats
    link: Breslow

    def predict(self, z: Any) -> Floats:
        return self.link(self.slopes * np.column_stack([score(z) for score in self.causes]))


@dataclass(frozen=True, eq=False)
class OnSomeColumns(FittedFamily):
    columns: Ints
    fitted: FittedFamily

    def predict(self, z: Floats) -> Floats:
        return self.fitted.predict(z[:, self.columns])


def _learn(data: Training, *, estimator: Any = None) -> FittedFamily:
    """An unpenalised Cox model fails on a column that follows from others, as a category's last
    level does. Those are left out of the encoded columns, unless the table is wide."""
    if not isinstance(data.z, np.ndarray) or data.z.shape[1] >= len(data.z):
        return _on_all_columns(data, estimator)
    own_part = np.abs(np.diag(np.linalg.qr(data.z - data.z.mean(axis=0), mode="r")))
    columns = np.flatnonzero(own_part >= 1e-8 * own_part.max())
    return OnSomeColumns(columns, _on_all_columns(replace(data, z=data.z[:, columns]), estimator))


def _on_all_columns(data: Training, estimator: Any) -> FittedFamily:
    causes, everyone = response(data), np.arange(len(data.y))
    fitted = tuple(_fitted(estimator, data, cox, everyone) for cox in causes.likelihoods)
    ends = step_ends(causes.times, len(fitted))
    last, row = _last_step(fitted[0], data.z[:1].copy())
    for method in CURVES:
        try:
            getattr(last, method)(row)
        except (AttributeError, NotImplementedError, ValueError):
            if hasattr(last, "predict") or not hasattr(last, method):
                continue  # Some have curves only under certain settings.
            raise
        return OwnCurves(fitted, method, ends, ends.searchsorted(causes.times))
    return _from_scores(estimator, fitted, data)


def _from_scores(estimator: Any, fitted: tuple[Any, ...], data: Training) -> OwnScores:
    """Cox regression on scores from inner folds turns them into risks."""
    likelihoods = response(data).likelihoods
    held_out, slopes = np.zeros((len(data.y), len(fitted))), np.zeros(len(fitted))
    for k, cox in enumerate(likelihoods):
        for fold in inner_folds(data.cohort, FOLDS, data.seed):
            rows = fold.train
            if cox.event[rows].any():
                among = Cox(cox.time[rows], cox.event[rows], cox.weights[rows])
                score = OwnScore.of(_fitted(estimator, data, cox, rows), _take(data.z, rows), among)
                held_out[fold.test, k] = score(_take(data.z, fold.test))
        line = with_ridge(cox, held_out[:, [k]], np.zeros(1, dtype=np.int64), 1.0)
        slopes[k] = max(line.coefficients[0], LEAST_SLOPE)
    scores = (OwnScore.of(own, data.z, cox) for own, cox in zip(fitted, likelihoods, strict=True))
    return OwnScores(tuple(scores), slopes, baseline(data, slopes * held_out))


def _fitted(estimator: Any, data: Training, cox: Cox, rows: Ints) -> Any:
    y = np.empty(len(rows), dtype=[("event", bool), ("time", float)])
    y["event"], y["time"] = cox.event[rows], cox.time[rows]
    train = data.cohort.take(rows)
    return fit(unfitted(estimator, train, data.seed), _take(data.z, rows), y, train.weights)


def _take(z: Any, rows: Ints) -> Any:
    """A copy, of an array or of a frame of the user's own columns."""
    return z.take(rows, axis=0)
