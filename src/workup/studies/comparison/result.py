"""What the comparison found."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate, Interval, as_columns, critical
from workup.core.experiment import Predictions
from workup.core.measure import Scores
from workup.core.protocols import Learner
from workup.predictor.card import Development
from workup.stats.scorer import Scorer
from workup.stats.selection import SelectedScores, Selection
from workup.studies import calibration
from workup.studies.setup import Choice

ByColumns = Mapping[tuple[str, ...], Estimate]
FAIR_SLOPES = (0.9, 1.15)
"""Between these a slope does no harm, however sure it is."""


@dataclass(frozen=True, eq=False)
class ComparedModel:
    """One compared model."""

    learner: Learner
    scores: Scores
    """On held-out patients."""
    training: Predictions

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def failure(self) -> str:
        return self.scores.predictions.failure

    def overfitting(self) -> dict[str, float]:
        """Training beside held-out performance, and the mean seconds of a fold."""
        if self.failure or self.training.failure:
            return {}
        held_out, outcome = self.scores, self.scores.cohort.schema.outcome
        cuts = held_out.thresholds[: len(self.training.records)].tolist()
        training = Scores(self.training, held_out.weights[:, :1], cuts)
        unweighted = replace(training, weights=np.ones_like(training.weights))
        found = {f"training_{outcome.primary.name}": unweighted.primary.value}
        if outcome.accuracy:
            rows = next(training.repeats())
            is_wrong = outcome.decide(rows.predicted, rows.threshold) != outcome.strata(rows.y)
            found["training_error"] = float(np.average(is_wrong, weights=rows.weights[:, 0]))
            found["held_out_error"] = 1 - held_out[outcome.accuracy.name].value
        records = held_out.predictions.records
        found["fit_seconds"] = float(np.mean([record.fit_seconds for record in records]))
        found["predict_seconds"] = float(np.mean([record.predict_seconds for record in records]))
        return found


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    choice: Choice
    scorer: Scorer
    """For `--prevalence`, if that was given."""
    entries: Mapping[str, ComparedModel]
    """From the best down; models that failed come last."""
    selection: Selection
    threshold: float | None
    """The saved model's."""
    with_columns: ByColumns
    without_columns: ByColumns

    @property
    def chosen(self) -> ComparedModel:
        return self.entries[self.selection.model]

    @property
    def headline(self) -> Estimate:
        """The figure to quote: it pays for having chosen among the models."""
        return self.selection.score

    @cached_property
    def saved(self) -> SelectedScores:
        """The chosen model's scores, with the headline as their primary measure."""
        return SelectedScores.of_winner(self.chosen.scores, self.selection)

    def quoted(self, name: str) -> Scores:
        """A model's scores for a reader. Differences between models are of `entries`."""
        return self.saved if name == self.chosen.name else self.entries[name].scores

    @property
    def shows_signal(self) -> bool:
        return self.choice.outcome.primary.beats_chance(self.headline)

    @property
    def has_line(self) -> bool:
        """Whether a calibration line corrects the saved model, be it folded into its equation."""
        is_sloped = np.isfinite(self.chosen.scores["slope"].value)
        return bool(is_sloped) and calibration.is_wanted(self.choice, self.choice.learner)

    @property
    def miscalibration(self) -> Literal["extreme", "cautious"] | None:
        """How the chosen model errs, if it has a signal and its slope is clearly not fair."""
        slope, (least, most) = self.chosen.scores["slope"], FAIR_SLOPES
        is_clear = slope.high < 1 or slope.low > 1
        if not (self.shows_signal and is_clear) or least <= slope.value <= most:
            return None
        return "extreme" if slope.value < 1 else "cautious"

    def difference(self, name: str) -> Estimate:
        return self.entries[name].scores.primary - self.chosen.scores.primary

    def margin(self, name: str) -> Interval:
        """The `difference`, in an interval that holds for all the models at once (Bonferroni)."""
        gap = self.difference(name)
        reach = critical(len(self.choice.ranking) - 1) * gap.error
        return Interval(gap.value, gap.value - reach, gap.value + reach)

    @cached_property
    def _standing(self) -> dict[str, int]:
        """Each other model against the chosen one: 1 or -1 if its `margin` excludes 0."""
        gaps = {n: self.margin(n) for n in self.choice.ranking if n != self.chosen.name}
        return {n: int(gap.low > 0) - int(gap.high < 0) for n, gap in gaps.items()}

    @property
    def ties(self) -> tuple[str, ...]:
        return tuple(name for name, standing in self._standing.items() if standing == 0)

    @property
    def better(self) -> tuple[str, ...]:
        """Models that are clearly ahead, but may not be saved."""
        return tuple(name for name, standing in self._standing.items() if standing > 0)

    @cached_property
    def development(self) -> Development:
        cohort, resampling = self.choice.cohort, self.choice.resampling
        rows, outcome = resampling.held_out, self.choice.outcome
        parts = outcome.views if len(outcome.views) > 1 and not outcome.event else ()
        return Development(
            tuple(cohort.counts.tolist()),
            tuple(cohort.patients_by_stratum.tolist()),
            resampling.scheme,
            len(self.selection.candidates),
            {name: estimate.interval for name, estimate in self.saved.all().items()},
            outcome.rate(cohort.y[rows], self.scorer.weights[rows, 0]),
            tuple(self.saved.on(view).primary.interval for view in parts),
        )

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One a model: every measure with its interval. `low` and `high` bound the primary one."""
        outcome, rows = self.choice.outcome, []
        primary = outcome.primary.name
        for name, entry in self.entries.items():
            measures = dict.fromkeys(outcome.measures, entry.scores.undefined)
            measures |= self.quoted(name).all()
            row: dict[str, Any] = {"model": name, **as_columns(measures, primary)}
            ends = (f"{primary}_difference{end}" for end in ("", "_low", "_high"))
            row |= dict(zip(ends, astuple(self.margin(name)), strict=True))
            row |= {"chosen": entry is self.chosen, "tied": name in self.ties}
            rows.append({**row, **entry.overfitting(), "failure": entry.failure})
        return rows

    def predictions(self) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
        """The held-out rows with their identifiers, and each model's predictions for them."""
        dataset, resampling = self.choice.dataset, self.choice.resampling
        outcome = self.choice.outcome
        sizes, rows = [len(fold.test) for fold in resampling.folds], resampling.held_out
        own = {
            "repeat": np.repeat([fold.repeat + 1 for fold in resampling.folds], sizes),
            "fold": np.repeat([fold.index + 1 for fold in resampling.folds], sizes),
            **outcome.recorded(dataset.cohort.y[rows]),
        }
        taken = {"model", "row", *own, *(view.heading for view in outcome.reported)}
        ids = {f"input_{n}" if n in taken else n: c.array[rows] for n, c in dataset.ids.items()}
        predicted = {}
        for name in self.choice.ranking:
            every = np.concatenate(
                [r.predicted for r in self.entries[name].scores.predictions.records]
            )
            predicted[name] = pd.DataFrame(
                {view.heading: every[:, view.output] for view in outcome.reported}
            )
        return pd.DataFrame({"row": dataset.rows[rows], **ids, **own}), predicted
