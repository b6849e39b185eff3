"""Newton's method on any likelihood: with a ridge or a lasso, and penalties learned on the way."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.regression import Likelihood

STEPS = 60
LEARNING_STEPS = 6
"""After these the penalty is held, so that the fit converges."""
SETTLED = 1e-7
"""A step that lowers the loss by less, in units of its dispersion, is the last."""
SETTLED_ROUGHLY = 1e-2
"""The same under a learned penalty, which is itself known far less exactly."""
SAME_CURVATURE = 0.2
"""Under a learned penalty, the curvature is kept until the scores move by this much (SD)."""
USUAL_VARIANCE = 0.02
"""Of a standardised coefficient. It counts as one term, and keeps a learned penalty finite."""
LEAST_RIDGE = 1e-9
"""For each unit of information: it picks one solution where terms follow from others."""
MOST_LASSO_TERMS = 200
"""That one step weighs: those in the model, and those with the steepest slopes."""
LASSO_REACH = 50
"""One step seeks the best penalty among so many changes of terms, and twice those in the model."""


@dataclass(frozen=True, eq=False)
class Solution:
    likelihood: Likelihood
    terms: Floats
    own: Floats
    coefficients: Floats

    @classmethod
    def null(cls, likelihood: Likelihood, terms: Floats) -> "Solution":
        return cls(likelihood, terms, likelihood.start, np.zeros(terms.shape[1]))

    def widened(self, terms: Floats) -> "Solution":
        """The same fit among more `terms`, of which its own are the first."""
        coefficients = np.zeros(terms.shape[1])
        coefficients[: len(self.coefficients)] = self.coefficients
        return Solution(self.likelihood, terms, self.own, coefficients)

    @cached_property
    def score(self) -> Floats:
        return self.terms @ self.coefficients

    @cached_property
    def loss(self) -> float:
        with np.errstate(all="ignore"):
            return self.likelihood.loss(self.own, self.score)

    @cached_property
    def slope(self) -> Floats:
        """Of the log likelihood, in `own` and then in the coefficients."""
        residuals = self.likelihood.residuals(self.own, self.score)
        return np.append(residuals[:, :-1].sum(axis=0), residuals[:, -1] @ self.terms)

    def dispersion(self, terms: float) -> float:
        return self.likelihood.dispersion(self.loss, len(self.own) + terms)

    @cached_property
    def information(self) -> Floats:
        return self.likelihood.information(self.own, self.score, self.terms)

    def quadratic(
        self, used: Ints | slice = slice(None), information: Floats | None = None
    ) -> "Quadratic":
        """The loss near here, in the `used` coefficients. The others must be 0."""
        count = len(self.own)
        if information is None:
            information = self.likelihood.information(self.own, self.score, self.terms[:, used])
        crossed = np.column_stack([self.slope[:count], information[:count, count:]])
        follow = np.linalg.pinv(information[:count, :count], hermitian=True) @ crossed
        explained = information[count:, :count] @ follow
        curvature = information[count:, count:] - explained[:, 1:]
        curvature[np.diag_indices_from(curvature)] += LEAST_RIDGE * (1 + np.diag(curvature))
        slope = self.slope[count:][used] - explained[:, 0]
        return Quadratic(self, used, curvature, slope + curvature @ self.coefficients[used], follow)


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The loss as ½ b'(curvature)b - b'(target), with the likelihood's own parameters at their
    best for each b."""

    around: Solution
    used: Ints | slice
    curvature: Floats
    target: Floats
    follow: Floats
    """How the own parameters move: by the first column, less the others times the change in b."""

    def step(
        self, to: Floats, penalty: Callable[[Floats], float], settled: float = SETTLED
    ) -> tuple[Solution, bool]:
        """As far towards `to` as keeps half of its promise, and whether that was the last step.

        A step that merely gains can overshoot to where the loss is flat, and the next one wild.
        """
        start = self.around
        change = np.zeros(len(start.coefficients))
        change[self.used] = to - start.coefficients[self.used]
        own = self.follow[:, 0] - self.follow[:, 1:] @ change[self.used]
        before = start.loss + penalty(start.coefficients)
        whole = start.coefficients + change
        midway = (start.coefficients + change / 2)[self.used]
        promise = change[self.used] @ (self.target - self.curvature @ midway)
        promise += penalty(start.coefficients) - penalty(whole)
        for share in 0.5 ** np.arange(30):
            moved = start.own + share * own, start.coefficients + share * change
            tried = Solution(start.likelihood, start.terms, *moved)
            gain = before - tried.loss - penalty(tried.coefficients)
            if gain >= max(share * promise / 2, 0):
                return tried, gain <= settled * tried.dispersion(0)
        return start, True


