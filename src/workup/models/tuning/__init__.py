"""Choose a model's settings inside its training rows."""

from workup.models.tuning.search import Tuned, candidates, tuned, untuned

__all__ = ["Tuned", "candidates", "tuned", "untuned"]
