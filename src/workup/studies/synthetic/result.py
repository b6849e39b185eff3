"""What the experiments with synthetic data found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.words import interval, listing
from workup.report.plots import synthetic as plots
from workup.studies.synthetic.changes import FAILED, HARMS, HELPS
from workup.studies.synthetic.resemblance import Resemblance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINES = ("weights", "threshold", "oversample", "undersample")
"""These make nothing new: they are what a generator has to beat."""
SUMMARISED = [
    *("generator", "use", "amount", "model"),
    *("auc", "change", "low", "high", "verdict"),
]
NAMES = {"smote": "SMOTE", "adasyn": "ADASYN", "cart": "CART", "bins": "binned columns"}
HARMS_IN_WORDS = {
    "inflated risks": "made the model overstate risks",
    "understated risks": "made the model understate risks",
    "less accurate risks": "made the risks less accurate",
    "lower AUC": "lowered the AUC",
}


@dataclass(frozen=True, eq=False, repr=False)
class Synthetic:
    model: str
    """The chosen model: the verdict is about it."""
    signal: bool
    """Whether the comparison showed any."""
    augmented: bool
    """Whether the saved model has a generator, and so recalibrated risks."""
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
    def lead(self) -> str:
        """The answer in a sentence or two; `verdict` has the figures."""
        if (best := self._best) is not None:
            gain = f"raised the AUC from {best.real_auc:.2f} to {best.auc:.2f}"
            text = f"Training with {_named([best.generator])} {gain} on real patients."
            if not self.signal:
                return f"The saved model showed no signal. {text}"
            fault = HARMS_IN_WORDS.get(best.reason.removeprefix("higher AUC, but "))
            return f"{text} It also {fault}." if fault else text
        if not self.signal:
            return "The model showed no signal, and synthetic data did not change that."
        if (own := self._generated).empty:
            return "No synthetic data could be tested with this model."
        text = "Synthetic data did not clearly improve the model."
        harmful = own[(own.use == "added") & (own.verdict == HARMS)]
        if harmful.empty or self.augmented:
            return text
        reason = harmful.reason.iloc[0]
        names = _named(harmful.generator[harmful.reason == reason].unique())
        return f"{text} Adding it with {names} {HARMS_IN_WORDS[reason]}."

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences())

    def summary(self) -> dict[str, Any]:
        """Of the changes, only those in AUC: `frame` has every measure."""
        failed = self.changes[self.changes.verdict == FAILED]
        tables = {
            "synthetic": self.scored[SUMMARISED].round({"change": 5, "low": 5, "high": 5}),
            "synthetic_failures": failed[["generator", "training", "model", "reason"]],
            "synthetic_fidelity": self.resemblance.fidelity,
            "synthetic_privacy": self.resemblance.privacy,
            "leaky": self.highest_leaky,
        }
        words = {"synthetic_verdict": self.verdict, "synthetic_notes": list(self.notes)}
        return {name: table.to_dict("records") for name, table in tables.items()} | words

    @property
    def _generated(self) -> pd.DataFrame:
        """The chosen model's scored rows, without the baselines."""
        own = self.scored[self.scored.model == self.model]
        return own[~own.generator.isin(BASELINES)]

    @property
    def _best(self) -> Any:
        """The one of those that helps most, or None."""
        helping = self._generated[self._generated.verdict == HELPS]
        return helping.loc[helping.change.idxmax()] if len(helping) else None

    def sentences(self) -> Iterator[str]:
        own, best = self._generated, self._best
        added, only = own[own.use == "added"], own[own.use == "only"]
        model = f"the chosen model ({self.model})"
        if own.empty:
            yield f"No synthetic training set was scored for {model}."
        elif best is not None:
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
            yield f"Adding it with {_named(rows.generator.unique())} {HARMS_IN_WORDS[reason]}."
        if len(only):
            first = only.iloc[0]
            yield (
                f"With no real rows, only those from {_named([first.generator])}, the AUC changed "
                f"by {interval(first.change, first.low, first.high, '+.3f')}."
            )


def _named(generators: Iterable[str]) -> str:
    return listing((NAMES.get(name, name) for name in generators), 4)
