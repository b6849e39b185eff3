"""Performance within each site, or each subgroup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Ints
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.experiment import Predictions
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.logistic import logit, sigmoid
from workup.core.words import listing
from workup.stats import Estimate, Scorer, masking
from workup.stats.estimate import Z, as_columns, critical
from workup.stats.meta import Pooled, random_effects
from workup.stats.repeats import Threshold, outcomes_of_interest
from workup.studies.evidence.grouping import Grouping
from workup.studies.evidence.setback import NOTABLE
from workup.studies.evidence.validation import offset

TO_TELL = 20
"""Patients with each outcome, below which a group's figures say next to nothing."""
TOO_SMALL = "too small to tell"
MEASURES = ("auc", "slope", "intercept", "sensitivity", "specificity")


@dataclass(frozen=True, eq=False)
class Groups:
    """Held-out predictions, scored within each group."""

    grouping: Grouping
    predictions: Predictions
    scorer: Scorer
    threshold: Threshold
    finding: ClassVar[str] = "subgroup-differs"

    @property
    def cohort(self) -> Cohort:
        return self.predictions.resampling.cohort

    @property
    def event(self) -> int:
        """The outcome that a table counts: the positive one, or the rarest."""
        return 1 if self.cohort.schema.is_binary else int(self.cohort.counts.argmin())

    @property
    def _outcomes(self) -> Sequence[int]:
        return outcomes_of_interest(len(self.cohort.schema.classes))

    @cached_property
    def counted(self) -> Grouping:
        """The groups, without the rows that were never held out."""
        scored = np.concatenate([fold.test for fold in self.predictions.resampling.folds])
        codes = np.full(len(self.grouping.codes), -1)
        codes[scored] = self.grouping.codes[scored]
        return replace(self.grouping, codes=codes)

    @cached_property
    def counts(self) -> Ints:
        return self.counted.counts(self.cohort)

    @cached_property
    def measures(self) -> dict[int, dict[str, Estimate]]:
        """For each group that has at least five patients with each outcome."""
        found = {}
        for code in np.flatnonzero(self.counts.min(axis=1) >= SMALLEST_GROUP).tolist():
            rows = self.grouping.codes == code
            own = self.predictions.among(rows)
            every = self.scorer.calibration(own) | self.scorer.decisions(own, self.threshold)
            every["auc"] = self.scorer.auc(own)
            if len(self._outcomes) > 1:  # In a mean, too high for one cancels too low for another.
                intercepts = (self._intercept(rows, k) for k in self._outcomes)
                every["intercept"] = max(intercepts, key=lambda each: abs(each.value))
            found[code] = {name: every[name] for name in MEASURES}
        return found

    @cached_property
    def faults(self) -> dict[int, list[str]]:
        """How each group fares worse, allowing for their number. One that is absent is too small
        to tell: it shows no fault, but could hide one."""
        found = {code: list(self._faults(code)) for code in self.measures}
        return {c: faults for c, faults in found.items() if faults or self._is_large(c)}

    def _is_large(self, code: int) -> bool:
        return bool(self.counts[code].min() >= TO_TELL)

    def _faults(self, code: int) -> Iterator[str]:
        auc, groups = self.measures[code]["auc"], len(self.measures)
        others = [own["auc"] for other, own in self.measures.items() if other != code]
        weights = [self.counts[other].min() for other in self.measures if other != code]
        if others and self._is_large(code):
            values = np.average([[e.value, *e.draws] for e in others], axis=0, weights=weights)
            gap = auc - Estimate.of(values)
            if -gap.value > max(NOTABLE, critical(groups) * gap.error):
                yield f"a lower AUC ({auc.value:.2f} against {values[0]:.2f} in the others)"
        schema = self.cohort.schema
        ways = {k: self._offset(code, k, groups * len(self._outcomes)) for k in self._outcomes}
        for way in ("high", "low"):
            if labels := listing(schema.classes[k] for k in ways if ways[k] == way):
                which = "" if schema.is_binary else f" ({schema.target} = {labels})"
                yield f"risks that are too {way}{which}"

    def _offset(self, code: int, outcome: int, comparisons: int) -> str:
        """A fault that all patients share is not this group's."""
        own = self._intercept(self.grouping.codes == code, outcome)
        if not (way := offset(own, comparisons)):
            return ""
        others = self._intercept(self.grouping.codes != code, outcome)
        return way if offset(own - others, comparisons) == way else ""

    def _intercept(self, rows: Bools, outcome: int) -> Estimate:
        return self.scorer.calibration(self.predictions.among(rows), outcome)["intercept"]

    @property
    def differing(self) -> str:
        labels = [f"the group {t}" if t[:1].isdigit() else t for t in self.grouping.labels]
        said = [f"{labels[c]} has {listing(faults)}" for c, faults in self.faults.items() if faults]
        return "; ".join(said[:5]) + ("; and others differ too" if len(said) > 5 else "")

    @property
    def verdict(self) -> str:
        column, labels = self.grouping.column, self.grouping.labels
        small = [label for code, label in enumerate(labels) if code not in self.faults]
        if not self.faults:
            return f"By {column}, every group has too few patients of one outcome to tell."
        text = f"By {column}, {self.differing or 'no group was shown to fare worse'}."
        return text + (
            f" Too few patients of one outcome to tell: {listing(small)}." if small else ""
        )

    def findings(self) -> Iterator[Finding]:
        if self.differing:
            message = f"By {self.grouping.column}, {self.differing}."
            advice = "The overall figures do not hold for these patients."
            yield Finding(self.finding, (self.grouping.column,), message, advice)

    def frame(self) -> pd.DataFrame:
        """`events` is hidden where it is small, or would give away the patients in no group."""
        loose = Grouping("", ("",), np.where(self.grouping.codes < 0, 0, -1)).counts(self.cohort)
        hidden = masking.hidden_rows(np.vstack([self.counts, loose]))
        sizes = patients_by_code(self.counted.codes, self.cohort.patient, len(self.counts))
        few = masking.hidden_rows(sizes[:, None])
        blank = dict.fromkeys(MEASURES, self.scorer.undefined)
        rows = [
            {
                "column": self.grouping.column,
                "group": label,
                "patients": np.nan if few[code] else sizes[code],
                "events": np.nan if hidden[code] else self.counts[code, self.event],
                **as_columns(self.measures.get(code, blank)),
                "reading": listing(self.faults.get(code, [TOO_SMALL])),
            }
            for code, label in enumerate(self.grouping.labels)
        ]
        return pd.DataFrame(rows).astype({"patients": "Int64", "events": "Int64"})


