"""Stress tests: how much bad data each model can take."""

from workup.studies.stress.result import Stress, plan, study

__all__ = ["Stress", "plan", "study"]
