"""How often an interval holds the true AUC, on simulated cohorts.

intervals.py [EFFORT [COHORTS [POSITION ...]]]   the headline's, by default in all SETTINGS
intervals.py fixed                               that of fixed risks, with few events
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import workup
from workup.core.cohort import Cohort
from workup.core.schema import Schema
from workup.outcomes.classes.outcome import Classes
from workup.stats.scorer import Scorer
from workup.studies.validation.result import as_predictions

COHORTS = 200
# patients, prevalence, strength of the signal
SETTINGS = [(100, 0.3, 0), (60, 0.5, 1), (100, 0.1, 1), (300, 0.3, 1), (1000, 0.1, 1), (60, 0.1, 0)]


def draw(rng, patients, prevalence, signal):
    """Cases are shifted in three of eight correlated columns, and spread wider in a fourth."""
    case = np.arange(patients) < round(patients * prevalence)
    x = 0.85 * rng.normal(size=(patients, 8)) + 0.5 * rng.normal(size=(patients, 1))
    x[case, :3] += signal * np.array([0.9, -0.5, 0.4])
    x[case, 3] *= 1 + 0.5 * signal
    x[:, 1] = np.exp(x[:, 1] / 2)
    frame = pd.DataFrame(x.round(3), columns=list("abcdefgh"))
    return frame.assign(h=np.where(frame.h > 0, "yes", "no"), outcome=case.astype(int))


def one(seed, effort, patients, prevalence, signal):
    rng = np.random.default_rng([seed, patients, round(100 * prevalence)])
    cohort, future = draw(rng, patients, prevalence, signal), draw(rng, 5000, 0.5, signal)
    result = workup.run(cohort, "outcome", studies="compare", effort=effort, seed=seed, jobs=1)
    risk = result.model.predict(future).risk
    true = roc_auc_score(future.outcome[risk.notna()], risk.dropna()) if signal else 0.5
    headline = result.comparison.headline
    return headline.value, true, headline.low <= true <= headline.high, headline.low > 0.5


def fixed(events, true, spread, samples=1000, controls=100):
    """Scores are normal in each class, and `spread` times as wide among the cases."""
    rng, y = np.random.default_rng(0), (np.arange(events + controls) < events).astype(int)
    schema = Schema((), Classes("outcome", ("no", "yes")))
    cohort = Cohort(schema, np.empty((len(y), 0)), y, np.arange(len(y)))
    scorer, apart, held = Scorer(cohort), np.hypot(1, spread) * norm.ppf(true), 0
    for _ in range(samples):
        risk = expit(rng.normal(apart * y, np.where(y, spread, 1)))
        auc = scorer(as_predictions(cohort, np.column_stack([1 - risk, risk]))).primary
        held += auc.low <= true <= auc.high
    return held / samples


if sys.argv[1:] == ["fixed"]:
    for spread, events in product((1, 2), (6, 10, 20)):
        held = (f"{true}: {fixed(events, true, spread):.1%}" for true in (0.6, 0.8, 0.9, 0.95))
        print(f"{events} events, spread {spread}:", *held, flush=True)
elif __name__ == "__main__":
    effort, cohorts, *chosen = [*sys.argv[1:], *["quick", COHORTS][len(sys.argv) - 1 :]]
    for setting in [SETTINGS[int(position)] for position in chosen] or SETTINGS:
        runs = [one(seed, effort, *setting) for seed in range(int(cohorts))]
        headline, true, held, signal = np.mean(runs, axis=0)
        print(
            "{} patients, prevalence {:.0%}, signal {}:".format(*setting),
            f"headline {headline:.3f}, true {true:.3f}, held {held:.1%}, signal shown {signal:.1%}",
            flush=True,
        )
