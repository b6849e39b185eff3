"""The model at each site, and in each subgroup."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from workup.core.findings import Finding
from workup.core.outcome import Outcome
from workup.core.words import figure, listing, paragraph
from workup.report.blocks import Block, Figure, Folded, Part, Section, Table, Text
from workup.report.card import on_sites
from workup.report.cells import Number, intervals
from workup.report.kinds import wording
from workup.report.plots import evidence as plots
from workup.report.sections.judgement import predictions
from workup.studies.validation.groups import TO_TELL, Groups, Sites

TOO_SMALL = "too small to tell"
UNTOLD = 0.9
"""A prediction interval for a new site that is wider than this says nothing."""
FURTHER = {
    "calibration": (
        "More on calibration in each group",
        ("observed_to_expected", "ici", "coverage"),
    ),
    "decisions": ("Its decisions in each group", ("sensitivity", "specificity")),
}


class GroupsReport(Part[Groups]):
    def frame(self) -> pd.DataFrame:
        codes = range(len(self.numbers.grouping.labels))
        readings = [self._faults(c) if c in self.numbers.shortfalls else TOO_SMALL for c in codes]
        return self.numbers.frame().assign(reading=readings)

    @property
    def drawn(self) -> pd.DataFrame:
        """With the measures in which each group is `worse`."""
        found = self.numbers
        primary, worse = found.cohort.schema.outcome.primary.name, []
        for own in map(found.shortfalls.get, range(len(found.grouping.labels))):
            faults = {primary: own.others is not None, "intercept": own.offsets} if own else {}
            worse.append([name for name, is_fault in faults.items() if is_fault])
        return self.frame().assign(worse=worse)

    @property
    def title(self) -> str:
        """Of the column that makes the groups. Bands of a predictor need its unit."""
        column, schema = self.numbers.grouping.column, self.numbers.cohort.schema
        return schema.titles([column])[0] if column in schema.names else self.labels[column]

    def _faults(self, code: int) -> str:
        found, shortfall, said = self.numbers, self.numbers.shortfalls[code], []
        outcome = found.cohort.schema.outcome
        if shortfall.others is not None:
            figures = (
                f"{figure(found.within[code].primary.value)} against {figure(shortfall.others)}"
            )
            said.append(f"a lower {outcome.primary.title} ({figures} in the others)")
        for way, views in shortfall.offsets.items():
            which = f" ({outcome.title} = {listing(view.label for view in views)})"
            which = which if len(outcome.views) > 1 else ""
            said.append(f"{predictions(outcome)} that are too {way}{which}")
        return listing(said)

    @property
    def _differing(self) -> str:
        labels = [f"the group {t}" if t[:1].isdigit() else t for t in self.numbers.grouping.labels]
        said = [
            f"{labels[c]} has {self._faults(c)}"
            for c, own in self.numbers.shortfalls.items()
            if own
        ]
        return "; ".join(said[:5]) + ("; and others differ too" if len(said) > 5 else "")

    @property
    def verdict(self) -> str:
        found, told = self.numbers, self.numbers.shortfalls
        few = "few patients" if found.event is None else "few patients of one outcome"
        if not told:
            text = f"By {self.title}, every group has too {few} to tell."
            return paragraph(text, self._on_those_below)
        differing = self._differing or "no group was shown to fare worse than the others"
        small = listing(name for c, name in enumerate(found.grouping.labels) if c not in told)
        return paragraph(
            f"By {self.title}, {differing}.",
            small and f"Too {few} to tell: {small}.",
            self._on_those_below,
        )

    @property
    def _on_those_below(self) -> str:
        """Why a group that the figure draws wholly under the dashes is not said to be lower."""
        found, title = self.numbers, self.numbers.cohort.schema.outcome.primary.title
        if not (below := found.below):
            return ""
        names, scores = found.grouping.labels, found.within
        which = listing(f"“{names[c]}” ({figure(scores[c].primary.value)})" for c in below)
        return (
            f"The {title} lies under the overall {figure(found.overall.value)} for {which}, but "
            "was not shown to lie under that of the other groups. Patients within a group may "
            "simply be more alike, and so harder to tell apart."
        )

    def findings(self, code: str = "subgroup-differs") -> Iterator[Finding]:
        if self._differing:
            column, advice = (
                self.numbers.grouping.column,
                "The overall figures do not hold for these patients.",
            )
            yield Finding(code, (column,), f"By {column}, {self._differing}.", advice)


class SitesReport(Part[Sites]):
    @property
    def groups(self) -> GroupsReport:
        return GroupsReport(self.numbers, labels=self.labels)

    @property
    def headline(self) -> str:
        return on_sites(self.numbers.cohort.schema.outcome, self.numbers.summary)

    @property
    def verdict(self) -> str:
        return f"{self.headline} {self.groups.verdict}"

    def findings(self) -> Iterator[Finding]:
        column, fell = self.numbers.grouping.column, self.numbers.fell
        advice = "Expect the lower figure at a new site." if fell else ""
        yield Finding(
            "site-validation", (column,), self.headline, advice, "warning" if fell else "note"
        )
        yield from self.groups.findings("site-differs")

    def summary(self) -> dict[str, Any]:
        pooled = self.numbers.pooled
        return {
            "sites": self.groups.frame(),
            "pooled": pooled and vars(pooled),
            "verdict": self.verdict,
        }

    @property
    def section(self) -> Section:
        found, outcome = self.numbers, self.numbers.cohort.schema.outcome
        lines, frame = self.groups.drawn, self.groups.frame()
        blocks: list[Block] = [Text(self.groups.verdict)]
        name = outcome.primary.title
        if pooled := found.pooled:
            row = {outcome.primary.name: pooled.value, "low": pooled.low, "high": pooled.high}
            last = pd.DataFrame([{"group": "Pooled", **row, "reading": "pooled", "worse": []}])
            lines = pd.concat([lines, last], ignore_index=True)
            spread = (
                f"Of the spread in {name} between sites, {pooled.i2:.0%} is beyond chance (I²)."
            )
            if pooled.next_high - pooled.next_low > UNTOLD:
                spread += " They are too few, or too unlike, to say what a new site would see."
            elif pooled.next_low < pooled.next_high:
                spread += f" A new site could see anything from {figure(pooled.next_low)} to "
                spread += f"{figure(pooled.next_high)} (95% prediction interval)."
            blocks.append(Text(spread))
        drawing = Figure(
            "sites",
            "Each site, scored by a model that never saw it",
            f"{_how_to_read(frame, outcome, f'{name} with the sites mixed')} The pooled {name} "
            "comes from a random-effects meta-analysis.",
            partial(plots.forest, lines, outcome, found.expected.value),
        )
        tables = _tables("sites", frame, frame.group, found)
        return Section(
            "sites",
            "At each site",
            self.headline,
            [*blocks, drawing, *tables],
            rest="Each site in figures",
        )


def subgroups_frame(reports: Sequence[GroupsReport]) -> pd.DataFrame:
    return pd.concat([each.frame() for each in reports] or [pd.DataFrame()], ignore_index=True)


def subgroups_section(reports: Sequence[GroupsReport], overall: float) -> Section:
    frame, outcome = subgroups_frame(reports), reports[0].numbers.cohort.schema.outcome
    titles = frame.column.map({each.numbers.grouping.column: each.title for each in reports})
    lines = pd.concat([each.drawn for each in reports], ignore_index=True)
    lines, name = lines.assign(group=titles + ": " + frame.group), outcome.primary.title
    drawing = Figure(
        "subgroups",
        "The model within each group",
        f"{_how_to_read(frame, outcome, f'overall {name}')} Within bands of a strong predictor the "
        f"{name} is bound to be lower than overall.",
        partial(plots.forest, lines, outcome, overall),
    )
    blocks = _tables("subgroups", frame, lines.group, reports[0].numbers)
    if frame[outcome.primary.name].notna().any():
        blocks.insert(0, drawing)
    return Section(
        "subgroups",
        "For whom",
        paragraph(*(each.verdict for each in reports)),
        blocks,
        rest="Each group in figures",
    )


def _how_to_read(data: pd.DataFrame, outcome: Outcome, overall: str) -> str:
    if data.intercept.isna().all():
        return f"Lines are 95% intervals. The dashes are the {overall}."
    return (
        f"Lines are 95% intervals. The dashes are the {overall}, and perfect calibration; an "
        f"intercept below 0 means that the {predictions(outcome)} are too high. A line can miss "
        "them by chance among so many, or by a fault that all groups share, and is then not marked."
    )


def _tables(name: str, data: pd.DataFrame, labels: pd.Series, like: Groups) -> list[Block]:
    small, outcome = data.reading == TOO_SMALL, like.cohort.schema.outcome
    marked = data.index[~small & (data.reading != "")].tolist()
    head = {"Group": labels.where(~small, labels + " †")}
    for count in data.columns.intersection(["patients", "events"]):
        head[count.title()] = ["hidden" if pd.isna(n) else Number(n, ",.0f") for n in data[count]]

    def shown(measures: Sequence[str]) -> pd.DataFrame:
        cells = {}
        for each in measures:
            prefix = "" if each == outcome.primary.name else f"{each}_"
            spec = ".2f" if not prefix else wording(outcome).decimals.get(each, ".2f")
            found = intervals(data, each, prefix, spec)
            cells[outcome.measures[each].title] = ["" if pd.isna(n.value) else n for n in found]
        return pd.DataFrame(head | cells)

    too_small = "† Too small to tell: " + (
        f"fewer than {TO_TELL} patients are known to have some outcome. With fewer than five there "
        "are no figures."
        if like.event is not None
        else f"fewer than {TO_TELL} patients lie on one side of every cut between the levels."
        if outcome.decides
        else f"fewer than {2 * TO_TELL} patients."
    )
    caption = paragraph(
        "Brackets hold 95% intervals.",
        "Marked groups fare worse." if marked else "",
        too_small if small.any() else "",
    )
    if outcome.event:
        caption += f" Events are {outcome.event.subject}."
    elif like.event is not None:
        caption += (
            f" Events are {outcome.title} = {outcome.labels[like.event]}, the rarest outcome. The "
            "intercept is that of the outcome furthest off; the rest are means over the outcomes."
        )

    def known(*names: str) -> list[str]:
        """A score that only ranks has the primary measure alone."""
        first, *rest = outcome.having(*names)
        return [first, *(each for each in rest if data[each].notna().any())]

    blocks: list[Block] = [
        Table(name, caption, data, shown(known("rmse", "intercept", "slope")), marked)
    ]
    for suffix, (title, names) in FURTHER.items():
        if measures := known(*names)[1:]:
            own = data.filter(regex=f"^(column|group|{'|'.join(measures)})")
            table = Table(f"{name}-{suffix}", "With 95% intervals.", own, shown(measures))
            blocks.append(Folded(title, [table]))
    return blocks
