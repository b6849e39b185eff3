"""Measures of performance and their intervals, computed from stored predictions."""

from workup.stats.estimate import Estimate
from workup.stats.scorer import Scorer

__all__ = ["Estimate", "Scorer"]
