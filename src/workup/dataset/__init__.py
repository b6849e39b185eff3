"""A table, read and checked, as a cohort to learn from."""

from workup.dataset.preparing import prepare
from workup.dataset.result import Dataset

__all__ = ["Dataset", "prepare"]
