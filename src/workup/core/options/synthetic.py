"""Options of the synthetic-data experiments."""

from dataclasses import dataclass
from typing import Any

from workup.core.options.base import Group


@dataclass(frozen=True, kw_only=True)
class SyntheticOptions(Group):
    generators: tuple[Any, ...] = ()
    """The generators to test, such as copula,cart,smote, or "all". Default: set by --effort."""
    augment: Any = None
    """Make this generator part of the saved recipe, and recalibrate its risks."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._many("generators", commas=True)
