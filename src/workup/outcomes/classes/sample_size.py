"""How many patients a model needs (Riley et al. 2019), and how many a proportion needs."""

import math
from statistics import NormalDist

import numpy as np

Z = 1.96
MARGIN = 0.05
SHRINKAGE = 0.9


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
