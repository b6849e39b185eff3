"""How often the headline's interval holds the saved model's true AUC, on simulated cohorts.

Arguments: the effort (default quick), then positions in SETTINGS (default all).
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import workup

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


if __name__ == "__main__":
    effort, *chosen = sys.argv[1:] or ["quick"]
    for setting in [SETTINGS[int(position)] for position in chosen] or SETTINGS:
        runs = [one(seed, effort, *setting) for seed in range(COHORTS)]
        headline, true, held, signal = np.mean(runs, axis=0)
        print(
            "{} patients, prevalence {:.0%}, signal {}:".format(*setting),
            f"headline {headline:.3f}, true {true:.3f}, held {held:.1%}, signal shown {signal:.1%}",
            flush=True,
        )
