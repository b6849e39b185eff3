"""Odds ratios: the logistic model's own, beside those of an unpenalised refit, with intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workup.core.arrays import Bools, Floats
from workup.core.cohort import Cohort
from workup.core.logistic import indicators
from workup.core.words import counted
from workup.stats import masking
from workup.stats.estimate import Z
from workup.stats.odds import refit
from workup.studies.evidence.equation import Equation

MOST_TERMS = 200
EVENTS_A_TERM = 10
SEPARATES = "none: separation"
REPEATS = "none: follows from other terms"
RARE = "fewer than five patients"


@dataclass(frozen=True)
class Contrast:
    """A change in one encoded column, from the `reference` level's where it has one."""

    place: int
    reference: int | None
    step: float
    predictor: str
    words: str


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
        return int(self.whole.patients_by_class.min())

    @property
    def is_refitted(self) -> bool:
        return len(self.contrasts) < min(self.events, MOST_TERMS)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """With more than two classes the refit sets each against the rest, which the model does
        not: `penalised` is then empty."""
        classes = self.whole.schema.classes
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
            remarks = np.select([fit.separating, fit.repeated], [SEPARATES, REPEATS], "")
        logs = np.vstack([penalised, ends / equation.encoder.scale[places]]) * steps
        logs[0] = logs[0] if self.whole.schema.is_binary else np.nan
        rare = self._rare[places]
        ratios = np.where(rare, np.nan, np.exp(np.clip(logs, -700, 700)))
        return pd.DataFrame(
            {
                "outcome": label,
                "predictor": [c.predictor for c in contrasts],
                "contrast": [c.words for c in contrasts],
                **dict(zip(("penalised", "unpenalised", "low", "high"), ratios, strict=True)),
                "remark": np.where(rare, RARE, remarks),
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
            column, reference, step = schema.columns[source], None, 1.0
            if encoder.gap[place]:
                words = "not measured"
            elif is_level[place]:
                own = np.flatnonzero(is_level & (encoder.source == source))
                reference = int(own[encoder.centre[own].argmax()]) if len(own) > 1 else None
                if reference == place:
                    continue
                against = column.show(0 if reference is None else encoder.level[reference])
                words = f"{column.show(encoder.level[place])} against {against}"
            elif encoder.logged[place]:
                step, words = float(np.log(2)), "for each doubling"
            elif column.is_category:
                words = "for each step up"
            else:
                step = float(10 ** np.floor(np.log10(encoder.scale[place])))
                step = step if column.decimals is None else max(step, 10.0**-column.decimals)
                words = f"for each {np.format_float_positional(step, 12, trim='-')} "
                words += "days later" if column.is_date else "more"
            yield Contrast(place, reference, step, column.title, words)

    def cautions(self) -> Iterator[str]:
        terms, whole = counted(len(self.contrasts), "term"), self.whole
        among = f"{terms} and {counted(self.events, 'patient')} with the rarest outcome"
        if not self.is_refitted:
            yield f"With {among}, no unpenalised refit was made, so there are no intervals."
            return
        separating = self.frame.remark == SEPARATES
        if none_exists := self.frame.unpenalised.isna().all():
            yield "The predictors separate the outcomes completely: no refit or interval exists."
        elif separating.any():
            yield (
                "Separation: some terms, alone or together, pick out patients who all had the same "
                "outcome. They have no finite odds ratio without a penalty."
            )
        if (self.frame.remark == REPEATS).any():
            yield "A term that follows from others is not refitted, and those carry its effect."
        if not none_exists and self.events < EVENTS_A_TERM * len(self.contrasts):
            yield f"With {among}, the refit exaggerates its odds ratios."
        if whole.patients < len(whole):
            yield "The intervals allow for patients with several rows (cluster-robust errors)."
        if len(self.equation.schema.columns) < len(whole.schema.columns):
            yield "The predictors were screened on these patients, which the intervals ignore."
        if not whole.schema.is_binary:
            yield "The refit sets each outcome against all the others."
