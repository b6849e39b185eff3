"""A model of a time to an event in the figures of a manuscript."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workup.core.measure import Scores
from workup.core.words import capital, listing
from workup.outcomes.time import curves
from workup.outcomes.time.horizon import as_classes
from workup.report.blocks import Figure
from workup.report.classes.journal import TERMS
from workup.report.journal import JournalParts, Judged, Risk, Setting, allowances, caption
from workup.report.plots.sheet import SMALL, LegendEntry, Panel, sheet
from workup.report.time import plots
from workup.report.time.performance import estimator, first_horizon, outcome_of, time_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TICKS = 6
"""At which a column has room for the numbers at risk."""


def _subject(outcome: Any) -> str:
    return f"{outcome.title} = {outcome.event.label} by {first_horizon(outcome)}"


def _risks(scores: Scores) -> list[Risk]:
    if not np.isfinite(scores.primary.value):  # Too few were followed as far as the horizon.
        return []
    benefit = partial(curves.decision_curve, scores)
    return [Risk(scores.views[0].subject, scores, (as_classes(scores), 1), benefit)]


def _note(outcome: Any) -> str:
    rival = ", and a competing event counts as no event" if outcome.competing else ""
    return f"All curves are at {first_horizon(outcome)} and allow for censoring{rival}."


def _risk_groups(settings: Sequence[Setting]) -> list[Figure]:
    """Once for each cohort: groups that differ by a few patients would single those out."""
    firsts: dict[int, Setting] = {}
    for setting in settings:
        firsts.setdefault(id(setting.models[0].scores.cohort), setting)
    if not (own := [each for each in firsts.values() if _risks(each.models[0].scores)]):
        return []
    outcome, each = outcome_of(own[0].models[0].scores), []
    for setting in own:
        risks, at_risk = setting.models[0].scores.once(curves.by_risk_group)
        times = at_risk.time.unique()
        shown = at_risk[at_risk.time.isin(times[:: -(-len(times) // MOST_TICKS)])]
        draw = partial(_draw, setting.models[0], risks, shown)
        each.append(Panel(setting.title, draw, 0.15 * (risks.group.nunique() + 1)))
    what = "cumulative incidence" if outcome.competing else "risk"
    rival = f", with {outcome.title} = {outcome.competing} as a competing event"
    text = caption(
        TERMS,
        f"Observed and predicted {what} of {outcome.title} = {outcome.event.label} over time, by "
        f"group of predicted risk at {first_horizon(outcome)}",
        [setting.whom for setting in own],
        "Groups are of about equal size, except where one with few events was joined to the next.",
        f"Solid lines are {estimator(outcome)} estimates{outcome.competing and rival}, with 95% "
        "confidence bands; they join points at least five events apart. Dotted lines and crosses "
        "are the mean predicted risk of each group. Vertical lines mark "
        f"{listing(map(outcome.followup.span, outcome.horizons))}. A dot replaces a number at risk "
        "that would single out fewer than five patients.",
        allowances(own),
        legend=outcome.primary.title,
    )
    title = f"Observed and predicted {what} over time"
    return [Figure("risk-groups", title, text, partial(sheet, each))]


def _draw(
    model: Judged, risks: pd.DataFrame, at_risk: pd.DataFrame, top: "Axes", table: "Axes"
) -> list[LegendEntry]:
    outcome = outcome_of(model.scores)
    lines = plots.draw_risk_groups(top, risks, at_risk, outcome.horizons, time_axis(outcome))
    top.set_ylabel("Cumulative incidence" if outcome.competing else "Cumulative risk")
    plots.draw_at_risk(table, at_risk, top.get_xlim(), SMALL)
    keys = [LegendEntry(line, capital(label)) for label, line in lines.items()]
    return [LegendEntry(None, model.name, model.headline), *keys]


PARTS = JournalParts(_subject, TERMS, _risks, _note, _risk_groups)
