"""Options of the evidence that a paper needs."""

from dataclasses import dataclass

from workup.core.options.base import Group


@dataclass(frozen=True, kw_only=True)
class EvidenceOptions(Group):
    pass
