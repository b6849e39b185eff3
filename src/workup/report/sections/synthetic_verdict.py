"""Whether synthetic data helps, in plain sentences."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup.core.outcome import Outcome
from workup.core.words import counted, figure, interval, listing
from workup.report.blocks import Part
from workup.report.card import folds_used
from workup.report.kinds import wording
from workup.studies import calibration
from workup.studies.synthetic.changes import FAILED, HARMS, INACCURATE, INFLATED, UNDERSTATED
from workup.studies.synthetic.result import Synthetic
from workup.studies.synthetic.scope import WIDE
from workup.synthesis.catalogue import AUGMENTERS, suits
from workup.synthesis.oversampling import NEIGHBOURS

NAMES = {"smote": "SMOTE", "adasyn": "ADASYN", "cart": "CART", "bins": "binned columns"}
_FAULTS = {
    "": "",
    INFLATED: "inflated {}",
    UNDERSTATED: "understated {}",
    INACCURATE: "less accurate {}",
}
_HARMS = {
    INFLATED: "made the model overstate {}",
    UNDERSTATED: "made the model understate {}",
    INACCURATE: "made the {} less accurate",
}


class SyntheticVerdict(Part[Synthetic]):
    def __repr__(self) -> str:
        return self.verdict

    def frame(self) -> pd.DataFrame:
        """A row for each training set and model, with the paired changes from real rows alone."""
        table, name = self.numbers.changes, self.outcome.primary.title
        fault = table.fault.map({k: text.format(self.predictions) for k, text in _FAULTS.items()})
        higher = f"higher {name}" + (", but " + fault).where(fault != "", "")
        causes = [table.failure != "", table.direction < 0, table.direction > 0]
        reason = np.select(causes, [table.failure, f"lower {name}", higher], fault)
        codes = ["direction", "fault", "failure", "root_failure"]
        return table.drop(columns=codes).assign(reason=reason)

    @property
    def model(self) -> str:
        return self.numbers.choice.chosen

    @property
    def outcome(self) -> Outcome:
        return self.numbers.choice.outcome

    @property
    def predictions(self) -> str:
        return _predictions(self.outcome)

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.frame()[self.numbers.changes.verdict != FAILED]

    @property
    def failed(self) -> pd.DataFrame:
        return self.frame()[self.numbers.changes.verdict == FAILED]

    @property
    def of_chosen(self) -> pd.DataFrame:
        return self.frame()[self.numbers.changes.model == self.model]

    @property
    def sensitive(self) -> pd.DataFrame:
        """The changes in the primary measure that pass the allowance for chance, largest first."""
        shown = self.scored[self.numbers.changes.direction[self.scored.index] != 0]
        return shown.sort_values("change", key=abs, ascending=False, kind="stable")

    @property
    def lead(self) -> str:
        """The answer in a sentence or two; `verdict` has the figures."""
        primary, signal = self.outcome.primary, self.numbers.signal
        if (best := self.numbers.best) is not None:
            before, after = figure(best[f"real_{primary.name}"]), figure(best[primary.name])
            # Only the saved model's figure may stand beside the headline.
            is_shown = self.numbers.from_headline and before != after
            rise = f"from {before} to {after}" if is_shown else f"by {best.change:.3f}"
            gain = f"raised the {primary.title} {rise}"
            text = f"Training with {_named([best.generator])} {gain} on real patients."
            if not signal:
                return f"The saved model showed no signal. {text}"
            if not best.fault:
                return text
            return f"{text} It also {_HARMS[best.fault].format(self.predictions)}."
        if not signal:
            return "The model showed no signal, and synthetic data did not change that."
        if (own := self._generated).empty:
            return "No synthetic data could be tested with this model."
        text = "Synthetic data did not clearly improve the model."
        harmful = own[(own.use == "added") & (own.verdict == HARMS)]
        if harmful.empty or self.numbers.choice.options.augment is not None:
            return text
        return f"{text} {self._harm(harmful[harmful.reason == harmful.reason.iloc[0]])}"

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences())

    def summary(self) -> dict[str, Any]:
        """Of the changes, only those in the primary measure: `frame` has every one."""
        changes, likeness = ["change", "low", "high"], self.numbers.resemblance
        shown = [
            "generator",
            "use",
            "amount",
            "model",
            self.outcome.primary.name,
            *changes,
            "verdict",
        ]
        return {
            "synthetic": self.scored[shown].round(dict.fromkeys(changes, 5)),
            "synthetic_failures": self.failed[["generator", "training", "model", "reason"]],
            "synthetic_fidelity": likeness.fidelity,
            "synthetic_privacy": likeness.privacy,
            "leaky": self.numbers.highest_leaky,
            "synthetic_verdict": self.verdict,
            "synthetic_notes": list(notes(self.numbers)),
        }

    def _harm(self, rows: pd.DataFrame) -> str:
        """Of added rows that did harm for one reason."""
        first = self.numbers.changes.loc[rows.index[0]]
        lowered = f"lowered the {self.outcome.primary.title}"
        harm = lowered if first.direction < 0 else _HARMS[first.fault].format(self.predictions)
        return f"Adding it with {_named(rows.generator.unique())} {harm}."

    @property
    def _generated(self) -> pd.DataFrame:
        return self.frame().loc[self.numbers.generated.index]

    def sentences(self) -> Iterator[str]:
        own, best = self._generated, self.numbers.best
        added, only = own[own.use == "added"], own[own.use == "only"]
        model, name = "the chosen model", self.outcome.primary.title
        if own.empty:
            yield f"No synthetic training set was scored for {model}."
        elif best is not None:
            yield (
                f"Synthetic data helps {model}: with {best.training!r}, its {name} on real "
                f"patients changed by {interval(best.change, best.low, best.high, '+.3f')}."
            )
        else:
            yield (
                f"Synthetic data was not shown to help {model}: no generator raised its {name} "
                "on real patients by more than chance would."
            )
        for _, rows in added[added.verdict == HARMS].groupby("reason"):
            yield self._harm(rows)
        if len(only):
            first = only.iloc[0]
            yield (
                f"With no real rows, only those from {_named([first.generator])}, the {name} "
                f"changed by {interval(first.change, first.low, first.high, '+.3f')}."
            )


def _predictions(outcome: Outcome) -> str:
    """Such as "risks"."""
    return f"{wording(outcome).noun}s"


def _named(generators: Iterable[str]) -> str:
    return listing((NAMES.get(name, name) for name in generators), 4)


def notes(found: Synthetic) -> Iterator[str]:
    """What was left out."""
    scope, options, whole = found.scope, found.choice.options, found.choice.cohort
    if (rows := len(scope.resampling.cohort)) < len(whole):
        yield (
            f"This section uses a random {rows:,} of the {len(whole):,} rows, for the models "
            "of real rows too, so its changes describe a table of that size."
        )
    yield from folds_used(scope.resampling, found.choice.resampling)
    suited = [name for name, each in AUGMENTERS.items() if suits(each, found.choice.outcome)]
    if len(suited) < len(AUGMENTERS):
        yield (
            "SMOTE, ADASYN, resampling and class weights are left out: they need an outcome of "
            "classes alone."
        )
    if not options.generators and (untried := [n for n in suited if n not in scope.generators]):
        why = " and this many columns" if len(whole.schema.columns) > WIDE else ""
        yield f"Not tried at this effort{why}: {listing(untried)}. Name them in --generators."
    if scope.is_even:
        yield "The outcomes are about equally frequent, so nothing was rebalanced."
    if scope.slow:
        yield f"Too slow to refit here: {listing(scope.slow)}. --effort thorough tries them."
    if scope.others and len(scope.broad) < len(scope.conditions):
        met = (
            f"met only {listing(repr(c.label) for c in scope.broad)}"
            if scope.broad
            else "were not tried"
        )
        yield f"Models other than {listing(scope.leading)} {met}. --effort thorough tries all."
    near, generators = scope.neighbours, scope.generators
    if 0 < near < NEIGHBOURS and (users := [n for n in ("smote", "adasyn") if n in generators]):
        yield (
            f"The rarest outcome has so few training rows that {listing(users)} used as few as "
            f"{counted(near, 'neighbour')} in place of {NEIGHBOURS}."
        )
    if calibration.is_wanted(found.choice, found.choice.plain):
        yield (
            "Each model keeps the calibration line of its real rows, so what a generator does to "
            f"the {_predictions(found.choice.outcome)} shows in full."
        )
    if options.prevalence:
        yield "Risks here are for this table’s own share of cases, not for --prevalence."
    if options.tunes or options.recalibrate or options.augment is not None:
        yield "The models here are not tuned, and neither --augment nor --recalibrate applies."
    if options.screen is not None:
        yield "The models here use every predictor: --screen does not apply to them."
    for protocol, cause in found.leaky_failures.items():
        yield f"There is no leaky score for {protocol!r}. {cause}"
    for name, cause in found.resemblance.failures.items():
        yield f"Fidelity and privacy of {name} were not measured. {cause}"
