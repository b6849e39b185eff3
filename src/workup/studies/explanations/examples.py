"""Made-up patients who could exist."""

import numpy as np

from workup.core.arrays import Floats, Ints, rng_for
from workup.core.cohort import Cohort
from workup.core.findings import SMALLEST_GROUP
from workup.explain.background import patients_with_row
from workup.explain.similar import one_row_each
from workup.synthesis.constraints import enforce
from workup.synthesis.disclosure import suppress_rare_values
from workup.synthesis.discovery import find_constraints

_PATIENTS = 2000


def believable(rows: Floats, cohort: Cohort, columns: Ints, seed: int = 0) -> Floats:
    """The made-up `rows`, mended to keep the rules that tie these `columns` in every real row.

    Each column of a background is dealt by itself, so a smoker can get no cigarettes. A row is
    left out if it cannot be mended, or has become a patient's, unless that would leave none.
    """
    rng, columns = rng_for(seed, "examples"), np.sort(columns)
    real = cohort.take(one_row_each(cohort, rng, _PATIENTS))
    real = real.select([cohort.schema.names[j] for j in columns])
    found = find_constraints(real, suppress_rare_values(real, rng))
    rules = [rule for rule in found if max(rule.columns) < len(columns)]  # They have no outcome.
    if not rules:
        return rows
    mended, cells = rows.copy(), rows[:, columns]
    is_broken = enforce(rules, cells, rng)
    mended[:, columns] = cells
    is_real = [0 < patients_with_row(row, cohort) < SMALLEST_GROUP for row in mended]
    kept = ~(is_broken | is_real)
    return mended[kept] if kept.any() else rows
