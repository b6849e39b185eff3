"""The report's section on bad data."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from workup.core.words import counted
from workup.report.blocks import Block, Figure, Folded, Heading, Points, Section, Table, Text
from workup.report.cells import intervals, numbers
from workup.report.plots import stress as plots
from workup.studies.stress import Stress
from workup.studies.stress.verdict import CHANGE, capital

MOST_COLUMNS = 12
_BARS = "Each bar is the 95% interval of the change from clean, on the same patients."
_SCALES = "Each row of panels has its own scale."
_CURVES = {
    "sensitivity": "The share of cases that are caught, at the threshold chosen on clean data.",
    "slope": "At 1 the risks are as spread out as they should be; above 1 they are too timid, "
    "below 1 too extreme. Lines are cut off above 3.",
    "intercept": "At 0 the risks are right on average; above 0 they are too low, below 0 too high. "
    "Lines are cut off beyond ±3.",
}


def section(result: Stress) -> Section:
    findings = result.findings
    blocks = [
        *(Text(text, "warning") for text in findings["cautions"]),
        *_tolerances(result),
        *_columns(result),
        *_curves(result),
        *_tuning(result),
        *_movement(result),
        Heading("Outcomes worth checking"),
        Text(
            f"For {counted(len(result.suspects), 'row')}, the held-out risk points firmly to "
            "another outcome than the recorded one. Most will be patients who surprised the model, "
            "and some may be errors. They are listed under private/, the least believable first. "
            "Check them against the source; deleting them would only flatter the model."
        ),
        *(Text(text, "warning") for text in findings["failures"][:5]),
    ]
    if findings["limits"]:
        blocks += [Heading("How these tests were run"), Text(" ".join(findings["limits"]))]
    return Section("stress", "Bad data", result.lead, blocks)


def _tolerances(result: Stress) -> Iterator[Block]:
    table, loss = result.tolerances, result.tolerance
    if table.empty:
        return
    own = table[table.model == result.chosen]
    yield Text(
        "Each test spoils a copy of the data on purpose. Damage to the training rows asks how "
        "clean the records must be to build the model. Damage to new patients asks what the "
        "finished model can take in use."
    )
    yield from (Text(text) for text in result.findings["overall"] if text not in result.lead)
    yield Table(
        "stress-tolerances",
        f"What the saved model ({result.chosen}) can take. A claim needs the whole 95% interval of "
        f"the change in AUC on one side of −{loss:g}.",
        table.drop(columns=["holds", "fails", "tried"]),
        pd.DataFrame({"Damage": own.damage, "The saved model": own.statement.map(capital) + "."}),
    )
    yield Text(
        "A label is a patient’s recorded outcome; those of the patients that a model is scored on "
        "are never damaged. An offset or a gain is a device that reads high, by a fixed amount or "
        "a fixed share. SD is a column’s standard deviation. The strongest columns are those most "
        "related to the outcome on their own.",
        "note",
    )


def _curves(result: Stress) -> Iterator[Block]:
    def curve(measure: str, caption: str) -> Figure:
        title = f"{plots.MEASURES[measure]} against damage"
        draw = partial(plots.curves, result.curves, measure, result.tolerance)
        return Figure(f"stress-{measure}", title, f"{caption} {_BARS} {_SCALES}", draw)

    yield Heading("As the damage grows")
    yield curve("auc", f"The band is the saved model’s allowance of {result.tolerance:g}.")
    yield Text(
        "An AUC can hold while the risks go wrong: a drifting device or missed diagnoses leave "
        "patients in the same order, yet move every risk and so every decision."
    )
    points = result.curves[(result.curves.model == result.chosen) & (result.curves.level != 0)]
    shown = {
        "Damage": points.damage,
        "Where": points.side.map(plots.SIDES),
        "Level": points.amount,
        "AUC": intervals(points, "change", spec=CHANGE),
        "Sensitivity": intervals(points, "sensitivity_change", "sensitivity_", "+.2f"),
        "Slope": numbers(points.slope_change, "+.2f"),
        "Intercept": numbers(points.intercept_change, "+.2f"),
    }
    caption = "The saved model’s changes from clean. The file holds every model and interval."
    every = Table("stress", caption, result.frame(), pd.DataFrame(shown))
    yield Folded("Sensitivity and calibration", [curve(*entry) for entry in _CURVES.items()])
    yield Folded("Every level", [every])
    if len(ranking := result.ranking) > 1:
        yield Heading("Which model holds up best")
        yield from map(Text, result.findings["ranking"])
        shown = {
            "Model": ranking.model,
            "Clean AUC": numbers(ranking.clean, ".3f"),
            "Mean AUC under damage": numbers(ranking.auc, ".3f"),
            "Mean change": intervals(ranking, "change", spec=CHANGE),
        }
        caption = "The smallest loss first; every level of every test counts the same."
        yield Table("stress-ranking", caption, ranking, pd.DataFrame(shown))


def _columns(result: Stress) -> Iterator[Block]:
    table = _titled(result, result.columns)
    worst = table[table.column.isin(table.column.unique()[:MOST_COLUMNS])]
    yield Heading("The measurements that it depends on")
    yield Points(result.findings["columns"])
    yield Figure(
        "stress-columns",
        "One measurement lost or false",
        "The saved model, not trained again, with one measurement lost or replaced by random "
        "values in every new patient; the costliest first. The band is the allowance of "
        f"{result.tolerance:g}. {_BARS}",
        partial(plots.single_columns, worst, result.tolerance),
    )
    changes = intervals(table, "change", spec=CHANGE)
    shown = {"Column": table.column, "Damage": table.damage, "Change in AUC": changes}
    caption = "One measurement lost or false."
    every = Table("stress-columns", caption, result.columns, pd.DataFrame(shown))
    yield Folded("Every measurement tried", [every])


def _tuning(result: Stress) -> Iterator[Block]:
    if result.tuning.empty:
        return
    own = result.tuning[result.tuning.model == result.chosen]
    shown = {
        "Damage": own.damage,
        "Where": own.side.map(plots.SIDES),
        "Level": own.amount,
        "Damage cost the untuned model": intervals(own, "cost", "cost_", CHANGE),
        "Tuning then gave": intervals(own, "gain", "gain_", CHANGE),
    }
    caption = (
        "Changes in the saved model’s AUC. Tuning sees only the training rows, damaged as they "
        "are. The file holds every tuned model."
    )
    data = result.tuning.drop(columns=["series", "amount"])
    yield Heading("Does tuning restore what damage took?")
    yield from map(Text, result.findings["tuning"])
    yield Folded("Level by level", [Table("stress-tuning", caption, data, pd.DataFrame(shown))])


def _movement(result: Stress) -> Iterator[Block]:
    blocks: list[Block] = []
    titles = _titles(result)
    if not result.importances.empty:
        table = _titled(result, result.importances)
        names = [titles[name] for name in result.shown]
        caption = (
            "Each model’s own importances, averaged over folds. Bold is above the average of all "
            "columns; × marks a column that was false in most folds. Its share may come from the "
            "folds in which it was not."
        )
        draw = partial(plots.importances, table[table.column.isin(names)], names)
        totals = table.groupby(["model", "false"], sort=False)[["damaged_fits", "fooled_fits"]]
        shown = totals.sum().reset_index()
        shown.columns = ["Model", "False columns", "Chances", "Ranked as important"]
        blocks += [
            Figure("stress-importances", "Importances as columns turn false", caption, draw),
            Table(
                "stress-importances",
                "How often a false column ranked as important; each fold is one chance for each.",
                result.importances,
                shown[shown.Chances > 0],
            ),
        ]
    if not result.correlations.empty:
        caption = (
            "Pearson correlations; columns run in the order of the rows, and × marks a false one. "
            "A column that should be related to others and is not deserves a look."
        )
        draw = partial(plots.correlations, _titled(result, result.correlations))
        blocks += [
            Figure("stress-correlations", "Correlations as columns turn false", caption, draw),
            Table("stress-correlations", "The correlations.", result.correlations, on_page=False),
        ]
    if blocks:
        yield Heading("When whole columns are false")
        yield from map(Text, result.findings["importances"])
        yield Folded("Importances and correlations", blocks)


def _titles(result: Stress) -> dict[str, str]:
    """The user's labels for columns, unless two of them share one."""
    titles = {column.name: column.title for column in result.schema.columns}
    distinct = len({*titles.values(), result.schema.target}) > len(titles)
    return titles if distinct else {name: name for name in titles}


def _titled(result: Stress, table: pd.DataFrame) -> pd.DataFrame:
    titles = _titles(result)
    named = table.columns.intersection(["column", "other"])
    return table.assign(**{key: [titles.get(name, name) for name in table[key]] for key in named})
