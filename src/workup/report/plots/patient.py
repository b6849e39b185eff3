"""Why one patient has their prediction. The frames are those of an `Explanation`."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workup.core.schema import Column, Schema
from workup.core.words import capital, counted, percent
from workup.report.answer import RISK, PredictionScale
from workup.report.plots.style import BLUE, GREY, INK, ORANGE, panels, short, short_apart, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@styled
def waterfall(
    table: pd.DataFrame, base: float, subject: str, most: int = 10, scale: PredictionScale = RISK
) -> "Figure":
    """From the average at the top to the patient's at the bottom, a predictor at a time."""
    labels, values = _leading(table, most)
    ends = base + np.cumsum(values)
    starts, rows = ends - values, np.arange(len(values))
    figure, (axes,) = panels(height=1.3 + 0.25 * len(values))
    _bars(axes, labels, values, starts, scale)
    axes.vlines(ends[:-1], rows[:-1], rows[1:], color=GREY, linewidth=0.6, zorder=0)
    marks = ((-1, base, "Average"), (len(values), ends[-1], "This patient"))
    for (row, value, name), neighbour in zip(marks, (0, rows[-1]), strict=True):
        axes.plot([value, value], [row, neighbour], color=GREY, linewidth=0.6, zorder=0)
        axes.plot(value, row, "D", color=INK)
        _beside(axes, f"{name}: {scale.value(value)}", value, row, 1, fontweight="bold")
    low, high = min(base, ends.min()), max(base, ends.max())
    span = max(high - low, 20 * scale.least)
    axes.set(xlim=(low - 0.12 * span, high + 0.36 * span), ylim=(len(values) + 0.7, -1.7))
    title = capital(scale.of(short(subject, 36)))
    if scale.is_risk:
        axes.set_xticks([t for t in axes.get_xticks()[1:-1] if -1e-9 <= t <= 1 + 1e-9])
        axes.xaxis.set_major_formatter(as_percent)
    axes.set_xlabel(f"{title}; bars in {scale.unit}" if scale.is_risk else with_unit(title, scale))
    return figure


@styled
def local_weights(
    table: pd.DataFrame, subject: str, most: int = 10, scale: PredictionScale = RISK
) -> "Figure":
    """LIME's weights."""
    table = table.head(most)
    figure, (axes,) = panels(height=0.9 + 0.25 * len(table))
    _bars(axes, list(table.condition), table.contribution.to_numpy(), np.zeros(len(table)), scale)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.12, y=0.03)
    axes.invert_yaxis()
    if scale.is_risk:
        axes.xaxis.set_major_formatter(as_points)
    axes.set_xlabel(with_unit(f"Change in the {scale.of(short(subject, 40))}", scale))
    return figure


@styled
def what_if_curves(
    table: pd.DataFrame, schema: Schema, subject: str, scale: PredictionScale = RISK
) -> "Figure":
    """A panel for each predictor, with the patient's own value marked."""
    table = table.rename(columns={schema.outcome.quantity: "y"})
    curves = list(table.groupby("predictor", sort=False))
    figure, each = panels(len(curves), columns=3, height=2.2, sharey=True)
    titles = short_apart(schema.titles(name for name, _ in curves), 28)
    for axes, title, (name, curve) in zip(each, titles, curves, strict=True):
        column, known = schema.columns[schema.index(name)], curve.dropna(subset="value")
        axes.plot(known.value, known.y, "o" if column.is_category else "-", color=BLUE)
        own = curve[curve.own].iloc[0]
        if np.isnan(own.value):
            axes.axhline(own.y, color=ORANGE, linestyle="--", label="This patient: not measured")
            axes.legend()
        else:
            axes.plot(own.value, own.y, "D", color=ORANGE, markersize=6)
        value_axis(axes, title, column, known.value.to_numpy(), scale.is_risk)
    title = capital(scale.of(short(subject, 44 if len(each) > 3 else 24)))
    figure.supylabel(title if scale.is_risk else with_unit(title, scale), fontsize="medium")
    figure.supxlabel("The diamond is this patient; all else stays as it is", fontsize="medium")
    return figure


@styled
def risk_over_time(curve: pd.DataFrame, event: str, time_axis: str) -> "Figure":
    """One patient's, from the start of follow-up, with the risk by each horizon written out."""
    figure, (axes,) = panels(height=2.8)
    axes.plot([0, *curve.time], [0, *curve.risk], "o-", color=BLUE, markevery=slice(1, None))
    for point in curve[curve.horizon].itertuples():
        axes.plot(point.time, point.risk, "D", color=ORANGE, markersize=6)
        place = point.time, point.risk
        axes.annotate(percent(point.risk), place, (-3, 7), textcoords="offset points", ha="right")
    axes.set(xlim=(0, 1.03 * curve.time.max()), ylim=(0, max(1.15 * curve.risk.max(), 0.01)))
    axes.set_yticks([t for t in axes.get_yticks()[:-1] if t <= 1 + 1e-9])
    axes.yaxis.set_major_formatter(as_percent)
    axes.grid(axis="y")
    axes.set(xlabel=short(time_axis, 70), ylabel=f"Risk of {short(event, 30)}")
    return figure


def value_axis(
    axes: "Axes", title: str, column: Column, values: np.ndarray, is_risk: bool = True
) -> None:
    """Lay out a panel of predictions against one predictor's values."""
    axes.set_title(title)
    if is_risk:
        axes.yaxis.set_major_formatter(as_percent)
    axes.grid(axis="y")
    if column.is_category:
        labels = [short(column.show(value), 18) for value in values]
        is_crowded = len("  ".join(labels)) > 30
        axes.set_xticks(
            values, labels, rotation=35 * is_crowded, ha="right" if is_crowded else "center"
        )
        axes.margins(x=0.2)
    elif column.is_date:
        axes.set_xticks(np.quantile(values, [0.15, 0.85]))
        axes.xaxis.set_major_formatter(lambda value, _: column.show(value))
    else:
        axes.locator_params(axis="x", nbins=5, integer=column.decimals == 0)


def as_percent(value: float, _: object) -> str:
    return f"{as_points(value, _)}%"


def as_points(value: float, _: object) -> str:
    return f"{round(100 * value, 6) + 0:g}".replace("-", "−")


def with_unit(title: str, scale: PredictionScale) -> str:
    return f"{title} ({short(scale.unit, 20)})" if scale.unit else title


def _leading(table: pd.DataFrame, most: int) -> tuple[list[str], np.ndarray]:
    """The largest contributions, and the sum of the others."""
    labels, values = list(table.condition), table.contribution.to_numpy()
    if len(labels) <= most + 1:
        return labels, values
    others = counted(len(labels) - most, "other predictor")
    return [*labels[:most], others], np.append(values[:most], values[most:].sum())


def _bars(
    axes: "Axes", labels: list[str], values: np.ndarray, starts: np.ndarray, scale: PredictionScale
) -> None:
    rows = np.arange(len(values))
    axes.barh(rows, values, 0.62, left=starts, color=np.where(values > 0, ORANGE, BLUE))
    for row, (value, end) in enumerate(zip(values, starts + values, strict=True)):
        _beside(axes, scale.step(value), end, row, -1 if value < 0 else 1)
    axes.set_yticks(rows, short_apart(labels, 48))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _beside(
    axes: "Axes", text: str, x: float, y: float, side: int, fontweight: str = "normal"
) -> None:
    axes.annotate(
        text,
        (x, y),
        (5 * side, 0),
        textcoords="offset points",
        ha="left" if side > 0 else "right",
        va="center",
        fontweight=fontweight,
    )
