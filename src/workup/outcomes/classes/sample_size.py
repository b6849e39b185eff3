"""How many patients a classifier needs: Riley et al. (2019), and Pate et al. (2023) for more
than two classes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import NormalDist
from typing import Any

import numpy as np

from workup.core.estimate import Estimate, critical, ratio
from workup.core.measure import Scores
from workup.models.encoding import Encoder
from workup.outcomes.classes import ranking
from workup.stats.sample_size import USUAL_SHARE, for_optimism, for_proportion, for_shrinkage

Pair = tuple[int, int]
_QUADRATURE = np.polynomial.hermite_e.hermegauss(60)
MOST_SHARE = 0.9
"""Of the highest possible R² of many classes: beyond it the criterion of optimism has no value."""


def most_r2(*shares: float) -> float:
    """The Cox-Snell R² of a perfect model, from the share of every class but one."""
    return 1 - math.exp(2 * sum(p * math.log(p) for p in (*shares, 1 - sum(shares))))


def r2_from_auc(auc: float, prevalence: float) -> float:
    """The Cox-Snell R² of a score with this AUC that is normal, with one spread, in each class."""
    apart = math.sqrt(2) * NormalDist().inv_cdf(min(auc, 0.9999))
    noise, weights = _QUADRATURE
    prior = math.log(prevalence / (1 - prevalence))
    evidence = apart * noise + apart**2 / 2
    loss = prevalence * np.logaddexp(0, -prior - evidence)
    loss += (1 - prevalence) * np.logaddexp(0, prior - evidence)
    return 1 - (1 - most_r2(prevalence)) * math.exp(2 * np.average(loss, weights=weights))


def riley(r2: float, parameters: int, prevalence: float) -> tuple[int, int, int]:
    """Patients for little shrinkage, for little optimism in R², and for a precise overall risk."""
    optimism = for_optimism(r2, parameters, most_r2(prevalence))
    return for_shrinkage(r2, parameters), optimism, for_proportion(prevalence)


def pate(
    r2: Mapping[Pair, float], parameters: int, shares: Sequence[float]
) -> tuple[tuple[int, int, int], Pair]:
    """The same for a multinomial regression, and the pair of classes that needs most.

    Each pair of classes has a sub-model, with these `parameters` and its own `r2`, that learns
    from their patients alone. The whole model is taken to reach the same share of its highest R²
    as they do on average. The overall risks of all classes must be precise at once.
    """
    among = {(j, k): shares[j] + shares[k] for j, k in r2}
    needs = {
        pair: math.ceil(round(for_shrinkage(r2[pair], parameters) / among[pair], 6)) for pair in r2
    }
    reached = [r2[pair] / most_r2(shares[pair[1]] / among[pair]) for pair in r2]
    share = min(float(np.average(reached, weights=list(among.values()))), MOST_SHARE)
    most = most_r2(*shares[1:])
    optimism = for_optimism(share * most, (len(shares) - 1) * parameters, most)
    precision = max(for_proportion(p, z=critical(len(shares))) for p in shares)
    hardest = max(needs, key=needs.__getitem__)
    return (needs[hardest], optimism, precision), hardest


def pairwise_auc(scores: Scores, pair: Pair) -> Estimate:
    """Among the patients of two classes, of the second's risk given that it is one of the two."""
    sums, folds = np.zeros((2, scores.weights.shape[1])), scores.predictions.resampling.folds
    for fold, record in zip(folds, scores.predictions.records, strict=True):
        y = scores.cohort.y[fold.test]
        own = np.isin(y, pair)
        first, second = record.predicted[own][:, pair].clip(1e-12).T
        sums += ranking.pairs(second / first, y[own] == pair[1], scores.weights, fold.test[own])
    return Estimate.of(ratio(sums[0], sums[1]))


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
        """With more than two classes, `outcome` and `against` are the pair that needs most, and
        `prevalence` and `r2` are among their patients."""
        cohort = self.scores.cohort
        shares = (cohort.counts / len(cohort)).tolist()
        pairs = {pair: self._pair(pair) for pair in combinations(range(len(shares)), 2)}
        if len(shares) == 2:
            criteria, pair = riley(pairs[0, 1]["r2"], self.parameters, shares[1]), (0, 1)
        else:
            r2 = {pair: own["r2"] for pair, own in pairs.items()}
            criteria, pair = pate(r2, self.parameters, shares)
        return pairs[pair] | {"criteria": criteria, "needed": max(criteria)}

    def _pair(self, pair: Pair) -> dict[str, Any]:
        counts, labels = self.scores.cohort.counts, self.scores.cohort.schema.outcome.labels
        share = float(counts[pair[1]] / counts[list(pair)].sum())
        auc = self.headline if len(labels) == 2 else pairwise_auc(self.scores, pair)
        assumed = not min(auc.low, self.headline.low) > 0.5
        r2 = USUAL_SHARE * most_r2(share) if assumed else r2_from_auc(auc.value, share)
        names = {"outcome": labels[pair[1]], "against": labels[pair[0]]}
        return names | {"prevalence": share, "r2": r2, "r2_assumed": assumed}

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
