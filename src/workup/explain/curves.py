"""How the risk follows one column: ICE curves, partial dependence and accumulated local effects.

scikit-learn's partial dependence takes an estimator, and calls it once for each point of a grid.
Here the whole grid goes to the risk function in one batch.
"""

from collections.abc import Sequence

import numpy as np

from workup.core.arrays import Floats, PredictFunction
from workup.explain.scoring import with_values


def what_if(
    risk: PredictFunction, x: Floats, columns: Sequence[int], grids: Sequence[Floats]
) -> list[Floats]:
    """For each column, the risks by (grid value, row, class) with the other columns unchanged.

    These are individual conditional expectations; their mean over rows is partial dependence.
    """
    sizes = [len(grid) for grid in grids]
    if not sum(sizes):
        return [np.empty((0, len(x), risk(x[:1]).shape[1])) for _ in grids]
    risks = with_values(risk, x, np.repeat(columns, sizes), np.concatenate(grids))
    return np.split(risks, np.cumsum(sizes)[:-1])


def ale(risk: PredictFunction, x: Floats, column: int, grid: Floats) -> Floats:
    """Accumulated local effects (Apley and Zhu 2020) by (grid value, class), with mean 0.

    A row moves only between the two grid values around its own, so the model is not asked about
    combinations that never occur. Rows with a gap, or beyond the grid, take no part.
    """
    inside = (x[:, column] >= grid[0]) & (x[:, column] <= grid[-1])
    if len(grid) < 2 or not inside.any():
        return np.zeros((len(grid), risk(x[:1]).shape[1]))
    x, values = x[inside], x[inside, column]
    # A row that lies on a grid value, as every category does, counts in the bins on both sides.
    below, above = (np.searchsorted(grid, values, side=side) - 1 for side in ("left", "right"))
    rows = np.concatenate([np.arange(len(x)), np.flatnonzero(above > below)])
    bins = np.concatenate([below, above[above > below]])
    real = (bins >= 0) & (bins < len(grid) - 1)
    rows, bins = rows[real], bins[real]
    low, high = with_values(risk, x[rows], np.array([column] * 2), grid[[bins, bins + 1]])
    steps = np.zeros((len(grid), low.shape[1]))
    np.add.at(steps, bins + 1, (high - low) / np.bincount(bins)[bins, None])
    curve = steps.cumsum(axis=0)
    curve -= [np.interp(values, grid, each).mean() for each in curve.T]
    return curve
