"""What is measured on each fold's model, where it was fitted."""

from dataclasses import dataclass

import numpy as np

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.protocols import Fitted
from workup.explain.overview import Probe
from workup.outcomes.classes.permutation import lost_pairs
from workup.outcomes.classes.terms import in_terms

_MOST_SHUFFLES = 5
_LEAST_ROWS = 30


@dataclass(frozen=True, eq=False)
class FoldImportance:
    """How much a model leans on each predictor: on a probe, by its own weights and, given a
    budget of risks in `shuffled`, by shuffling the held-out rows."""

    probe: Probe
    shuffled: int = 0

    def __call__(
        self, model: Fitted, train: Cohort, test: Cohort, rng: np.random.Generator
    ) -> dict[str, Floats]:
        risk = in_terms(model, train.x.shape[1])
        found = {"shapley": self.probe(risk)}
        if (own := model.importances()) is not None:
            found["own"] = own
        if self.shuffled:
            each = max(_LEAST_ROWS, self.shuffled // test.x.shape[1])
            rows = rng.permutation(len(test))[:each]
            shuffles = min(_MOST_SHUFFLES, self.shuffled // test.x[rows].size or 1)
            found["rows"] = rows.astype(np.float64)
            found["lost"] = lost_pairs(risk, test.x[rows], test.y[rows], rng, shuffles)
        return found
