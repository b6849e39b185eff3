"""Runs any list of experiments, and fits nothing twice."""

from workup.engine.runner import Engine

__all__ = ["Engine"]
