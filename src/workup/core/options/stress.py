"""Options of the stress tests."""

from dataclasses import dataclass

from workup.core.options.base import Group


@dataclass(frozen=True, kw_only=True)
class StressOptions(Group):
    pass
