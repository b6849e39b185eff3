"""The table of odds ratios, hazard ratios or differences, and each predictor's curve."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd

from workup.core.labels import ColumnLabels
from workup.core.words import capital, counted
from workup.report.blocks import Block, Figure, Folded, Part, Table, Text
from workup.report.cells import Cell, Number, intervals
from workup.report.kinds import wording
from workup.report.regression import plots
from workup.report.regression.words import RegressionWords
from workup.studies.regression.contrasts import Contrast
from workup.studies.regression.effects import IMPUTATIONS, MOST_PREDICTORS, Effects

EVENTS_A_TERM = 10
MOST_ROWS, UNFOLDED_ROWS = 240, 25
FIGURES = ["penalised", "unpenalised", "low", "high", "complete", "complete_low", "complete_high"]
REMARKS = {
    "separates": "none: separation",
    "repeats": "none: follows from other terms",
    "rare": "fewer than five patients",
}
_CHANGES = {"gap": "not measured", "doubling": "for each doubling", "rank": "for each step up"}


class EffectsReport(Part[Effects]):
    """`result.evidence.odds_ratios`."""

    @property
    def _words(self) -> RegressionWords:
        return wording(self.numbers.whole.schema.outcome).regression

    def _in_words(self, found: pd.DataFrame) -> pd.DataFrame:
        labels = self._words.scores(self.numbers.whole.schema.outcome)
        figures = {name: self._words.shown(found[name].to_numpy()) for name in FIGURES}
        found = found.assign(score=[labels[k] for k in found.score], **figures)
        return found.rename(columns={"score": "outcome"})

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each change of a predictor."""
        found, names = self._in_words(self.numbers.frame), self.numbers.whole.schema.labels
        changes = [
            _change(contrast, names)
            + (f", which moves {names.listing(moves)} too" if moves else "")
            for contrast, moves in zip(found.contrast, found.moves, strict=True)
        ]
        found = found.assign(contrast=changes, remark=found.remark.replace(REMARKS))
        return found.drop(columns="moves")

    @cached_property
    def _curves(self) -> pd.DataFrame:
        found = self._in_words(self.numbers.curves)
        found.insert(2, "value", [c.end for c in found.contrast])
        found.insert(3, "against", [c.start for c in found.contrast])
        return found[["outcome", "predictor", "value", "against", *FIGURES[:4]]]

    @property
    def blocks(self) -> list[Block]:
        notes: list[Block] = [Text(text, "note") for text in self._cautions()]
        if self.frame[FIGURES].isna().all(axis=None) and not self.frame.remark.any():
            return notes
        table, effect = [self._table(), *notes], self._words.effect
        caption = (
            f"Each line is the model’s {effect} against a typical patient’s value, with the other "
            "predictors held fixed."
        )
        if self.numbers.refits and self._curves.outcome.nunique() == 1:
            caption += " Grey is the 95% interval of the unpenalised refit."
        draw = partial(
            plots.curves, self._curves, self.numbers.cohort.schema, effect, self._words.is_ratio
        )
        return [
            *(
                table
                if len(self.frame) <= UNFOLDED_ROWS
                else [Folded(f"{capital(effect)}s", table)]
            ),
            Figure("predictor-curves", "What each predictor does", caption, draw),
            Table("predictor-curves", "Each predictor’s curve.", self._curves, on_page=False),
        ]

    def _table(self) -> Table:
        found, data, words = self.numbers, self.frame, self._words
        spec, blank = _three_figures, "" if found.refits else data.remark
        shown = pd.DataFrame(
            {"Predictor": found.whole.schema.titles(data.predictor), "Change": data.contrast}
        )
        if data.outcome.nunique() > 1:
            shown.insert(0, "Outcome", data.outcome)
        if data.penalised.notna().any():
            shown["In the model"] = _or([Number(v, spec) for v in data.penalised], blank)
        caption = f"{capital(words.effect)}s, each with the other predictors held fixed."
        if found.refits:
            refitted = _or(intervals(data, "unpenalised", spec=spec), data.remark)
            shown["Unpenalised refit (95% interval)"] = refitted
            why = "The model shrinks its own, so they have no valid interval: the"
            caption += (
                f" {why if found.is_shrunk else 'The model has no penalty. The'} intervals belong "
                f"to an unpenalised refit of the same terms {words.refit}."
            )
        if found.refits and found.gaps.any():
            caption += (
                f" For that, gaps were imputed {IMPUTATIONS} times, and the fits pooled by Rubin’s "
                "rules."
            )
        if complete := found.complete:
            heading = f"Complete cases, {counted(complete.patients, 'patient')}"
            shown[heading] = _or(intervals(data, "complete", "complete_", spec), "")
        return Table(words.table, f"{caption} None shows a cause.", data, shown.head(MOST_ROWS))

    def _cautions(self) -> Iterator[str]:
        found, effect = self.numbers, self._words.effect
        frame, whole, terms = found.frame, found.whole, counted(found.terms, "term")
        among = f"{terms} and {wording(whole.schema.outcome).of_outcome(whole).size}"
        if not len(frame):
            yield f"No predictor is left in the model, so there is no {effect}."
            return
        if len(found.cohort.schema.columns) > MOST_PREDICTORS:
            yield f"These are the {MOST_PREDICTORS} predictors on which the model relies most."
        if not found.refits:
            lacking = "intervals" if frame.penalised.notna().any() else f"{effect}s"
            yield f"With {among}, no unpenalised refit was made, so there are no {lacking}."
            return
        if none_exists := frame.unpenalised.isna().all():
            yield "The predictors separate the outcomes completely: no refit or interval exists."
        elif (frame.remark == "separates").any():
            yield (
                "Separation: some terms, alone or together, pick out patients who all had the same "
                f"outcome. They have no finite {effect} without a penalty."
            )
        if (frame.remark == "repeats").any():
            yield "A term that follows from others cannot change alone, and those carry its effect."
        if found.gaps.any() and not found.complete:
            yield "Too few patients have every value for a fit to the complete cases."
        is_small = found.events < EVENTS_A_TERM * found.terms
        if is_small and self._words.is_ratio and not none_exists:
            yield f"With {among}, the refit exaggerates its {effect}s."
        if whole.patients < len(whole):
            yield "The intervals allow for patients with several rows (cluster-robust errors)."
        if frame.predictor.nunique() < len(whole.schema.columns):
            yield "The predictors were chosen on these patients, which the intervals ignore."
        if len(found.equation.regression.basis.pairs):
            how = "the ratio of" if self._words.is_ratio else "the difference between"
            yield (
                f"A predictor in an interaction has no single {effect}: its rows say where each "
                f"holds, and an interaction’s row is {how} two of them. Its curve is at the "
                "other’s typical value."
            )
            if found.gaps.any():
                yield "Gaps were imputed without the interactions, which weakens those a little."
        if frame.score.nunique() > 1:
            yield self._words.several


def _change(contrast: Contrast, names: ColumnLabels) -> str:
    if not (where := contrast.where):
        return _step(contrast)
    other = names[where.column.name]
    if contrast.is_interaction:
        return f"interaction: {_step(contrast)} × {other}, {_step(where)}"
    return f"{_step(contrast)}, where {other} is {where.column.show(where.end)}"


def _step(contrast: Contrast) -> str:
    column = contrast.column
    if contrast.kind == "values":
        return f"{column.show(contrast.end)} against {column.show(contrast.start)}"
    step = np.format_float_positional(contrast.end - contrast.start, 3, fractional=False, trim="-")
    more = "days later" if column.is_date else "more"
    return _CHANGES.get(contrast.kind, f"for each {step} {more}")


def _or(figures: list[Number], remarks: pd.Series | str) -> list[Cell]:
    pairs = zip(figures, np.broadcast_to(remarks, len(figures)), strict=True)
    return [str(remark) if np.isnan(figure.value) else figure for figure, remark in pairs]


def _three_figures(value: float) -> str:
    return (f"{value:,.0f}" if 99.95 <= abs(value) < 1e6 else f"{value:#.3g}").replace("-", "−")
