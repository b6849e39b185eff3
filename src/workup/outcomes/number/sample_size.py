"""How many patients a model of a number needs (Riley et al. 2019)."""

import math
from bisect import bisect_left
from collections.abc import Callable

from workup.stats.sample_size import MARGIN, SHRINKAGE, Z

PRECISION = 0.1
"""Of the residual standard deviation and of the mean, as a share of each."""
FOR_THE_SPREAD = 234
"""Patients, besides one for each parameter, who give a standard deviation within `PRECISION`."""


def riley(r2: float, parameters: int, mean: float | None, sd: float) -> tuple[int, ...]:
    """Patients for little shrinkage, for little optimism in R², for a precise residual standard
    deviation and, unless it is None, for a precise `mean`."""

    def shrinks_little(n: int) -> bool:
        apparent = (r2 * (n - parameters - 1) + parameters) / (n - 1)
        return 1 + (parameters - 2) / (n * math.log(1 - apparent)) >= SHRINKAGE

    needs = [
        _fewest(shrinks_little, parameters + 2),
        math.ceil(round(1 + parameters * (1 - r2) / MARGIN, 6)),
        FOR_THE_SPREAD + parameters,
    ]
    if mean:
        needs.append(math.ceil((1 - r2) * (Z * sd / (PRECISION * mean)) ** 2))
    return tuple(needs)


def _fewest(is_enough: Callable[[int], bool], start: int) -> int:
    return start + bisect_left(range(start, 10**9), True, key=is_enough)
