"""The ROC, calibration and decision curves of a manuscript, for any outcome that has risks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workup.core.outcome import Outcome
from workup.core.words import paragraph
from workup.outcomes.classes import curves
from workup.outcomes.classes.smoothing import smooth_curve
from workup.report.blocks import Figure
from workup.report.classes import plots
from workup.report.journal import (
    JournalParts,
    Judged,
    Risk,
    Setting,
    allowances,
    caption,
    remarks,
)
from workup.report.manuscript.settings import quoted
from workup.report.plots.sheet import LegendEntry, Panel, sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS = 6
"""What a page holds."""
Names = Sequence[tuple[str, str]]
"""Each line's name, and its figures."""


@dataclass(frozen=True, eq=False)
class PanelLines:
    """What one panel shows: several models of one risk, or one `model` of several risks."""

    title: str
    whom: str
    risks: Sequence[tuple[str, Risk]]
    model: Judged | None = None

    @property
    def heading(self) -> list[LegendEntry]:
        return [LegendEntry(None, self.model.name, self.model.headline)] if self.model else []


def risk_figures(
    settings: Sequence[Setting], outcome: Outcome, parts: JournalParts, *, only_ranks: bool = False
) -> list[Figure]:
    every = [lines for setting in settings for lines in _lines(setting, parts)]
    if not every:
        return []
    subject, note = parts.subject(outcome), paragraph(parts.note(outcome), remarks(settings))
    said, quoting = (parts.terms, subject, note), paragraph(note, allowances(settings))
    roc = _roc(every, parts.terms, subject, quoting, outcome.primary.title)
    return [roc] if only_ranks else [roc, _calibration(every, *said), *_decisions(every, *said)]


def _lines(setting: Setting, parts: JournalParts) -> Iterator[PanelLines]:
    """A model of several risks meets an existing score on the risk that the score is for."""
    first, *others = setting.models
    title, whom, risks = setting.title, setting.whom, parts.risks(first.scores)
    if risks[1:] and not setting.is_subset:
        yield PanelLines(title, whom, [(r.label, r) for r in risks if not r.is_rare], first)
    if risks[1:] and not any(model.remark for model in others):
        return
    label = first.scores.views[0].subject if risks[1:] else risks[0].label if risks else None
    found = [(m.name, r) for m in setting.models for r in parts.risks(m.scores) if r.label == label]
    if found:
        yield PanelLines(f"Existing scores, for {label}" if risks[1:] else title, whom, found)


def _keys(handles: Sequence[object], names: Names) -> list[LegendEntry]:
    return [LegendEntry(handle, *name) for handle, name in zip(handles, names, strict=True)]


def _roc(
    every: Sequence[PanelLines], terms: Mapping[str, str], subject: str, note: str, measure: str
) -> Figure:
    each = []
    for lines in every:
        found = [curves.roc(*risk.as_classes) for _, risk in lines.risks]
        names = [(name, quoted(risk.measures)) for name, risk in lines.risks]
        each.append(Panel(lines.title, partial(_draw_roc, found, names, lines.heading)))
    text = caption(
        terms,
        f"Receiver operating characteristic curves for {subject}",
        [lines.whom for lines in every],
        note,
        "The diagonal is what chance gives.",
        legend=paragraph(measure, *(figures for _, figures in names)),
    )
    return Figure("roc", "Discrimination", text, partial(sheet, each))


def _draw_roc(
    found: Sequence[pd.DataFrame], names: Names, heading: list[LegendEntry], axes: "Axes"
) -> list[LegendEntry]:
    return [*heading, *_keys(plots.draw_roc(axes, found), names)]


