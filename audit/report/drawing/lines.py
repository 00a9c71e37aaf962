"""Lines and dots against two axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.core.chart import Lines, Range, Series
from audit.report.drawing.canvas import FAINT, INK, LOOKS, SMALL_FONT, WIDTH, blank, floats, label_column, label_row
from audit.report.drawing.labels import label_lines
from audit.report.drawing.text import fitted
from audit.report.drawing.ticks import name_ticks, number_ticks
from audit.stats.arrays import Array


def draw_lines(chart: Lines) -> Figure:
    """Draw each series, and name it beside its line."""
    figure, axes = blank(2.2, left=0.42, bottom=0.2 if chart.x_names else 0.36, right=0.18, top=0.26)
    xs = [value for series in chart.series for value in series.x]
    ys = [value for series in chart.series for value in (*series.y, *series.low, *series.high)]
    left, right = _limits(floats([*xs, *chart.marks.values()]), chart.x_range, 0.05 if chart.x_names else 0.01)
    axes.set_xlim(left, right)
    axes.set_ylim(_limits(floats(ys), chart.y_range, 0.03))
    _draw_ticks(axes, chart)
    figure.text(0.54, 0.025, fitted(chart.x_label, WIDTH), ha="center")
    figure.text(0.005, 0.958, fitted(chart.y_label, WIDTH))
    for label, x in chart.marks.items():
        axes.axvline(x, color=INK, linewidth=0.6, zorder=1)
        inside = min(max(x, left + 0.12 * (right - left)), right - 0.1 * (right - left))
        label_column(axes, inside, label, 1.01, va="bottom", size=SMALL_FONT)
    for series in chart.series:
        _plot(axes, series, markers=chart.markers and (series.look != "trivial" or bool(chart.x_names)))
    if chart.point:
        axes.plot(*floats(chart.point), "o", color="white", markeredgecolor=INK, markersize=5, clip_on=False)
    label_lines(axes, chart)
    return figure


def _limits(values: Array, given: Range, margin: float) -> tuple[float, float]:
    """Complete a range from the values, and widen it by a share of its length at either end."""
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = given
    low = float(known.min()) if low is None else low
    high = float(known.max()) if high is None else high
    pad = (high - low) * margin if high - low > abs(low) * 1e-9 else abs(low) * 0.05 or 0.5
    return low - pad, max(high, low) + pad


def _draw_ticks(axes: Axes, chart: Lines) -> None:
    y_ticks = number_ticks(*axes.get_ylim(), percent="y" in chart.percent)
    axes.hlines(list(y_ticks), *axes.get_xlim(), color=FAINT, linewidth=0.5, zorder=0)
    for y, label in y_ticks.items():
        label_row(axes, y, label)
    if chart.x_names:
        x_ticks = name_ticks(chart.x_names, 0.9 * WIDTH)
    else:
        x_ticks = number_ticks(*axes.get_xlim(), percent="x" in chart.percent)
    for x, label in x_ticks.items():
        label_column(axes, x, label, -0.04, va="top")


def _plot(axes: Axes, series: Series, *, markers: bool) -> None:
    x, y, (colour, dashes) = floats(series.x), floats(series.y), LOOKS[series.look]
    if series.sizes:
        axes.scatter(x, y, floats(series.sizes), colour, marker="s", linewidths=0)
        return
    if series.low:
        axes.vlines(x, floats(series.low), floats(series.high), color=colour, linewidth=0.7)
    axes.plot(x, y, color=colour, linestyle=dashes, linewidth=1.3, marker="o" if markers else "", markersize=2.5)
