"""A column cut into sites or subgroups, none of fewer than five patients."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from workup.core.arrays import Ints
from workup.core.cohort import Cohort
from workup.core.counting import patients_by_code
from workup.core.errors import OptionError
from workup.core.findings import SMALLEST_GROUP
from workup.stats import masking

MOST_GROUPS = 30
FEW_VALUES = 6
GAP, REST = "not recorded", "smaller groups"


@dataclass(frozen=True, eq=False)
class Grouping:
    column: str
    labels: tuple[str, ...]
    codes: Ints
    """Each row's position in `labels`; -1 for the few that are in no group."""
    published: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By label, the patients in each stratum, where Table 1 prints them."""

    @classmethod
    def of(cls, values: pd.Series, cohort: Cohort, flag: str, *, bands: bool) -> "Grouping":
        """Groups of fewer than five patients are joined, and so are any past the largest thirty."""
        groups = _banded(values) if bands and _is_continuous(values) else _named(values)
        codes, labels = groups.codes.astype(np.int64), list(groups.categories)
        sizes = patients_by_code(codes, cohort.patient, len(labels))
        largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        kept = np.sort(largest[sizes[largest] >= SMALLEST_GROUP])
        members = {labels[code]: codes == code for code in kept}
        if bands:
            members |= {REST: (codes >= 0) & ~np.isin(codes, kept), GAP: codes < 0}
        members = {
            label: rows
            for label, rows in members.items()
            if len(np.unique(cohort.patient[rows])) >= SMALLEST_GROUP
        }
        if len(members) < 2 or not len(kept):
            raise OptionError(
                f"{flag} {values.name} does not give two groups of at least five patients.",
                "Name a column that many patients share, such as sex or hospital.",
            )
        codes = np.select(list(members.values()), list(range(len(members))), -1)
        return cls(str(values.name), tuple(members), codes)

    def counts(self, cohort: Cohort) -> Ints:
        """Patients: groups by strata. One whose rows differ counts in each."""
        strata = len(cohort.counts)
        cells = np.where(self.codes < 0, -1, self.codes * strata + cohort.row_strata)
        counts = patients_by_code(cells, cohort.patient, len(self.labels) * strata)
        return counts.reshape(-1, strata)


def subgroupings(columns: Iterable[pd.Series], cohort: Cohort) -> tuple[Grouping, ...]:
    named = {column.name: column for column in columns}
    if cohort.schema.target in named:
        raise OptionError("--subgroup names the outcome.", "Name a column such as sex or age.")
    return tuple(Grouping.of(each, cohort, "--subgroup", bands=True) for each in named.values())


def _is_continuous(values: pd.Series) -> bool:
    return not isinstance(values.dtype, pd.CategoricalDtype) and values.nunique() > FEW_VALUES


def _named(values: pd.Series) -> pd.Categorical:
    groups = pd.Categorical(values)
    return groups.rename_categories(lambda v: f"{v:.12g}" if isinstance(v, float) else str(v))


def _banded(values: pd.Series) -> pd.Categorical:
    """Thirds, cut at round numbers or at the start of a month."""
    known = values.dropna()
    if known.dtype.kind == "M":
        cuts = sorted({cut.to_period("M").start_time for cut in known.quantile([1 / 3, 2 / 3])})
        names, words = [f"{cut:%Y-%m}" for cut in cuts], ("before {}", "{} to before {}", "from {}")
    else:
        thirds = known.quantile([1 / 3, 2 / 3]).round(masking.decimals_for(known.to_numpy()) - 1)
        cuts = sorted({cut for cut in thirds if cut > known.min()})
        if not cuts:  # Most patients share the lowest value.
            lowest = f"{known.min():.12g}"
            above = np.where(values.isna(), -1, values > known.min())
            return pd.Categorical.from_codes(above, [lowest, f"over {lowest}"])
        names, words = (
            [f"{cut:.12g}" for cut in cuts],
            ("under {}", "{} to under {}", "{} and over"),
        )
    between = [words[1].format(*pair) for pair in pairwise(names)]
    codes = np.where(values.isna(), -1, sum(values >= cut for cut in cuts))
    labels = [words[0].format(names[0]), *between, words[2].format(names[-1])]
    return pd.Categorical.from_codes(codes, labels)
