"""Learning curves, from the notes of fitted networks."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

COLUMNS = ["model", "fit", "rows", "measure", "epoch", "value", "kept"]


def learning_curves(notes: Mapping[str, Sequence[Mapping[str, Any]]]) -> pd.DataFrame:
    """A row for each model, fit, curve and epoch. `kept` marks the epoch whose weights were kept.

    Notes without a curve, such as those of other models, add nothing.
    """
    records = [
        (model, fit, rows or "training", measure, epoch, value, epoch == own["epoch"])
        for model, fits in notes.items()
        for fit, own in enumerate(fits, 1)
        for name, values in own.get("curve", {}).items()
        for rows, _, measure in [name.rpartition(" ")]
        for epoch, value in enumerate(values, 1)
    ]
    return pd.DataFrame(records, columns=COLUMNS)
