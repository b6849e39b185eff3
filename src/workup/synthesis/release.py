"""A synthetic table that is meant to leave the building."""

from dataclasses import dataclass, replace

import numpy as np

from workup.core.cohort import Cohort
from workup.core.errors import DataError
from workup.core.findings import SMALLEST_GROUP
from workup.synthesis.augmenters import Generator, apportion
from workup.synthesis.disclosure import patients_sharing, suppress_rare_values
from workup.synthesis.space import fingerprints

MOST_ROUNDS = 300


@dataclass(frozen=True)
class Release:
    """Rows from a generator that never saw an extreme value or a rare category.

    A row that comes out equal to a real one is drawn again, unless five patients share it: in a
    table of a few categories, every possible row is someone's.
    """

    generator: Generator
    rows: int | None = None

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        safe = suppress_rare_values(train, rng)
        real = [fingerprints(rows.x) for rows in (train, safe)]
        rare = [keys[patients_sharing(keys, train.patient) < SMALLEST_GROUP] for keys in real]
        taken = np.concatenate(rare)
        counts = apportion(train.counts, self.rows or len(train))
        made = self.generator.draw(safe, counts, rng)
        x, y = made.x, made.y
        copies = np.flatnonzero(np.isin(fingerprints(x), taken))
        for _ in range(MOST_ROUNDS):
            if not len(copies):
                return replace(made, x=x, y=y).take(rng.permutation(len(y)))
            again = self.generator.draw(safe, np.bincount(y[copies], minlength=len(counts)), rng)
            x[copies], y[copies] = again.x, again.y
            copies = copies[np.isin(fingerprints(again.x), taken)]
        raise DataError(
            "Nearly every row that the generator makes is a real patient's.",
            "The table has too few patients for its few distinct rows. "
            "Use --generator copula, or leave out columns with --drop.",
        )
