"""A synthetic table that is meant to leave the building."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workup.core.arrays import Bools, Floats
from workup.core.cohort import Cohort
from workup.core.errors import DataError
from workup.core.findings import SMALLEST_GROUP
from workup.core.words import listing
from workup.synthesis.augmenters import apportion
from workup.synthesis.bands import Bands, Generator
from workup.synthesis.constraints import Constraint, enforce
from workup.synthesis.disclosure import patients_sharing, suppress_rare_values
from workup.synthesis.discovery import find_constraints
from workup.synthesis.flat import flattened, predictors
from workup.synthesis.space import fingerprints

MOST_ROUNDS = 300
ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Release:
    """Rows from a generator that never saw an extreme value or a rare category.

    A row that breaks a rule of the real table is mended, or failing that drawn again. So is one
    that comes out equal to a real one, unless five patients share it: in a table of a few
    categories, every possible row is someone's.
    """

    generator: Generator
    rows: int | None = None

    def __call__(self, train: Cohort, rng: np.random.Generator) -> Cohort:
        return self.with_rules(train, rng)[0]

    def with_rules(
        self, train: Cohort, rng: np.random.Generator
    ) -> tuple[Cohort, list[Constraint]]:
        """The rows, and the rules that they keep, which count columns as `flattened` does."""
        safe = suppress_rare_values(train, rng)
        rules = find_constraints(flattened(train), flattened(safe))
        real = [fingerprints(rows.x) for rows in (train, safe)]
        rare = [keys[patients_sharing(keys, train.patient) < SMALLEST_GROUP] for keys in real]
        taken, bands = np.concatenate(rare), Bands.of(safe)
        counts = apportion(bands.rows.counts, self.rows or len(train))
        made = bands.draw(self.generator, counts, rng)
        x, y, again, pending = made.x, made.y, made, np.arange(len(made))
        for _ in range(MOST_ROUNDS):
            mended, broken = _mended(_cells(again, bands), rules, rng)
            x[pending], y[pending] = mended, again.y
            copies = np.isin(fingerprints(predictors(mended, train.schema)), taken)
            if not len(pending := pending[broken | copies]):
                return bands.restored(replace(made, x=x, y=y)).take(rng.permutation(len(y))), rules
            again = bands.draw(self.generator, np.bincount(y[pending], minlength=len(counts)), rng)
        if broken.any():
            names = [made.schema.names[j] for j in _most_broken(rules, _cells(again, bands))]
            raise DataError(
                f"The generator cannot keep the rule that ties {listing(names)} in every real row.",
                "Use another --generator, or leave one of these out with --drop.",
            )
        raise DataError(
            "Nearly every row that the generator makes is a real patient's.",
            "The table has too few patients for its few distinct rows. "
            "Use --generator copula, or leave out columns with --drop.",
        )


def _cells(made: Cohort, bands: Bands) -> Floats:
    return np.column_stack([made.x, bands.states[made.y]])


def _mended(
    cells: Floats, rules: Sequence[Constraint], rng: np.random.Generator
) -> tuple[Floats, Bools]:
    """All columns but the outcome's category, and which rows still break a rule."""
    if not rules:
        return cells[:, :-1], np.zeros(len(cells), dtype=bool)
    blocks = np.array_split(cells, 1 + len(cells) // ROWS_AT_ONCE)
    broken = np.concatenate([enforce(rules, block, rng) for block in blocks])
    return cells[:, :-1], broken


def _most_broken(rules: Sequence[Constraint], cells: Floats) -> list[int]:
    worst = max(rules, key=lambda rule: rule.broken(cells).sum())
    return [j for j in worst.columns if j < cells.shape[1] - 1]
