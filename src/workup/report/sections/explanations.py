"""Why the model predicts what it does."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from workup.core.words import counted, figure, interval, listing, percent
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.plots.explanations import beeswarm, effect_curves, importance_bars, rank_grid
from workup.report.plots.patient import waterfall
from workup.studies.explanations import Explanations

_ROWS = 12
_FIGURES = 4
"""The most outcomes that get figures of their own; the tables hold them all."""
_FAITHFUL = 0.7
_WEAK_INTERACTION = 0.01


def section(result: Explanations) -> Section:
    parts = (_importance, _effects, _interactions, _surrogates, _examples, _rankings)
    blocks = [block for part in parts for block in part(result)]
    return Section("explanations", "Explanations", result.lead, blocks)


def _by_outcome(
    result: Explanations, table: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """An ending for a block's name, what is at risk, and that outcome's rows."""
    for number, (outcome, rows) in enumerate(table.groupby("outcome", sort=False), start=1):
        if number <= _FIGURES:
            yield "" if result.schema.is_binary else f"-{number}", result.subject(outcome), rows


def _importance(result: Explanations) -> Iterator[Block]:
    table, schema = result.importance, result.schema
    if result.support:
        yield Text(result.support, "plain" if result.signal else "warning")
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
        f"{counted(result.explained, 'patient')}{', worked out exactly' * result.exact}. "
        "Right: the fall in AUC when it is shuffled among "
        "held-out patients, with a 95% interval. To be shown to help takes more than an interval "
        "above 0, since many are tried. A predictor that moves the risk but does not help is noise "
        "that the model has learned, or has a stand-in.",
        partial(importance_bars, table, schema),
    )
    if others := len(schema.columns) - len(table):
        yield Text(
            f"These are the leading {len(table)} predictors. The other {others:,} together move "
            f"the risk by {100 * result.rest:.1f} points on average. Among so many, some will "
            "seem to help by chance."
        )
    if result.correlated:
        yield Text(
            "These predictors are strongly correlated (0.7 or more by rank), in their values or in "
            "their gaps, so they share credit. Each looks less important than the set is, and "
            "their order can be chance."
        )
        yield Points([listing(result.titles(names)) for names in result.correlated[:_ROWS]])
    yield Folded("The numbers, and the models' own importances", list(_importance_tables(result)))
    for ending, subject, dots in _by_outcome(result, result.dots):
        yield Figure(
            f"shapley-summary{ending}",
            f"Which way they push the risk of {subject}",
            "Each dot is the mean Shapley value of at least five patients with similar values of "
            "that predictor. Dots to the right raise the risk. Black dots are gaps, or categories "
            "that have no order.",
            partial(beeswarm, dots, schema, subject),
        )
    yield Table("shapley-summary", "The dots of the Shapley summary.", result.dots, on_page=False)


def _importance_tables(result: Explanations) -> Iterator[Block]:
    table = result.importance
    shown = {
        "Predictor": result.titles(table.predictor),
        "Mean Shapley size (points)": [figure(100 * size, ".1f") for size in table.shapley],
        "Fall in AUC (95% interval)": [
            interval(row.fall, row.low, row.high, ".3f") for row in table.itertuples()
        ],
    }
    yield Table("importance", "Importance of each predictor.", table, pd.DataFrame(shown))
    own = result.own_importances
    if own.columns.empty:
        yield Text("None of these models has importances of its own.")
        return
    leading = own.loc[table.predictor[:_ROWS]]
    shares = leading.map("{:.0%}".format).set_axis(result.titles(leading.index))
    yield Table(
        "own-importances",
        "Each model's own importances, as shares: standardised coefficients, or gains from splits. "
        "They come from training rows, and trees favour predictors with many distinct values.",
        own.reset_index(allow_duplicates=True),
        shares.reset_index(names="Predictor", allow_duplicates=True),
    )


def _effects(result: Explanations) -> Iterator[Block]:
    if result.curves.empty:
        return
    yield Heading("How the risk follows each predictor")
    for ending, subject, curves in _by_outcome(result, result.curves):
        yield Figure(
            f"effect-curves{ending}",
            f"Risk of {subject} as one predictor changes",
            "Partial dependence gives every patient each value in turn, even where no real patient "
            "could have it. ALE moves patients only a little from their own values: where the two "
            "differ in shape, trust ALE. Pale lines that are not parallel point to an interaction.",
            partial(effect_curves, curves, result.schema, subject),
        )
    points = result.curves[result.curves.curve != "ICE"].drop(columns="line")
    ranges = points.groupby(["predictor", "curve", "outcome"], sort=False).risk.agg(["min", "max"])
    shown = ranges.clip(0, 1).map(percent).reset_index()
    shown.columns = ["Predictor", "Curve", "Outcome", "Lowest risk", "Highest risk"]
    shown = shown.drop(columns=["Outcome"] * result.schema.is_binary)
    table = Table("effect-curves", "The span of each average curve.", points, shown)
    yield Folded("The curves in numbers", [table])


def _interactions(result: Explanations) -> Iterator[Block]:
    table = result.interactions
    if table.empty:
        return
    top = table.head(6)
    shown = pd.DataFrame(
        {
            "Pair": [
                listing(result.titles(pair)) for pair in top[["predictor", "other"]].to_numpy()
            ],
            "Outcome": top.outcome,
            "Size (points)": [figure(100 * size, ".1f") for size in top["size"]],
            "H²": top.h2.map(figure),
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
        shown.drop(columns=["Outcome"] * result.schema.is_binary),
    )


def _surrogates(result: Explanations) -> Iterator[Block]:
    yield Heading("The model as a few rules")
    for ending, subject, leaves in _by_outcome(result, result.surrogates):
        everyone, clusters = leaves[leaves.cluster == 0], leaves[leaves.cluster > 0]
        tree = everyone.iloc[0]
        warning = " That is too loose to stand in for the model." * bool(tree.fidelity < _FAITHFUL)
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
    risks = leaves.risk.map(percent)
    return pd.DataFrame({"Rule": leaves.rule, "Patients": leaves.patients, "Mean risk": risks})


def _examples(result: Explanations) -> Iterator[Block]:
    yield Heading("Example patients")
    yield Text(
        "These patients are made up from the averages of several. For a real one, run: "
        "workup explain model.workup TABLE --row N"
    )
    for number, (name, example) in enumerate(list(result.examples.items())[:_FIGURES], start=1):
        yield Figure(
            f"example-{number}",
            f"A made-up patient at {name}",
            f"{example.sentence} {example.quality} {example.comparison}",
            partial(waterfall, example.frame(), example.base, example.subject),
        )


def _rankings(result: Explanations) -> Iterator[Block]:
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
    yield Table(
        "ranking-stability", caption, table, pd.DataFrame({k: list(v) for k, v in shown.items()})
    )
    first = result.rankings.query("rank <= 5").assign(title=lambda t: result.titles(t.predictor))
    leaders = first.groupby("label", sort=False).title.agg(lambda names: listing(names, 5))
    leaders = leaders.rename_axis("Model").reset_index(name="Leading predictors")
    yield Folded(
        "Each model's leading predictors",
        [Table("rankings", "In order.", result.rankings, leaders)],
    )


def _agrees(correlation: float, shared: float, leading: int) -> str:
    return "–" if pd.isna(shared) else f"{figure(correlation)}; {shared:.2g} of {leading}"
