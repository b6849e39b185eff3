"""Performance within each site, or each subgroup."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Ints
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.experiment import Predictions
from workup.core.findings import SMALLEST_GROUP, Finding
from workup.core.logistic import logit, sigmoid
from workup.core.words import interval, listing
from workup.stats import Estimate, Scorer, masking
from workup.stats.estimate import Z
from workup.stats.meta import Pooled, critical, random_effects
from workup.stats.repeats import Threshold, outcomes_of_interest
from workup.studies.evidence.setback import NOTABLE
from workup.studies.evidence.validation import ends, offset

MOST_GROUPS = 30
FEW_VALUES = 6
TO_TELL = 20
"""Patients with each outcome, below which a group's figures say next to nothing."""
TOO_SMALL = "too small to tell"
GAP, REST = "not recorded", "smaller groups"
MEASURES = ("auc", "slope", "intercept", "sensitivity", "specificity")


@dataclass(frozen=True, eq=False)
class Grouping:
    column: str
    labels: tuple[str, ...]
    codes: Ints
    """Each row's position in `labels`; -1 for the few that are in no group."""

    @classmethod
    def of(cls, values: pd.Series, cohort: Cohort, flag: str, *, bands: bool) -> "Grouping":
        """Groups of fewer than five patients are joined, and so are any past the largest thirty."""
        groups = _banded(values) if bands and _is_continuous(values) else _named(values)
        codes, labels = groups.codes.astype(np.int64), list(groups.categories)
        sizes = patients_by(codes, len(labels), cohort)
        largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        kept = np.sort(largest[sizes[largest] >= SMALLEST_GROUP])
        members = {labels[code]: codes == code for code in kept}
        if bands:
            members |= {REST: (codes >= 0) & ~np.isin(codes, kept), GAP: codes < 0}
        members = {
            label: rows
            for label, rows in members.items()
            if len(np.unique(cohort.patient[rows])) >= SMALLEST_GROUP
        }
        if len(members) < 2 or not len(kept):
            raise OptionError(
                f"{flag} {values.name} does not give two groups of at least five patients.",
                "Name a column that many patients share, such as sex or hospital.",
            )
        codes = np.select(list(members.values()), list(range(len(members))), -1)
        return cls(str(values.name), tuple(members), codes)

    def counts(self, cohort: Cohort) -> Ints:
        """Patients: groups by classes. One whose rows differ counts in each."""
        classes = len(cohort.schema.classes)
        cells = np.where(self.codes < 0, -1, self.codes * classes + cohort.y)
        return patients_by(cells, len(self.labels) * classes, cohort).reshape(-1, classes)


def subgroupings(columns: Iterable[pd.Series], cohort: Cohort) -> tuple[Grouping, ...]:
    named = {column.name: column for column in columns}
    if cohort.schema.target in named:
        raise OptionError("--subgroup names the outcome.", "Name a column such as sex or age.")
    return tuple(Grouping.of(each, cohort, "--subgroup", bands=True) for each in named.values())


