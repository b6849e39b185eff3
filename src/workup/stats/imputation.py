"""Multiple imputation by chained equations, and Rubin's rules to pool what it gives."""

from collections.abc import Iterator

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.estimate import Z

BURN_IN, BETWEEN = 4, 2
"""Rounds of the chain before the first imputation, and before each."""
DONORS = 5


def donors(
    z: Floats, source: Ints, gaps: Bools, patient: Ints, count: int, rng: np.random.Generator
) -> Iterator[Ints]:
    """`count` times, for each cell of `gaps`, the row whose value it takes: its own if it has one.

    `z` is standardised rows, the outcome included, and `source` each column's place in `gaps`, or
    -1 for one that is whole. A donor's predicted value is near the row's own, by a regression on a
    bootstrap sample of patients, so the doubt about that regression is carried along.
    """
    z = np.column_stack([z, np.ones(len(z))])
    donor = np.tile(np.arange(len(z))[:, None], gaps.shape[1])
    for turn in range(-BURN_IN, BETWEEN * count):
        for j in np.flatnonzero(gaps.any(axis=0)):
            own, lacking = np.append(source == j, False), np.flatnonzero(gaps[:, j])
            drawn = _bootstrap(np.flatnonzero(~gaps[:, j]), patient, rng)
            donor[lacking, j] = drawn[_nearest(z[drawn], z[lacking], own, rng)]
            z[np.ix_(lacking, own)] = z[np.ix_(donor[lacking, j], own)]
        if turn >= 0 and turn % BETWEEN == BETWEEN - 1:
            yield donor.copy()


def _bootstrap(rows: Ints, patient: Ints, rng: np.random.Generator) -> Ints:
    known, place = np.unique(patient[rows], return_inverse=True)
    times = np.bincount(rng.integers(len(known), size=len(known)), minlength=len(known))
    return np.repeat(rows, times[place])


def _nearest(known: Floats, lacking: Floats, own: Bools, rng: np.random.Generator) -> Ints:
    from scipy.spatial import KDTree

    gram = known.T @ known
    others = gram[np.ix_(~own, ~own)] + 1e-3 * np.eye((~own).sum())
    slopes = np.zeros((len(own), own.sum()))
    slopes[~own] = np.linalg.solve(others, gram[np.ix_(~own, own)])
    # Without the noise, rows that are predicted alike would all get the same few donors.
    theirs, ours = (r @ slopes + rng.normal(0, 0.01, (len(r), own.sum())) for r in (known, lacking))
    count = min(DONORS, len(known))
    near = KDTree(theirs, balanced_tree=False).query(ours, range(1, count + 1))[1]
    return np.asarray(near[np.arange(len(ours)), rng.integers(count, size=len(ours))])


def pooled(values: Floats, variances: Floats, freedom: float = np.inf) -> Floats:
    """Rows of the estimate and its 95% interval, from one row of each for every imputation.

    `freedom` is that of one fit. The degrees of freedom are Barnard and Rubin's.
    """
    from scipy.special import stdtrit

    count, mean, within = len(values), values.mean(axis=0), variances.mean(axis=0)
    between = (1 + 1 / count) * values.var(axis=0, ddof=count > 1)
    total, reach = within + between, Z if freedom == np.inf else stdtrit(freedom, 0.975)
    if count > 1:
        lost = np.clip(between / np.maximum(total, 1e-300), 1e-9, 1 - 1e-9)
        observed = freedom * (1 - 2 / (freedom + 3)) * (1 - lost)
        reach = stdtrit(1 / (lost**2 / (count - 1) + 1 / observed), 0.975)
    return np.asarray(mean + reach * np.sqrt(total) * np.array([[0], [-1], [1]]))
