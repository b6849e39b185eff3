"""The smooth calibration curve and the update of a model, against simulated truths.

python benchmarks/recalibration.py
"""

import numpy as np

from workup.core.cohort import Cohort
from workup.core.logistic import logit, regress, sigmoid
from workup.core.schema import Column, Schema
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.classes.smoothing import smooth_curve
from workup.outcomes.number.outcome import Continuous
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.horizon import as_classes
from workup.outcomes.time.outcome import TimeToEvent
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

TIMES = 200
TWO = Classes("outcome", ("no", "yes"))
STATES = Classes("status", ("alive", "relapsed", "died"))
OUTCOMES = {
    "two classes": TWO,
    "competing events": TimeToEvent(STATES, FollowUp(Column("years")), (5.0,), ()),
    "a number": Continuous(Column("value"), (-1.0,)),
}
TRUTHS = {"calibrated": lambda z: z, "bent": lambda z: 0.7 * z + 0.25 * np.hypot(z + 1, 1.5)}


def drawn(kind, truth, rng):
    """Outcomes with these true risks or means. About a quarter are censored before the horizon."""
    if kind == "a number":
        return truth + rng.normal(size=len(truth))
    had = rng.random(len(truth)) < truth
    if kind == "two classes":
        return had.astype(int)
    ends = np.where(had, rng.uniform(0, 5, len(had)), rng.exponential(20, len(had)))
    left = rng.exponential(13, len(had))
    return np.column_stack([np.minimum(ends, left), np.where(left < ends, 0, 2 - had)])


def curves(kind, bend, size, rng):
    outcome = OUTCOMES[kind]
    link, back = (sigmoid, logit) if outcome.predicts_risks else (np.asarray, np.asarray)
    many = rng.normal(-1, 1.2, 200_000)
    index, rows = np.mean(abs(link(bend(many)) - link(many))), []
    for seed in range(TIMES):
        score = rng.normal(-1, 1.2, size)
        y = drawn(kind, link(bend(score)), rng)
        cohort = Cohort(Schema((), outcome), np.empty((size, 0)), y, np.arange(size))
        predicted = outcome.from_supplied(link(score)[:, None])[1]
        scores = Scorer(cohort, seed, 300)(as_predictions(cohort, predicted))
        own = as_classes(scores) if y.ndim == 2 else scores
        curve, found = smooth_curve(own, own.views[0].output), scores["ici"]
        truth = link(bend(back(curve.predicted)))
        in_band = np.mean((curve.low <= truth) & (truth <= curve.high))
        rows.append((found.value, found.low <= index <= found.high, in_band))
    return index, *np.mean(rows, axis=0)


def updates(slope, size, rng):
    """The mean gap from the true risk: with the intercept alone, a free line, and ours."""
    new, gaps = rng.normal(-1, 1.2, 2000), []
    for _ in range(TIMES):
        score, ones = rng.normal(-1, 1.2, size), np.ones((size, 1))
        y = drawn("two classes", sigmoid(0.5 + slope * score), rng)
        line = regress(np.column_stack([ones, score]), y)
        ours = TWO.update(TWO.from_supplied(sigmoid(score)[:, None])[1], y)
        risks = (
            sigmoid(regress(ones, y, score) + new),
            sigmoid(line[0] + line[1] * new),
            ours(TWO.from_supplied(sigmoid(new)[:, None])[1])[:, 1],
        )
        gaps.append(abs(np.array(risks) - sigmoid(0.5 + slope * new)).mean(axis=1))
    return np.mean(gaps, axis=0)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print("kind, truth, patients: true index, mean index, its coverage, the band's coverage")
    for kind in OUTCOMES:
        for name, bend in TRUTHS.items():
            for size in (200, 2000):
                found = curves(kind, bend, size, rng)
                print(f"{kind}, {name}, {size}: " + "{:.3f} {:.3f} {:.1%} {:.1%}".format(*found))
    print("true slope, patients: gap with the intercept alone, a free line, and the update")
    for slope in (1, 0.6):
        for size in (100, 1000):
            print(f"{slope}, {size}: " + "{:.3f} {:.3f} {:.3f}".format(*updates(slope, size, rng)))
