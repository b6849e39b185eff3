"""How much of a model's work each predictor does, found from the made-up rows that it holds."""

import numpy as np

from workup.core.arrays import Floats, Ints, PredictFunction, rng_for

_AT_ONCE = 64
"""Predictors, or groups of them, in one round."""
_ROUNDS = 3
_MOST_CELLS = 2_000_000


def shares(predict: PredictFunction, rows: Floats) -> Floats:
    """By predictor, how far a prediction moves when that value is another row's. They sum to 1.

    A wide model's predictors are swapped in groups, and only the groups that matter most are
    split, so the work is bounded. A model that ignores every predictor has no shares.
    """
    width, rng = rows.shape[1], rng_for("reliance")
    count = int(np.clip(_MOST_CELLS // (_AT_ONCE * width), 8, 2 * len(rows)))
    own, other = (rows[rng.permutation(2 * len(rows))[:count] % len(rows)] for _ in range(2))
    before, moved = predict(own), np.zeros(width)

    def swap(groups: list[Ints]) -> None:
        swapped = np.tile(own, (len(groups), 1, 1))
        for changed, group in zip(swapped, groups, strict=True):
            changed[:, group] = other[:, group]
        after = predict(swapped.reshape(-1, width)).reshape(len(groups), *before.shape)
        for group, change in zip(groups, np.abs(after - before).mean(axis=(1, 2)), strict=True):
            # Changes that are unrelated add up as their squares do.
            moved[group] = change / np.sqrt(len(group))

    groups, unsplit = np.array_split(np.arange(width), min(width, _AT_ONCE)), list[Ints]()
    for _ in range(_ROUNDS):
        swap(groups)
        unsplit += [group for group in groups if len(group) > 1 and moved[group[0]] > 1e-12]
        unsplit.sort(key=lambda group: -moved[group].sum())
        leading, unsplit = unsplit[:10], unsplit[10:]
        if not (groups := [part for g in leading for part in np.array_split(g, min(len(g), 6))]):
            break
    return moved / moved.sum() if moved.sum() > 1e-9 else np.zeros(width)
