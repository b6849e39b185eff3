"""What a journal asks for beyond the comparison: the cohort, its size, validation, the model."""

from workup.studies.evidence.result import Evidence, plan, study

__all__ = ["Evidence", "plan", "study"]
