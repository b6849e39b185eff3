"""The model at each site, and in each subgroup."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from workup.core.findings import Finding
from workup.core.words import listing, paragraph
from workup.report.blocks import Block, Figure, Folded, Part, Section, Table, Text
from workup.report.card import on_sites
from workup.report.cells import Number, intervals
from workup.report.plots import evidence as plots
from workup.studies.validation.groups import TO_TELL, Groups, Sites

TOO_SMALL = "too small to tell"
UNTOLD = 0.9
"""A prediction interval for a new site that is wider than this says nothing."""


class GroupsReport(Part[Groups]):
    def frame(self) -> pd.DataFrame:
        codes = range(len(self.numbers.grouping.labels))
        readings = [self._faults(c) if c in self.numbers.shortfalls else TOO_SMALL for c in codes]
        return self.numbers.frame().assign(reading=readings)

    @property
    def title(self) -> str:
        """Of the column that makes the groups. Bands of a predictor need its unit."""
        column, schema = self.numbers.grouping.column, self.numbers.cohort.schema
        return schema.titles([column])[0] if column in schema.names else self.labels[column]

    def _faults(self, code: int) -> str:
        found, shortfall, said = self.numbers, self.numbers.shortfalls[code], []
        outcome = found.cohort.schema.outcome
        if shortfall.others is not None:
            figures = f"{found.within[code].primary.value:.2f} against {shortfall.others:.2f}"
            said.append(f"a lower {outcome.primary.title} ({figures} in the others)")
        for way, views in shortfall.offsets.items():
            which = f" ({outcome.title} = {listing(view.label for view in views)})"
            said.append(f"risks that are too {way}{which if len(outcome.views) > 1 else ''}")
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
        grouping, told = self.numbers.grouping, self.numbers.shortfalls
        if not told:
            return f"By {self.title}, every group has too few patients of one outcome to tell."
        text = f"By {self.title}, {self._differing or 'no group was shown to fare worse'}."
        small = listing(label for code, label in enumerate(grouping.labels) if code not in told)
        return paragraph(text, small and f"Too few patients of one outcome to tell: {small}.")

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
        lines = frame = self.groups.frame()
        blocks: list[Block] = [Text(self.groups.verdict)]
        name = outcome.primary.title
        if pooled := found.pooled:
            row = {outcome.primary.name: pooled.value, "low": pooled.low, "high": pooled.high}
            last = pd.DataFrame([{"group": "Pooled", **row, "reading": "pooled"}])
            lines = pd.concat([frame, last], ignore_index=True)
            spread = (
                f"Of the spread in {name} between sites, {pooled.i2:.0%} is beyond chance (I²)."
            )
            if pooled.next_high - pooled.next_low > UNTOLD:
                spread += " They are too few, or too unlike, to say what a new site would see."
            elif pooled.next_low < pooled.next_high:
                spread += f" A new site could see anything from {pooled.next_low:.2f} to "
                spread += f"{pooled.next_high:.2f} (95% prediction interval)."
            blocks.append(Text(spread))
        drawing = Figure(
            "sites",
            "Each site, scored by a model that never saw it",
            f"Lines are 95% intervals. The dashes are the {name} with the sites mixed, and perfect "
            "calibration; an intercept below 0 means that the risks are too high. The pooled "
            f"{name} comes from a random-effects meta-analysis.",
            partial(plots.forest, lines, outcome, found.expected.value),
        )
        tables = _tables("sites", frame, frame.group, found)
        return Section("sites", "At each site", self.headline, [*blocks, drawing, *tables])


def subgroups_frame(reports: Sequence[GroupsReport]) -> pd.DataFrame:
    return pd.concat([each.frame() for each in reports] or [pd.DataFrame()], ignore_index=True)


def subgroups_section(reports: Sequence[GroupsReport], overall: float) -> Section:
    frame, outcome = subgroups_frame(reports), reports[0].numbers.cohort.schema.outcome
    titles = frame.column.map({each.numbers.grouping.column: each.title for each in reports})
    lines, name = frame.assign(group=titles + ": " + frame.group), outcome.primary.title
    drawing = Figure(
        "subgroups",
        "The model within each group",
        f"Lines are 95% intervals. The dashes are the overall {name}, and perfect calibration; an "
        "intercept below 0 means that the risks are too high. Within bands of a strong "
        f"predictor the {name} is bound to be lower than overall.",
        partial(plots.forest, lines, outcome, overall),
    )
    blocks = _tables("subgroups", frame, lines.group, reports[0].numbers)
    if frame[outcome.primary.name].notna().any():
        blocks.insert(0, drawing)
    return Section("subgroups", "For whom", paragraph(*(each.verdict for each in reports)), blocks)


def _tables(name: str, data: pd.DataFrame, labels: pd.Series, like: Groups) -> list[Block]:
    small, outcome = data.reading == TOO_SMALL, like.cohort.schema.outcome
    marked = data.index[~small & (data.reading != "")].tolist()
    head = {"Group": labels.where(~small, labels + " †")}
    for count in ("patients", "events"):
        head[count.title()] = ["hidden" if pd.isna(n) else Number(n, ",.0f") for n in data[count]]

    def shown(measures: Sequence[str]) -> pd.DataFrame:
        cells = {}
        for each in measures:
            found = intervals(data, each, "" if each == outcome.primary.name else f"{each}_")
            cells[outcome.measures[each].title] = ["" if pd.isna(n.value) else n for n in found]
        return pd.DataFrame(head | cells)

    caption = (
        f"Marked groups fare worse. † Too small to tell: fewer than {TO_TELL} patients have some "
        "outcome. With fewer than five there are no figures."
    )
    if len(outcome.views) > 1:
        caption += (
            f" Events are {outcome.title} = {outcome.labels[like.event]}, the rarest outcome. The "
            "intercept is that of the outcome furthest off; the rest are means over the outcomes."
        )
    blocks: list[Block] = [
        Table(name, caption, data, shown(outcome.having("intercept", "slope")), marked)
    ]
    if decisions := outcome.having("sensitivity", "specificity")[1:]:
        own = data.filter(regex="^(column|group|sensitivity|specificity)")
        table = Table(f"{name}-decisions", "With 95% intervals.", own, shown(decisions))
        blocks.append(Folded("Its decisions in each group", [table]))
    return blocks
