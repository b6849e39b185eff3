"""Options on where the work is done. None of them changes a figure."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from workup.core.options.base import Group


@dataclass(frozen=True, kw_only=True)
class RunningOptions(Group):
    out: Path | None = None
    """The folder for the results. Default for the command: workup-TABLE."""
    jobs: int | None = None
    """How many fits run at once. Default: the usable cores."""
    scheduler: Any = None
    """The address of a Dask scheduler that runs the fits."""
    device: str = "auto"
    """Where the networks train: auto, cpu, cuda, cuda:N or mps."""
    timeout: int | None = None
    """Stop a fit after this many seconds. Default: 10 minutes, more for large tables."""
    config: Path | None = None
    """A TOML file of options. Those given beside it win."""
    dry_run: bool = False
    """Print the plan and its cost, and fit nothing."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._typed(bool, "true or false", "dry_run")
        self._typed(str | PathLike | None, "a path", "out")
        self._whole("jobs", 1)
        self._whole("timeout", 1)
