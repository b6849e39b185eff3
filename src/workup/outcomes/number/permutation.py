"""Permutation importance for a measure that is one sum over rows divided by another."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, PredictFunction
from workup.core.cohort import Cohort
from workup.core.estimate import Z
from workup.explain.scoring import with_values


def lost(
    fit: Callable[[Floats], Floats],
    predict: PredictFunction,
    x: Floats,
    rng: np.random.Generator,
    shuffles: int,
) -> Floats:
    """By row and column, the `fit` that shuffling the column costs.

    `fit` goes from predictions by (setting, row, output) to each row's part of the upper sum.
    """
    columns = np.arange(x.shape[1])
    after = [
        fit(with_values(predict, x, columns, rng.permuted(x.T, axis=1))) for _ in range(shuffles)
    ]
    return np.asarray(fit(predict(x)[None]) - np.mean(after, axis=0)).T


def falls(folds: Sequence[tuple[Cohort, Floats]], whole: Floats, shared: int = 1) -> pd.DataFrame:
    """Pools what the folds `lost`. `whole` is each row's part of the lower sum.

    A sum over pairs has each term `shared` by two rows. The rows of one patient pull together.
    """
    losses, total = np.concatenate([own for _, own in folds]), whole.sum() or np.nan
    fall = losses.sum(axis=0) / total
    pulls = pd.DataFrame(shared * (losses - whole[:, None] * fall) / total)
    by_patient = pulls.groupby(np.concatenate([rows.groups for rows, _ in folds])).sum()
    margin = Z * np.sqrt(np.square(by_patient.to_numpy()).sum(axis=0))
    return pd.DataFrame({"fall": fall, "low": fall - margin, "high": fall + margin})
