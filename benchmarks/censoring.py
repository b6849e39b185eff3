"""How often the intervals of a time to an event hold the truth, on simulated cohorts.

`measures` scores fixed risks; `headline` runs the comparison. Further arguments are positions in
SETTINGS (default all).
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import workup
from workup.core.cohort import Cohort
from workup.core.schema import Column, Schema
from workup.outcomes.classes.outcome import Classes
from workup.outcomes.time.follow_up import FollowUp
from workup.outcomes.time.outcome import TimeToEvent
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

HORIZON, THRESHOLD = 5.0, 0.3
OUTCOME = TimeToEvent(Classes("status", ("0", "1")), FollowUp(Column("years")), (HORIZON,), ())
# patients, yearly rates of censoring and of competing events, strength of the signal
SETTINGS = [
    (300, 0.19, 0, 1),
    (300, 0.33, 0.06, 1),
    (300, 0.19, 0, 0),
    (300, 0.33, 0.06, 0),
    (100, 0.04, 0, 1),
]


def draw(rng, patients, censoring, competing, signal):
    """With constant hazards, so that each patient's true risk is known."""
    frame = pd.DataFrame(rng.normal(size=(patients, 5)).round(3), columns=list("abcde"))
    own = 0.07 * np.exp(signal * (0.7 * frame.a - 0.4 * frame.b))
    other = competing * np.exp(signal * 0.4 * frame.c)
    rates = np.column_stack([np.full(patients, censoring), own, other])
    times = rng.exponential(size=rates.shape) / np.maximum(rates, 1e-9)
    frame = frame.assign(years=times.min(axis=1).round(4) + 1e-4, status=times.argmin(axis=1))
    return frame, (own / (own + other) * -np.expm1(-HORIZON * (own + other))).to_numpy()


def scored(rng, patients, censoring, competing, signal, draws=None):
    """Without a signal, the risks are those of other patients."""
    frame, risk = draw(rng, patients, censoring, competing, signal)
    risk = risk if signal else draw(rng, patients, censoring, competing, 1)[1]
    y = frame[["years", "status"]].to_numpy()
    cohort = Cohort(Schema((), OUTCOME), y[:, :0], y, np.arange(patients))
    scorer = Scorer(cohort, int(rng.integers(1 << 30)), draws)
    return scorer(as_predictions(cohort, risk[:, None]), THRESHOLD)


def measures(patients, censoring, competing, signal, cohorts=500):
    rng = np.random.default_rng(0)
    true = scored(rng, 300_000, 0, competing, signal, 1).all()
    # Harrell's C depends on the censoring, so its truth is under the same.
    true["harrell_c"] = scored(rng, 300_000, censoring, competing, signal, 1)["harrell_c"]
    runs = [
        {
            n: e.interval
            for n, e in scored(rng, patients, censoring, competing, signal).all().items()
        }
        for _ in range(cohorts)
    ]
    for name, truth in true.items():
        found = pd.DataFrame([vars(run[name]) for run in runs]).dropna()
        held = ((found.low <= truth.value) & (truth.value <= found.high)).mean()
        print(
            f"  {name:<21}true {truth.value:6.3f}, mean {found.value.mean():6.3f}, held {held:.1%}"
        )


def headline(patients, censoring, competing, signal, cohorts=100):
    options = {"followup": "years", "horizon": HORIZON, "positive": "1", "studies": "compare"}
    options |= {"competing": "2"} if competing else {}
    runs = []
    for seed in range(cohorts):
        rng = np.random.default_rng([seed, patients])
        cohort, _ = draw(rng, patients, censoring, competing, signal)
        future, risk = draw(rng, 4000, 0, competing, signal)
        result = workup.run(cohort, "status", effort="quick", seed=seed, jobs=1, **options)
        predicted = result.model.predict(future).risk
        known, had = predicted.notna(), (future.status == 1) & (future.years <= HORIZON)
        true = roc_auc_score(had[known], predicted[known]) if signal else 0.5
        found = result.comparison.headline
        held, error = found.low <= true <= found.high, predicted.mean() - risk.mean()
        runs.append((found.value, true, held, found.low > 0.5, error))
    text = "  headline {:.3f}, true {:.3f}, held {:.0%}, signal shown {:.0%}, mean risk off {:+.3f}"
    print(text.format(*np.mean(runs, axis=0)))


if __name__ == "__main__":
    job, *chosen = sys.argv[1:] or ["measures"]
    for setting in [SETTINGS[int(position)] for position in chosen] or SETTINGS:
        censored = (draw(np.random.default_rng(0), 50_000, *setting[1:])[0].status == 0).mean()
        patients, _, competing, signal = setting
        print(f"{patients} patients, {censored:.0%} censored, {competing=}, {signal=}:", flush=True)
        {"measures": measures, "headline": headline}[job](*setting)
