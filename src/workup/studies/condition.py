"""The predictors on which the headline depends, until the user says when they are known."""

import pandas as pd

from workup.core.association import with_outcome
from workup.studies.comparison.result import Comparison
from workup.studies.explanations.result import Explanations, leading
from workup.studies.final import FinalModel

MOST = 3


def unconfirmed(
    comparison: Comparison, final: FinalModel, explanations: Explanations | None
) -> tuple[str, ...]:
    """By Shapley values where the model was explained, and else by Cramér's V with the outcome."""
    if not comparison.shows_signal:
        return ()
    dataset = final.choice.dataset
    if explanations:
        names = explanations.leading
    else:
        strength = pd.Series(with_outcome(dataset.cohort), index=dataset.cohort.schema.names)
        names = leading(strength[final.used])
    return tuple(name for name in names if name not in dataset.confirmed)[:MOST]
