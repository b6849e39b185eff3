"""What the saved model leans on, and how far that picture can be trusted."""

from workup.studies.explanations.result import Explanations
from workup.studies.explanations.steps import plan, study

__all__ = ["Explanations", "plan", "study"]
