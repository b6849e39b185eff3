"""The models side by side, and how good the saved one is."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.estimate import as_columns
from workup.core.measure import Measure
from workup.core.words import listing
from workup.report.blocks import Block, Figure, Folded, Part, Section, Table, Text
from workup.report.cells import Number, numbers
from workup.report.kinds import wording
from workup.report.learners import SHORT_NAME, in_words, methods, methods_in, title
from workup.report.plots import comparison as plots
from workup.studies.comparison.result import Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing


class ComparisonReport(Part[Comparison]):
    """`result.comparison`."""

    def frame(self) -> pd.DataFrame:
        """A row a model: every measure with its interval. `low` and `high` bound the first."""
        return pd.DataFrame(self._rows)

    def plot(self) -> "Drawing":
        """Each model with its interval, and its difference from the saved one."""
        return self._figure()()

    def _figure(self) -> Callable[[], "Drawing"]:
        found = self.numbers
        frame = self.frame()
        frame["model"] = frame.model.map(methods_in(found.choice))
        return partial(plots.models, frame, found.choice.outcome.primary, found.headline.interval)

    @property
    def _rows(self) -> list[dict[str, Any]]:
        entries = self.numbers.entries
        return [
            {"model": "", "title": title(entries[row["model"]].learner)} | row
            for row in self.numbers.rows
        ]

    def summary(self) -> dict[str, Any]:
        found, primary = self.numbers, self.numbers.choice.outcome.primary.name
        headline = {"model": found.chosen.name, **as_columns({primary: found.headline}, primary)}
        error = found.choice.outcome.squared_error.name
        headline[error] = found.chosen.scores[error].value
        headline |= {"signal": found.shows_signal, "ties": found.ties, "threshold": found.threshold}
        other_columns = [
            {"columns": columns, "use": use, **as_columns({primary: score}, primary)}
            for use, scores in (("with", found.with_columns), ("without", found.without_columns))
            for columns, score in scores.items()
        ]
        # Times differ from run to run, and the summary does not: they are in tables/models.csv.
        models = [{k: v for k, v in row.items() if "seconds" not in k} for row in self._rows]
        return {"headline": headline, "models": models, "other_columns": other_columns}

    @property
    def lead(self) -> str:
        found = self.numbers
        chosen, ties = found.chosen, found.ties
        text = f"The saved model, {chosen.name}, is {in_words(chosen.learner)}."
        if better := found.better:
            text += (
                f" {listing(better)} did better, but a model that holds patients' rows is saved "
                "only when it is named in --models."
            )
        if not ties:
            alone = better or len(found.choice.ranking) == 1
            return text if alone else f"{text} Every other model did worse."
        text += f" These cannot be told from it: {listing(ties, most=30)}."
        is_regression = found.choice.is_regression
        if found.shows_signal and any(map(is_regression, ties)) and not is_regression(chosen.name):
            text += " A regression is among them, and is easier to publish and to check."
        return text

    @cached_property
    def sections(self) -> list[Section]:
        found, frame = self.numbers, self.frame()
        outcome, words = found.choice.outcome, wording(found.choice.outcome)
        caption = f"Each model on held-out patients, with 95% intervals. {words.caption}"
        if len(found.selection.candidates) > 1:
            caption += (
                f" The saved model’s {outcome.primary.title} is the headline, which allows for "
                "having chosen it. The best of the others is flattered by luck."
            )
        others = (
            _measures(found, frame, f"models-{n}", *own) for n, own in words.other_measures.items()
        )
        note = Text("None of the next measures was used to choose a model.", "note")
        blocks: list[Block] = [
            Figure(
                "models",
                "The models side by side",
                "Lines are 95% intervals. The saved model’s, and the band, is the headline. It is "
                "wider, as it comes from the patients left out of each bootstrap sample, to allow "
                "for having chosen among the models. Differences are from before that choice. "
                "Every model met the same patients, so a difference is surer "
                "than the overlap on the left suggests. Its interval is widened for the number of "
                "models (Bonferroni), and a model counts as worse only if that excludes 0.",
                self._figure(),
            ),
            _measures(found, frame, "models", caption, outcome.having(*words.main_measures)),
            Folded("Every other measure", [note, *others]),
            Folded("Training beside held-out error, and times", [_fit(frame, outcome.primary)]),
        ]
        if found.choice.options.tunes:
            blocks.append(Folded("The settings that tuning chose", [_tuned(found)]))
        return [
            Section("models", "Which model", self.lead, blocks, rest="The table of models"),
            _performance(found),
        ]


def _measures(
    found: Comparison, frame: pd.DataFrame, name: str, caption: str, measures: Sequence[str]
) -> Table:
    """The main table, `models`, lists the methods and those that failed, and its file is whole."""
    outcome, is_main = found.choice.outcome, name == "models"
    entries = [entry for entry in found.entries.values() if is_main or not entry.failure]
    measures = [measure for measure in measures if measure in found.chosen.scores.all()]
    named = methods_in(found.choice)
    shown = pd.DataFrame({"Model": [named[e.name] + (e.failure and ": failed") for e in entries]})
    if is_main:
        shown[SHORT_NAME] = [entry.name for entry in entries]
    for measure in measures:
        spec = wording(outcome).decimals.get(measure, ".2f")
        shown[outcome.measures[measure].title] = [
            Number.of(found.quoted(e.name)[measure], spec) for e in entries
        ]
    columns = ["model", *(f"{m}{end}" for m in measures for end in ("", "_low", "_high"))]
    return Table(
        name, caption, frame if is_main else frame[columns], shown, [entries.index(found.chosen)]
    )


def _tuned(comparison: Comparison) -> Table:
    rows = []
    for name, entry in comparison.entries.items():
        chosen = [r.notes["tuned"] for r in entry.scores.predictions.records if "tuned" in r.notes]
        texts = Counter(", ".join(f"{k}={v}" for k, v in each.items()) for each in chosen)
        rows += [(name, text or "the defaults", folds) for text, folds in texts.most_common(3)]
    caption = (
        "Each fold searched within its own training rows, and kept the defaults unless other "
        "settings were clearly better. Shown are each model's three commonest choices."
    )
    return Table(
        "models-tuned", caption, pd.DataFrame(rows, columns=["Model", "Settings", "Folds"])
    )


def _fit(frame: pd.DataFrame, primary: Measure) -> Table:
    formats = {
        f"training_{primary.name}": (f"Training {primary.title}", ".3f"),
        primary.name: (f"Held-out {primary.title}", ".3f"),
        "training_error": ("Training error", ".1%"),
        "held_out_error": ("Held-out error", ".1%"),
        "fit_seconds": ("Fit, s", ".3f"),
        "predict_seconds": ("Predict, s", ".4f"),
    }
    formats = {name: own for name, own in formats.items() if name in frame}
    data = frame.loc[frame.failure == "", ["model", *formats]]
    shown = {head: numbers(data[name], spec) for name, (head, spec) in formats.items()}
    caption = (
        "A model that does far better on its training rows has learned their noise; only the "
        "held-out figures count. Training figures use up to 1,000 rows a fold. Times are a fold's."
    )
    return Table("models-fit", caption, data, pd.DataFrame({"Model": list(data.model), **shown}))


def _performance(found: Comparison) -> Section:
    """The saved model, beside the regression and the best of the rest."""
    choice, words = found.choice, wording(found.choice.outcome)
    names = [
        n
        for n in dict.fromkeys([choice.chosen, choice.outcome.regression, *choice.ranking])
        if n in choice.ranking
    ]
    titles = methods(found.entries[name].learner for name in names[:3])
    blocks = words.held_out({n: found.quoted(n) for n in titles}, found.threshold, titles)
    lead = words.in_practice(found.development, choice.cohort.patients, found.threshold)
    return Section(
        "performance",
        "How good it is",
        lead,
        [Text(_threshold_rule(found), "note"), *blocks],
        rest="Its measures, and more figures",
    )


def _threshold_rule(comparison: Comparison) -> str:
    options, cohort = comparison.choice.options, comparison.choice.cohort
    words = wording(cohort.schema.outcome).of_outcome(cohort)
    if comparison.threshold is None:
        return words.scoring
    if options.threshold:
        rule = "The threshold is the one that you gave."
    elif options.sensitivity:
        rule = (
            f"In each fold the threshold was set to find {options.sensitivity * 100:g}% of the "
            "cases among that fold's training patients, by cross-validation within them."
        )
    elif getattr(comparison.chosen.learner, "hard", False):
        rule = "The risk is the share of the votes, and half of them or more decide."
    else:
        rule = (
            f"The threshold is {words.rate}, which weighs sensitivity and specificity "
            "alike. The right one depends on what a miss and a false alarm cost: give it with "
            "--threshold, or ask for a --sensitivity."
        )
    if comparison.chosen.scores.shared_threshold is not None:
        rule += " Every model's net benefit is at the saved model's threshold."
    if options.prevalence:
        rule += f" Risks and measures are for a prevalence of {options.prevalence * 100:.3g}%."
    return rule
