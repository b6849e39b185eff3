"""Gaps that go with the outcome. Models do not learn from them unless the user asks."""

from collections.abc import Iterator
from math import erfc

import numpy as np

from workup.core.arrays import Bools, Ints
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.shell import quote
from workup.core.words import listing

ALPHA = 0.01
"""For the whole table."""
LEAST_RATIO = 1.5
"""Of the odds of a gap, between one stratum and the rest."""


def findings(cohort: Cohort) -> Iterator[Finding]:
    """Each patient counts once, by their first row."""
    rows = np.unique(cohort.patient, return_index=True)[1]
    gaps, columns = np.isnan(cohort.x)[rows], cohort.schema.columns
    strata = np.unique(cohort.row_strata[rows], return_inverse=True)[1]
    blank = gaps.sum(axis=0)
    tested = np.flatnonzero((blank >= SMALLEST_GROUP) & (len(rows) - blank >= SMALLEST_GROUP))
    marked = [
        columns[j].name
        for j in tested
        if not columns[j].indicator and _differ(strata, gaps[:, j], ALPHA / len(tested))
    ]
    if marked:
        yield Finding(
            "informative-gaps",
            tuple(marked),
            f"Whether a value was measured goes with the outcome in {listing(marked)}. The models "
            "fill gaps from the other predictors, and do not learn from that.",
            "If a gap will mean the same wherever the model is used, and is known by then, add "
            f"--indicator {quote(marked[0])}.",
            "note",
        )
    if asked := [column.name for column in columns if column.indicator]:
        yield from _indicators(
            asked, {columns[j].name for j in np.flatnonzero(blank >= SMALLEST_GROUP)}
        )


def _indicators(asked: list[str], with_gaps: set[str]) -> Iterator[Finding]:
    if used := [name for name in asked if name in with_gaps]:
        yield Finding(
            "gap-indicators",
            tuple(used),
            f"The models learn from whether {listing(used)} was measured, so leaving it blank "
            "changes a new patient's prediction.",
            "Use the model only where a gap arises as it did in this table.",
        )
    if idle := [name for name in asked if name not in with_gaps]:
        message = f"--indicator has no effect on {listing(idle)}: under five patients have a gap."
        yield Finding("no-gaps-to-mark", tuple(idle), message, level="note")


def _differ(strata: Ints, gaps: Bools, alpha: float) -> bool:
    """Whether some stratum's share of gaps is clearly not that of the rest, by the G-test."""
    sizes, blank = np.bincount(strata), np.bincount(strata, gaps)
    own = np.array([blank, sizes - blank])
    table = np.array([own, own.sum(axis=1, keepdims=True) - own])
    expected = table.sum(axis=0) * table.sum(axis=1, keepdims=True) / len(strata)
    half_g = (table * np.log(np.maximum(table, 1) / np.maximum(expected, 1e-12))).sum(axis=(0, 1))
    odds = (table[:, 0] + 0.5) / (table[:, 1] + 0.5)
    is_large = np.abs(np.log(odds[0] / odds[1])) > np.log(LEAST_RATIO)
    p = np.array([erfc(max(each, 0) ** 0.5) for each in half_g])
    return bool((is_large & (p < alpha / max(len(sizes) - 1, 1))).any())
