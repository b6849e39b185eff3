"""The model on other patients: another table, the latest, each site, each subgroup."""

from workup.studies.validation.study import ValidationPlan, Validations

__all__ = ["ValidationPlan", "Validations"]
