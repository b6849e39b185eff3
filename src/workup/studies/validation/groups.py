"""Performance within each site, or each subgroup."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Ints
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.estimate import Estimate, Interval, Z, as_columns, critical
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import logit, sigmoid
from workup.core.measure import Scores, View
from workup.predictor.card import SiteSummary
from workup.stats import masking
from workup.stats.meta import Pooled, random_effects
from workup.studies.validation.grouping import Grouping
from workup.studies.validation.result import offset

NOTABLE = 0.03
"""A loss of the primary measure that matters."""
TO_TELL = 20
"""Patients in each stratum, below which a group's figures say next to nothing."""
MEASURES = ("slope", "intercept", "sensitivity", "specificity")


@dataclass(frozen=True)
class Shortfall:
    """How one group fares worse."""

    others: float | None
    """The other groups' primary measure, where this one's is clearly lower."""
    offsets: dict[str, list[View]]
    """What is predicted too `high` or too `low`."""

    def __bool__(self) -> bool:
        return self.others is not None or bool(self.offsets)


@dataclass(frozen=True, eq=False)
class Groups:
    """Held-out predictions, scored within each group."""

    grouping: Grouping
    scores: Scores

    @property
    def cohort(self) -> Cohort:
        return self.scores.cohort

    @property
    def event(self) -> int:
        """The stratum that a table counts: that of the cases, or else the rarest."""
        cases = self.cohort.row_strata[self.cohort.cases]
        return int(cases[0] if len(cases) else self.cohort.counts.argmin())

    @cached_property
    def counted(self) -> Grouping:
        """The groups, without the rows that were never held out."""
        scored = self.scores.predictions.resampling.held_out
        codes = np.full(len(self.grouping.codes), -1)
        codes[scored] = self.grouping.codes[scored]
        return replace(self.grouping, codes=codes)

    @cached_property
    def counts(self) -> Ints:
        return self.counted.counts(self.cohort)

    @cached_property
    def within(self) -> dict[int, Scores]:
        """For each group that has at least five patients in each stratum."""
        codes = np.flatnonzero(self.counts.min(axis=1) >= SMALLEST_GROUP).tolist()
        return {
            code: self.scores.among(self.grouping.codes == code)
            for code in codes
            if self._fewest(code) >= SMALLEST_GROUP
        }

    def _fewest(self, code: int) -> int:
        return int(self.cohort.take(self.counted.codes == code).scorable_by_stratum.min())

    @cached_property
    def shortfalls(self) -> dict[int, Shortfall]:
        """Allowing for the number of groups. One that is absent is too small to tell: it shows
        no shortfall, but could hide one."""
        found = {code: self._shortfall(code) for code in self.within}
        return {code: each for code, each in found.items() if each or self._is_large(code)}

    def _is_large(self, code: int) -> bool:
        return self._fewest(code) >= TO_TELL

    def _shortfall(self, code: int) -> Shortfall:
        others, lower = {c: s.primary for c, s in self.within.items() if c != code}, None
        if others and self._is_large(code):
            weights = self.counts[list(others)].min(axis=1)
            values = np.average([[e.value, *e.draws] for e in others.values()], 0, weights)
            gap = self.within[code].primary - Estimate.of(values)
            if -gap.value > max(NOTABLE, critical(len(self.within)) * gap.error):
                lower = values[0]
        views = self.scores.views
        ways = {view: self._offset(code, view, len(self.within) * len(views)) for view in views}
        offsets = {way: [view for view in views if ways[view] == way] for way in ("high", "low")}
        return Shortfall(lower, {way: views for way, views in offsets.items() if views})

    def _offset(self, code: int, view: View, comparisons: int) -> str:
        """A fault that all patients share is not this group's."""
        own = self.within[code].on(view)["intercept"]
        if not (way := offset(own, comparisons)):
            return ""
        others = self.scores.among(self.grouping.codes != code).on(view)["intercept"]
        return way if offset(own - others, comparisons) == way else ""

    def _measures(self, code: int) -> dict[str, Estimate]:
        """Of several intercepts, the furthest off: in a mean they would cancel."""
        if not (scores := self.within.get(code)):
            return dict.fromkeys(
                self.cohort.schema.outcome.having(*MEASURES), self.scores.undefined
            )
        intercepts = (scores.on(view)["intercept"] for view in scores.views)
        return scores.of(*MEASURES) | {"intercept": max(intercepts, key=lambda e: abs(e.value))}

    def frame(self) -> pd.DataFrame:
        """`events` is hidden where it is small, or would give away the patients in no group."""
        loose = Grouping("", ("",), np.where(self.grouping.codes < 0, 0, -1)).counts(self.cohort)
        hidden = masking.hidden_rows(np.vstack([self.counts, loose]))
        sizes = patients_by_code(self.counted.codes, self.cohort.patient, len(self.counts))
        few = masking.hidden_rows(sizes[:, None])
        rows = [
            {
                "column": self.grouping.column,
                "group": label,
                "patients": np.nan if few[code] else sizes[code],
                "events": np.nan if hidden[code] else self.counts[code, self.event],
                **as_columns(self._measures(code), self.cohort.schema.outcome.primary.name),
            }
            for code, label in enumerate(self.grouping.labels)
        ]
        return pd.DataFrame(rows).astype({"patients": "Int64", "events": "Int64"})


@dataclass(frozen=True, eq=False)
class Sites(Groups):
    """Each site, scored by a model that was trained on the others."""

    expected: Estimate

    @cached_property
    def counted(self) -> Grouping:
        return self.grouping

    def _offset(self, code: int, view: View, comparisons: int) -> str:
        return offset(self.within[code].on(view)["intercept"], comparisons)

    @cached_property
    def pooled(self) -> Pooled | None:
        """The sites' primary measure, pooled as log odds with random effects."""
        scores = [own.primary for own in self.within.values()]
        if len(scores) < 2:
            return None
        values = np.array([[each.value, each.low] for each in scores]).clip(0.005, 0.995)
        errors = np.array([each.error for each in scores]) / (values[:, 0] * (1 - values[:, 0]))
        # Where every pair is in order a bootstrap sees no doubt, but the interval does.
        errors = np.where(errors > 0, errors, np.maximum(-np.diff(logit(values))[:, 0] / Z, 0.5))
        *odds, i2 = vars(random_effects(logit(values[:, 0]), errors)).values()
        with np.errstate(invalid="ignore"):
            return Pooled(*np.append(sigmoid(np.array(odds)), i2).tolist())

    @property
    def summary(self) -> SiteSummary:
        """Overall is the pooled figure, or that of the only site that could be left out."""
        scores, pooled = [own.primary for own in self.within.values()], self.pooled
        overall = Interval(pooled.value, pooled.low, pooled.high) if pooled else scores[0].interval
        return SiteSummary(tuple(each.value for each in scores), overall, self.expected.value)

    @property
    def fell(self) -> bool:
        return self.summary.overall.value < self.expected.low
