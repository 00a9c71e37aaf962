"""Lines and dots against two axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from audit.core.chart import Lines, Series
from audit.report.drawing.canvas import FAINT, INK, LOOKS, blank, fitted, floats, label_column, label_row, text_width
from audit.report.drawing.labels import label_lines
from audit.stats.arrays import Array


def _tick(value: float, percent: bool) -> str:
    if percent:
        return f"{value * 100:.4g}%"
    for size, letter in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if size * (10 if letter == "k" else 1) <= abs(value) < size * 1e3:
            return f"{value / size:.4g}{letter}"
    return f"{round(value, 12) + 0:.5g}"


def _range(values: Array, given: tuple[float | None, float | None], margin: float) -> tuple[float, float]:
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = (
        bound if bound is not None else float(pick(known)) for bound, pick in zip(given, (np.min, np.max), strict=True)
    )
    pad = (high - low) * margin if high - low > abs(low) * 1e-9 else abs(low) * 0.05 or 0.5
    return low - pad, max(high, low) + pad


def draw_lines(chart: Lines) -> Figure:
    figure, axes = blank(2.2, 0.42, 0.2 if chart.x_names else 0.36, 0.18, 0.26)
    xs = [value for each in chart.series for value in each.x]
    ys = [value for each in chart.series for value in (*each.y, *each.low, *each.high)]
    x_range = _range(floats([*xs, *chart.marks.values()]), chart.x_range, 0.05 if chart.x_names else 0.01)
    y_range = _range(floats(ys), chart.y_range, 0.03)
    axes.set(xlim=x_range, ylim=y_range)
    _scales(axes, chart)
    figure.text(0.54, 0.025, fitted(chart.x_label, 56), ha="center")
    figure.text(0.005, 0.958, fitted(chart.y_label, 56))
    within = x_range + np.ptp(x_range) * np.array([0.12, -0.1])
    for label, at in chart.marks.items():
        axes.axvline(at, color=INK, linewidth=0.6, zorder=1)
        label_column(axes, float(np.clip(at, *within)), label, 1.01, va="bottom", size=6.5)
    for each in chart.series:
        _plot(axes, each, markers=chart.markers and (each.look != "trivial" or bool(chart.x_names)))
    if chart.point:
        axes.plot(*floats(chart.point), "o", color="white", markeredgecolor=INK, markersize=5, clip_on=False)
    label_lines(axes, chart)
    return figure


def _ticks(low: float, high: float) -> list[float]:
    return [tick for tick in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high) if low <= tick <= high]


def _scales(axes: Axes, chart: Lines) -> None:
    y_ticks = _ticks(*axes.get_ylim())
    axes.hlines(y_ticks, *axes.get_xlim(), color=FAINT, linewidth=0.5, zorder=0)
    for tick in y_ticks:
        label_row(axes, tick, _tick(tick, "y" in chart.percent))
    names = {tick: _tick(tick, "x" in chart.percent) for tick in _ticks(*axes.get_xlim())}
    if chart.x_names:
        step = int(len(chart.x_names) * (max(map(text_width, chart.x_names)) + 3) / 50) + 1
        names = {at: fitted(chart.x_names[at], 18) for at in range(0, len(chart.x_names), step)}
    for at, name in names.items():
        label_column(axes, at, name, -0.04, va="top")


def _plot(axes: Axes, series: Series, *, markers: bool) -> None:
    x, y, (colour, dashes) = floats(series.x), floats(series.y), LOOKS[series.look]
    if series.sizes:
        axes.scatter(x, y, floats(series.sizes), colour, marker="s", linewidths=0)
        return
    if series.low:
        axes.vlines(x, floats(series.low), floats(series.high), color=colour, linewidth=0.7)
    axes.plot(x, y, color=colour, linestyle=dashes, linewidth=1.3, marker="o" if markers else "", markersize=2.5)
