"""Observed against predicted values, by groups. No row of a frame describes few patients."""

from dataclasses import replace

import numpy as np
import pandas as pd

from workup.core.estimate import Z
from workup.core.measure import Scores

GROUP = 20
"""Patients, of whom a group has at least so many unless there are fewer in all."""


def by_prediction(scores: Scores) -> pd.DataFrame:
    """Up to ten groups of equal size, averaged over repeats: mean values, with the interval of the
    observed mean; quartiles of the errors; and the mean prediction interval, with its coverage."""
    patient, frames = scores.cohort.patient, []
    repeats = list(replace(scores, weights=scores.weights[:, :1]).repeats())
    patients = min(len(np.unique(patient[repeat.rows])) for repeat in repeats)
    groups = int(np.clip(patients // GROUP, min(2, max(patients // 10, 1)), 10))
    for repeat in repeats:
        rows = pd.DataFrame(repeat.predicted, columns=["predicted", "from", "to"])
        rows["observed"], rows["error"] = repeat.y, repeat.y - rows.predicted
        is_held = rows.observed.between(rows["from"], rows["to"])
        rows["coverage"] = np.where(rows["to"].isna(), np.nan, is_held)
        # A patient's rows stay together. Ties fall at random: a table may be sorted by outcome.
        own = rows.predicted.groupby(patient[repeat.rows]).mean().sample(frac=1, random_state=0)
        band = ((own.rank(method="first") - 1) * groups // len(own))[patient[repeat.rows]]
        grouped = rows.groupby(band.to_numpy())
        margin = Z * grouped.error.std() / np.sqrt(patients / groups)
        found = grouped.mean().drop(columns="error")
        found["low"], found["high"] = found.observed - margin, found.observed + margin
        for name, share in (("error_q1", 0.25), ("error_median", 0.5), ("error_q3", 0.75)):
            found[name] = grouped.error.quantile(share)
        frames.append(found)
    means = pd.concat(frames).groupby(level=0).mean().reset_index(drop=True)
    first = ["predicted", "observed", "low", "high"]
    return means[[*first, *means.columns.drop(first)]]