@dataclass(frozen=True, eq=False)
class Sites(Groups):
    """Each site, scored by a model that was trained on the others."""

    expected: Estimate
    finding: ClassVar[str] = "site-differs"

    @cached_property
    def counted(self) -> Grouping:
        return self.grouping

    def _offset(self, code: int, outcome: int, comparisons: int) -> str:
        return offset(self._intercept(self.grouping.codes == code, outcome), comparisons)

    @cached_property
    def pooled(self) -> Pooled | None:
        """The sites' AUCs, pooled as log odds with random effects."""
        aucs = [own["auc"] for own in self.measures.values()]
        if len(aucs) < 2:
            return None
        values = np.array([[auc.value, auc.low] for auc in aucs]).clip(0.005, 0.995)
        errors = np.array([auc.error for auc in aucs]) / (values[:, 0] * (1 - values[:, 0]))
        # Where every pair is in order a bootstrap sees no doubt, but the interval does.
        errors = np.where(errors > 0, errors, np.maximum(-np.diff(logit(values))[:, 0] / Z, 0.5))
        *odds, i2 = vars(random_effects(logit(values[:, 0]), errors)).values()
        with np.errstate(invalid="ignore"):
            return Pooled(*np.append(sigmoid(np.array(odds)), i2).tolist())

    @property
    def overall(self) -> Estimate:
        """The pooled AUC, or that of the only site that could be left out."""
        if pooled := self.pooled:
            return Estimate(pooled.value, np.array([pooled.value]), (pooled.low, pooled.high))
        return next(iter(self.measures.values()))["auc"]

    @property
    def fell(self) -> bool:
        return self.overall.value < self.expected.low

    @property
    def headline(self) -> str:
        against = f"{self.overall}, against {self.expected.value:.2f} with the sites mixed."
        if not self.pooled:
            return f"The one site large enough to be left out had an AUC of {against}"
        values = [own["auc"].value for own in self.measures.values()]
        return (
            f"With each of {len(values)} sites left out in turn, the AUC ran from "
            f"{min(values):.2f} to {max(values):.2f}; pooled, it is {against}"
        )

    def findings(self) -> Iterator[Finding]:
        advice = "Expect the lower figure at a new site." if self.fell else ""
        level: Any = "warning" if self.fell else "note"
        yield Finding("site-validation", (self.grouping.column,), self.headline, advice, level)
        yield from super().findings()

    def summary(self) -> dict[str, Any]:
        return {
            "sites": self.frame().to_dict("records"),
            "pooled": self.pooled and vars(self.pooled),
            "verdict": f"{self.headline} {self.verdict}",
        }
