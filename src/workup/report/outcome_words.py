"""How the sections that every kind of outcome shares speak of one cohort's outcome."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class OutcomeWords:
    groups: str
    """By what the patients are described, such as "outcome". Empty where they are not parted."""
    strata: str
    """By what the folds are stratified."""
    size: str
    """The outcome's `limiting_size`, such as "40 patients with the rarest outcome"."""
    line: str
    """The calibration line's scale and prior."""
    output: str = ""
    """What the model gives, where it has no threshold."""
    scoring: str = ""
    """How to read its measures, where it has no threshold."""
    rate: str = "the frequency of the outcome"
    """What the default threshold is."""
    stratum: str = "the outcome {}"
    """What the patients of a stratum had, from its label."""
    prefix: str = ""
    """Before the label of a group, in a heading."""
    associated: str = ""
    """How it enters the matrices of association, where that is not plain."""
    fitting: str = ""
    """How the models learn it, where their names do not say."""
    judging: str = ""
    """How the measures allow for outcomes that are not fully known."""


@dataclass(frozen=True)
class Occurrence:
    """What became of the patients."""

    text: str
    summary: dict[str, Any]
    """Its figures, for summary.json."""
