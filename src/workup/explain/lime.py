"""LIME (Ribeiro, Singh and Guestrin 2016): a linear model of the risk near one patient.

Each column of a sampled row is drawn from the background on its own, and either meets the
patient's condition ("Glucose above 140") or does not. Bins, kernel and penalty are those of the
method's authors: quartiles, a width of 0.75 times the root of the columns, and ridge at 1.
"""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Bools, Floats, Ints, PredictFunction, rng_for
from workup.core.schema import Column, Schema
from workup.explain.background import rounded
from workup.explain.scoring import in_batches

_RARE = 0.05


@dataclass(frozen=True, eq=False)
class Lime:
    conditions: tuple[str, ...]
    values: Floats
    """By (column, class): how much higher the risk is with the condition than without."""
    intercept: Floats
    """By class: the linear model's risk when no condition is met."""
    fit: Floats
    """By class: the share of the risk's variation that it explains (weighted, adjusted R²)."""


def lime(
    risk: PredictFunction,
    schema: Schema,
    patient: Floats,
    background: Floats,
    seed: int = 0,
    samples: int = 5000,
) -> Lime:
    """Explain one row. The same row, background and seed give the same answer."""
    width = len(patient)
    samples = max(samples, 2 * width)
    described = [
        condition(*each) for each in zip(schema.columns, patient, background.T, strict=True)
    ]
    # A condition that the background seldom meets would get no weight: there, some draws take
    # the patient's own value.
    meets = np.column_stack([met for _, met in described])
    rare = meets.mean(axis=0) < _RARE
    pool, meets = np.vstack([background, patient]), np.vstack([meets, np.ones(width, dtype=bool)])
    rng = rng_for(seed, "lime")
    drawn = rng.integers(len(background), size=(samples, width), dtype=np.int32)
    drawn[:, rare] = np.where(
        rng.random((samples, rare.sum())) < 0.25, len(background), drawn[:, rare]
    )
    drawn[0] = len(background)
    cells = drawn * np.int32(width) + np.arange(width, dtype=np.int32)

    def build(numbers: Ints) -> Floats:
        return pool.take(cells[numbers[0] : numbers[-1] + 1])

    values, intercept, fit = _ridge(meets.take(cells), in_batches(risk, build, samples, width))
    return Lime(tuple(text for text, _ in described), values, intercept, fit)


def condition(column: Column, value: float, others: Floats) -> tuple[str, Bools]:
    """The patient's bin in words, and which of `others` fall in it."""
    name = column.title
    if np.isnan(value):
        return f"{name} not measured", np.isnan(others)
    known = np.sort(others[~np.isnan(others)])
    below_top = known[known < known.max(initial=-np.inf)]
    if column.is_category or not len(below_top):
        return f"{name} = {column.show(value)}", others == value
    # A quartile at the greatest value would leave its bin empty, as in a column of mostly ones.
    quartiles = np.interp([0.25, 0.5, 0.75], np.linspace(0, 1, len(known)), known)
    edges = rounded(column, np.minimum(quartiles, below_top[-1]))
    low = edges[edges < value].max(initial=-np.inf)
    high = edges[edges >= value].min(initial=np.inf)
    met = (others > low) & (others <= high)
    if met.any() and (others[met] == value).all():
        return f"{name} = {column.show(value)}", met
    return f"{name} {span(column, low, high)}", met


def span(column: Column, low: float, high: float) -> str:
    """The numbers above `low` and up to `high`, in words."""
    if np.isinf(low):
        return f"{column.show(high)} or below"
    if np.isinf(high):
        return f"above {column.show(low)}"
    return f"above {column.show(low)} and up to {column.show(high)}"


def _ridge(met: Bools, risks: Floats) -> tuple[Floats, Floats, Floats]:
    """Slopes, intercept and adjusted R², with each row weighted by its nearness to the patient."""
    samples, width = met.shape
    design = met.astype(np.float64)
    weights = np.exp((design @ np.ones(width) - width) / (2 * 0.75**2 * width))
    total, root = weights.sum(), np.sqrt(weights)[:, None]
    centre, level = weights @ design / total, weights @ risks / total
    design -= centre
    design *= root
    target = (risks - level) * root
    products = design.T @ design
    products[np.diag_indices(width)] += 1
    slopes = np.linalg.solve(products, design.T @ target)
    left = np.square(target - design @ slopes).sum(axis=0)
    spread = np.square(target).sum(axis=0)
    unexplained = left / np.where(spread > 1e-20, spread, np.nan)
    return slopes, level - centre @ slopes, 1 - unexplained * (samples - 1) / (samples - width - 1)
