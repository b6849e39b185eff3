"""Who the patients are."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import pandas as pd

from workup.core.findings import SMALLEST_GROUP
from workup.core.schema import Column
from workup.core.words import capital, counted, figure, listing, paragraph
from workup.report import commonest
from workup.report.blocks import Block, Figure, Folded, Part, Section, Table, Text
from workup.report.cells import Cell, Number, Spec, numbers
from workup.report.kinds import wording
from workup.report.outcome_words import OutcomeWords
from workup.report.plots import cohort as plots
from workup.studies.description import Characteristic, Description

HIDDEN = "hidden"
ONCE = " A patient with several outcomes counts once, under the rarest."
STATISTICS = {"median": "median (quartiles)", "mean": "mean (SD)"}
LEFT_OUT = {
    "empty": "empty",
    "no outcome": "no outcome recorded",
    "rare outcome": "an outcome of fewer than five patients",
    "wild outcome": "an outcome far beyond all others",
    "oversampled": "added by oversampling",
    "no-identifier": "no patient identifier",
}
SET_ASIDE = {
    "reserved": "used for validation",
    "follow-up-time": "follow-up time",
    "dropped": "by our choice",
    "not-listed": "not among the chosen predictors",
    "known-later": "known only later",
}


class CohortReport(Part[Description]):
    """`result.evidence.cohort`."""

    @property
    def characteristics(self) -> pd.DataFrame:
        """Table 1, as text."""
        return _table_one(self.numbers, self.numbers.characteristics).map(str)

    @property
    def unmasked(self) -> pd.DataFrame:
        """Table 1 with nothing hidden, for the author alone."""
        return _table_one(self.numbers, self.numbers.unmasked).map(str).replace(HIDDEN, "")

    @property
    def flow(self) -> pd.DataFrame:
        steps = self.numbers.flow
        is_reason = steps.stage == "left out"
        return steps.assign(detail=steps.detail.mask(is_reason, steps.detail.replace(LEFT_OUT)))

    @property
    def set_aside(self) -> dict[str, str]:
        """Why each column is no predictor."""
        excluded = self.numbers.dataset.excluded.items()
        return {name: SET_ASIDE.get(why, why.replace("-", " ")) for name, why in excluded}

    @property
    def section(self) -> Section:
        description, table = self.numbers, _characteristics(self.numbers)
        heading = f"Characteristics{_by(description)} (Table 1)"
        blocks: list[Block] = [
            Figure(
                "flow",
                "From the table to the analysis",
                "A row with a gap in a predictor is kept. Only a row without a usable "
                f"outcome is not.{ONCE if description.mixed and not description.by_rows else ''}",
                partial(plots.flow, self.flow, _words(description).groups),
            ),
            Folded(heading, [table]),
            Folded("Missing values, and what was left out", list(self._left_out())),
            Folded("Distributions, and how the columns go together", list(_figures(description))),
        ]
        return Section("cohort", "The patients", _lead(description), blocks)

    def _left_out(self) -> Iterator[Block]:
        if missing := self.numbers.missing:
            rows = [[each.column.title, *_cells(self.numbers, each)] for each in missing]
            for row in rows:
                row[1] = f"<{SMALLEST_GROUP}" if row[1] == HIDDEN else row[1]
            shown = pd.DataFrame(rows, columns=["Predictor", *_heads(self.numbers)])
            yield Table("missing", "Patients in whom a predictor was not measured.", shown)
        flow = self.flow
        yield Table(
            "flow", "Rows read, left out and analysed.", flow, flow.astype(object).fillna("")
        )
        if excluded := self.set_aside:
            columns = pd.DataFrame(excluded.items(), columns=["column", "reason"])
            shown = columns.assign(column=columns.column.map(self.labels.with_name))
            shown = shown.rename(columns=str.capitalize)
            yield Table("columns-left-out", "Columns that are not predictors.", columns, shown)


def _words(description: Description) -> OutcomeWords:
    cohort = description.dataset.cohort
    return wording(cohort.schema.outcome).of_outcome(cohort)


def _by(description: Description) -> str:
    return f" by {_words(description).groups}" if description.groups else ""


def _heads(description: Description) -> list[str]:
    prefix = _words(description).prefix
    return ["All", *(prefix + label if prefix else capital(label) for label in description.groups)]


def _table_one(description: Description, lines: list[Characteristic]) -> pd.DataFrame:
    sizes = description.patients.counts if description.groups else ()
    unit = "Rows described" if description.by_rows else "Patients"
    rows: list[list[Cell]] = [[unit, "n", *numbers((len(description.patients), *sizes), ",.0f")]]
    for each in lines:
        shown_as = STATISTICS.get(each.statistic, f"{each.level}, n (%)")
        rows.append([each.column.title, shown_as, *_cells(description, each)])
    return pd.DataFrame(rows, columns=["Characteristic", "Shown as", *_heads(description)])


def _cells(description: Description, line: Characteristic) -> Iterator[Cell]:
    first = rest = cast(Spec, f".{line.decimals}f")
    if line.statistic == "count":
        first, rest = ",.0f", ".1%"
    elif line.column.is_date:
        first = rest = partial(_month, line.column)
    elif line.statistic == "median" and line.column.decimals is not None:
        first = rest = partial(_quartile, line.decimals, line.column.decimals)
    for own in line.figures[: 1 + len(description.groups)]:
        yield Number(own[0], first, tuple(numbers(own[1:], rest))) if own else HIDDEN


def _quartile(least: int, recorded: int, value: float) -> str:
    """One that lies between two recorded values takes up to two decimals more than they have."""
    most = recorded + 2 if recorded <= least + 2 else least
    exact = (d for d in range(least, most) if abs(round(value, d) - value) < 1e-9)
    return figure(value, f".{next(exact, most)}f")


def _month(column: Column, day: float) -> str:
    return column.show(day)[:-3]


def _lead(description: Description) -> str:
    cohort, read = description.dataset.cohort, description.dataset.flow["read"]
    kept = "All" if len(cohort) == read else f"{len(cohort):,} of the"
    text = f"{kept} {read:,} rows were analysed"
    if cohort.patients < len(cohort):
        text += f"; they come from {counted(cohort.patients, 'patient')}"
    if not description.missing:
        return f"{text}. No predictor has a gap."
    gaps, complete = counted(len(description.missing), "predictor"), description.complete
    share = "nearly all" if complete > 0.995 else f"{complete:.0%} of the"
    return f"{text}. There are gaps in {gaps}; {share} patients have every value."


def _characteristics(description: Description) -> Table:
    data, cohort = _table_one(description, description.characteristics), description.dataset.cohort
    caption = f"Characteristics{_by(description)}, among the patients in whom each was measured."
    if description.by_rows:
        caption += " Most have several outcomes: their first row with each is described."
    elif cohort.patients < len(cohort):
        caption += ONCE if description.mixed else ""
        which = "first with that outcome" if description.mixed else "first"
        caption += f" A patient with several rows is described by the {which}."
    if wild := [column.title for column in description.wild]:
        caption += f" Values far beyond all others are left out of the means of {listing(wild)}."
    if any(None in each.figures for each in description.characteristics):
        caption += (
            " A figure is hidden where it would give away fewer than five patients, and a median "
            "where it is of fewer than ten. The file private/characteristics.csv hides nothing."
        )
    names = data.Characteristic
    shown = data.assign(Characteristic=names.where(names != names.shift(), ""))
    return Table("characteristics", caption, data, shown)


def _figures(description: Description) -> Iterator[Block]:
    bars, (pearson, v) = description.histograms, description.matrices
    schema, words = description.dataset.cohort.schema, _words(description)
    columns = schema.columns
    if len(bars):
        numbers = sum(not (column.is_category or column.is_date) for column in columns)
        some = _some(len({*bars.column} - {schema.target}), numbers)
        titles = {column.name: column.title for column in (*schema.outcome.columns, *columns)}
        area = "Each group has the same area. " if description.groups else ""
        drawn = bars[~bars.outcome.isin(commonest.left_out(description.patients))]
        yield Figure(
            "histograms",
            f"Numbers{_by(description)}",
            paragraph(
                f"{area}A bar of fewer than five patients is merged with its neighbour, and the "
                f"end bars hold all beyond them.{some}",
                commonest.remark(description.patients.schema.outcome),
            ),
            partial(plots.histograms, drawn.assign(column=drawn.column.map(titles)), words.prefix),
        )
    label, some = schema.labels.__getitem__, _some(len(v) - 1, len(columns))
    yield Figure(
        "associations",
        "How the columns go together",
        paragraph(
            "Pearson’s correlation is for columns that have an order. Cramér’s V runs from 0 to 1 "
            f"and suits any column; numbers are cut into bands for it.{some}",
            words.associated,
        ),
        partial(plots.matrices, *(m.rename(index=label, columns=label) for m in (pearson, v))),
    )
    yield Text("These figures describe the table. No model was built from them.", "note")
    for name, caption, matrix in (
        ("pearson", "Pearson’s correlations.", pearson),
        ("cramers-v", "Cramér’s V.", v),
    ):
        yield Table(name, caption, matrix.rename_axis("").reset_index(), on_page=False)
    if len(bars):
        yield Table("histograms", "The bars of the histograms.", bars, on_page=False)


def _some(shown: int, total: int) -> str:
    some = f" These are the {shown} of {total:,} that are most associated with the outcome."
    return some if shown < total else ""
