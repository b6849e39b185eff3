"""Which training patients move one prediction most. This is about single patients, so it is never
written to a file or shown in the report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.engine import Engine
from workup.explain.agreement import largest
from workup.predictor.explanation import position, view_of
from workup.predictor.patients import read_patients
from workup.studies.setup import Choice

_DRAWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Influence:
    choice: Choice

    def __call__(
        self,
        patients: Any,
        row: int | None = None,
        *,
        outcome: Any = None,
        most: int = 10,
        refit: bool = True,
    ) -> pd.DataFrame:
        """The `most` training patients who move the risk of one row of `patients` most.

        `change` is logistic regression's risk with the training patient, less its risk without
        them; it is found for everyone at once. With `refit`, the saved model's learner is then
        trained again without each of those listed, which gives `refitted` on the same scale.
        `chance` is how far two fits differ by their random draws alone, as those of forests do.
        """
        dataset, cohort = self.choice.dataset, self.choice.cohort
        schema = cohort.schema
        read = read_patients(patients, schema, dataset.profile)
        new = read.x[[position(read, row)]]
        risks = self._risks(cohort, new)
        k = view_of(schema.outcome, outcome, risks[None]).output
        changes = schema.outcome.influence(cohort, new[0])
        chosen = largest(changes[:, k], most)
        firsts = np.unique(cohort.patient, return_index=True)[1][chosen]
        table = pd.DataFrame(
            {
                "row": dataset.rows[firsts],
                "outcome": np.array(schema.outcome.labels)[cohort.strata[chosen]],
                "change": changes[chosen, k],
            }
        )
        if refit:
            without = (cohort.take(cohort.patient != patient) for patient in chosen)
            table["refitted"] = [risks[k] - self._risks(rest, new)[k] for rest in without]
            again = [self._risks(cohort, new, draw)[k] for draw in range(1, _DRAWS)]
            table["chance"] = np.sqrt(2) * np.std([risks[k], *again], ddof=1)
        ids = dataset.ids.iloc[firsts].reset_index(drop=True)
        return table.join(ids.rename(columns={name: f"{name} (table)" for name in table}))

    def _risks(self, training: Cohort, new: Floats, draw: int = 0) -> Floats:
        with Engine() as engine:
            return np.asarray(
                engine.fit(self.choice.learner, training, self.choice.options.seed + draw).predict(
                    new
                )[0]
            )
