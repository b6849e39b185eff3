"""How many risks each part may ask a model for. These, not the table's size, set the time."""

from dataclasses import dataclass

MOST_PREDICTORS = 30
"""In a wider table, the other predictors get one Shapley value between them."""


@dataclass(frozen=True)
class Budget:
    shapley: int
    """Risks for the Shapley values of the saved model."""
    references: int
    """Background rows that each patient is compared with there."""
    probe: int
    """Risks to rank the predictors of one fold's model."""
    shuffled: int
    """Risks for permutation importance, over all folds."""
    trained: int
    """Rows to train each ranked model on, over all folds; at least two folds are taken."""
    curves: int
    """Predictors that get curves."""
    averaged: int
    """Patients that partial dependence averages over."""
    interacting: int
    """Predictors whose pairs are tried."""
    crossed: int
    """Patients whose values are crossed for each pair."""
    leaves: int
    """A saved forest with up to this many leaves gets exact Shapley values."""


BUDGETS = {
    "quick": Budget(25_000, 8, 1_500, 20_000, 2_000, 3, 50, 4, 25, 5_000),
    "standard": Budget(120_000, 16, 4_000, 120_000, 30_000, 6, 150, 6, 40, 15_000),
    "thorough": Budget(1_500_000, 48, 30_000, 2_000_000, 500_000, 12, 500, 10, 100, 200_000),
}
