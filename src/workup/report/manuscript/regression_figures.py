"""The predictors and the nomogram, each with the regression's own performance at its foot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from workup.core.words import capital, paragraph
from workup.report.blocks import Block, Figure, unfolded
from workup.report.card import scheme_in_words
from workup.report.journal import BRACKETS, glossary
from workup.report.kinds import wording
from workup.report.learners import method
from workup.report.manuscript.settings import quoted, size
from workup.report.plots.sheet import within_page
from workup.report.regression.section import RegressionReport
from workup.studies.regression.effects import MOST_CURVES


def of_regression(regression: RegressionReport) -> list[Figure]:
    note = _performance(regression)
    closing = paragraph(
        note,
        "" if regression.is_saved else "This regression is not the final model.",
        BRACKETS,
        glossary(wording(regression.model.schema.outcome).journal.terms, note),
    )
    figures = (*_predictors(regression, note), *_nomograms(regression, note))
    return [replace(each, caption=paragraph(each.caption, closing)) for each in figures]


def _performance(regression: RegressionReport) -> str:
    found, model = regression.evidence.comparison, regression.model
    elsewhere = (
        f"{capital(kind)} validation: {quoted(own.numbers.scores)}."
        for kind, own in regression.evidence.elsewhere.items()
        if own.numbers.is_independent
    )
    doubtful = model.schema.labels.listing(model.card.condition)
    return paragraph(
        f"{method(found.chosen.learner)}, fitted to {size(found.choice.cohort)}. Internal "
        f"validation ({scheme_in_words(found.choice.resampling.scheme)}): {quoted(found.saved)}.",
        "" if found.shows_signal else "That was not shown to be better than chance.",
        *elsewhere,
        doubtful and f"This assumes that {doubtful} can be known at the time of prediction.",
    )


def _figures(blocks: Sequence[Block]) -> list[Figure]:
    return [block for block in unfolded(blocks) if isinstance(block, Figure)]


def _predictors(regression: RegressionReport, note: str) -> Iterator[Figure]:
    outcome, effects = regression.model.schema.outcome, regression.evidence.odds_ratios
    words, subject = wording(outcome).regression, wording(outcome).journal.subject(outcome)
    for figure in _figures(effects.blocks):
        is_single = effects.frame.outcome.nunique() == 1
        text = paragraph(
            f"Adjusted {words.effect}s in the model for {subject}, across the values of each "
            "predictor. Each is against a typical patient’s value, with the other predictors held "
            "fixed.",
            "The vertical scale is logarithmic." if words.is_ratio else "",
            f"Shown are the {MOST_CURVES} predictors on which the model relies most."
            if effects.frame.predictor.nunique() > MOST_CURVES
            else "",
            "" if is_single else words.several,
            "Lines and points are the model’s; grey bands and bars are 95% confidence intervals "
            "from an unpenalised refit of the same terms, cut off where very wide."
            if is_single and effects.numbers.refits
            else "",
        )
        title = "Adjusted associations of the predictors with the outcome"
        yield Figure("predictors", title, text, partial(within_page, figure.draw, note))


def _nomograms(regression: RegressionReport, note: str) -> Iterator[Figure]:
    """One for each of the regression's scores, and the chart that joins two."""
    if not (nomogram := regression.nomogram):
        return
    outcome, count = regression.model.schema.outcome, len(regression.equation.coefficients)
    subject = wording(outcome).journal.subject(outcome)
    joined = "the chart of the two totals" if count == 2 else "the full equation"
    for figure in _figures(replace(nomogram, validation=note).blocks):
        title, opening = "Nomogram", f"Points-based form of the model for {subject}."
        if count > 1:
            title = figure.title
            opening = (
                f"The model for {subject} has {count} scores, each with its own nomogram; "
                f"{joined} turns them into risks."
            )
        draw = partial(within_page, figure.draw, note if figure.name == "nomogram-chart" else "")
        yield Figure(figure.name, title, paragraph(opening, figure.caption), draw)
