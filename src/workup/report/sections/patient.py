"""A page on one patient. It holds their values, so it is no part of the shared report."""

import pandas as pd

from workup.core.words import points
from workup.predictor.explanation import NOT_CAUSES, Explanation
from workup.report.blocks import Block, Figure, Folded, Section, Table
from workup.report.cover import Cover
from workup.report.page import lay_out


def page(found: Explanation) -> str:
    """Both methods, whichever was asked for, and the what-if curves."""
    curves = Figure(
        "what-if",
        "The risk as one value changes",
        "Some of these combinations may never occur in a real patient.",
        found.plot_what_if,
    )
    sections = [
        _method(found.by("shap"), "Shapley values", "From the average risk to this patient's"),
        Section("what-if", "What if", "The risk if one value were different.", [curves]),
        _method(found.by("lime"), "LIME", "The risk with each condition, less the risk without it"),
    ]
    sentences = [found.sentence, found.warnings, found.comparison, NOT_CAUSES]
    cover = Cover(found.who, f"Why this risk of {found.subject}", list(filter(None, sentences)))
    return lay_out(cover, sections, alone=True).html


def _method(found: Explanation, title: str, what: str) -> Section:
    table = found.frame()
    shown = pd.DataFrame({"Predictor": table.condition, "Points": table.contribution.map(points)})
    blocks: list[Block] = [
        Figure(found.method, what, "Bars to the right raise the risk.", found.plot),
        Folded("Every predictor", [Table(found.method, "From the largest.", table, shown)]),
    ]
    return Section(found.method, title, found.quality, blocks)
