"""Outcomes that were recorded wrongly. All the rows of one patient go wrong together."""

from dataclasses import replace

import numpy as np

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.corruption import PERCENT, Corruption, even_draws
from workup.stats.scale import standardised


class FlipLabels(Corruption):
    """The same share of the patients of every class gets another outcome."""

    kind = "flip-labels"
    title = "Wrong labels"
    unit = PERCENT
    phrase = "{amount} wrong labels"
    axis = "share of patients"
    levels = (0.05, 0.1, 0.2, 0.3, 0.4)
    changes_outcome = True

    def turns(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """The level at which each patient goes wrong, and each row's outcome once it has."""
        classes = len(rows.counts)
        at = np.empty(rows.patients)
        for outcome in range(classes):
            members = np.flatnonzero(rows.strata == outcome)
            at[members] = even_draws(rng, members.shape)
        return at, (rows.y + rng.integers(1, classes, rows.patients)[rows.patient]) % classes

    def damage(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> Cohort:
        at, wrong = self.turns(rows, train, rng)
        return replace(rows, y=np.where(at[rows.patient] < self.level, wrong, rows.y))


class MissedDiagnoses(FlipLabels):
    """A share of the cases is recorded as negative; with more classes, as the commonest one."""

    kind = "flip-labels-one-way"
    title = "Missed diagnoses"
    phrase = "{amount} of diagnoses missed"
    axis = "share of cases"
    needs_positive = True

    def turns(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> tuple[Floats, Ints]:
        healthy = 0 if rows.schema.outcome.event else train.counts.argmax()
        return super().turns(rows, train, rng)[0], np.full(len(rows), healthy)


class BorderlineLabels(FlipLabels):
    """The patients nearest a linear decision boundary get the likeliest other outcome."""

    kind = "flip-labels-boundary"
    title = "Borderline labels wrong"
    phrase = "{amount} wrong labels (all borderline)"

    def turns(self, rows: Cohort, train: Cohort, rng: np.random.Generator) -> tuple[Floats, Ints]:
        risks = linear_risks(rows, train)
        recorded = np.arange(risks.shape[1]) == rows.y[:, None]
        others = np.where(recorded, -1.0, risks)
        margins = np.abs(risks[recorded] - others.max(axis=1))
        distance = np.bincount(rows.patient, margins) / np.bincount(rows.patient)
        ranks = np.lexsort((rng.random(rows.patients), distance)).argsort()
        return (ranks + 0.5) / rows.patients, others.argmax(axis=1)


def linear_risks(rows: Cohort, train: Cohort) -> Floats:
    """Each class's probability under a logistic regression that weighs the classes equally."""
    from sklearn.linear_model import LogisticRegression

    model = train.once(
        linear_risks,
        lambda: LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000).fit(
            standardised(train.x, train)[0], train.y
        ),
    )
    risks = np.zeros((len(rows), len(train.counts)))
    risks[:, model.classes_] = model.predict_proba(standardised(rows.x, train)[0])
    return risks