def _calibration(
    every: Sequence[PanelLines], terms: Mapping[str, str], subject: str, note: str
) -> Figure:
    each = []
    for lines in every:
        risks = [risk for _, risk in lines.risks]
        full = risks if lines.model else risks[:1]
        names = [
            (name, f"slope {risk.measures['slope']}; O/E {risk.measures['observed_to_expected']}")
            for name, risk in lines.risks
        ]
        draw = partial(
            _draw_calibration,
            [curves.calibration(*risk.as_classes) for risk in full],
            [smooth_curve(*risk.as_classes) for risk in risks],
            list(map(_distribution, full)),
            names,
            [LegendEntry(None, lines.model.name)] if lines.model else [],
        )
        each.append(Panel(lines.title, draw, strip=0.5))
    by_outcome = "with the outcome (upwards) and without it (downwards), each as a share of its own"
    text = caption(
        terms,
        f"Observed against predicted risk of {subject}",
        [lines.whom for lines in every],
        note,
        "Lines are calibration curves (restricted cubic splines), and the diagonal is perfect "
        "calibration. Shaded areas are 95% confidence bands, and points are groups of equal size "
        "by predicted risk, with 95% confidence intervals.",
        "Where a legend has several models, the band, points and histogram are the first one’s."
        if any(lines.risks[1:] and not lines.model for lines in every)
        else "",
        "Outlines below a plot show the distribution of each predicted risk."
        if any(lines.model for lines in every)
        else "",
        f"Histograms show the predicted risks of patients {by_outcome} group."
        if not all(lines.model for lines in every)
        else "",
        "A calibration slope of 1 and an O/E of 1 are ideal.",
        legend="O/E",
    )
    return Figure("calibration", "Calibration", text, partial(sheet, each))


def _distribution(risk: Risk) -> pd.DataFrame:
    """With the share of `all` patients in each band."""
    scores, output = risk.as_classes
    bands = curves.risk_by_outcome(scores, output)
    rate = np.average(scores.cohort.y == output, weights=scores.weights[:, 0])
    return bands.assign(all=rate * bands.cases + (1 - rate) * bands.others)


def _draw_calibration(
    groups: Sequence[pd.DataFrame],
    smooth: Sequence[pd.DataFrame],
    bands: Sequence[pd.DataFrame],
    names: Names,
    heading: list[LegendEntry],
    axes: "Axes",
    strip: "Axes",
) -> list[LegendEntry]:
    handles = plots.draw_calibration(axes, groups, smooth)
    axes.set(xlabel="", ylabel="Observed risk")
    axes.tick_params(labelbottom=False)
    plots.draw_distribution(strip, bands)
    strip.set(xlim=axes.get_xlim(), xlabel="Predicted risk")
    return [*heading, *_keys(handles, names)]


def _decisions(
    every: Sequence[PanelLines], terms: Mapping[str, str], subject: str, note: str
) -> list[Figure]:
    """Each of several risks has a panel, since treating all differs between them."""
    apart: list[PanelLines] = []
    for lines in every:
        own = [lines]
        if model := lines.model:
            start = f"{lines.title}: " if every[1:] else ""
            own = [
                PanelLines(start + n, lines.whom, [(model.name, risk)]) for n, risk in lines.risks
            ]
        if all(risk.benefit for _, risk in lines.risks) and len(apart + own) <= MOST_PANELS:
            apart += own
    if not apart:
        return []
    each = []
    for lines in apart:
        found = [risk.benefit() for _, risk in lines.risks if risk.benefit]
        names = [(name, "") for name, _ in lines.risks]
        each.append(Panel(lines.title, partial(_draw_decisions, found, names)))
    text = caption(
        terms,
        f"Net benefit of treating by the predicted risk of {subject}",
        [lines.whom for lines in apart],
        note,
        "Net benefit is the share of true positives, less that of false positives weighted by the "
        "odds of the threshold. A model is useful at thresholds where its line lies above those "
        "of treating all and treating none. The shaded area is the 95% confidence band of the "
        f"{'first ' if any(lines.risks[1:] for lines in apart) else ''}model.",
    )
    return [Figure("decision-curve", "Decision curve analysis", text, partial(sheet, each))]


def _draw_decisions(found: Sequence[pd.DataFrame], names: Names, axes: "Axes") -> list[LegendEntry]:
    handles = plots.draw_decisions(axes, found, None)
    axes.set_xlabel("Threshold probability")
    return _keys(handles, [*names, ("Treat all", ""), ("Treat none", "")])
