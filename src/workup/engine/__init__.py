"""Runs any list of experiments, and fits nothing twice."""

from workup.engine.backends import Cancelled
from workup.engine.events import Listener, WorkAdded, WorkDone
from workup.engine.runner import Engine

__all__ = ["Cancelled", "Engine", "Listener", "WorkAdded", "WorkDone"]