def patients_by(codes: Ints, size: int, cohort: Cohort) -> Ints:
    pairs = np.unique((codes * cohort.patients + cohort.patient)[codes >= 0])
    return np.bincount(pairs // cohort.patients, minlength=size)


def _is_continuous(values: pd.Series) -> bool:
    return not isinstance(values.dtype, pd.CategoricalDtype) and values.nunique() > FEW_VALUES


def _named(values: pd.Series) -> pd.Categorical:
    groups = pd.Categorical(values)
    return groups.rename_categories(lambda v: f"{v:.12g}" if isinstance(v, float) else str(v))


def _banded(values: pd.Series) -> pd.Categorical:
    """Thirds, cut at round numbers or at the start of a month."""
    known = values.dropna()
    if known.dtype.kind == "M":
        cuts = sorted({cut.to_period("M").start_time for cut in known.quantile([1 / 3, 2 / 3])})
        names, words = [f"{cut:%Y-%m}" for cut in cuts], ("before {}", "{} to before {}", "from {}")
    else:
        thirds = known.quantile([1 / 3, 2 / 3]).round(masking.decimals_for(known.to_numpy()) - 1)
        cuts = sorted({cut for cut in thirds if cut > known.min()})
        if not cuts:  # Most patients share the lowest value.
            lowest = f"{known.min():.12g}"
            above = np.where(values.isna(), -1, values > known.min())
            return pd.Categorical.from_codes(above, [lowest, f"over {lowest}"])
        names, words = (
            [f"{cut:.12g}" for cut in cuts],
            ("under {}", "{} to under {}", "{} and over"),
        )
    between = [words[1].format(*pair) for pair in pairwise(names)]
    codes = np.where(values.isna(), -1, sum(values >= cut for cut in cuts))
    labels = [words[0].format(names[0]), *between, words[2].format(names[-1])]
    return pd.Categorical.from_codes(codes, labels)


@dataclass(frozen=True, eq=False)
class Groups:
    """Held-out predictions, scored within each group."""

    grouping: Grouping
    predictions: Predictions
    scorer: Scorer
    threshold: Threshold

    @property
    def cohort(self) -> Cohort:
        return self.predictions.design.cohort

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
        scored = np.concatenate([fold.test for fold in self.predictions.design.folds])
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
        found = {code: list(self._faults(code, len(self.measures))) for code in self.measures}
        return {c: faults for c, faults in found.items() if faults or self._is_large(c)}

    def _is_large(self, code: int) -> bool:
        return bool(self.counts[code].min() >= TO_TELL)

    def _faults(self, code: int, groups: int) -> Iterator[str]:
        auc = self.measures[code]["auc"]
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

    def findings(self, code: str) -> Iterator[Finding]:
        if self.differing:
            message = f"By {self.grouping.column}, {self.differing}."
            advice = "The overall figures do not hold for these patients."
            yield Finding(code, (self.grouping.column,), message, advice)

    def frame(self) -> pd.DataFrame:
        """`events` is hidden where it is small, or would give away the patients in no group."""
        loose = Grouping("", ("",), np.where(self.grouping.codes < 0, 0, -1)).counts(self.cohort)
        hidden = masking.hidden_rows(np.vstack([self.counts, loose]))
        sizes = patients_by(self.counted.codes, len(self.counts), self.cohort)
        few = masking.hidden_rows(sizes[:, None])
        blank = dict.fromkeys(MEASURES, self.scorer.undefined)
        rows = [
            {
                "column": self.grouping.column,
                "group": label,
                "patients": np.nan if few[code] else sizes[code],
                "events": np.nan if hidden[code] else self.counts[code, self.event],
                **ends(self.measures.get(code, blank)),
                "reading": listing(self.faults.get(code, [TOO_SMALL])),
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
        pooled = self.pooled
        values = [own["auc"].value for own in self.measures.values()]
        if pooled is None:
            return (
                f"The one site large enough to be left out had an AUC of {self.overall}, against "
                f"{self.expected.value:.2f} with the sites mixed."
            )
        return (
            f"With each of {len(values)} sites left out in turn, the AUC ran from "
            f"{min(values):.2f} to {max(values):.2f}; pooled, it is "
            f"{interval(pooled.value, pooled.low, pooled.high)}, against "
            f"{self.expected.value:.2f} with the sites mixed."
        )

    def findings(self, code: str) -> Iterator[Finding]:
        advice = "Expect the lower figure at a new site." if self.fell else ""
        level: Any = "warning" if self.fell else "note"
        yield Finding("site-validation", (self.grouping.column,), self.headline, advice, level)
        yield from super().findings(code)

    def summary(self) -> dict[str, Any]:
        return {
            "sites": self.frame().to_dict("records"),
            "pooled": self.pooled and vars(self.pooled),
            "verdict": f"{self.headline} {self.verdict}",
        }