def with_ridge(
    likelihood: Likelihood,
    terms: Floats,
    groups: Ints,
    penalty: float | None,
    repeats: float = 1,
    start: Solution | None = None,
) -> Solution:
    """Without a `penalty`, each of the terms' `groups` gets the one under which the outcomes are
    likeliest (MacKay 1992). `repeats` is the rows of a patient, which are no further evidence."""
    if terms.shape[1] > len(terms):  # A ridge keeps the coefficients within the span of the rows.
        span = np.linalg.qr(terms.T)[0]
        found = with_ridge(likelihood, terms @ span, groups[: len(terms)] * 0, penalty, repeats)
        return Solution(likelihood, terms, found.own, span @ found.coefficients)
    solution = measured = start or Solution.null(likelihood, terms)
    settled = SETTLED_ROUGHLY if penalty is None else SETTLED
    ridge = np.full(len(groups), 1 / USUAL_VARIANCE if penalty is None else float(penalty))
    for step in range(STEPS):
        if penalty is not None or np.std(solution.score - measured.score) > SAME_CURVATURE:
            measured = solution
        near = solution.quadratic(information=measured.information)
        if penalty is None and step < LEARNING_STEPS:
            ridge = _likeliest(near, ridge, groups, repeats)
        best = np.asarray(np.linalg.solve(near.curvature + np.diag(ridge), near.target))
        solution, is_settled = near.step(best, lambda b: float(ridge @ b**2 / 2), settled)  # noqa: B023
        if is_settled:
            break
    return solution


def _likeliest(near: Quadratic, ridge: Floats, groups: Ints, repeats: float) -> Floats:
    for _ in range(2):
        inverse = np.linalg.inv(near.curvature + np.diag(ridge))
        learned = 1 - ridge * np.diag(inverse)
        dispersion = near.around.dispersion(learned.sum())
        squares = np.bincount(groups, (inverse @ near.target) ** 2) / dispersion
        ridge = (repeats * (np.bincount(groups, learned) + 1) / (squares + USUAL_VARIANCE))[groups]
    return ridge


def with_lasso(
    likelihood: Likelihood, terms: Floats, penalty: float | None, repeats: float = 1
) -> Solution:
    """Without a `penalty`, it takes the one with the best corrected AIC (Zou et al. 2007)."""
    solution, strength = Solution.null(likelihood, terms), penalty or 0.0
    for step in range(STEPS):
        promise = np.where(solution.coefficients, np.inf, abs(solution.slope[len(solution.own) :]))
        width = max(MOST_LASSO_TERMS, np.count_nonzero(solution.coefficients) + 20)
        near = solution.quadratic(np.sort(np.argsort(-promise, kind="stable")[:width]))
        is_learning = penalty is None and step < LEARNING_STEPS
        reach = LASSO_REACH + 2 * int(np.count_nonzero(solution.coefficients))
        strengths, path = _lasso_path(near, *((0.0, reach) if is_learning else (strength, 500)))
        place = _best_aic(near, path, repeats) if is_learning else -1
        strength = strengths[place]
        solution, is_settled = near.step(path[:, place], lambda b: strength * abs(b).sum())  # noqa: B023
        if is_settled:
            break
    return solution


def _lasso_path(near: Quadratic, least: float, changes: int) -> tuple[Floats, Floats]:
    """Each penalty at which a term enters or leaves, and the coefficients there."""
    from sklearn.linear_model import lars_path_gram

    with warnings.catch_warnings(action="ignore"):  # It drops a term that follows from others.
        strengths, _, path = lars_path_gram(
            near.target,
            near.curvature,
            n_samples=1,
            max_iter=changes,
            alpha_min=least,
            method="lasso",
        )
    return strengths, path


def _best_aic(near: Quadratic, path: Floats, repeats: float) -> int:
    sizes, patients = np.count_nonzero(path, axis=0), len(near.around.terms) / repeats
    losses = ((near.curvature @ path / 2).T - near.target) * path.T
    dispersion = near.around.dispersion(int(np.count_nonzero(near.around.coefficients))) * repeats
    cost = sizes * patients / np.maximum(patients - sizes - 1, 1e-9)
    return int((losses.sum(axis=1) / dispersion + cost).argmin())
