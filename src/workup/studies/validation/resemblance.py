"""Whether a table is drawn from a model's own training table, told without that table.

A model holds no patient, only its predictors' means, spreads and correlations. Those of other
patients stray from them by the chance of both samples. Those of a part of training stray less:
half of it has a third of that variance.
"""

import numpy as np

from workup.checks import novelty
from workup.core.arrays import Floats, Ints
from workup.reading.profile import Covariation, Profile

_MOST_FIGURES = 400
_FREE = 0.1
"""Along axes with less variance, figures that follow from each other agree in any sample."""


def by_chance(profile: Profile, patients: int, x: Floats, rows: Ints) -> float:
    """How often other patients would be as near to training's `patients` as these `rows` are, even
    if they came from the same population: the lower tail of Hotelling's T²."""
    from scipy.special import fdtr

    if (shape := profile.shape) is None:
        return 1.0
    z = novelty.tamed(shape, x, rows, profile.rules)
    if len(z) < 20 or np.isnan(z).all(axis=0).any():
        return 1.0
    sampled = novelty.sampled(patients)
    apart, influence = _differences(shape, z, sampled)
    spread = influence.std(axis=0)
    varies = spread > 1e-9
    if not varies.any():
        return 1.0
    influence, apart = influence[:, varies] / spread[varies], apart[varies] / spread[varies]
    variances, axes = np.linalg.eigh(influence.T @ influence / len(z))
    free = variances > _FREE
    along = np.abs(apart @ axes[:, free]) + 1 / len(z)  # Two counts can be equal by chance.
    distance = (along**2 / variances[free]).sum() / (1 / len(z) + 1 / sampled)
    count, rest = free.sum(), len(z) - free.sum()
    return float(fdtr(count, rest, distance * rest / (count * len(z))))


def _differences(shape: Covariation, z: Floats, patients: int) -> tuple[Floats, Floats]:
    """Each mean, log spread and correlation less training's, and each row's influence on it.

    Their covariance is estimated from these rows, so there is at most one for every three rows.
    """
    most = min(len(z) // 3, _MOST_FIGURES)
    mean, scale = np.nanmean(z, axis=0), np.nanstd(z, axis=0)
    scale = np.where(scale > 0, scale, shape.scale)
    is_known = ~np.isnan(z)
    share, u = is_known.mean(axis=0), np.nan_to_num((z - mean) / scale)
    filled = u / np.sqrt(share)  # As in training, a gap is at the mean for a correlation.
    a, b = (each[:most] for each in np.tril_indices(z.shape[1], -1))
    products = filled[:, a] * filled[:, b]
    correlation = products.mean(axis=0)
    learned = shape.correlation[a, b] / (1 - novelty.shrinkage(patients, z.shape[1]))
    apart = (mean - shape.mean) / scale, np.log(scale / shape.scale), correlation - learned
    influence = (
        u / share,
        (u**2 - is_known) / (2 * share),
        products - correlation * (filled[:, a] ** 2 + filled[:, b] ** 2) / 2,
    )
    # The spread of a column with two values follows from its mean.
    is_told = np.ones(sum(map(len, apart)), dtype=bool)
    is_told[len(mean) : 2 * len(mean)] = [len(np.unique(v[~np.isnan(v)])) > 2 for v in z.T]
    kept = np.flatnonzero(is_told)[:most]
    return np.concatenate(apart)[kept], np.hstack(influence)[:, kept]
