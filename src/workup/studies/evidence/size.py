"""Whether the patients were enough."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from workup.core.findings import Finding
from workup.core.words import counted
from workup.models.encoding import Encoder
from workup.outcomes.classes import sample_size
from workup.stats.repeats import outcomes_of_interest
from workup.studies.comparison import Comparison

USUAL_SHARE = 0.15
"""Of the highest possible R²: what Riley et al. assume when nothing is known of the model."""
CRITERIA = (
    "Coefficients shrink by at most 10%",
    "Nagelkerke’s R² is flattered by at most 0.05",
    "The overall risk is known within 5 points",
)


@dataclass(frozen=True, eq=False)
class SampleSize:
    comparison: Comparison

    @property
    def patients(self) -> int:
        return self.comparison.resampling.cohort.patients

    @cached_property
    def parameters(self) -> int:
        """Those of a logistic regression on every candidate: a category's levels less one."""
        encoder = Encoder.fit(self.comparison.resampling.cohort)
        levels = np.bincount(encoder.source[~np.isnan(encoder.level)], minlength=1)
        return len(encoder.source) - int((levels > 1).sum())

    @cached_property
    def riley(self) -> dict[str, Any]:
        """With more than two outcomes, for the one that needs most, against the rest."""
        classes = len(self.comparison.resampling.cohort.schema.classes)
        return max(map(self._riley, outcomes_of_interest(classes)), key=lambda r: r["needed"])

    def _riley(self, outcome: int) -> dict[str, Any]:
        comparison, cohort = self.comparison, self.comparison.resampling.cohort
        share = float(np.clip(np.mean(cohort.y == outcome), 1e-6, 1 - 1e-6))
        auc = comparison.headline
        if not cohort.schema.is_binary:
            auc = comparison.scorer.auc(comparison.chosen.held_out, outcome)
        assumed = not auc.low > 0.5
        r2 = USUAL_SHARE * sample_size.most_r2(share)
        r2 = r2 if assumed else sample_size.r2_from_auc(auc.value, share)
        criteria = sample_size.riley(r2, self.parameters, share)
        return {
            "outcome": cohort.schema.classes[outcome],
            "prevalence": share,
            "r2": r2,
            "r2_assumed": assumed,
            "criteria": criteria,
            "needed": max(criteria),
        }

    @cached_property
    def margins(self) -> dict[str, tuple[float, int]]:
        """Each measure's value, and the patients that would pin it within 5 points."""
        cohort, measures = self.comparison.resampling.cohort, self.comparison.chosen.measures
        among = {"accuracy": 1.0}
        if cohort.schema.is_binary:
            among |= {"sensitivity": self.riley["prevalence"]}
            among |= {"specificity": 1 - self.riley["prevalence"]}
        values = {name: measures[name].value for name in among}
        # A proportion seen to be 100% would seem to need no patient at all.
        return {
            name: (p, ceil(sample_size.for_proportion(min(max(p, 0.05), 0.95)) / among[name]))
            for name, p in values.items()
            if np.isfinite(p)
        }

    def frame(self) -> pd.DataFrame:
        rows = [("Riley", *pair) for pair in zip(CRITERIA, self.riley["criteria"], strict=True)]
        rows += [
            ("Margin of error", f"The {name} of {value:.0%} is known within 5 points", needed)
            for name, (value, needed) in self.margins.items()
        ]
        frame = pd.DataFrame(rows, columns=["method", "aim", "needed"])
        return frame.assign(met=frame.needed <= self.patients)

    def summary(self) -> dict[str, Any]:
        margins = {name: needed for name, (_, needed) in self.margins.items()}
        counts = {"patients": self.patients, "parameters": self.parameters}
        return {**counts, **self.riley, "enough": self.enough, "margin_of_error": margins}

    @property
    def enough(self) -> bool:
        return bool(self.patients >= self.riley["needed"])

    @property
    def verdict(self) -> str:
        return (
            f"By Riley’s criteria, a model with {counted(self.parameters, 'parameter')} needs at "
            f"least {self.riley['needed']:,} patients, and there are {self.patients:,}: "
            f"{'enough' if self.enough else 'too few'}."
        )

    @property
    def assumptions(self) -> str:
        riley = self.riley
        source = "from the held-out AUC"
        if riley["r2_assumed"]:
            source = "15% of its maximum, as no signal was shown"
        return (
            f"The criteria take the outcome {riley['outcome']} in {riley['prevalence']:.1%} of "
            f"{'patients' if self.patients == len(self.comparison.resampling.cohort) else 'rows'} "
            f"and a Cox-Snell R² of {riley['r2']:.3f} ({source}). They were derived for "
            "regression; forests, boosting and networks need more patients."
        )

    def findings(self) -> Iterator[Finding]:
        if not self.enough:
            advice = "Choose fewer predictors on clinical grounds, or add patients."
            yield Finding("too-few-patients", (), self.verdict, advice)
