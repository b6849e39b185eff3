"""The report's section on synthetic data."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pandas as pd

from workup.core.words import counted, figure, listing, paragraph
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.cells import Spec, intervals, numbers
from workup.report.kinds import wording
from workup.report.learners import methods_in
from workup.report.model_names import ModelNames
from workup.report.plots import synthetic as plots
from workup.report.sections.resemblance import fidelity, privacy
from workup.report.sections.synthetic_verdict import SyntheticVerdict, notes
from workup.studies.setup import Choice
from workup.studies.synthetic.changes import HARMS, HELPS
from workup.studies.thresholds import fixed

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

_GENERATORS = {
    "copula": "draws patients with each outcome’s own distributions and correlations.",
    "copula-parametric": "is a copula with smooth curves in place of the observed distributions.",
    "copula-pooled": "is one copula for all outcomes, as is common in papers.",
    "cart": "draws each value from real patients who resemble the row so far.",
    "smote": "makes patients between two similar real ones.",
    "adasyn": "is SMOTE, concentrated where the outcomes overlap.",
    "oversample": "repeats real patients of the rarer outcome.",
    "undersample": "drops real patients of the commoner outcome.",
    "bins": "adds no patients: each number is added again, cut into bands.",
    "weights": "adds no patients: those of the rarer outcome count for more.",
    "threshold": "leaves the model as it is, and moves the risk at which one acts.",
}
_WITH_AMOUNT = {
    "copula": "draws patients with the distributions and correlations of those with a similar "
    "outcome.",
}
_CHANGES = ("slope", "intercept", "sensitivity", "specificity", "coverage")


class SyntheticReport(SyntheticVerdict):
    """`result.synthetic`."""

    def plot(self) -> "Drawing":
        """The chosen model's changes, a row for each training set."""
        return plots.changes(self.of_chosen, self.outcome)

    @cached_property
    def section(self) -> Section:
        likeness = self.numbers.resemblance
        blocks = [
            *_changes(self),
            *_models(self),
            *_leaky(self),
            *fidelity(likeness, self.numbers.choice.cohort.schema),
            *privacy(likeness, self.outcome),
        ]
        return Section(
            "synthetic",
            "Synthetic data",
            self.lead,
            [*blocks, *_limits(self)],
            rest="What was tested",
        )


def _changes(result: SyntheticReport) -> Iterator[Block]:
    yield Text(
        "A generator makes up patients who resemble the real ones. The model was trained on "
        "those, and then tested on real patients whom neither it nor the generator had seen."
    )
    yield Text(" ".join(text for text in result.sentences() if text not in result.lead))
    yield Figure(
        "synthetic-changes",
        "The saved model’s change from training on real rows alone",
        _caption(result),
        partial(plots.changes, result.of_chosen, result.outcome),
    )
    tried = set(result.frame().generator)
    methods = _GENERATORS | (_WITH_AMOUNT if result.outcome.has_amount else {})
    if known := [f"{name} {what}" for name, what in methods.items() if name in tried]:
        yield Folded("What each method does", [Points(known)])
    own = result.scored[result.scored.model == result.model].set_index("training")
    pair = own.reindex(["real + smote to balance", "threshold moved"])
    if pair.change.notna().all():
        smote, moved = (
            f"sensitivity by {figure(row.sensitivity_change, '+.2f')} and specificity by "
            f"{figure(row.specificity_change, '+.2f')}"
            for row in pair.itertuples()
        )
        yield Text(
            f"Balancing with SMOTE changes {smote}. Moving the threshold, which needs no synthetic "
            f"row and leaves the risks as they are, changes {moved}."
        )


def _caption(result: SyntheticReport) -> str:
    outcome, rows = result.outcome, result.frame()
    uses = {
        " only": "'only' replaces the real rows with as many synthetic ones",
        "% ": "'+ 100%' adds one synthetic row for each real row",
        " to balance": "'to balance' adds rows of the rarer outcome",
    }
    tried = "; ".join(use for word, use in uses.items() if rows.training.str.contains(word).any())
    decides = "sensitivity" in outcome.measures
    return paragraph(
        tried and f"In the labels, {tried}.",
        "Bars are 95% intervals.",
        f"Sensitivity and specificity are {_decision(result.numbers.choice)}." if decides else "",
        "Each mark is for its own panel’s measure, and allows for the "
        f"{counted(len(rows), 'comparison')} in this section, so it needs more than an interval "
        "that misses zero.",
        f"A lower intercept means higher {result.predictions}.",
    )


