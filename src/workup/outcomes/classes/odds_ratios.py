"""Odds ratios: the logistic model's own, beside those of an unpenalised refit, with intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats
from workup.core.cohort import Cohort
from workup.core.estimate import Z
from workup.core.logistic import indicators
from workup.core.schema import Column
from workup.outcomes.classes.equation import Equation
from workup.stats import masking
from workup.stats.odds import refit

MOST_TERMS = 200


@dataclass(frozen=True)
class Contrast:
    """A change in one encoded column, from the `reference` level's where it has one."""

    place: int
    reference: int | None
    step: float
    column: Column
    kind: Literal["gap", "level", "doubling", "rank", "units"]
    levels: tuple[float, float] = (np.nan, np.nan)
    """The one that is compared, and the one that it is set against."""


@dataclass(frozen=True, eq=False)
class OddsRatios:
    equation: Equation
    whole: Cohort

    @cached_property
    def _z(self) -> Floats:
        return self.equation.encoder(self.whole.select(self.equation.schema.names).x)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """A category's levels are set against its commonest."""
        return list(self._contrasts())

    @property
    def events(self) -> int:
        return int(self.whole.patients_by_stratum.min())

    @property
    def is_refitted(self) -> bool:
        return len(self.contrasts) < min(self.events, MOST_TERMS)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """With more than two classes the refit sets each against the rest, which the model does
        not: `penalised` is then empty."""
        classes = self.whole.schema.outcome.labels
        outcomes = indicators(self.whole.y, len(classes)).T
        labels = classes[len(classes) - len(outcomes) :]
        frames = [self._of(*pair) for pair in zip(labels, outcomes, strict=True)]
        return pd.concat(frames, ignore_index=True)

    def _of(self, label: str, outcome: Floats) -> pd.DataFrame:
        equation, contrasts = self.equation, self.contrasts
        places, steps = [c.place for c in contrasts], np.array([c.step for c in contrasts])
        own = equation.coefficients[0, 1:] * (equation.line.slope[0] if equation.line else 1)
        penalised = [
            own[c.place] - (0 if c.reference is None else own[c.reference]) for c in contrasts
        ]
        ends, remarks = np.full((3, len(places)), np.nan), np.full(len(places), "")
        if self.is_refitted:
            fit = refit(self._z[:, places], outcome, self.whole.patient)
            ends = fit.coefficients + Z * fit.errors * np.array([[0], [-1], [1]])
            remarks = np.select([fit.separating, fit.repeated], ["separates", "repeats"], "")
        logs = np.vstack([penalised, ends / equation.encoder.scale[places]]) * steps
        logs[0] = logs[0] if self.whole.schema.outcome.event else np.nan
        rare = self._rare[places]
        ratios = np.where(rare, np.nan, np.exp(np.clip(logs, -700, 700)))
        return pd.DataFrame(
            {
                "outcome": label,
                "predictor": [c.column.name for c in contrasts],
                "contrast": contrasts,
                **dict(zip(("penalised", "unpenalised", "low", "high"), ratios, strict=True)),
                "remark": np.where(rare, "rare", remarks),
            }
        )

    @cached_property
    def _rare(self) -> Bools:
        """For each encoded column: whether only a few patients differ from the rest in it."""
        differs = self._z != np.quantile(self._z, 0.5, axis=0, method="lower")
        return masking.is_small(pd.DataFrame(differs).groupby(self.whole.patient).any().sum())

    def _contrasts(self) -> Iterator[Contrast]:
        encoder, schema = self.equation.encoder, self.equation.schema
        is_level = ~np.isnan(encoder.level)
        for place, source in enumerate(encoder.source):
            column = schema.columns[source]
            if encoder.gap[place]:
                yield Contrast(place, None, 1.0, column, "gap")
            elif is_level[place]:
                own = np.flatnonzero(is_level & (encoder.source == source))
                reference = int(own[encoder.centre[own].argmax()]) if len(own) > 1 else None
                levels = encoder.level[place], 0 if reference is None else encoder.level[reference]
                if reference != place:
                    yield Contrast(place, reference, 1.0, column, "level", levels)
            elif encoder.logged[place]:
                yield Contrast(place, None, float(np.log(2)), column, "doubling")
            elif column.is_category:
                yield Contrast(place, None, 1.0, column, "rank")
            else:
                step = float(10 ** np.floor(np.log10(encoder.scale[place])))
                step = step if column.decimals is None else max(step, 10.0**-column.decimals)
                yield Contrast(place, None, step, column, "units")
