"""How many patients a model needs (Riley et al. 2019), and how many a proportion needs."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from workup.core.estimate import Estimate
from workup.core.measure import Scores, View
from workup.models.encoding import Encoder

Z = 1.96
MARGIN = 0.05
SHRINKAGE = 0.9
USUAL_SHARE = 0.15
"""Of the highest possible R²: what Riley et al. assume when nothing is known of the model."""


def for_proportion(share: float, margin: float = MARGIN) -> int:
    """Patients for a 95% interval of `margin` either side of `share`."""
    return math.ceil(Z**2 * share * (1 - share) / margin**2)


def most_r2(prevalence: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    entropy = prevalence * math.log(prevalence) + (1 - prevalence) * math.log(1 - prevalence)
    return 1 - math.exp(2 * entropy)


def r2_from_auc(auc: float, prevalence: float) -> float:
    """The Cox-Snell R² of a score with this AUC that is normal, with one spread, in each class."""
    apart = math.sqrt(2) * NormalDist().inv_cdf(min(auc, 0.9999))
    noise, weights = np.polynomial.hermite_e.hermegauss(60)
    prior = math.log(prevalence / (1 - prevalence))
    evidence = apart * noise + apart**2 / 2
    loss = prevalence * np.logaddexp(0, -prior - evidence)
    loss += (1 - prevalence) * np.logaddexp(0, prior - evidence)
    return 1 - (1 - most_r2(prevalence)) * math.exp(2 * np.average(loss, weights=weights))


def riley(r2: float, parameters: int, prevalence: float) -> tuple[int, int, int]:
    """Patients for little shrinkage, for little optimism in R², and for a precise overall risk."""

    def patients(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))

    optimism = patients(r2 / (r2 + MARGIN * most_r2(prevalence)))
    return patients(SHRINKAGE), optimism, for_proportion(prevalence)


@dataclass(frozen=True, eq=False)
class SampleSize:
    """What a model with these held-out `scores` and this `headline` AUC needs."""

    scores: Scores
    headline: Estimate

    @cached_property
    def parameters(self) -> int:
        """Those of a logistic regression on every candidate: a category's levels less one."""
        encoder = Encoder.fit(self.scores.cohort)
        levels = np.bincount(encoder.source[~np.isnan(encoder.level)], minlength=1)
        return len(encoder.source) - int((levels > 1).sum())

    @cached_property
    def riley(self) -> dict[str, Any]:
        """With more than two classes, for the one that needs most, against the rest."""
        return max(map(self._riley, self.scores.views), key=lambda each: each["needed"])

    def _riley(self, view: View) -> dict[str, Any]:
        share = float(np.clip(np.mean(self.scores.cohort.y == view.output), 1e-6, 1 - 1e-6))
        auc = self.headline if len(self.scores.views) == 1 else self.scores.on(view).primary
        assumed = not auc.low > 0.5
        r2 = USUAL_SHARE * most_r2(share) if assumed else r2_from_auc(auc.value, share)
        criteria = riley(r2, self.parameters, share)
        found = {"outcome": view.label, "prevalence": share, "r2": r2, "r2_assumed": assumed}
        return found | {"criteria": criteria, "needed": max(criteria)}

    @cached_property
    def margins(self) -> dict[str, tuple[float, int]]:
        """Each measure's value, and the patients that would pin it within 5 points."""
        among, cases = {"accuracy": 1.0}, self.riley["prevalence"]
        if self.scores.cohort.schema.outcome.event:
            among |= {"sensitivity": cases, "specificity": 1 - cases}
        values = {name: self.scores[name].value for name in among}
        # A proportion seen to be 100% would seem to need no patient at all.
        return {
            name: (p, math.ceil(for_proportion(min(max(p, 0.05), 0.95)) / among[name]))
            for name, p in values.items()
            if np.isfinite(p)
        }
