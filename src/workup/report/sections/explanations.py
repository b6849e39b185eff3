"""Why the model predicts what it does."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import pandas as pd

from workup.core.words import capital, counted, figure, listing, paragraph
from workup.report.answer import PredictionScale
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.cells import Number, intervals, numbers
from workup.report.labels import titled
from workup.report.plots.explanations import (
    beeswarm,
    effect_curves,
    importance_bars,
    rank_grid,
)
from workup.report.plots.patient import waterfall, with_unit
from workup.report.sections.explanations_verdict import ExplanationsVerdict

_ROWS = 12
_FIGURES = 4
"""The most outcomes that get figures of their own; the tables hold them all."""
_FAITHFUL = 0.7
_WEAK_INTERACTION = 0.01
"""Of the way from no risk to certainty, or of a number's standard deviation."""


class ExplanationsReport(ExplanationsVerdict):
    """`result.explanations`."""

    @cached_property
    def section(self) -> Section:
        parts = (_importance, _effects, _interactions, _surrogates, _examples, _rankings)
        blocks = [block for part in parts for block in part(self)]
        return Section(
            "explanations",
            "Explanations",
            self.lead,
            blocks,
            rest="Which way each predictor pushes",
        )


def _by_outcome(
    result: ExplanationsReport, table: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """An ending for a block's name, what is predicted, and that outcome's rows."""
    for number, (outcome, rows) in enumerate(table.groupby("outcome", sort=False), start=1):
        if number <= _FIGURES:
            yield f"-{number}" if len(result.subjects) > 1 else "", result.subjects[outcome], rows


def _importance(result: ExplanationsReport) -> Iterator[Block]:
    found, schema, name = result.numbers, result.schema, result.schema.outcome.primary.title
    table, scale, quantity = found.importance, result.writing, result.quantity
    if result.support:
        yield Text(result.support, "plain" if found.signal else "warning")
    yield Text(
        "Nothing here shows that changing a value would change a patient's outcome. A predictor "
        "can matter to the model because it stands in for something else, and a real cause can "
        f"go unused. {_what_is_explained(result)}",
        "note",
    )
    yield Figure(
        "importance",
        "Which predictors matter",
        f"Left: how far each predictor moves the saved model's {quantity}, up or down, on average "
        f"over {counted(found.explained, 'patient')}"
        f"{', worked out exactly' if found.exact else ''}. "
        f"Right: the fall in {name} when it is shuffled among "
        "held-out patients, with a 95% interval. To be shown to help takes more than an interval "
        f"above 0, since many are tried. A predictor that moves the {quantity} but does not help "
        "is noise that the model has learned, or has a stand-in.",
        partial(importance_bars, table, schema, scale),
    )
    if others := len(schema.columns) - len(table):
        yield Text(
            f"These are the leading {len(table)} predictors. The other {others:,} together move "
            f"the {quantity} by {_size(scale.change(found.rest))} on average. Among so many, some "
            "will seem to help by chance."
        )
    if found.correlated:
        yield Text(
            "These predictors are strongly correlated (0.7 or more by rank), in their values or in "
            "their gaps, so they share credit. Each looks less important than the set is, and "
            "their order can be chance."
        )
        yield Points([listing(result.schema.titles(names)) for names in found.correlated[:_ROWS]])
    yield Folded("The numbers, and the models' own importances", list(_importance_tables(result)))
    for ending, subject, dots in _by_outcome(result, found.dots):
        yield Figure(
            f"shapley-summary{ending}",
            f"Which way they push the {scale.of(subject)}",
            "Each dot is the mean Shapley value of at least five patients with similar values of "
            f"that predictor. Dots to the right raise the {quantity}. Black dots are gaps, or "
            "categories that have no order.",
            partial(beeswarm, dots, schema, subject, scale),
        )
    yield Table("shapley-summary", "The dots of the Shapley summary.", found.dots, on_page=False)


def _what_is_explained(result: ExplanationsReport) -> str:
    scale, quantity, outcome = result.writing, result.quantity, result.schema.outcome
    unit = (
        "percentage points: from 30% to 35% is 5 points"
        if scale.is_risk
        else scale.unit or "the outcome's own units"
    )
    [subject, *others] = result.subjects.values()
    which = "" if others else f"What is explained here is the {scale.of(subject)}."
    if scale.is_risk and len(outcome.reported) > len(outcome.views):
        which += " The model's other risks can lean on the predictors differently."
    return paragraph(
        which,
        f"A Shapley value is one predictor's part in the distance from the average {quantity} to a "
        f"patient's own, in {unit}.",
    )


def _size(change: str) -> str:
    return change.removeprefix("+")


def _sizes(result: ExplanationsReport, heading: str, values: pd.Series) -> dict[str, Any]:
    """A column of changes in a prediction that have no direction."""
    scale = result.writing
    return {with_unit(heading, scale): numbers(values, partial(_step, scale))}


def _step(scale: PredictionScale, change: float) -> str:
    return _size(scale.step(change))


def _importance_tables(result: ExplanationsReport) -> Iterator[Block]:
    table, name = result.numbers.importance, result.schema.outcome.primary.title
    shown = {
        "Predictor": result.schema.titles(table.predictor),
        **_sizes(result, "Mean Shapley size", table.shapley),
        f"Fall in {name} (95% interval)": intervals(table, "fall", spec=".3f"),
    }
    yield Table("importance", "Importance of each predictor.", table, pd.DataFrame(shown))
    own = result.numbers.own_importances
    if own.columns.empty:
        yield Text("None of these models has importances of its own.")
        return
    leading = own.loc[table.predictor[:_ROWS]]
    shares = leading.map(Number, spec=".0%").set_axis(result.schema.titles(leading.index))
    yield Table(
        "own-importances",
        "Each model's own importances, as shares: standardised coefficients, or gains from splits. "
        "They come from training rows, and trees favour predictors with many distinct values.",
        own.reset_index(allow_duplicates=True),
        shares.reset_index(names="Predictor", allow_duplicates=True),
    )


def _effects(result: ExplanationsReport) -> Iterator[Block]:
    if result.numbers.curves.empty:
        return
    scale, quantity = result.writing, result.quantity
    yield Heading(f"How the {quantity} follows each predictor")
    for ending, subject, curves in _by_outcome(result, result.numbers.curves):
        yield Figure(
            f"effect-curves{ending}",
            f"{capital(scale.of(subject))} as one predictor changes",
            "Partial dependence gives every patient each value in turn, even where no real patient "
            "could have it. ALE moves patients only a little from their own values: where the two "
            "differ in shape, trust ALE. Pale lines that are not parallel point to an interaction.",
            partial(effect_curves, curves, result.schema, subject, scale),
        )
    points = result.numbers.curves[result.numbers.curves.curve != "ICE"].drop(columns="line")
    ranges = points.groupby(["predictor", "curve", "outcome"], sort=False)[quantity]
    shown = ranges.agg(["min", "max"]).map(Number, spec=scale.value).reset_index()
    shown.columns = ["Predictor", "Curve", "Outcome", f"Lowest {quantity}", f"Highest {quantity}"]
    shown = _with_outcome(result, titled(result.schema, shown, "Predictor"))
    table = Table("effect-curves", "The span of each average curve.", points, shown)
    yield Folded("The curves in numbers", [table])


def _interactions(result: ExplanationsReport) -> Iterator[Block]:
    table = result.numbers.interactions
    if table.empty:
        return
    top, scale, quantity = table.head(6), result.writing, result.quantity
    shown = pd.DataFrame(
        {
            "Pair": [
                listing(result.schema.titles(pair))
                for pair in top[["predictor", "other"]].to_numpy()
            ],
            "Outcome": top.outcome,
            **_sizes(result, "Size", top["size"]),
            "H²": numbers(top.h2),
        }
    )
    yield Heading("Predictors that act together")
    strongest, weak = top["size"].iloc[0], _WEAK_INTERACTION * result.numbers.spread
    yield Text(
        f"Among the leading predictors, no pair's interaction typically moves the {quantity} by "
        f"more than {_size(scale.change(weak))}."
        if strongest < weak
        else f"The strongest interaction is between {shown.Pair.iloc[0]}: it typically moves the "
        f"{quantity} by {_size(scale.change(strongest))}."
    )
    yield Table(
        "interactions",
        "Friedman's H² is the share of a pair's effect that is not the sum of its two parts; the "
        f"size is that part's standard deviation, as a change in the {quantity}."
        + (
            " As risk lies between 0 and 1, even a regression without interactions shows some."
            if scale.is_risk
            else ""
        ),
        table,
        _with_outcome(result, shown),
    )


def _surrogates(result: ExplanationsReport) -> Iterator[Block]:
    scale = result.writing
    yield Heading("The model as a few rules")
    for ending, subject, leaves in _by_outcome(result, result.numbers.surrogates):
        everyone, clusters = leaves[leaves.cluster == 0], leaves[leaves.cluster > 0]
        tree = everyone.iloc[0]
        warning = (
            " That is too loose to stand in for the model." if tree.fidelity < _FAITHFUL else ""
        )
        yield Table(
            f"surrogate{ending}",
            f"A tree of three questions that imitates the model's {scale.of(subject)}. For "
            f"patients it was not grown on, its fidelity (R²) is {figure(tree.fidelity)}, and it "
            f"is off by {_size(scale.change(tree.error))} on average.{warning}",
            everyone,
            _leaves(result, everyone),
        )
        if len(clusters):
            shown, is_first = _leaves(result, clusters), ~clusters.cluster.duplicated()
            who = clusters.who + "; fidelity " + clusters.fidelity.map(figure)
            shown.insert(0, "Cluster", who.where(is_first, ""))
            caption = "A tree of two questions for each cluster, found by k-means."
            table = Table(f"surrogate-clusters{ending}", caption, clusters, shown)
            yield Folded("Rules within clusters of similar patients", [table])


def _leaves(result: ExplanationsReport, leaves: pd.DataFrame) -> pd.DataFrame:
    means = {f"Mean {result.quantity}": numbers(leaves[result.quantity], result.writing.value)}
    return pd.DataFrame({"Rule": leaves.rule, "Patients": leaves.patients, **means})


def _examples(result: ExplanationsReport) -> Iterator[Block]:
    yield Heading("Example patients")
    yield Text(
        "These patients are made up from the averages of several. For a real one, run: "
        "workup explain model.workup TABLE --row N"
    )
    levels = (level for level, _ in result.numbers.examples[:_FIGURES])
    examples = zip(levels, result.examples.values(), strict=False)
    for number, (level, example) in enumerate(examples, start=1):
        found, subject = example.numbers, example.numbers.view.subject
        # One of several outcomes may be a good one, or be called "low risk".
        what = f"probability of {subject}" if len(result.subjects) > 1 else result.quantity
        yield Figure(
            f"example-{number}",
            f"A made-up patient with a {level} {what}",
            f"{example.sentence} {example.quality} {example.comparison}",
            partial(waterfall, found.frame(), found.base, subject, scale=result.writing),
        )


def _rankings(result: ExplanationsReport) -> Iterator[Block]:
    yield Heading("Does the order hold?")
    for label, cause in result.failures.items():
        yield Text(f"{label} is left out, as {cause}.", "warning")
    if result.rankings.empty:
        return
    yield Figure(
        "rankings",
        "Rankings side by side",
        "Each predictor's rank by mean Shapley size. The saved model's is as above, and the other "
        "models' is their mean over the folds. The brackets take in the rank in every fold. "
        "Darker is more important; a dash is no effect.",
        partial(rank_grid, result.rankings, result.schema),
    )
    table = result.stability
    shown = {
        "Model": table.label,
        "Folds": table.folds,
        "Between its folds": map(
            _agrees, table.between_folds, table.shared_between_folds, table.leading
        ),
        "With the saved model": map(
            _agrees, table.with_reference, table.shared_with_reference, table.leading
        ),
    }
    caption = (
        "Agreement of rankings: the rank correlation, and how many leading predictors are shared."
    )
    if "real" in set(table.role):
        caption += " The model with synthetic rows is compared with the one on real rows only."
    cells = pd.DataFrame({heading: list(column) for heading, column in shown.items()})
    yield Table("ranking-stability", caption, table, cells, numeric=list(shown)[1:])
    first = result.rankings.query("rank <= 5").assign(
        title=lambda t: result.schema.titles(t.predictor)
    )
    leaders = first.groupby("label", sort=False).title.agg(lambda names: listing(names, 5))
    leaders = leaders.rename_axis("Model").reset_index(name="Leading predictors")
    yield Folded(
        "Each model's leading predictors",
        [Table("rankings", "In order.", result.rankings, leaders)],
    )


def _with_outcome(result: ExplanationsReport, shown: pd.DataFrame) -> pd.DataFrame:
    return shown if len(result.subjects) > 1 else shown.drop(columns="Outcome")


def _agrees(correlation: float, shared: float, leading: int) -> str:
    return "–" if pd.isna(shared) else f"{figure(correlation)}; {shared:.2g} of {leading}"
