"""The nomogram, with its scales as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.extremes import outer_means
from workup.core.measure import View
from workup.core.words import capital, counted, figure, paragraph
from workup.models.regression.equation import Equation
from workup.models.regression.nomogram import LONGEST, Nomogram, scale_count
from workup.models.regression.round_numbers import multiples, steps
from workup.report.blocks import Block, Figure, Folded, Table, Text
from workup.report.kinds import wording
from workup.report.regression import axes, nomogram_plots
from workup.report.regression.equation import link_lines, score_subjects

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

MOST_PREDICTORS, MOST_SCALES, MOST_SCORES = 15, 30, 6
"""What a page holds. Interactions and categories give a predictor several scales."""
MOST_LEVELS = 30
MOST_CHARTS = 4
SAMPLES = 401
HELD = "A value past the last mark goes no further than the end of its line."
UNHELD = "For a value past the end of its line, use the full equation."


@dataclass(frozen=True, eq=False, repr=False)
class NomogramReport:
    """`result.regression.nomogram`."""

    equation: Equation
    cohort: Cohort
    validation: str
    """How the regression did on unseen patients."""

    @cached_property
    def obstacle(self) -> str:
        """Why it cannot be drawn, if so."""
        equation, used = self.equation, self.equation.strongest
        if not used:
            return "No predictor is left in the model, so there is no nomogram."
        if len(equation.coefficients) > MOST_SCORES:
            return (
                f"There is no nomogram for more than {MOST_SCORES} outcomes: name the one of "
                "interest with --positive."
            )
        if len(used) > MOST_PREDICTORS:
            return (
                f"A nomogram holds up to {MOST_PREDICTORS} predictors and this model has "
                f"{len(used):,}: to get one, run again with --max-predictors {MOST_PREDICTORS}."
            )
        widest = max((equation.schema.columns[j] for j in used), key=lambda c: len(c.levels))
        if len(widest.levels) > MOST_LEVELS:
            return (
                f"A nomogram holds up to {MOST_LEVELS} categories of a predictor and "
                f"{widest.title} has {len(widest.levels):,}: to get one, merge or drop them."
            )
        if (count := scale_count(equation)) > MOST_SCALES:
            return (
                f"A nomogram holds up to {MOST_SCALES} scales and this model needs {count:,}: to "
                "get one, name fewer interactions."
            )
        return ""

    @cached_property
    def _nomograms(self) -> list[Nomogram]:
        return Nomogram.of(self.equation)

    @property
    def _labels(self) -> Sequence[str]:
        outcome = self.equation.schema.outcome
        return wording(outcome).regression.scores(outcome)

    @property
    def _subjects(self) -> list[str]:
        """Of several scores."""
        return score_subjects(self.equation)

    @property
    def _views(self) -> Sequence[View]:
        outcome = self.equation.schema.outcome
        return wording(outcome).regression.by_total(outcome)

    def frame(self) -> pd.DataFrame:
        """The points at round values of each predictor, close enough to interpolate between."""
        schema = self.equation.schema
        rows = [
            (
                label,
                scale.column.name,
                axes.condition(scale, schema),
                scale.column.show(value) if scale.column.is_category else value,
                round(points, 2),
            )
            for label, nomogram in zip(self._labels, self._nomograms, strict=False)
            for scale in nomogram.scales
            for value, points in zip(scale.listed.tolist(), scale(scale.listed), strict=True)
        ]
        return pd.DataFrame(rows, columns=["outcome", "predictor", "if", "value", "points"])

    def totals(self) -> pd.DataFrame:
        """The score at round totals and, where there is one score, the predictions."""
        frames = []
        for label, nomogram in zip(self._labels, self._nomograms, strict=False):
            step = next(steps(max(nomogram.most, LONGEST) / 100))
            totals = multiples(step, 0, nomogram.most + step)
            own = {"outcome": label, "total": totals, "score": nomogram.scores(totals)}
            if len(self._nomograms) == 1:
                predicted, outcome = self._predicted(totals), self.equation.schema.outcome
                own |= {view.heading: predicted[:, view.output] for view in outcome.reported}
            frames.append(pd.DataFrame(own))
        return pd.concat(frames, ignore_index=True)

    def plot(self, score: int = 0) -> "Drawing":
        """Where there are several scores, `score` counts them from 0."""
        return self._drawing(score)()

    def _predicted(self, *totals: Floats) -> Floats:
        scores = [n.scores(own.ravel()) for n, own in zip(self._nomograms, totals, strict=True)]
        return self.equation.linked(np.column_stack(scores))

    @cached_property
    def _spans(self) -> list[Floats]:
        """For each score, totals that reach a little past those of nearly all the patients."""
        scores = self.equation.scores(self.cohort.select(self.equation.schema.names).x)
        ends, found = np.transpose(outer_means(scores, self.cohort.patient)), []
        for nomogram, own in zip(self._nomograms, ends, strict=True):
            low, high = (own - nomogram.intercept) / (nomogram.slope or 1)
            step = next(steps(max(high - low, LONGEST / 2) / 7))
            low = max(np.floor(low / step - 0.5), 0)
            high = min(np.ceil(high / step + 0.5), np.ceil(nomogram.most / step - 1e-6))
            found.append(np.linspace(low * step, max(high, low + 1) * step, SAMPLES))
        return found

    def _drawing(self, score: int) -> "partial[Drawing]":
        schema, nomogram, totals = self.equation.schema, self._nomograms[score], self._spans[score]
        rows = [
            axes.ruler("Points", 0, LONGEST),
            *axes.of_predictors(nomogram.scales, schema),
            axes.ruler("Total points", totals[0], totals[-1]),
        ]
        if len(self._nomograms) > 1:
            title = f"Score {score + 1} ({self._subjects[score]})"
            rows.append(axes.of_result(title, nomogram.scores(totals), is_risk=False))
        else:
            predicted, is_risk = self._predicted(totals), schema.outcome.predicts_risks
            rows += [
                axes.of_result(self._title(view), predicted[:, view.output], is_risk)
                for view in self._views
            ]
        note = paragraph(self.validation, "" if self.equation.holds_numbers else UNHELD)
        return partial(nomogram_plots.nomogram, [r for r in rows if r.strokes or r.dots], note)

    def _title(self, view: View) -> str:
        outcome = self.equation.schema.outcome
        return wording(outcome).regression.prediction(outcome, view)

    @property
    def blocks(self) -> list[Block]:
        if self.obstacle:
            return [Text(self.obstacle, "note")]
        past = "the points stay the same" if self.equation.holds_numbers else "use the equation"
        scales = (
            "The nomogram’s scales. Between two values, interpolate; past the first or the last, "
            f"{past}."
        )
        return [
            *self._figures(),
            Table("nomogram-points", scales, self.frame(), on_page=False),
            Table("nomogram-totals", "What its totals give.", self.totals(), on_page=False),
        ]

    def _figures(self) -> Iterator[Block]:
        count = len(self._nomograms)
        if count == 1:
            yield Figure(
                "nomogram",
                "From a patient’s values to the prediction",
                self._caption,
                self._drawing(0),
            )
            return
        figures = list(map(self._one_of_several, range(count)))
        lead = f"The risks rest on {counted(count, 'score')} together, and each has its nomogram."
        if count > 2:
            yield Text(f"{lead} Read them all, and then compute:")
            yield Text("\n".join(link_lines(self.equation)), "code")
            yield Folded("The nomograms", figures)
            return
        yield Text(f"{lead} Read both totals, and then the risk from the chart below them.")
        yield from figures
        grid, totals = np.meshgrid(*(own[::5] for own in self._spans)), self._spans
        predicted = self._predicted(*grid).T.reshape(-1, *grid[0].shape)
        risks = {self._title(view): predicted[view.output] for view in self._views[:MOST_CHARTS]}
        titles = [f"Total points for {label}" for label in self._subjects]
        draw = partial(nomogram_plots.chart, [own[::5] for own in totals], titles, risks)
        caption = "Find where the two totals meet, and read the risk from the nearest lines."
        yield Figure("nomogram-chart", "From the two totals to the risk", caption, draw)

    def _one_of_several(self, k: int) -> Block:
        nomogram, subject = self._nomograms[k], self._subjects[k]
        if nomogram.scales:
            title = f"Nomogram for {subject}"
            return Figure(f"nomogram-{k + 1}", title, self._caption, self._drawing(k))
        always = f"its total is always 0, and score {k + 1} is {figure(nomogram.intercept)}"
        return Text(f"No predictor moves the score for {subject}: {always}.")

    @cached_property
    def _caption(self) -> str:
        scales = [scale for nomogram in self._nomograms for scale in nomogram.scales]
        numbers = [scale for scale in scales if not scale.column.is_category]
        noun = wording(self.equation.schema.outcome).noun if len(self._nomograms) == 1 else "score"
        notes = {
            "a scale that bends back goes on in the line below": any(
                len(scale.turns) > 2 for scale in numbers
            ),
            "of a predictor’s several scales, take the one whose condition holds, or interpolate "
            "between the nearest two": any(scale.given for scale in scales),
            "a date is in years": any(scale.column.is_date for scale in numbers),
        }
        return paragraph(
            f"Go straight up from each of the patient’s values to its points, add them, and go "
            f"straight down from the total to the {noun}.",
            *(f"{capital(note)}." for note, applies in notes.items() if applies),
            (HELD if self.equation.holds_numbers else UNHELD) if numbers else "",
            "It needs every value: where one is missing, use the full equation.",
        )
