"""The whole-number score: its points, its table, and what it costs against the equation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from workup.core.estimate import Estimate, as_columns
from workup.core.measure import Scores
from workup.core.outcome import Outcome
from workup.core.words import capital, counted, paragraph
from workup.models.regression.points import PointsScore, ScoreItem
from workup.predictor.patients import read_patients
from workup.reading.formats import Source
from workup.report.blocks import Block, Table, Text
from workup.report.cells import Cell, Number, numbers
from workup.report.kinds import wording
from workup.report.regression.ticks import plain
from workup.studies.comparison.result import FAIR_SLOPES
from workup.studies.regression.points import ValidatedScore

MOST_NAMED = 6
"""Where more categories have the same points, they are "any other"."""


@dataclass(frozen=True, eq=False, repr=False)
class ScoreReport:
    """`result.regression.score`. Printing it gives its verdict, its points and its table."""

    numbers: ValidatedScore
    caveat: str = ""
    """On the regression, and so on its score."""

    @property
    def _score(self) -> PointsScore:
        return self.numbers.score

    @property
    def _outcome(self) -> Outcome:
        return self.numbers.comparison.choice.outcome

    @property
    def _has_several(self) -> bool:
        return len(self._outcome.views) > 1

    def _each(self, name: str) -> list[str]:
        """A heading for each total."""
        views = self._outcome.views
        return [f"{name}_{view.label}" for view in views] if self._has_several else [name]

    def frame(self) -> pd.DataFrame:
        """The points of each band of each predictor."""
        rows = [
            (item.column.name, band, *points)
            for item in self._score.items
            for band, points in _bands(item)
        ]
        return pd.DataFrame(rows, columns=["predictor", "band", *self._each("points")])

    def totals(self) -> pd.DataFrame:
        """The predictions for each total. Lower ones take the first row, and higher the last.

        Of several classes, each has a weight for its own total, and the risks are their shares.
        """
        table = self._score.uncalibrated
        totals = np.arange(table.low.min(), table.high.max() + 1)
        if self._has_several:
            own = dict(zip(self._each("weight"), self._score.weights(totals).T, strict=True))
        else:
            found = self._score.by_total(totals[:, None])
            own = {view.heading: found[:, view.output] for view in self._outcome.reported}
        return pd.DataFrame({"total": totals, **own})

    def predict(
        self, patients: Any, *, sheet: str | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """For each row: identifiers, total, predictions and warnings. `patients` are as for
        `model.predict`, but need only the predictors of the score."""
        dataset, items = self.numbers.comparison.choice.dataset, self._score.items
        schema = replace(dataset.cohort.schema, columns=tuple(item.column for item in items))
        rules = tuple(dataset.profile.rules[item.place] for item in items)
        profile = replace(dataset.profile, rules=rules, shape=None)
        read = read_patients(Source(patients, sheet, encoding), schema, profile)
        totals = self._score.alone.totals(read.x)
        predicted = self._score.by_total(totals)
        own = pd.DataFrame(totals, columns=self._each("total"), dtype="Int64")
        own = own.assign(**{v.heading: predicted[:, v.output] for v in self._outcome.reported})
        own.loc[~read.scorable] = np.nan
        own["warnings"] = read.warnings
        ids = read.ids.rename(columns={name: f"input_{name}" for name in own})
        frame = pd.concat([ids.reset_index(drop=True), own], axis=1)
        if isinstance(patients, pd.DataFrame) and len(patients) == len(frame):
            frame.index = patients.index
        return frame

    def summary(self) -> dict[str, Any]:
        found, primary = self.numbers, self._outcome.primary.name
        measures = found.scores.all() | {primary: found.headline}
        measures[f"{primary}_difference"] = found.difference
        external = found.external and as_columns({primary: found.external.primary}, primary)
        own = {"external": external, "points": self.frame(), "totals": self.totals()}
        return {**as_columns(measures, primary), **own}

    @cached_property
    def verdict(self) -> str:
        found, measure = self.numbers, self._outcome.primary.title
        size = f"The score gives whole points for {counted(len(self._score.items), 'predictor')}"
        size += ", towards a total for each outcome" if self._has_several else ""
        size += "" if self._has_several else f", from 0 to {self._score.most[0]} in all"
        against = "not clearly different from"
        if found.difference.high < 0 or found.difference.low > 0:
            against = "lower than" if found.difference.value < 0 else "higher than"
        return paragraph(
            f"{size}. On unseen patients its {measure} was {found.headline}, which is {against}",
            f"the full equation’s: the difference is {found.difference:+.3f}.",
            *self._cautions(),
        )

    def _cautions(self) -> Iterator[str]:
        least, most = FAIR_SLOPES
        for view in self._outcome.views:
            slope = self.numbers.scores.on(view)["slope"]
            if (slope.high < 1 or slope.low > 1) and not least <= slope.value <= most:
                whose = f" for {view.label}" if self._has_several else ""
                way = "extreme" if slope.value < 1 else "cautious"
                yield f"Its table{whose} was too {way} there (calibration slope {slope})."

    def __repr__(self) -> str:
        tables = (table.shown.map(str) for table in self._handout if table.shown is not None)
        return "\n\n".join([self.verdict, *(table.to_string(index=False) for table in tables)])

    @property
    def blocks(self) -> list[Block]:
        return [Text(self.verdict), *self._handout, self._cost()]

    @property
    def _handout(self) -> tuple[Table, Table]:
        return self._points(), self._table()

    def _points(self) -> Table:
        data, schema = self.frame(), self.numbers.comparison.choice.cohort.schema
        titles = np.where(data.predictor.duplicated(), "", schema.titles(data.predictor))
        shown = pd.DataFrame({"Predictor": titles, "Value": data.band})
        for name, view in zip(self._each("points"), self._outcome.views, strict=True):
            heading = f"Points for {view.label}" if self._has_several else "Points"
            shown[heading] = numbers(data[name], ".0f")
        caption = (
            "Take one line for each predictor, and add the points. Measure what is missing if you "
            "can: its line only stands for a usual patient, and the score was validated with no "
            "more gaps than this table had."
        )
        return Table("score-points", caption, data, shown)

    def _table(self) -> Table:
        data, outcome, words = self.totals(), self._outcome, wording(self._outcome)
        totals = list(map(str, data.total))
        totals[0] += " or less" if data.total.iloc[0] > 0 else ""
        totals[-1] += " or more" if data.total.iloc[-1] < self._score.most.max() else ""
        shown = pd.DataFrame({"Total": totals})
        if self._has_several:
            how = "Read each outcome’s weight at its own total. Its risk is its share of their sum."
            for name, view in zip(self._each("weight"), outcome.views, strict=True):
                shown[f"Weight for {view.label}"] = numbers(data[name], _weight)
        else:
            how = f"The {words.noun} for each total, from a smooth curve through them all."
            for view in words.regression.by_total(outcome):
                heading = words.regression.prediction(outcome, view)
                shown[heading] = numbers(data[view.heading], words.prediction)
        figures = f"{outcome.primary.title} was {self.numbers.headline}"
        caption = paragraph(how, f"On unseen patients the score’s {figures}.", self.caveat)
        return Table("score-totals", caption, data, shown, numeric=["Total"])

    def _cost(self) -> Table:
        found, words = self.numbers, wording(self._outcome)
        compared, external = found.comparison, found.validations.external
        rows = list(self._measures("", compared.chosen.scores, found.scores))
        rows[0] = (rows[0][0], rows[0][1], compared.headline, found.headline, found.difference)
        if external and found.external:
            rows += self._measures(", external table", external.scores, found.external)
        names = "equation", "score", "difference"
        data = pd.DataFrame(
            {"measure": title} | as_columns(dict(zip(names, own, strict=True)))
            for title, _, *own in rows
        )
        cells: list[list[Cell]] = [
            [title, *(Number.of(each, words.decimals.get(name, ".2f")) for each in own)]
            for title, name, *own in rows
        ]
        caption = (
            "What the bands and the rounding cost, with 95% intervals; those of a difference are "
            "paired. Each fold chose its own predictors, cut-points, points and table without the "
            "patients that it scored. A calibration slope should be 1, and an intercept 0."
        )
        headings = ["Measure", "Full equation", "Points score", "Score less equation"]
        return Table("score-cost", caption, data, pd.DataFrame(cells, columns=headings))

    def _measures(
        self, where: str, equation: Scores, score: Scores
    ) -> Iterator[tuple[str, str, Estimate, Estimate, Estimate]]:
        outcome = self._outcome
        wanted = (*wording(outcome).main_measures, "slope", "intercept")
        for name in dict.fromkeys(outcome.having(*wanted)):
            measure = outcome.measures[name]
            for view in outcome.views if measure.by_view and self._has_several else [None]:
                old, new = ((each.on(view) if view else each)[name] for each in (equation, score))
                title = capital(measure.title) + (f", {view.label}" if view else "") + where
                yield title, name, old, new, new - old


def _weight(value: float) -> str:
    return "under 0.001" if value < 0.001 else plain(float(f"{value:.2g}"))


def _bands(item: ScoreItem) -> Iterator[tuple[str, list[int]]]:
    column, (*points, gap) = item.column, item.points.tolist()
    if column.is_category:
        levels: dict[tuple[int, ...], list[str]] = {}
        for level, own in zip(column.levels, points, strict=True):
            levels.setdefault(tuple(own), []).append(level)
        rest = max(levels, key=lambda shared: len(levels[shared]))
        is_pooled = len(levels[rest]) > MOST_NAMED and not column.ordered
        for shared, (*others, last) in levels.items():
            if not (is_pooled and shared == rest):
                yield f"{', '.join(others)} or {last}" if others else last, list(shared)
        if is_pooled:
            yield "any other", list(rest)
    elif len(item.cuts):
        yield from zip(_ranges(item), points, strict=True)
    else:
        yield "measured", points[0]
    yield "not measured", gap


def _ranges(item: ScoreItem) -> list[str]:
    write = item.column.show if item.column.is_date else plain
    cuts = list(map(write, item.cuts))
    between = [f"{low} to under {high}" for low, high in pairwise(cuts)]
    if item.column.is_date:
        between = [band.replace("under", "before") for band in between]
        return [f"before {cuts[0]}", *between, f"{cuts[-1]} or later"]
    return [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"]
