"""Options of the synthetic-data experiments."""

from dataclasses import dataclass
from typing import Any

from workup.core.options.base import Group


@dataclass(frozen=True, kw_only=True)
class SyntheticOptions(Group):
    augment: Any = None
    """Make this generator part of the saved recipe."""