def _models(result: SyntheticReport) -> Iterator[Block]:
    rows, sensitive, name = result.scored, result.sensitive, result.outcome.primary.title
    if rows.model.nunique() > 1:
        yield Heading("Which models are sensitive")
        names = ModelNames(result.numbers.choice.candidates.plain)
        sentences = [
            f"The {name} {moves} for "
            + listing(
                f"{names[row.model]} ({figure(row.change, '+.3f')} with {row.training!r})"
                for row in sensitive[sensitive.verdict == verdict]
                .drop_duplicates("model")
                .itertuples()
            )
            + "."
            for verdict, moves in ((HELPS, "rises"), (HARMS, "falls"))
            if (sensitive.verdict == verdict).any()
        ]
        yield Text(
            " ".join(sentences) or f"No model’s {name} changed by more than chance would give."
        )
        yield Figure(
            "synthetic-models",
            f"Change in {name} for each model, in hundredths",
            "−1.0 is a fall from 0.80 to 0.79. A star marks a change beyond chance, allowing for "
            "all comparisons. An empty cell was not tried or could not run.",
            partial(plots.by_model, rows[rows.generator != "threshold"], sensitive),
        )
    rows = result.frame()
    models = rows.model.map(methods_in(result.numbers.choice))
    shown = pd.DataFrame({"Model": models, "Trained on": rows.training, "Verdict": rows.verdict})
    shown[name] = intervals(rows, "change", spec="+.3f")
    error = result.outcome.squared_error
    spec = wording(result.outcome).decimals.get(error.name, ".3f")
    shown[error.title] = numbers(rows[f"{error.name}_change"], _signed(spec))
    for measure in result.outcome.having(*_CHANGES)[1:]:
        shown[measure.title()] = numbers(rows[f"{measure}_change"], "+.2f")
    caption = (
        f"Changes from training on real rows alone. The verdict rests on the {name} and on the "
        f"accuracy of the {result.predictions}. It allows for the number of comparisons, so it "
        "needs more than a 95% interval that misses zero. The file has an interval and a verdict "
        "for each measure."
    )
    yield Folded("Every model and training set", [Table("synthetic", caption, rows, shown)])


def _signed(spec: Spec) -> Spec:
    if isinstance(spec, str):
        return f"+{spec}"
    return lambda change: f"+{spec(change)}" if change > 0 else spec(change)


def _leaky(result: SyntheticReport) -> Iterator[Block]:
    rows = result.numbers.highest_leaky
    if rows.empty:
        return
    yield Heading("The leaky score: what generating before the split would claim")
    yield Text(
        "Do not report the leaky figures. When rows are generated first and split afterwards, a "
        "model is scored on rows that were made from its own training rows, and can look "
        "excellent even on shuffled outcomes. They are here so that you can recognise the mistake "
        "in other papers. They have no part in the headline or the saved model.",
        "warning",
    )
    shown = pd.DataFrame({"Leaky protocol": rows.protocol, "Model": rows.model})
    primary, accuracy = result.outcome.primary, result.outcome.accuracy
    for name in [primary.name, accuracy.name] if accuracy else [primary.name]:
        title = primary.title if name == primary.name else name
        shown[f"Leaky {title}"] = numbers(rows[f"leaky_{name}"])
        shown[f"Honest {title}"] = numbers(rows[f"real_{name}"])
    caption = (
        "The highest-scoring model under each protocol, in three folds, beside the same model "
        "trained and scored on real patients."
    )
    if accuracy and result.outcome.event:
        caption += " Accuracy is for the likelier outcome."
    yield Table("synthetic-leaky", caption, result.numbers.leaky, shown)


def _limits(result: SyntheticReport) -> Iterator[Block]:
    failed, said = result.failed, list(notes(result.numbers))
    roots = result.numbers.changes.root_failure[failed.index]
    causes = [
        f"{training!r} could not run for {listing(rows.model)}: {rows.reason.iloc[-1]}."
        for (training, _), rows in failed.groupby(["training", roots], sort=False)
    ]
    if causes or said:
        yield Heading("What was left out")
        yield Points([*causes, *said])


def _decision(choice: Choice) -> str:
    if not choice.outcome.event:
        return "for the likeliest outcome, averaged over the outcomes"
    threshold = fixed(choice.options, choice.plain)
    if threshold and threshold != choice.options.prevalence:
        return f"at a threshold of {threshold:g}"
    return "at a threshold equal to the overall risk in the real training rows"
