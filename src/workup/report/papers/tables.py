"""A paper's rows, as results.csv and the page give them."""

from typing import Any

import numpy as np
import pandas as pd

from workup.core.words import figure
from workup.outcomes.classes.measures import MEASURES
from workup.report.cells import Cell, Number

OURS = "Added here"
"""The source of a row that the paper does not print."""
TITLES = {
    **{name: measure.title for name, measure in MEASURES.items()},
    "f1_negative": "F1 of the negative class",
    "mean_predictive_value": "Mean of PPV and NPV",
    "kappa_eq8": "Kappa by equation 8",
    "kappa_eq8_negative": "Kappa by equation 8, negative class",
    "accuracy_sd": "SD of accuracy over folds",
    "training_accuracy": "Training accuracy",
    "fit_seconds": "Seconds to train",
    "predict_seconds": "Seconds to score",
}
_NOT_RUN = {
    "bert": "--effort quick leaves out BERT.",
    "tuning": "Tuning takes --effort thorough.",
    "unavailable": "{}",
    "failed": "{}.",
}
_NOTES = {
    "listed-twice": "Listed twice, first and fifth.",
    "table-10-differs": "Table 10 gives 0.774.",
    "unchanged": "Given as unchanged.",
    "no-point": "Printed as 0965.",
    "abstract-differs": "The abstract gives 0.924.",
    "sign": "The sign looks like a misprint.",
    "text-differs": "The text gives 0.853.",
    "swapped": "k-NN and SVM look swapped.",
}


def worded(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with words for their codes."""
    lacks = rows.without.map(lambda m: f"Ours are without {', '.join(m)}. " if m else "")
    return rows.drop(columns="without").assign(
        source=rows.source.replace("", OURS),
        not_run=[_NOT_RUN[why.code].format(why.error) if why else "" for why in rows.not_run],
        note=(lacks + rows.note.replace(_NOTES)).str.strip(),
    )


def shown(rows: pd.DataFrame) -> pd.DataFrame:
    """Worded rows as cells, without the columns that have nothing to say."""
    table = pd.DataFrame(map(_cells, rows.itertuples()))
    if rows.dataset.nunique() > 1:
        table.insert(0, "Table", list(rows.dataset))
    return table.loc[:, (table != "").any()]


def _cells(row: Any) -> dict[str, Cell]:
    spec = ".3f" if row.metric in TITLES or row.splits > 1 else ".4g"
    absent, below = "not run" if row.not_run else "", row.splits_below_published
    published = Number(row.published, (lambda v: f"{figure(v, spec)}*") if row.note else spec)

    def ours(value: float, low: float, high: float) -> Cell:
        return Number.between(value, low, high, spec) if np.isfinite(value) else absent

    return {
        "Condition": row.condition,
        "Model": row.model,
        "Measure": TITLES.get(row.metric, row.metric[0].upper() + row.metric[1:]),
        "Published": published if np.isfinite(row.published) else "",
        "As published": ours(row.as_published, row.as_published_low, row.as_published_high),
        "Splits below": Number(below, ".0%") if np.isfinite(below) else "",
        "Leak-free": ours(row.leak_free, row.leak_free_low, row.leak_free_high),
        "Printed as": row.printed_as,
    }
