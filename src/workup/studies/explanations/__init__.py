"""What the saved model leans on, and how far that picture can be trusted."""

from workup.studies.explanations.rankings import experiments as plan
from workup.studies.explanations.result import Explanations, study

__all__ = ["Explanations", "plan", "study"]
