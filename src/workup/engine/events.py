"""What the engine tells its listeners. A label's progress is its work done over its work added."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class WorkAdded:
    """More to do under `label`, in units that compare only within that label."""

    label: str
    amount: int


@dataclass(frozen=True)
class WorkDone:
    label: str
    amount: int


Listener = Callable[[WorkAdded | WorkDone], None]
"""Called one event at a time, from any of the run's threads, which wait for it."""
