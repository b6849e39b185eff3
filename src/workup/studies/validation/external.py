"""A finished model, used as it is on another table."""

from dataclasses import dataclass
from typing import Any

from workup.core.arrays import Bools
from workup.core.cohort import Cohort
from workup.core.estimate import Interval
from workup.core.measure import Scores
from workup.core.protocols import Fitted
from workup.explain.background import Background
from workup.stats.scorer import Scorer
from workup.studies.validation.external_data import ExternalData
from workup.studies.validation.result import Validation, as_predictions


@dataclass(frozen=True, eq=False, repr=False)
class ExternalValidation(Validation):
    name = "external"
    data: ExternalData
    with_overlap: float | None
    """The primary measure with the rows that were left out for being in the training table."""
    assumed_prevalence: float | None
    """The one that the model's risks are for."""

    @property
    def is_independent(self) -> bool:
        return self.data.is_independent


def on_another_table(
    model: Fitted,
    data: ExternalData,
    training: Cohort | Background,
    *,
    threshold: float | None,
    expected: Interval,
    assumed_prevalence: float | None,
    prevalence: float | None = None,
    seed: int = 0,
) -> ExternalValidation:
    """`training` may be the made-up rows that stand for it."""

    def scores(rows: Bools, **drawing: Any) -> Scores:
        cohort = data.cohort(rows)
        return Scorer(cohort, **drawing)(as_predictions(cohort, model.predict(cohort.x)), threshold)

    is_thinned = data.overlapping and data.is_independent
    return ExternalValidation(
        scores(data.scored, seed=seed, prevalence=prevalence),
        threshold,
        prevalence,
        expected,
        training.x if isinstance(training, Cohort) else training.rows,
        training.patients,
        data.flow,
        data,
        scores(data.usable, draws=1).primary.value if is_thinned else None,
        assumed_prevalence,
    )
