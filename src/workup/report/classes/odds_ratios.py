"""The logistic model's section: its odds ratios, then its equation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from workup.core.protocols import Fitted
from workup.core.words import counted
from workup.dataset.result import Dataset
from workup.outcomes.classes.equation import equation
from workup.outcomes.classes.odds_ratios import Contrast, OddsRatios
from workup.report.blocks import Block, Folded, Table, Text
from workup.report.cells import Number, intervals
from workup.report.classes.equation import MOST_TERMS, written_out
from workup.report.wording import RegressionReport

EVENTS_A_TERM = 10
REMARKS = {
    "separates": "none: separation",
    "repeats": "none: follows from other terms",
    "rare": "fewer than five patients",
}
_CHANGES = {"gap": "not measured", "doubling": "for each doubling", "rank": "for each step up"}


def regression(model: Fitted, dataset: Dataset, prevalence: float | None) -> RegressionReport:
    ratios = OddsRatios(
        equation(model, dataset.cohort, dataset.profile, prevalence), dataset.cohort
    )
    data = ratios.frame
    data = data.assign(contrast=data.contrast.map(_change), remark=data.remark.replace(REMARKS))
    odds: list[Block] = [_table(ratios, data), *(Text(text, "note") for text in _cautions(ratios))]
    blocks: list[Block] = odds if len(data) <= 25 else [Folded("Odds ratios", odds)]
    whole = Folded("The full equation", list(written_out(ratios.equation)))
    return RegressionReport("logistic", [*blocks, whole], data)


def _change(contrast: Contrast) -> str:
    column = contrast.column
    if contrast.kind == "level":
        return " against ".join(map(column.show, contrast.levels))
    step = np.format_float_positional(contrast.step, 12, trim="-")
    return _CHANGES.get(
        contrast.kind, f"for each {step} {'days later' if column.is_date else 'more'}"
    )


def _table(ratios: OddsRatios, data: pd.DataFrame) -> Table:
    titles = ratios.whole.schema.titles(data.predictor)
    shown = pd.DataFrame({"Predictor": titles, "Change": data.contrast})
    if ratios.whole.schema.outcome.event:
        shown["In the model"] = [
            "" if np.isnan(v) else Number(v, "{:#.3g}".format) for v in data.penalised
        ]
    else:
        shown.insert(0, "Outcome", data.outcome)
    if ratios.is_refitted:
        refitted = zip(data.remark, intervals(data, "unpenalised", spec="#.3g"), strict=True)
        shown["Unpenalised refit (95% interval)"] = [remark or ratio for remark, ratio in refitted]
    caption = (
        "Odds ratios, each with the other predictors held fixed. The model shrinks its own towards "
        "1, so they have no valid interval: the intervals belong to an unpenalised refit of the "
        "same terms. Gaps were filled once, so they are a little too narrow. None shows a cause."
    )
    return Table("odds-ratios", caption, data, shown.head(3 * MOST_TERMS))


def _cautions(ratios: OddsRatios) -> Iterator[str]:
    terms, whole = counted(len(ratios.contrasts), "term"), ratios.whole
    among = f"{terms} and {counted(ratios.events, 'patient')} with the rarest outcome"
    if not ratios.is_refitted:
        yield f"With {among}, no unpenalised refit was made, so there are no intervals."
        return
    separating = ratios.frame.remark == "separates"
    if none_exists := ratios.frame.unpenalised.isna().all():
        yield "The predictors separate the outcomes completely: no refit or interval exists."
    elif separating.any():
        yield (
            "Separation: some terms, alone or together, pick out patients who all had the same "
            "outcome. They have no finite odds ratio without a penalty."
        )
    if (ratios.frame.remark == "repeats").any():
        yield "A term that follows from others is not refitted, and those carry its effect."
    if not none_exists and ratios.events < EVENTS_A_TERM * len(ratios.contrasts):
        yield f"With {among}, the refit exaggerates its odds ratios."
    if whole.patients < len(whole):
        yield "The intervals allow for patients with several rows (cluster-robust errors)."
    if len(ratios.equation.schema.columns) < len(whole.schema.columns):
        yield "The predictors were screened on these patients, which the intervals ignore."
    if not whole.schema.outcome.event:
        yield "The refit sets each outcome against all the others."
