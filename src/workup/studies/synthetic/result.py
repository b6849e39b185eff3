"""What the experiments with synthetic data found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.words import interval, listing
from workup.plots import synthetic as plots
from workup.studies.synthetic.changes import FAILED, HARMS, HELPS
from workup.studies.synthetic.resemblance import Resemblance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINES = ("weights", "threshold", "oversample", "undersample")
"""These make nothing new: they are what a generator has to beat."""


@dataclass(frozen=True, eq=False, repr=False)
class Synthetic:
    model: str
    """The chosen model: the verdict is about it."""
    changes: pd.DataFrame
    leaky: pd.DataFrame
    """Inflated scores from generating before the split. They describe no real performance."""
    resemblance: Resemblance
    decision: str
    """How sensitivity and specificity were taken."""
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return self.verdict

    def frame(self) -> pd.DataFrame:
        """A row for each training set and model, with the paired changes from real rows alone."""
        return self.changes.copy()

    def plot(self) -> "Figure":
        return plots.changes(self.of_chosen)

    @property
    def scored(self) -> pd.DataFrame:
        return self.changes[self.changes.verdict != FAILED]

    @property
    def of_chosen(self) -> pd.DataFrame:
        return self.changes[self.changes.model == self.model]

    @property
    def highest_leaky(self) -> pd.DataFrame:
        """For each leaky protocol, the model that a paper would report."""
        ranked = self.leaky.dropna().sort_values("leaky_auc", ascending=False, kind="stable")
        return ranked.drop_duplicates("protocol")

    @property
    def sensitive(self) -> pd.DataFrame:
        """The changes in AUC that pass the allowance for chance, the largest first."""
        shown = self.changes[
            self.changes.reason.str.contains("AUC") & (self.changes.verdict != FAILED)
        ]
        return shown.sort_values("change", key=abs, ascending=False, kind="stable")

    @property
    def verdict(self) -> str:
        return " ".join(self._sentences())

    def summary(self) -> dict[str, Any]:
        failed = self.changes[self.changes.verdict == FAILED]
        return {
            "synthetic": _records(self.scored),
            "synthetic_verdict": self.verdict,
            "synthetic_failures": _records(failed[["generator", "training", "model", "reason"]]),
            "synthetic_fidelity": _records(self.resemblance.fidelity),
            "synthetic_privacy": _records(self.resemblance.privacy),
            "synthetic_notes": list(self.notes),
            "leaky": _records(self.highest_leaky),
        }

    def _sentences(self) -> Iterator[str]:
        own = self.scored[self.scored.model == self.model]
        own = own[~own.generator.isin(BASELINES)]
        added, only = own[own.use == "added"], own[own.use == "only"]
        model = f"the chosen model ({self.model})"
        if own.empty:
            yield f"No synthetic training set was scored for {model}."
        elif len(helping := own[own.verdict == HELPS]):
            best = helping.loc[helping.change.idxmax()]
            yield (
                f"Synthetic data helps {model}: with {best.training!r}, its AUC on real "
                f"patients changed by {interval(best.change, best.low, best.high, '+.3f')}."
            )
        else:
            yield (
                f"Synthetic data was not shown to help {model}: no generator raised its AUC "
                "on real patients by more than chance would."
            )
        for reason, rows in added[added.verdict == HARMS].groupby("reason"):
            yield f"Training on {listing(map(repr, rows.training), 4)} harms it: {reason}."
        if len(only):
            first = only.iloc[0]
            yield (
                f"Trained on rows from {first.generator} alone, its AUC changes by "
                f"{interval(first.change, first.low, first.high, '+.3f')}."
            )


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
