"""A regression made into whole points for bands of a few predictors, and a table of their total.

The points imitate the regression's own scores, and never meet the outcomes: cut-points that were
searched for among those would fit their noise.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.core.logistic import logit, regress
from workup.core.protocols import Failure, Fitted, Job, Learner
from workup.core.regression import Link
from workup.core.schema import Column
from workup.models.regression.equation import Equation
from workup.models.regression.links import Logistic
from workup.models.regression.questions import Imitation, Question, questions

MOST_ROWS = 5000
"""That the points are fitted to. What they imitate has no noise, so more would add nothing."""
TAIL = 0.005
"""The share of the patients, and at least five, who share the table's first or last row."""


@dataclass(frozen=True, eq=False)
class ScoreItem:
    """One predictor's lines of the score."""

    place: int
    column: Column
    cuts: Floats
    """Each starts a band of a number. A category has a band for each level."""
    points: Ints
    """Bands by totals. The last band is "not measured"."""

    @classmethod
    def of(cls, asked: Sequence[Question], weights: Ints, rows: Cohort) -> "ScoreItem":
        """A gap gets the mean points of those who were measured. The fewest points are 0."""
        place = asked[0].place
        column, values = rows.schema.columns[place], rows.x[:, place]
        cuts = np.sort([q.value for q in asked if q.kind == "from"])
        starts = np.arange(len(column.levels)) if column.is_category else np.append(-np.inf, cuts)
        answers = np.column_stack([q(np.append(starts, np.nan)) for q in asked])
        shares = np.array([q(values[~np.isnan(values)]).mean() for q in asked])
        points = np.round(np.where(np.isnan(answers), shares, answers) @ weights).astype(np.int64)
        return cls(place, column, cuts, points - points.min(axis=0))

    def __call__(self, values: Floats) -> Ints:
        bands = values if self.column.is_category else self.cuts.searchsorted(values, "right")
        return self.points[np.where(np.isnan(values), -1, bands).astype(np.int64)]


@dataclass(frozen=True, eq=False)
class ByTotal(Fitted):
    """It predicts from totals: each is held within its ends, and put through a line."""

    low: Ints
    high: Ints
    intercept: Floats
    slope: Floats
    links: tuple[Link, ...]

    def predict(self, x: Floats) -> Floats:
        columns = self.intercept + self.slope * x.clip(self.low, self.high)
        for link in self.links:
            columns = link(columns)
        return np.asarray(columns)


@dataclass(frozen=True, eq=False)
class PointsScore(Fitted):
    """It has a total for each of the outcome's `views`: one, or one for each of several classes."""

    items: tuple[ScoreItem, ...]
    uncalibrated: ByTotal
    calibrated: Fitted | None = None
    """The same behind its calibration line, where it has been given one."""

    @classmethod
    def of(cls, equation: Equation, train: Cohort) -> "PointsScore":
        rows = train.take(np.sort(rng_for(0, "points").permutation(len(train))[:MOST_ROWS]))
        places = [rows.schema.index(name) for name in equation.schema.names]
        outcome, views = rows.schema.outcome, rows.schema.outcome.views
        scores = equation.scores(rows.x[:, places])
        predicted = equation.linked(scores)[:, [view.output for view in views]]
        targets = scores if scores.shape[1] == 1 else logit(predicted)
        # A score matters least where the risk is all but none, or all but certain.
        doubt = np.sqrt(predicted * (1 - predicted) + 1e-9) if outcome.predicts_risks else None
        weights = np.ones(len(rows)) if doubt is None else doubt.mean(axis=1)
        asked = questions(equation, rows)
        items = _items(asked, Imitation.of(asked, rows.x, targets, weights).points(), rows)
        totals = _totals(items, rows.x, len(views))
        ends = _ends(totals[np.unique(rows.patient, return_index=True)[1]])
        totals = totals.clip(*ends)
        if len(views) > 1:
            lines = np.array(list(map(_logistic_line, totals.T, predicted.T))).T
            return cls(items, ByTotal(*ends, lines[0], lines[1], (Logistic(),)))
        line = _straight_lines(totals[:, 0], scores, weights)
        return cls(items, ByTotal(*ends, *line, (equation.regression.link, *equation.after)))

    def totals(self, x: Floats) -> Ints:
        return _totals(self.items, x, len(self.uncalibrated.low))

    def by_total(self, totals: Ints) -> Floats:
        return (self.calibrated or self.uncalibrated).predict(totals.astype(np.float64))

    def predict(self, x: Floats) -> Floats:
        return self.by_total(self.totals(x))

    def weights(self, totals: Ints) -> Floats:
        """Of several classes, each at these totals of its own. The risks are their shares."""
        table, found = self.uncalibrated, []
        middle = (table.low + table.high) // 2
        usual = self.by_total(middle[None])[0]
        for k, is_own in enumerate(np.eye(len(middle), dtype=bool)):
            risks = self.by_total(np.where(is_own, totals[:, None], middle))
            found.append(risks[:, k] / risks[:, ~is_own].sum(axis=1) * usual[~is_own].sum())
        return np.asarray(100 * np.transpose(found) / np.max(found))

    @cached_property
    def most(self) -> Ints:
        """The highest totals that can be reached."""
        return sum((item.points.max(axis=0) for item in self.items), 0 * self.uncalibrated.low)

    @cached_property
    def alone(self) -> "PointsScore":
        """For rows that hold its own predictors and no other."""
        return replace(self, items=tuple(replace(i, place=k) for k, i in enumerate(self.items)))


@dataclass(frozen=True)
class InPoints:
    """A learner: it fits a regression, and makes a `PointsScore` of it from the same rows."""

    regression: Learner
    name = "points"
    stacks = False

    def seconds(self, rows: int, columns: int) -> float:
        return 2 * self.regression.seconds(rows, columns)

    def fit_many(self, jobs: Sequence[Job]) -> list[Fitted | Failure]:
        return [
            model
            if isinstance(model, Failure)
            else PointsScore.of(Equation.of(model, job.train.schema), job.train)
            for job, model in zip(jobs, self.regression.fit_many(jobs), strict=True)
        ]


def _items(asked: Sequence[Question], points: Ints, rows: Cohort) -> tuple[ScoreItem, ...]:
    by_place = defaultdict(list)
    for k in np.flatnonzero(points.any(axis=1)).tolist():
        by_place[asked[k].place].append(k)
    chosen = (by_place[place] for place in sorted(by_place))
    return tuple(ScoreItem.of([asked[k] for k in own], points[own], rows) for own in chosen)


def _totals(items: Sequence[ScoreItem], x: Floats, count: int) -> Ints:
    return sum((item(x[:, item.place]) for item in items), np.zeros((len(x), count), np.int64))


def _ends(totals: Ints) -> tuple[Ints, Ints]:
    ordered = np.sort(totals, axis=0)
    inward = min(max(SMALLEST_GROUP, int(TAIL * len(totals))) - 1, (len(totals) - 1) // 2)
    return ordered[inward], ordered[-1 - inward]


def _straight_lines(total: Ints, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each score, so that the table keeps the regression's shrinkage."""
    shares = weights / weights.sum()
    apart = total - (centre := shares @ total)
    slope = (shares * apart) @ scores / (shares @ apart**2 if np.ptp(total) else np.inf)
    return shares @ scores - slope * centre, slope


def _logistic_line(total: Ints, risks: Floats) -> Floats:
    line = regress(np.column_stack([np.ones(len(total)), total]), risks) if np.ptp(total) else None
    flat = np.append(logit(risks.mean(keepdims=True)), 0)
    return flat if line is None or np.isnan(line).any() else line
