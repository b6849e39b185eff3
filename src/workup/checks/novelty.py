"""Multivariate outliers: values that are each ordinary, in a combination unseen in training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.schema import Column
from workup.reading.profile import Covariation, Rule

_MOST_COLUMNS = 60
_MOST_ROWS = 10_000
_FEWEST = 30
_TINY = 1e-100
"""The squares of smaller differences may round to zero."""


def learn(
    x: Floats, rows: Ints, columns: Sequence[Column], rules: Sequence[Rule]
) -> Covariation | None:
    """From one of the `rows` for each patient. None if there is too little to learn from."""
    x = _sample(x, rows)
    measured = (~np.isnan(x)).sum(axis=0)
    usable = [
        j
        for j in np.argsort(-measured, kind="stable")[: 10 * _MOST_COLUMNS]
        if measured[j] >= max(_FEWEST, len(x) / 2)
        and (len(columns[j].levels) <= 2 or columns[j].ordered)
    ][: min(_MOST_COLUMNS, len(x) // 5)]
    z = _plausible(x, usable, rules)
    # A column that all but a few patients agree on would describe those few.
    varied = (np.abs(z - np.nanmedian(z, axis=0)) > _TINY).sum(axis=0) >= 10 if usable else []
    kept, z = np.array(usable, dtype=np.int64)[varied], z[:, varied]
    if len(kept) < 2:
        return None
    knee = np.array([_knee(rules[j]) for j in kept])
    z = _compressed(z, knee)
    mean, scale = np.nanmean(z, axis=0), np.nanstd(z, axis=0)
    z = np.nan_to_num((z - mean) / scale)
    n, p = z.shape
    shrink = shrinkage(n, p)
    correlation = (1 - shrink) * np.corrcoef(z.T) + shrink * np.eye(p)
    shape = Covariation(kept, knee, mean, scale, correlation, 0.0)
    own = distances(shape, x)
    left_out = own / np.maximum(1 - own / n, 0.1)
    normal = p + 2 * np.sqrt(5 * p) + 10  # Normal data pass this less than once in 1,000.
    return replace(shape, limit=float(np.ceil(max(normal, 1.2 * np.quantile(left_out, 0.995)))))


def was_learned_from(
    shape: Covariation | None, x: Floats, rows: Ints, rules: Sequence[Rule]
) -> bool:
    """Whether these rows have the very means and spreads of training."""
    if shape is None:
        return False
    z = tamed(shape, x, rows, rules)
    if np.isnan(z).all(axis=0).any():
        return False
    found = np.nanmean(z, axis=0), np.nanstd(z, axis=0)
    return bool((np.abs(np.subtract(found, (shape.mean, shape.scale))) < 1e-6 * shape.scale).all())


def tamed(shape: Covariation, x: Floats, rows: Ints, rules: Sequence[Rule]) -> Floats:
    """The values of these rows, as `learn` took those of training."""
    return _compressed(_plausible(_sample(x, rows), shape.columns.tolist(), rules), shape.knee)


def sampled(patients: int) -> int:
    """How many of so many patients `learn` takes."""
    return len(range(0, patients, 1 + patients // _MOST_ROWS))


def shrinkage(patients: int, columns: int) -> float:
    """Of the correlations, towards none."""
    return max(0.01, 0.2 * columns / patients)


def _sample(x: Floats, rows: Ints) -> Floats:
    return x[rows[:: 1 + len(rows) // _MOST_ROWS]]


def _plausible(x: Floats, columns: Sequence[int], rules: Sequence[Rule]) -> Floats:
    z = x[:, columns]
    for k, j in enumerate(columns):
        if limits := rules[j].range:
            z[(z[:, k] < limits.least) | (z[:, k] > limits.most), k] = np.nan
    return z


def unlike(shape: Covariation | None, x: Floats) -> Bools:
    return np.zeros(len(x), dtype=bool) if shape is None else distances(shape, x) > shape.limit


def distances(shape: Covariation, x: Floats) -> Floats:
    """Squared Mahalanobis distances over the measured values; an upper bound below the limit."""
    z = (_compressed(x[:, shape.columns], shape.knee) - shape.mean) / shape.scale
    gaps = np.isnan(z)
    z[gaps] = 0
    found: Floats = (z @ np.linalg.inv(shape.correlation) * z).sum(axis=1)
    redo = np.flatnonzero(gaps.any(axis=1) & (found > shape.limit))
    for rows in np.array_split(redo, 1 + len(redo) // 500) if len(redo) else ():
        # With a gap's row and column cut loose, the rest is the marginal distribution.
        loose = gaps[rows, :, None] | gaps[rows, None, :]
        marginal = np.where(loose, np.eye(z.shape[1]), shape.correlation)
        found[rows] = (np.linalg.solve(marginal, z[rows, :, None])[..., 0] * z[rows]).sum(axis=1)
    return found


def written(shape: Covariation, place: int, symbol: str) -> str:
    """The standardised value of one of its columns, as an expression in `symbol`."""
    value = symbol if np.isinf(knee := shape.knee[place]) else f"asinh({symbol} / {knee})"
    return f"({value} - {shape.mean[place]}) / {shape.scale[place]}"


def _knee(rule: Rule) -> float:
    low, middle, high = rule.range.bulk if rule.range else (0, 0, 0)
    return middle / 2 if low > 0 and high - middle > 2 * (middle - low) else np.inf


def _compressed(x: Floats, knee: Floats) -> Floats:
    return np.where(np.isinf(knee), x, np.arcsinh(x / knee))
