"""The report's section on bad data."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from workup.core.errors import OptionError, nearest
from workup.core.words import capital, paragraph
from workup.report.blocks import Block, Figure, Folded, Heading, Part, Points, Section, Table, Text
from workup.report.cells import intervals, numbers
from workup.report.labels import titled
from workup.report.learners import methods_in
from workup.report.plots import stress as plots
from workup.report.sections.stress_verdict import CHANGE, StressVerdict
from workup.studies.stress.result import Stress

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

MOST_COLUMNS = 12
_AMOUNTS = ["holds", "fails", "tried"]
_BARS = "Each bar is the 95% interval of the change from clean, on the same patients."
_SCALES = "Each row of panels has its own scale."
_CURVES = {
    "sensitivity": "The share of cases that are caught, at the threshold chosen on clean data.",
    "coverage": "The share of true values inside their 95% prediction intervals, which are as "
    "wide as clean data made them.",
    "slope": "At 1 the {outputs} are as spread out as they should be; above 1 they are too timid, "
    "below 1 too extreme. Lines are cut off above 3.",
    "intercept": "At 0 the {outputs} are right on average; above 0 they are too low, below 0 too "
    "high. Lines are cut off beyond ±3.",
}
_TERMS = {
    "A label is a patient’s recorded outcome.": ("flip-labels", "flip-labels-boundary"),
    "A missed event is recorded as censored at its time.": ("missed-events",),
    "Patients who are lost leave at a random time before the horizon.": ("lost-to-follow-up",),
    "An offset or a gain is a device that reads high, by a fixed amount or a fixed share.": (
        "drift",
        "drift-gain",
    ),
    "SD is a column’s standard deviation.": (
        *("noise", "drift", "rounding"),
        *("outcome-noise", "outcome-rounding"),
    ),
    "The strongest columns are those most related to the outcome on their own.": (
        "false-columns",
        "drop-columns",
    ),
}
"""Each is explained if one of its kinds of damage was tried."""


class StressReport(Part[Stress]):
    """`result.stress`."""

    def frame(self) -> pd.DataFrame:
        """One row for each kind, side, level and model. Level 0 is the clean result."""
        return self.numbers.curves.drop(columns=["series", "amount"])

    def plot(self, measure: str = "") -> "Drawing":
        """The curves of one measure of `frame()`; by default the first."""
        return self.drawing(measure or self.words.choice.outcome.primary.name)()

    def drawing(self, measure: str) -> Callable[[], "Drawing"]:
        choice, curves = self.words.choice, self.numbers.curves
        known = {name: each for name, each in choice.outcome.measures.items() if name in curves}
        if measure not in known:
            raise OptionError(f"There is no measure {measure!r}.", nearest(measure, known))
        tolerance = choice.options.tolerance if known[measure] is choice.outcome.primary else None
        named = curves.assign(model=curves.model.map(methods_in(choice)))
        return partial(plots.curves, named, known[measure], tolerance)

    @property
    def words(self) -> StressVerdict:
        return StressVerdict(self.numbers)

    @property
    def lead(self) -> str:
        """The answer in a sentence or two; `verdict` has the figures."""
        return self.words.lead

    @property
    def verdict(self) -> str:
        words = self.words
        return paragraph(words.overall, *words.cautions(), *words.columns(), *words.tuning())

    @cached_property
    def tolerances(self) -> pd.DataFrame:
        """For each test and model: the level that it `holds_to`, and the one that it `fails_at`."""
        schema, rows = self.words.choice.cohort.schema, []
        for each in self.numbers.tolerances:
            series, last = each.series, each.series.damages[-1]
            levels = (damage and damage.level for damage in (each.holds, each.fails))
            test = series.kind, series.side, last.title + last.where(schema), each.model
            amounts = (
                damage.amount(schema) if damage else "" for damage in (each.holds, each.fails, last)
            )
            rows.append((*test, *levels, *amounts, self.words.statement(each)))
        names = ["kind", "side", "damage", "model", "holds_to", "fails_at", *_AMOUNTS, "statement"]
        return pd.DataFrame(rows, columns=names)

    def __repr__(self) -> str:
        lines = [f"  {capital(self.words.statement(each))}." for each in self.words.own]
        return "\n".join(
            [self.verdict, "", f"The saved model ({self.words.choice.chosen}):", *lines]
        )

    def summary(self) -> dict[str, Any]:
        found, choice, changes = self.numbers, self.words.choice, ["change", "low", "high"]
        points = ["kind", "side", "level", "model", choice.outcome.primary.name, *changes]
        return {
            "stress": found.curves[points].round(dict.fromkeys(changes, 5)),
            "tolerances": self.tolerances[self.tolerances.model == choice.chosen].drop(
                columns=_AMOUNTS
            ),
            "robustness": found.ranking,
            "single_columns": found.columns,
            "stress_tuning": found.tuning.drop(columns=["series", "amount"], errors="ignore"),
        }

    @cached_property
    def section(self) -> Section:
        parts = (_tolerances, _columns, _curves, _tuning, _importance_shift)
        blocks = [
            *(Text(text, "warning") for text in self.words.cautions()),
            *(block for part in parts for block in part(self)),
            Heading("Outcomes worth checking"),
            Text(self.words.suspects),
            *[Text(text, "warning") for text in self.words.failures()][:5],
        ]
        if limits := paragraph(*self.words.limits()):
            blocks += [Heading("How these tests were run"), Text(limits)]
        return Section("stress", "Bad data", self.lead, blocks, rest="What it can take")


def _tolerances(report: StressReport) -> Iterator[Block]:
    table, words = report.tolerances, report.words
    chosen, loss = words.choice.chosen, words.choice.options.tolerance
    if table.empty:
        return
    own = table[table.model == chosen]
    yield Text(
        "Each test spoils a copy of the data on purpose. Damage to the training rows asks how "
        "clean the records must be to build the model. Damage to new patients asks what the "
        "finished model can take in use."
    )
    if words.overall not in words.lead:
        yield Text(words.overall)
    yield Table(
        "stress-tolerances",
        "What the saved model can take. A claim needs the whole 95% interval of "
        f"the change in {words.measure} on one side of −{loss:g}.",
        table.drop(columns=_AMOUNTS),
        pd.DataFrame({"Damage": own.damage, "The saved model": own.statement.map(capital) + "."}),
    )
    terms = (text for text, kinds in _TERMS.items() if own.kind.isin(kinds).any())
    never = "The outcomes of the patients that a model is scored on are never damaged."
    yield Text(paragraph(never, *terms), "note")


def _curves(report: StressReport) -> Iterator[Block]:
    result, words, outcome = report.numbers, report.words, report.words.choice.outcome
    chosen, loss, name = words.choice.chosen, words.choice.options.tolerance, words.measure

    def curve(measure: str, *caption: str) -> Figure:
        title, draw = f"{outcome.measures[measure].title} against damage", report.drawing(measure)
        return Figure(f"stress-{measure}", title, paragraph(*caption, _BARS, _SCALES), draw)

    yield Heading("As the damage grows")
    band = f"The band is the saved model’s allowance of {loss:g}."
    yield curve(outcome.primary.name, band, words.starts)
    yield Text(
        f"The {name} can hold while the risks go wrong: a drifting device or underreported "
        "outcomes leave patients in the same order, yet move every risk and so every decision."
        if outcome.predicts_risks
        else f"{name} does not say which way the predictions go wrong, nor whether their intervals "
        "still hold the true values."
    )
    further = outcome.having(*_CURVES)[1:]
    points = result.curves[(result.curves.model == chosen) & (result.curves.level != 0)]
    shown = {
        "Damage": points.damage,
        "Where": points.side.map(plots.SIDES),
        "Level": points.amount,
        name: intervals(points, "change", spec=CHANGE),
    }
    rates = [each for each in further if each not in ("slope", "intercept")]
    for each in rates:
        shown[each.title()] = intervals(points, f"{each}_change", f"{each}_", "+.2f")
    shown |= {
        each.title(): numbers(points[f"{each}_change"], "+.2f") for each in ("slope", "intercept")
    }
    caption = "The saved model’s changes from clean. The file holds every model and interval."
    every = Table("stress", caption, report.frame(), pd.DataFrame(shown))
    yield Folded(
        capital(" and ".join([*rates, "calibration"])),
        [curve(each, _CURVES[each].format(outputs=words.outputs)) for each in further],
    )
    yield Folded("Every level", [every])
    if len(ranking := result.ranking) > 1:
        yield Heading("Which model holds up best")
        yield from map(Text, words.ranking())
        shown = {
            "Model": ranking.model.map(methods_in(words.choice)),
            f"Clean {name}": numbers(ranking.clean, ".3f"),
            f"Mean {name} under damage": numbers(ranking[outcome.primary.name], ".3f"),
            "Mean change": intervals(ranking, "change", spec=CHANGE),
        }
        order = "The smallest loss first; every level of every test counts the same."
        caption = paragraph(order, words.starts)
        yield Table("stress-ranking", caption, ranking, pd.DataFrame(shown))


def _columns(report: StressReport) -> Iterator[Block]:
    result, words, loss = report.numbers, report.words, report.words.choice.options.tolerance
    table = _titled(result, result.columns)
    worst = table[table.column.isin(table.column.unique()[:MOST_COLUMNS])]
    yield Heading("The measurements that it depends on")
    yield Points(list(words.columns()))
    yield Figure(
        "stress-columns",
        "One measurement lost or false",
        "The saved model, not trained again, with one measurement lost or replaced by random "
        "values in every new patient; the costliest first. The band is the allowance of "
        f"{loss:g}. {_BARS}",
        partial(plots.single_columns, worst, words.measure, loss),
    )
    changes = intervals(table, "change", spec=CHANGE)
    shown = {"Column": table.column, "Damage": table.damage, f"Change in {words.measure}": changes}
    caption = "One measurement lost or false."
    every = Table("stress-columns", caption, result.columns, pd.DataFrame(shown))
    yield Folded("Every measurement tried", [every])


def _tuning(report: StressReport) -> Iterator[Block]:
    result, words, chosen = report.numbers, report.words, report.words.choice.chosen
    if result.tuning.empty:
        return
    own = result.tuning[result.tuning.model == chosen]
    shown = {
        "Damage": own.damage,
        "Where": own.side.map(plots.SIDES),
        "Level": own.amount,
        "Damage cost the untuned model": intervals(own, "cost", "cost_", CHANGE),
        "Tuning then gave": intervals(own, "gain", "gain_", CHANGE),
    }
    caption = (
        f"Changes in the saved model’s {words.measure}. Tuning sees only the training rows, "
        "damaged as they are. The file holds every tuned model."
    )
    data = result.tuning.drop(columns=["series", "amount"])
    yield Heading("Does tuning restore what damage took?")
    yield from map(Text, words.tuning())
    yield Folded("Level by level", [Table("stress-tuning", caption, data, pd.DataFrame(shown))])


def _importance_shift(report: StressReport) -> Iterator[Block]:
    blocks: list[Block] = []
    result = report.numbers
    if not result.importances.empty:
        table = _titled(result, result.importances)
        names = result.plan.choice.cohort.schema.titles(result.shown)
        caption = (
            "Each model’s own importances, averaged over folds. Bold is above the average of all "
            "columns; × marks a column that was false in most folds. Its share may come from the "
            "folds in which it was not."
        )
        draw = partial(plots.importances, table[table.column.isin(names)], names)
        shown = result.fooled("model", "false").reset_index()
        shown.columns = ["Model", "False columns", "Chances", "Ranked as important"]
        blocks += [
            Figure("stress-importances", "Importances as columns turn false", caption, draw),
            Table(
                "stress-importances",
                "How often a false column ranked as important; each fold is one chance for each.",
                result.importances,
                shown[shown.Chances > 0],
                numeric=["False columns"],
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
        yield from map(Text, report.words.importances())
        yield Folded("Importances and correlations", blocks)


def _titled(result: Stress, table: pd.DataFrame) -> pd.DataFrame:
    keys = table.columns.intersection(["column", "other"])
    return titled(result.plan.choice.cohort.schema, table, *keys)
