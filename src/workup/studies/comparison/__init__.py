"""Which model to use, and how good it really is."""

from workup.studies.comparison.result import Comparison
from workup.studies.comparison.study import plan, study

__all__ = ["Comparison", "plan", "study"]
