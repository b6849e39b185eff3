"""How much work each `--effort` asks for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    name: str
    repeats: int
    """Of the comparison's cross-validation."""
    levels: int
    """Of each corruption, and of synthetic rows added."""
    study_repeats: int
    """Of cross-validation in the stress and synthetic-data experiments."""
    refits: int
    """On bootstrap samples, to measure instability."""
    tune: bool


EFFORTS = {
    effort.name: effort
    for effort in (
        Effort("quick", repeats=1, levels=1, study_repeats=1, refits=10, tune=False),
        Effort("standard", repeats=3, levels=3, study_repeats=1, refits=30, tune=False),
        Effort("thorough", repeats=10, levels=5, study_repeats=3, refits=200, tune=True),
    )
}
