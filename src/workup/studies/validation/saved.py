"""A saved model on another table, after its run is over."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from workup.checks import novelty
from workup.core.cohort import Cohort
from workup.core.errors import DataError, OptionError, WorkupError
from workup.core.options import Options
from workup.dataset import Dataset
from workup.predictor.model import SavedModel
from workup.reading.formats import Source
from workup.studies.validation import resemblance
from workup.studies.validation.external import ExternalValidation, on_another_table
from workup.studies.validation.external_data import (
    ExternalData,
    ExternalReader,
    fingerprint,
    refuse_training_table,
)
from workup.studies.validation.grouping import subgroupings
from workup.studies.validation.groups import Groups
from workup.studies.validation.update import Update

TOO_ALIKE, TOO_ALIKE_IF_HIGHER = 0.01, 0.1
"""How often other patients of the very same population are taken for those of training: in
general, and once the model does better on them than its own validation allows."""


@dataclass(frozen=True, eq=False)
class SavedModelValidation:
    model: SavedModel
    validation: ExternalValidation
    subgroups: tuple[Groups, ...]
    training_rows: int | None
    """With an outcome, in the table that was given as the model's own."""
    update: Update | None = None

    @property
    def is_checked(self) -> bool:
        """Whether all the training patients were looked for among these."""
        return (self.training_rows or 0) >= self.model.card.patients_seen

    @property
    def is_suspect(self) -> bool:
        """Whether it does so well that the model may have been trained on these patients."""
        return not self.is_checked and self.validation.change == "higher"

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every row of the table, with its risk and outcome, and whether it counted. Private."""
        data, labels = self.validation.data, self.model.schema.outcome.labels
        scores = self.model.scores(data.patients)
        own = {
            "row": np.arange(1, len(scores) + 1),
            "outcome": pd.Categorical.from_codes(data.strata, labels),
            "in_training": data.overlap,
            "counted": data.scored,
        }
        scores = scores.rename(columns={name: f"input_{name}" for name in own})
        return scores.assign(**own)[["row", *scores, "outcome", "in_training", "counted"]]


def validate_saved(
    model: SavedModel,
    table: Source,
    training: Source | None,
    options: Options,
    *,
    update: bool = False,
) -> SavedModelValidation:
    card, outcome = model.card, model.schema.outcome
    outcome.check_options(options)
    if options.group_pattern and options.group is None:
        raise OptionError("--group-pattern needs a column to look in.", "Add --group COL.")
    named = card if options.group is None else options
    model = model.for_population(options.differs)
    reader = ExternalReader(
        model.schema, model.profile, named.group, named.group_pattern, model.background.rows
    )
    patients, new = reader.read(table, "The new table")
    if options.group is not None:
        patients.written.find(options.group)
    known = before = None
    if training is not None:
        earlier, known = reader.read(training, "--training")
        whole = Cohort(model.schema, known.x, known.y, known.groups)
        before = whole.take(earlier.eligible & (whole.row_strata >= 0))
    data = reader.external(patients, new, known)
    if data.fingerprint in (each.fingerprint for each in card.updates):
        raise DataError(
            "The model was updated on this table, and a model flatters itself on its own patients.",
            "Give a table of other patients. The report of the update already has the figures for "
            "this one, from patients whom its line had not seen.",
        )
    if _is_training_table(model, data):
        refuse_training_table()
    development = card.updates[-1].development if card.updates else card.development
    if development:
        data.require_same_scale(development.rate, options.differs)
    result = on_another_table(
        model.fitted,
        data,
        model.background if before is None else before,
        threshold=model.threshold,
        expected=card.headline,
        assumed_prevalence=card.prevalence,
        prevalence=options.prevalence,
        seed=options.seed,
    )
    columns = (patients.values(str(name))[data.scored] for name in options.subgroup)
    groupings = subgroupings(columns, result.cohort)
    groups = tuple(Groups(each, result.scores, result.score) for each in groupings)
    found = SavedModelValidation(model, result, groups, None if before is None else len(before))
    if not found.is_checked:
        _refuse_training_patients(model, result)
    if not update:
        return found
    if found.is_suspect:
        raise DataError(
            f"The {outcome.primary.title} here is {result.score}, well above the expected "
            f"{card.headline.value:.2f}, as if the model had been trained on these patients. An "
            "update would make it too sure of itself.",
            "Give the whole training table with --training, so that its patients are left out.",
        )
    return replace(
        found, update=Update.of(model, result, table.name or "another table", options.seed)
    )


def training_fingerprint(dataset: Dataset) -> str:
    """As a validation would read the table, which is with any rows that oversampling added."""
    cohort, written = dataset.cohort, dataset.written
    if "oversampled" in dataset.flow:
        with suppress(WorkupError):  # Then a validation would refuse the table too.
            reader = ExternalReader(cohort.schema, dataset.profile)
            return ExternalData(
                *reader.read(written.frame(written.columns), ""), None, ()
            ).fingerprint
    return fingerprint(cohort.x, cohort.y)


def _refuse_training_patients(model: SavedModel, result: ExternalValidation) -> None:
    firsts = np.sort(np.unique(result.cohort.patient, return_index=True)[1])
    chance = resemblance.by_chance(model.profile, model.card.patients, result.cohort.x, firsts)
    if chance < (TOO_ALIKE_IF_HIGHER if result.change == "higher" else TOO_ALIKE):
        raise DataError(
            "The model seems to have been trained on these patients, and a model flatters itself "
            "on its own: their predictors are nearer to those of training than other patients' "
            "would be.",
            "Give the whole training table with --training, so that its patients are left out.",
        )


def _is_training_table(model: SavedModel, data: ExternalData) -> bool:
    """An older model has no fingerprint, but it holds the means of its predictors."""
    if model.card.fingerprint:
        return model.card.fingerprint == data.fingerprint
    rows = np.flatnonzero(data.patients.eligible & (data.strata >= 0))
    firsts = rows[np.unique(data.known.groups[rows], return_index=True)[1]]
    profile = model.profile
    return any(
        novelty.was_learned_from(profile.shape, data.known.x, each, profile.rules)
        for each in (rows, np.sort(firsts))
    )
