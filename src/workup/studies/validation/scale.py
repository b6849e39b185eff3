"""Whether a column of somebody's predictions holds risks, and on which scale."""

import re

import numpy as np
import pandas as pd

from workup.core.arrays import Floats
from workup.core.cohort import Cohort
from workup.core.errors import OptionError
from workup.core.findings import SMALLEST_GROUP
from workup.dataset import Dataset

PER_CENT = re.compile(r"%|pct|per ?cent")
RISK = re.compile(r"risk|prob(?!lem)|predicted|mortality")
POINTS = re.compile(r"score|points|index|class|group|grade|categor|rank|ratio|factors")
MEASUREMENT = re.compile(
    r"a1c|ejection|saturation|stenosis|ha?ematocrit|fev1|\b(ef|lvef|s[pa]o2|fvc|dlco|hct|rdw|fat)\b"
)
"""Given in per cent, or in per cent of predicted, but no risk."""
COARSEST = 0.01
"""The rounding that a risk of 0 or 1 is taken to have had, at most."""
MOST_POINTS = 20
"""Whole numbers up to this are points, even under the name of a risk."""


def as_numbers(given: pd.Series, flag: str) -> Floats:
    """An ordered category as its places."""
    if isinstance(given.dtype, pd.CategoricalDtype):
        if given.cat.ordered or given.nunique() <= 2:
            return np.where(given.isna(), np.nan, given.cat.codes)
    elif given.dtype.kind != "M":
        return np.asarray(given, dtype=np.float64)
    raise OptionError(
        f"{flag} {given.name} is neither a number nor an ordered category.",
        f"If it has an order, give that with --ordinal {given.name}=low,middle,high.",
    )


def certainty(name: str, dataset: Dataset, rate: float, *, declared: bool = False) -> float | None:
    """The value that stands for a certain event: 1, or 100 for a percentage by its cells, its unit,
    its label or its name. None for a score that is no risk. `rate` is the event's frequency.

    If the user has `declared` it a risk, numbers that suit that frequency are a percentage too.
    """
    given, entry = dataset.values(name), dataset.dictionary[name]
    if isinstance(given.dtype, pd.CategoricalDtype):
        return None
    values = given.dropna().to_numpy(np.float64)
    is_whole = bool((values % 1 == 0).all())
    words = re.sub(r"[^a-z\d%]+", " ", f"{name} {entry.label} {entry.unit}".lower())
    if values.min() < 0 or values.max() > 100 or MEASUREMENT.search(words):
        return None
    cells = dataset.written.columns[name]
    is_signed = cells.numbers(dataset.written.mark).unit == "%"
    if values.max() <= 1 and not is_signed:
        if is_whole:
            return None
        # Under the heading "%", 0.3 can be either: the outcome's frequency tells.
        return 100 if PER_CENT.search(words) and values.mean() > 10 * rate else 1
    is_points = POINTS.search(words) or (is_whole and values.max() <= MOST_POINTS)
    suits = declared and not is_whole and 0.5 < values.mean() / 100 / rate < 2
    is_risk = (RISK.search(words) or suits) and not is_points
    if not (is_signed or PER_CENT.search(words) or is_risk):
        return None
    if not is_signed or any(re.fullmatch(r"[\d.,]+", cell.strip()) for cell in cells.distinct):
        _refuse_two_scales(name, given.to_numpy(np.float64), dataset.cohort, rate)
    return 100


def unrounded(risks: Floats) -> Floats:
    """A risk that is written as 0 or 1 stands for those that round to it, and gets their middle.

    Its log odds are otherwise so far out that one such patient would set a calibration slope.
    """
    from_ends = np.minimum(risks, 1 - risks)
    edge = max(from_ends[from_ends > 0].min(initial=COARSEST) / 4, 1e-12)
    return np.asarray(np.where(from_ends == 0, np.abs(risks - edge), risks))


def _refuse_two_scales(name: str, values: Floats, cohort: Cohort, rate: float) -> None:
    """Among per cents, those up to 1 are fractions if their patients had that many events."""
    low = (values > 0) & (values < 1)
    if (events := cohort.cases[low].sum()) < SMALLEST_GROUP:
        return
    if events / low.sum() * rate / cohort.rate > values[low].mean() / 5:
        raise OptionError(
            f"{name} seems to mix two scales: {low.sum():,} of its values are fractions under 1, "
            "and others are per cents.",
            "Write them all as fractions, or all with a per cent sign. If a value means “not "
            f"known”, add --missing {name}=VALUE.",
        )


def has_unknown_horizon(dataset: Dataset, horizons: tuple[object, ...]) -> bool:
    """Whether the risks are by a time that workup chose, which need not be a published risk's."""
    return "horizon" in dataset.cohort.schema.outcome.summary() and not horizons
