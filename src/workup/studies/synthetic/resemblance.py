"""How like the real rows each generator's are, and how much they give away."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from workup.core.arrays import Floats, Ints
from workup.core.cohort import Cohort
from workup.core.errors import WorkupError
from workup.core.findings import SMALLEST_GROUP
from workup.core.protocols import Augmenter, Step
from workup.studies.synthetic.conditions import whole_table
from workup.synthesis.audit import Halves, NewRows
from workup.synthesis.augmenters import Only
from workup.synthesis.disclosure import shared_ranges
from workup.synthesis.flat import flattened

STRANGERS = "real patients"
"""The row of the fidelity table that a perfect generator would match."""
MOST_VIOLINS = 8
MOST_DRAWN = 3
POINTS = 40


@dataclass(frozen=True, eq=False)
class Resemblance:
    fidelity: pd.DataFrame
    columns: pd.DataFrame
    privacy: pd.DataFrame
    violins: pd.DataFrame
    rows: int
    """How many rows the generators were fitted on."""
    failures: dict[str, str]
    """Why a generator is missing."""


def resemblance(
    cohort: Cohort, generators: Mapping[str, Augmenter | Step], seed: int
) -> Resemblance:
    halves = Halves.of(cohort, seed)
    made, failures = {}, {}
    for name, change in generators.items():
        if callable(change):
            generator = whole_table(change)
            try:
                made[name] = halves.made(Only(generator) if generator else NewRows(change))
            except WorkupError as error:
                failures[name] = error.message
    made = {name: rows for name, rows in made.items() if len(rows) >= SMALLEST_GROUP}
    fidelity = {name: halves.fidelity(r) for name, r in {STRANGERS: halves.train, **made}.items()}
    columns = (
        {"generator": name, "column": column, "distance": distance, "gap_difference": gaps}
        for name, found in fidelity.items()
        for column, distance, gaps in zip(
            cohort.schema.names, found.columns, found.gaps, strict=True
        )
    )
    drawn = [name for name in made if whole_table(generators[name])][:MOST_DRAWN]
    return Resemblance(
        pd.DataFrame({"generator": name, **found.summary()} for name, found in fidelity.items()),
        pd.DataFrame(columns),
        pd.DataFrame(
            {"generator": n, **halves.privacy(rows).summary()} for n, rows in made.items()
        ),
        pd.DataFrame(densities(halves.train, {name: made[name] for name in drawn})),
        len(halves.train),
        failures,
    )


def densities(real: Cohort, made: Mapping[str, Cohort]) -> Iterator[dict[str, Any]]:
    """Smoothed densities, within the range that five patients reach at each end.

    An outcome's amount counts as one of the numbers.
    """
    strata, real = real.row_strata, flattened(real)
    made = {name: flattened(rows) for name, rows in made.items()}
    for j, (low, high) in _telling_numbers(real, strata).items() if made else ():
        sets = {("real", "real"): real.x[:, j]}
        for name, rows in made.items():
            sets[name, "synthetic"] = rows.x[:, j]
            sets[name, "mixed"] = np.concatenate([real.x[:, j], rows.x[:, j]])
        for (source, kind), values in sets.items():
            points = zip(np.linspace(low, high, POINTS), _density(values, low, high), strict=True)
            about = {"column": real.schema.columns[j].name, "source": source, "rows": kind}
            yield from (about | {"value": value, "density": density} for value, density in points)


def _telling_numbers(real: Cohort, strata: Ints) -> dict[int, Floats]:
    """The numbers that differ most between the outcomes, with their ranges, in table order."""
    frame = pd.DataFrame(real.x).rank(pct=True)
    apart = frame.groupby(strata).mean().std().fillna(0).to_numpy()
    columns, ranges = real.schema.columns, shared_ranges(real)
    numbers = [
        j
        for j in np.argsort(-apart, kind="stable").tolist()
        if ranges[j, 0] < ranges[j, 1] and not (columns[j].is_category or columns[j].is_date)
    ]
    return {j: ranges[j] for j in sorted(numbers[:MOST_VIOLINS])}


def _density(values: Floats, low: float, high: float) -> Floats:
    counts = np.histogram(values[~np.isnan(values)], POINTS, (low, high))[0]
    return np.asarray(gaussian_filter1d(counts / max(counts.sum(), 1), POINTS / 16))
