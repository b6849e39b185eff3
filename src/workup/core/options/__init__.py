"""Every option of a run: a flag of the command, a keyword in Python and a key of config.toml."""

from dataclasses import dataclass

from workup.core.options.comparison import ComparisonOptions
from workup.core.options.evidence import EvidenceOptions
from workup.core.options.reading import ReadOptions
from workup.core.options.running import RunningOptions
from workup.core.options.stress import StressOptions
from workup.core.options.synthetic import SyntheticOptions


@dataclass(frozen=True, kw_only=True)
class Options(
    RunningOptions, EvidenceOptions, SyntheticOptions, StressOptions, ComparisonOptions, ReadOptions
):
    pass
