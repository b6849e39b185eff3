"""Patients whose recorded outcome is most likely wrong. For private/ alone."""

import numpy as np
import pandas as pd

from workup.core.experiment import Predictions
from workup.dataset import Dataset


def suspects(predictions: Predictions, reading: Dataset) -> pd.DataFrame:
    """The rows that held-out risks put confidently in another class, the least believable first.

    Confidently is the rule of confident learning: at least as surely as the average patient who
    is recorded in that class. The other class must also be the likeliest.
    """
    cohort = predictions.resampling.cohort
    risk = predictions.mean()
    scored = ~np.isnan(risk[:, 0])
    own = risk[np.arange(len(cohort)), cohort.y]
    classes = np.array(cohort.schema.classes, dtype=object)
    totals, counts = (np.bincount(cohort.y[scored], w, len(classes)) for w in (own[scored], None))
    usual = totals / np.maximum(counts, 1)
    likeliest = risk.argmax(axis=1)
    highest = risk.max(axis=1)
    rows = np.flatnonzero(scored & (highest > own) & (highest >= usual[likeliest]))
    rows = rows[np.argsort(own[rows], kind="stable")]
    found = {
        "recorded": classes[cohort.y[rows]],
        "suggested": classes[likeliest[rows]],
        "risk_of_recorded": own[rows],
    }
    where = pd.DataFrame({"row": reading.rows[rows]})
    ids = reading.ids.iloc[rows].reset_index(drop=True)
    return pd.concat([where, ids, pd.DataFrame(found)], axis=1)
