"""Why the model predicts what it does."""

from collections.abc import Iterator
from functools import cached_property, partial

import pandas as pd

from workup.core.words import counted, figure, listing, percent
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.cells import Number, intervals, numbers
from workup.report.labels import titled
from workup.report.plots.explanations import beeswarm, effect_curves, importance_bars, rank_grid
from workup.report.plots.patient import waterfall
from workup.report.sections.explanations_verdict import ExplanationsVerdict

_ROWS = 12
_FIGURES = 4
"""The most outcomes that get figures of their own; the tables hold them all."""
_FAITHFUL = 0.7
_WEAK_INTERACTION = 0.01


class ExplanationsReport(ExplanationsVerdict):
    """`result.explanations`."""

    @cached_property
    def section(self) -> Section:
        parts = (_importance, _effects, _interactions, _surrogates, _examples, _rankings)
        blocks = [block for part in parts for block in part(self)]
        return Section("explanations", "Explanations", self.lead, blocks)


def _by_outcome(
    result: ExplanationsReport, table: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """An ending for a block's name, what is at risk, and that outcome's rows."""
    for number, (outcome, rows) in enumerate(table.groupby("outcome", sort=False), start=1):
        if number <= _FIGURES:
            yield f"-{number}" if len(result.subjects) > 1 else "", result.subjects[outcome], rows


def _importance(result: ExplanationsReport) -> Iterator[Block]:
    found, schema, name = result.numbers, result.schema, result.schema.outcome.primary.title
    table = found.importance
    if result.support:
        yield Text(result.support, "plain" if found.signal else "warning")
    yield Text(
        "Nothing here shows that changing a value would change a patient's outcome. A predictor "
        "can matter to the model because it stands in for something else, and a real cause can "
        "go unused. A Shapley value is one predictor's part in the distance from the average risk "
        "to a patient's own, in percentage points: from 30% to 35% is 5 points.",
        "note",
    )
    yield Figure(
        "importance",
        "Which predictors matter",
        f"Left: how far each predictor moves the saved model's risk, up or down, on average over "
        f"{counted(found.explained, 'patient')}{', worked out exactly' if found.exact else ''}. "
        f"Right: the fall in {name} when it is shuffled among "
        "held-out patients, with a 95% interval. To be shown to help takes more than an interval "
        "above 0, since many are tried. A predictor that moves the risk but does not help is noise "
        "that the model has learned, or has a stand-in.",
        partial(importance_bars, table, schema),
    )
    if others := len(schema.columns) - len(table):
        yield Text(
            f"These are the leading {len(table)} predictors. The other {others:,} together move "
            f"the risk by {100 * found.rest:.1f} points on average. Among so many, some will "
            "seem to help by chance."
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
            f"Which way they push the risk of {subject}",
            "Each dot is the mean Shapley value of at least five patients with similar values of "
            "that predictor. Dots to the right raise the risk. Black dots are gaps, or categories "
            "that have no order.",
            partial(beeswarm, dots, schema, subject),
        )
    yield Table("shapley-summary", "The dots of the Shapley summary.", found.dots, on_page=False)


def _importance_tables(result: ExplanationsReport) -> Iterator[Block]:
    table, name = result.numbers.importance, result.schema.outcome.primary.title
    shown = {
        "Predictor": result.schema.titles(table.predictor),
        "Mean Shapley size (points)": numbers(100 * table.shapley, ".1f"),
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
    yield Heading("How the risk follows each predictor")
    for ending, subject, curves in _by_outcome(result, result.numbers.curves):
        yield Figure(
            f"effect-curves{ending}",
            f"Risk of {subject} as one predictor changes",
            "Partial dependence gives every patient each value in turn, even where no real patient "
            "could have it. ALE moves patients only a little from their own values: where the two "
            "differ in shape, trust ALE. Pale lines that are not parallel point to an interaction.",
            partial(effect_curves, curves, result.schema, subject),
        )
    points = result.numbers.curves[result.numbers.curves.curve != "ICE"].drop(columns="line")
    ranges = points.groupby(["predictor", "curve", "outcome"], sort=False).risk.agg(["min", "max"])
    shown = ranges.clip(0, 1).map(Number, spec=percent).reset_index()
    shown.columns = ["Predictor", "Curve", "Outcome", "Lowest risk", "Highest risk"]
    shown = _with_outcome(result, titled(result.schema, shown, "Predictor"))
    table = Table("effect-curves", "The span of each average curve.", points, shown)
    yield Folded("The curves in numbers", [table])


def _interactions(result: ExplanationsReport) -> Iterator[Block]:
    table = result.numbers.interactions
    if table.empty:
        return
    top = table.head(6)
    shown = pd.DataFrame(
        {
            "Pair": [
                listing(result.schema.titles(pair))
                for pair in top[["predictor", "other"]].to_numpy()
            ],
            "Outcome": top.outcome,
            "Size (points)": numbers(100 * top["size"], ".1f"),
            "H²": numbers(top.h2),
        }
    )
    yield Heading("Predictors that act together")
    yield Text(
        "Among the leading predictors, no pair's interaction moves the risk by more than a point."
        if top["size"].iloc[0] < _WEAK_INTERACTION
        else f"The strongest interaction is between {shown.Pair.iloc[0]}."
    )
    yield Table(
        "interactions",
        "Friedman's H² is the share of a pair's effect that is not the sum of its two parts; the "
        "size is that part in points of risk. As risk lies between 0 and 1, even logistic "
        "regression shows some.",
        table,
        _with_outcome(result, shown),
    )


def _surrogates(result: ExplanationsReport) -> Iterator[Block]:
    yield Heading("The model as a few rules")
    for ending, subject, leaves in _by_outcome(result, result.numbers.surrogates):
        everyone, clusters = leaves[leaves.cluster == 0], leaves[leaves.cluster > 0]
        tree = everyone.iloc[0]
        warning = (
            " That is too loose to stand in for the model." if tree.fidelity < _FAITHFUL else ""
        )
        yield Table(
            f"surrogate{ending}",
            f"A tree of three questions that imitates the model's risk of {subject}. For patients "
            f"it was not grown on, its fidelity (R²) is {figure(tree.fidelity)}, and it is off by "
            f"{100 * tree.error:.1f} points on average.{warning}",
            everyone,
            _leaves(everyone),
        )
        if len(clusters):
            shown, is_first = _leaves(clusters), ~clusters.cluster.duplicated()
            who = clusters.who + "; fidelity " + clusters.fidelity.map(figure)
            shown.insert(0, "Cluster", who.where(is_first, ""))
            caption = "A tree of two questions for each cluster, found by k-means."
            table = Table(f"surrogate-clusters{ending}", caption, clusters, shown)
            yield Folded("Rules within clusters of similar patients", [table])


def _leaves(leaves: pd.DataFrame) -> pd.DataFrame:
    risks = numbers(leaves.risk, percent)
    return pd.DataFrame({"Rule": leaves.rule, "Patients": leaves.patients, "Mean risk": risks})


def _examples(result: ExplanationsReport) -> Iterator[Block]:
    yield Heading("Example patients")
    yield Text(
        "These patients are made up from the averages of several. For a real one, run: "
        "workup explain model.workup TABLE --row N"
    )
    for number, (name, example) in enumerate(list(result.examples.items())[:_FIGURES], start=1):
        found = example.numbers
        yield Figure(
            f"example-{number}",
            f"A made-up patient at {name}",
            f"{example.sentence} {example.quality} {example.comparison}",
            partial(waterfall, found.frame(), found.base, found.view.subject),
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
        "Each predictor's rank by mean Shapley size, with its highest and lowest rank over the "
        "folds in brackets. Darker is more important; a dash is no effect. Every model meets the "
        "same few made-up patients, so close ranks can differ from those above.",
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
