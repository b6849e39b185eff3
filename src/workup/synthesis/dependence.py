"""The latent correlated normal variables of a Gaussian copula."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from workup.core.arrays import Floats
from workup.synthesis.margins import FEW_VALUES, density

FEWEST_PAIRS = 5
FEWEST_MATCHED = 20
TERMS = 12


@dataclass(frozen=True, eq=False)
class LatentNormal:
    """Standard normal variables: shared factors, plus a part that is each variable's own."""

    loadings: Floats
    own: Floats

    @classmethod
    def fit(cls, scores: Floats, *, restore_ties: bool) -> "LatentNormal":
        """From rows of normal scores. Ties weaken correlations unless they are restored."""
        if len(scores) <= scores.shape[1]:
            loadings = _shrunk_factors(scores)
        else:
            seen = correlations(scores)
            measured = np.maximum(np.mean(~np.isnan(scores), axis=0), 1e-9)
            spread = np.sqrt(np.mean(np.nan_to_num(scores) ** 2, axis=0) / measured)
            matrix = _before_ties(seen, scores) if restore_ties else seen * np.outer(spread, spread)
            np.fill_diagonal(matrix, 1.0)
            loadings = _root(matrix)
        return cls(loadings, np.sqrt(np.maximum(1 - (loadings**2).sum(axis=0), 0)))

    def sample(self, rows: int, rng: np.random.Generator) -> Floats:
        """Variables by rows."""
        z = self.loadings.T @ _moment_matched(rng.standard_normal((len(self.loadings), rows)))
        if self.own.max() > 1e-6:
            z += self.own[:, None] * rng.standard_normal(z.shape)
        return z


def correlations(x: Floats) -> Floats:
    """Pearson's, over the rows where both columns are measured; 0 where it is undefined."""
    measured = (~np.isnan(x)).astype(float)
    filled = np.nan_to_num(x)
    pairs = np.maximum(measured.T @ measured, 1)
    mean = filled.T @ measured / pairs
    variance = (filled**2).T @ measured / pairs - mean**2
    defined = (pairs >= FEWEST_PAIRS) & (variance > 1e-9) & (variance.T > 1e-9)
    covariance = filled.T @ filled / pairs - mean * mean.T
    scale = np.sqrt(np.where(defined, variance * variance.T, np.inf))
    return np.asarray(np.clip(covariance / scale, -1, 1))


def _moment_matched(draws: Floats) -> Floats:
    """The draws with their own means and covariances made exact, where there are enough of them.

    The real rows are already a sample. Chance correlations among the draws would add the error of
    a second one.
    """
    variables, rows = draws.shape
    if rows < max(2 * variables, FEWEST_MATCHED):
        return draws
    centred = draws - draws.mean(axis=1, keepdims=True)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(centred @ centred.T / rows)) @ centred)


def _before_ties(seen: Floats, scores: Floats) -> Floats:
    """The normal correlations that give `seen` once each variable is cut into its tied values.

    By Mehler's formula, the correlation after cutting is a power series in the one before. It
    rises with it, so bisection inverts it.
    """
    weights = np.array([_hermite_weights(column) for column in scores.T]).T
    tied = np.flatnonzero(weights[0] < 0.999)
    series = weights[:, tied, None] * weights[:, None, :]
    guess = np.zeros(series.shape[1:])
    for step in 0.5 ** np.arange(1, 13):
        implied = guess * np.polynomial.polynomial.polyval(guess, series, tensor=False)
        guess += step * np.sign(seen[tied] - implied)
    matrix: Floats = seen.copy()
    matrix[tied] = guess
    matrix[:, tied] = guess.T
    return matrix


def _hermite_weights(scores: Floats) -> Floats:
    """A column's scores, standardised, as a series of Hermite polynomials in a normal variable."""
    levels, counts = np.unique(scores[~np.isnan(scores)], return_counts=True)
    if len(levels) < 2 or (len(levels) > FEW_VALUES and counts.max() < 0.1 * counts.sum()):
        return np.eye(1, TERMS).ravel()
    # Where a standard normal is cut to give ties of these sizes.
    cuts = special.ndtri(np.cumsum(counts[:-1]) / counts.sum())
    polynomials = np.polynomial.hermite_e.hermevander(cuts, TERMS - 1)
    weights = (np.diff(levels) * density(cuts)) @ polynomials
    weights /= np.sqrt(np.cumprod(np.arange(1, TERMS + 1)) * np.average(levels**2, weights=counts))
    # The last term stands for the rest of the series, so that equal columns stay equal.
    weights[-1] = np.sqrt(max(1 - (weights[:-1] ** 2).sum(), 0))
    return np.asarray(weights)


def _root(matrix: Floats) -> Floats:
    """The root of a nearby true correlation matrix: pairwise estimates need not make one."""
    values, vectors = np.linalg.eigh(matrix)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    return np.asarray(root / np.linalg.norm(root, axis=0))


def _shrunk_factors(scores: Floats) -> Floats:
    """For more columns than rows: one factor a row, so that no square matrix is formed.

    Unshrunk, every new row would be a mixture of the real ones. The weight is the oracle
    approximating shrinkage of Chen et al. (2010).
    """
    filled = np.nan_to_num(scores)
    factors = filled / np.maximum(np.linalg.norm(filled, axis=0), 1e-9)
    varying = (factors**2).sum()
    squares = ((factors @ factors.T) ** 2).sum()
    shrinkage = (squares + varying**2) / ((len(scores) + 1) * max(squares - varying, 1e-9))
    return np.asarray(factors * np.sqrt(1 - min(shrinkage, 1.0)))
