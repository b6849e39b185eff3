"""Of many classes, the figures show the commonest. The tables have all."""

from collections.abc import Mapping
from typing import TypeVar

from workup.core.cohort import Cohort
from workup.core.outcome import Outcome

T = TypeVar("T")
MOST_DRAWN = 10
"""More lines could not be told apart, and their legend would not fit a page."""


def left_out(cohort: Cohort) -> set[str]:
    """The labels of the rarer classes."""
    counts = dict(zip(cohort.schema.outcome.labels, cohort.counts.tolist(), strict=True))
    return set(sorted(counts, key=counts.__getitem__, reverse=True)[MOST_DRAWN:])


def only(by_class: Mapping[str, T], cohort: Cohort) -> dict[str, T]:
    rarer = left_out(cohort)
    return {label: own for label, own in by_class.items() if label not in rarer}


def remark(outcome: Outcome) -> str:
    if len(outcome.labels) <= MOST_DRAWN:
        return ""
    return f"Shown are the {MOST_DRAWN} commonest of the {len(outcome.labels)} outcomes."
