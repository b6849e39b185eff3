"""Whether hazard ratios hold over time: Grambsch and Therneau's test, as R's `cox.zph` makes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Floats, Ints
from workup.outcomes.time.cox import Cox
from workup.outcomes.time.incidence import incidence


@dataclass(frozen=True, eq=False)
class Schoenfeld:
    """Of an unpenalised fit of `terms`, which gave `score`."""

    cox: Cox
    terms: Floats
    score: Floats

    @cached_property
    def residuals(self) -> Floats:
        """By case and term: its own value less that expected. These are patients' values."""
        means = self.cox.shared(self.cox.means(self.score, self.terms))
        return np.asarray(self.terms[self.cox.cases] - means)

    @cached_property
    def _clock(self) -> Floats:
        """By case, one minus Kaplan-Meier just before it: time on a scale with no outliers."""
        cox = self.cox
        before = np.nextafter(cox.time[cox.cases], -np.inf)
        return incidence(np.column_stack([cox.time, cox.event]), before)

    @cached_property
    def _drift(self) -> tuple[Floats, Floats]:
        """The slope and the information of each term's product with the clock, given the terms."""
        cox, clock = self.cox, self._clock
        plain, crossed, timed = (
            cox.spread(self.score, self.terms, cox.counts * clock**power) for power in range(3)
        )
        weights, follow = cox.weights[cox.cases], crossed @ np.linalg.pinv(plain, hermitian=True)
        slope = (weights * clock) @ self.residuals - follow @ (weights @ self.residuals)
        return slope, timed - follow @ crossed

    def test(self, columns: Ints | None = None) -> tuple[float, int, float]:
        """Chi-square, its degrees of freedom and p, for these columns of `terms` or for all."""
        from scipy.special import chdtrc

        slope, information = self._drift
        some = np.arange(len(slope)) if columns is None else columns
        sizes, directions = np.linalg.eigh(information[np.ix_(some, some)])
        known = sizes > 1e-9 * max(sizes.max(initial=0), 1)
        statistic = float(((slope[some] @ directions)[known] ** 2 / sizes[known]).sum())
        return statistic, int(known.sum()), float(chdtrc(known.sum() or np.nan, statistic))

    def frame(self, predictors: Mapping[str, Ints]) -> pd.DataFrame:
        """The test of each predictor's columns. `drift` is how far the log hazard ratio of a lone
        column moves from the first event to the last."""
        slope, information = self._drift
        drifts = np.ptp(self._clock) * slope / np.maximum(np.diag(information), 1e-12)
        rows = [
            (name, *self.test(columns), drifts[columns[0]] if len(columns) == 1 else np.nan)
            for name, columns in predictors.items()
        ]
        return pd.DataFrame(rows, columns=["predictor", "chi_square", "df", "p", "drift"])
