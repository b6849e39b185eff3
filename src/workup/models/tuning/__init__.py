"""Choose a model's settings inside its training rows."""

from workup.models.tuning.search import Tuned, tuned, untuned
from workup.models.tuning.spaces import Grid, candidates

__all__ = ["Grid", "Tuned", "candidates", "tuned", "untuned"]
