"""Performance within each site, or each subgroup."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Ints
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.estimate import Estimate, Interval, as_columns, critical
from workup.core.findings import SMALLEST_GROUP
from workup.core.measure import Scores, View
from workup.predictor.card import SiteSummary
from workup.stats import masking
from workup.stats.meta import Pooled, pool
from workup.studies.validation.grouping import Grouping
from workup.studies.validation.result import offset

NOTABLE = 0.03
"""A loss of the primary measure that matters."""
TO_TELL = 20
"""Patients, as `Outcome.fewest` counts them, below which a group's figures say next to nothing."""
MEASURES: tuple[str, ...] = ("rmse", "slope", "intercept", "observed_to_expected", "ici")
MEASURES += ("coverage", "sensitivity", "specificity")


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
    overall: Estimate
    """The primary measure that is quoted for all patients."""

    @property
    def cohort(self) -> Cohort:
        return self.scores.cohort

    @property
    def event(self) -> int | None:
        """The stratum that a table counts: that of the cases, or the rarest of several outcomes.
        One scale has none."""
        if len(cases := self.cohort.row_strata[self.cohort.cases]):
            return int(cases[0])
        return int(self.cohort.counts.argmin()) if len(self.scores.views) > 1 else None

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
        """For each group whose figures rest on at least five patients."""
        return {
            code: self.scores.among(self.grouping.codes == code)
            for code in range(len(self.counts))
            if self._fewest(code) >= SMALLEST_GROUP
        }

    def _fewest(self, code: int) -> int:
        return self.cohort.take(self.counted.codes == code).fewest

    @cached_property
    def shortfalls(self) -> dict[int, Shortfall]:
        """Allowing for the number of groups. One that is absent is too small to tell: it shows
        no shortfall, but could hide one."""
        found = {code: self._shortfall(code) for code in self.within}
        return {code: each for code, each in found.items() if each or self._is_large(code)}

    @property
    def below(self) -> list[int]:
        """The groups whose whole interval lies under the overall figure, though they were not shown
        to lie under the other groups."""
        lower = {code for code, own in self.shortfalls.items() if own.others is not None}
        under = (c for c, own in self.within.items() if own.primary.high < self.overall.value)
        return [code for code in under if code not in lower]

    def _is_large(self, code: int) -> bool:
        return self._fewest(code) >= TO_TELL

    def _shortfall(self, code: int) -> Shortfall:
        others, lower = {c: s.primary for c, s in self.within.items() if c != code}, None
        if others and self._is_large(code):
            weights = list(map(self._fewest, others))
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
        furthest = max(map(scores.on, scores.views), key=lambda own: abs(own["intercept"].value))
        measures = self.cohort.schema.outcome.measures
        names = self.cohort.schema.outcome.having(*MEASURES)
        return {name: (furthest if measures[name].by_view else scores)[name] for name in names}

    def frame(self) -> pd.DataFrame:
        """`events` is hidden where it is small, or would give away the patients in no group,
        unless Table 1 prints it."""
        loose = Grouping("", ("",), np.where(self.grouping.codes < 0, 0, -1)).counts(self.cohort)
        hidden = masking.hidden_rows(np.vstack([self.counts, loose]))
        for code, label in enumerate(self.grouping.labels):
            hidden[code] &= self.grouping.published.get(label) != tuple(self.counts[code])
        sizes = patients_by_code(self.counted.codes, self.cohort.patient, len(self.counts))
        few = masking.hidden_rows(sizes[:, None])
        rows = [
            {
                "column": self.grouping.column,
                "group": label,
                "patients": np.nan if few[code] else sizes[code],
                "events": np.nan if hidden[code] else self.counts[code, self.event or 0],
                **as_columns(self._measures(code), self.cohort.schema.outcome.primary.name),
            }
            for code, label in enumerate(self.grouping.labels)
        ]
        frame = pd.DataFrame(rows).astype({"patients": "Int64", "events": "Int64"})
        return frame.drop(columns="events") if self.event is None else frame


@dataclass(frozen=True, eq=False)
class Sites(Groups):
    """Each site, scored by a model that was trained on the others."""

    @property
    def expected(self) -> Estimate:
        return self.overall

    @cached_property
    def counted(self) -> Grouping:
        return self.grouping

    def _offset(self, code: int, view: View, comparisons: int) -> str:
        return offset(self.within[code].on(view)["intercept"], comparisons)

    @cached_property
    def pooled(self) -> Pooled | None:
        scores, primary = (
            [own.primary for own in self.within.values()],
            self.cohort.schema.outcome.primary,
        )
        return pool(scores, is_share=primary.by_rank) if len(scores) > 1 else None

    @property
    def summary(self) -> SiteSummary:
        """Overall is the pooled figure, or that of the only site that could be left out."""
        scores, pooled = [own.primary for own in self.within.values()], self.pooled
        overall = Interval(pooled.value, pooled.low, pooled.high) if pooled else scores[0].interval
        return SiteSummary(tuple(each.value for each in scores), overall, self.expected.value)

    @property
    def fell(self) -> bool:
        return self.summary.overall.value < self.expected.low
