"""The formulas of Riley et al. (2019) for the patients that a model needs, whatever it predicts.

`r2` is the Cox-Snell R² that the model is expected to have, and `most` that of a perfect one.
"""

import math

Z = 1.96
MARGIN = 0.05
SHRINKAGE = 0.9
USUAL_SHARE = 0.15
"""Of the highest possible R²: what Riley et al. assume when nothing is known of the model."""


def for_shrinkage(r2: float, parameters: int, shrinkage: float = SHRINKAGE) -> int:
    """Patients for coefficients that keep this share of their size on new patients."""
    return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))


def for_optimism(r2: float, parameters: int, most: float) -> int:
    """Patients for a Nagelkerke R² that is flattered by at most `MARGIN`."""
    return for_shrinkage(r2, parameters, r2 / (r2 + MARGIN * most))


def for_proportion(share: float, margin: float = MARGIN, z: float = Z) -> int:
    """Patients for an interval of `margin` either side of `share`; by default a 95% one."""
    return math.ceil(z**2 * share * (1 - share) / margin**2)
