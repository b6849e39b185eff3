"""The supplement: blocks of the report, under titles that stand alone."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from workup.core.outcome import Outcome
from workup.core.words import paragraph
from workup.report.blocks import (
    Block,
    Figure,
    Folded,
    Heading,
    Points,
    Section,
    Table,
    Text,
    unfolded,
)
from workup.report.cells import Number
from workup.report.manuscript.document import Document, Element, Passage
from workup.report.manuscript.performance import abbreviations
from workup.report.manuscript.prose import InPrint

SECTIONS = {
    "paper": "Models and software",
    "cohort": "Participants",
    "size": "Sample size and stability",
    "models": "All models",
    "performance": "Internal validation",
    "external": "External validation",
    "temporal": "Temporal validation",
    "assessment": "Performance",
    "update": "Model updating",
    "sites": "Internal-external cross-validation",
    "subgroups": "Subgroups",
    "baseline": "Comparison with existing scores",
    "stress": "Robustness to errors in the data",
    "synthetic": "Synthetic data",
    "explanations": "Explanations of the final model",
    "equation": "The regression model",
}
"""By the names of the report's sections, in the supplement's order."""
WITH_LEAD = ("size", "stress", "synthetic", "explanations")
"""The leads of the others would only repeat the manuscript."""
_VALIDATION = "(?:external|temporal|assessment)"
_WHERE = f"(?:{_VALIDATION}-)?"
TABLES = {
    "characteristics": "Characteristics of the participants",
    "missing": "Missing values of each predictor",
    "columns-left-out": "Variables that were not candidate predictors",
    "sample-size": "Sample size required for each aim",
    "settings": "Settings of the models, with their names in the software",
    "models": "Main measures of performance of every model",
    "models-ranking": "Discrimination of every model",
    "models-calibration": "Calibration of every model",
    "models-decisions": "Sensitivity, specificity and predictive values of every model",
    "models-agreement": "Agreement of every model’s decisions with the outcomes",
    "models-intervals": "Prediction intervals and mean error of every model",
    "models-(?!fit).*": "Further measures of performance of every model",
    f"saved-model|{_VALIDATION}": "All measures of performance {where}",
    f"{_WHERE}by-(outcome|level)": "Performance for each outcome category {where}",
    f"{_WHERE}horizons": "Performance at each prediction horizon {where}",
    "cut-offs": "Sensitivity, specificity and predictive values by cut-off",
    ".*-shift": "Predictors {where}, compared with the development data",
    ".*-flow": "Records read, excluded and scored {where}",
    "sites": "Performance at each site, by a model developed at the others",
    "subgroups": "Performance in subgroups",
    "(sites|subgroups)-calibration": "Calibration {where}",
    "(sites|subgroups)-decisions": "Sensitivity and specificity {where}",
    r"baseline(-\d+)?": "The final model against a refitted existing score",
    "baseline.*-supplied": "The final model against an existing score as supplied",
    "stress-tolerances": "Errors in the data that the final model tolerated",
    "stress-ranking": "Performance of each model on corrupted data",
    "synthetic": "Performance after training with synthetic data",
    "synthetic-fidelity": "Resemblance of synthetic to real data",
    "synthetic-privacy": "Disclosure risk of synthetic data",
    "importance": "Importance of each predictor in the final model",
    "interactions": "Strongest interactions in the final model",
    "(odds|hazard)-ratios|differences": "Adjusted associations in the regression model",
    "proportional-.*": "Check of the regression model’s assumption of proportionality",
    "model-sizes": "Performance of the regression by number of predictors",
    "equation": "Coefficients of the regression model",
    "score-points": "Points score",
    "score-totals": "Prediction for each total of the points score",
    "score-cost": "The points score against the full regression model",
    "versions": "Software, random seed and checksum of the data",
}
FIGURES = {
    "stability": "Learning curve and instability of the final model",
    "models": "Performance of every model, and its difference from the final model",
    f"{_WHERE}confusion": "Decisions against observed outcomes {where}",
    f"{_WHERE}[a-z]+-over-time": "Discrimination over time {where}",
    "update-calibration": "Calibration of the updated model",
    "sites": "Performance at each site, by a model developed at the others",
    "subgroups": "Performance in subgroups",
    "baseline.*-curves": "Discrimination and net benefit of the final model and existing scores",
    "stress-columns": "Change in performance when one predictor is missing or wrong",
    "stress-{primary}": "Performance by the amount of error in the data",
    "synthetic-changes": "Change in performance after training with synthetic data",
    "importance": "Importance of each predictor in the final model",
    r"shapley-summary(-\d+)?": "Shapley values of the final model",
    "model-sizes": "Performance and choice of predictors by their number",
}
"""Both by a pattern for the name. Any other block is in the manuscript, or the report alone."""
FEW_WORDS = 8
NOTES = {
    "equation": "Every term is given in full precision in tables/equation.csv.",
    "missing": "A count is hidden where it would give away fewer than five patients.",
}
LEGENDS = dict.fromkeys(("models", "stress-{primary}"), "“Saved” marks the final model.")
PLACES = {
    "performance": "at internal validation",
    "external": "at external validation",
    "temporal": "at temporal validation",
    "sites": "at each site",
    "subgroups": "in subgroups",
}


class Supplement:
    def __init__(self, outcome: Outcome, in_print: InPrint, shown: Collection[str]) -> None:
        """`shown` names the tables that the manuscript has."""
        self._outcome, self._in_print, self._shown = outcome, in_print, shown

    def document(self, title: str, sections: Sequence[Section], checklist: Table) -> Document:
        by_name, body = {section.name: section for section in sections}, list[Element]()
        for name, heading in SECTIONS.items():
            if name in by_name and (blocks := self._section(by_name[name])):
                body += [Passage((heading,), "Heading 1"), *blocks]
        body += [Passage(("Reporting guideline",), "Heading 1"), checklist]
        used = (self._ours(each) for each in body if isinstance(each, Table | Figure))
        key = f"Abbreviations: {abbreviations(self._outcome, used)}"
        front = [Passage(("Supplementary material",), "Title"), Passage((title,)), Passage((key,))]
        return Document([*front, *body], prefix="S")

    def _ours(self, block: Table | Figure) -> str:
        heads = block.grid.head if isinstance(block, Table) else []
        return paragraph(self._outcome.primary.title, block.caption, *heads)

    def _section(self, section: Section) -> list[Block]:
        where = PLACES.get(section.name, "")
        blocks = [each for group in _groups(section.blocks) for each in self._kept(group, where)]
        if section.name != "equation":  # Its headings alone would do in print.
            blocks = [block for block in blocks if not isinstance(block, Heading)]
        lead = self._in_print(section.lead) if section.name in WITH_LEAD else ""
        return [Text(lead), *blocks] if blocks else []

    def _kept(self, group: Sequence[Block], where: str) -> list[Block]:
        """Text stays only beside a table, a figure or an equation that does."""
        kept = list(filter(None, (self._printed(block, where) for block in group)))
        shows = (isinstance(b, Table | Figure) or getattr(b, "tone", "") == "code" for b in kept)
        return kept if any(shows) else []

    def _printed(self, block: Block, where: str) -> Block | None:
        match block:
            case Text(text, tone) if tone != "code":
                return Text(self._in_print(text))
            case Points(items):
                return Points(list(filter(None, map(self._in_print, items))))
            case Table() | Figure():
                return self._titled(block, where)
        return block

    def _titled(self, block: Table | Figure, where: str) -> Table | Figure | None:
        if not (title := title_in_print(block, self._outcome)):
            return None
        title = title.format(where=where).replace(" ,", ",").strip()
        if isinstance(block, Table):
            note = NOTES.get(block.name, "")
            is_wanted = block.on_page and block.name not in self._shown
            return self._in_print.table(_unrepeated(block), title, note) if is_wanted else None
        legend = LEGENDS.get(_listed_as(block, self._outcome), "")
        return replace(block, title=title, caption=paragraph(self._in_print(block.caption), legend))


def title_in_print(block: Table | Figure, outcome: Outcome) -> str:
    """Empty for a block that the supplement leaves out."""
    titles, name = TABLES if isinstance(block, Table) else FIGURES, _listed_as(block, outcome)
    return next((own for pattern, own in titles.items() if re.fullmatch(pattern, name)), "")


def _listed_as(block: Table | Figure, outcome: Outcome) -> str:
    return block.name.replace(f"stress-{outcome.primary.name}", "stress-{primary}")


def _unrepeated(table: Table) -> Table:
    """A caption of a few words only repeats its title."""
    if len(table.caption.split()) > FEW_WORDS:
        return table
    grid = table.grid
    cells = (cell for row in grid.rows for cell in row if isinstance(cell, Number))
    is_untold = any(len(cell.beside) == 2 for cell in cells) and "95%" not in "".join(grid.head)
    return replace(table, caption="Brackets hold 95% confidence intervals." if is_untold else "")


def _groups(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """The blocks under each heading. A fold with text of its own counts as one."""
    group: list[Block] = []
    for block in blocks:
        if isinstance(block, Heading):
            yield group
            group = [block]
        elif isinstance(block, Folded) and any(isinstance(b, Text) for b in block.blocks):
            yield group
            group = []
            yield from _groups([Heading(block.title), *block.blocks])
        else:
            group += unfolded([block])
    yield group
