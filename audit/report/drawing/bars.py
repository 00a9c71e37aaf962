"""Horizontal bars, each with its value beside it. Lengths on the page are in inches."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.core.chart import Bars, Look, Series
from audit.report.drawing.canvas import INK, LOOKS, SMALL_FONT, WIDTH, blank, floats, label_column, label_row
from audit.report.drawing.text import fitted, text_width, wrapped
from audit.stats.arrays import Array

_LABEL_ROOM, _VALUE_ROOM = 1.37, 2.5
_LINE_HEIGHT = 0.105


def draw_bars(chart: Bars) -> Figure:
    """Draw a row of bars for each label. A long label takes two lines."""
    labels = [wrapped(label, _LABEL_ROOM) for label in chart.labels]
    left = 0.1 + max(text_width(line) for lines in labels for line in lines)
    bars_height = 0.19 if len(chart.series) == 1 else 0.16 * len(chart.series) + 0.08
    row_height = max(bars_height, _LINE_HEIGHT * max(map(len, labels)) + 0.05)
    axes_height = row_height * len(labels)
    bottom, top = 0.2 if chart.axis_label else 0.04, 0.18 if chart.reference else 0.03
    height = axes_height + bottom + top
    figure, axes = blank(height, left=left, bottom=bottom, right=0.02, top=top)
    axes.spines["bottom"].set_visible(False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    _draw_series(axes, chart, WIDTH - left, bars_height / row_height)
    for row, lines in enumerate(labels):
        # Line by line: matplotlib would align a block of them by its own font, and not by the reader's.
        for number, line in enumerate(lines):
            label_row(axes, row + (number - (len(lines) - 1) / 2) * _LINE_HEIGHT / row_height, line)
    grey, dots = LOOKS["trivial"]
    if chart.reference:
        name, x = chart.reference
        axes.axvline(x, color=grey, linestyle=dots, linewidth=1, zorder=2)
        label_column(axes, x, name, 1 + 0.04 / axes_height, size=SMALL_FONT)
    axis_label = fitted(chart.axis_label, 1.03 * WIDTH, SMALL_FONT)  # the page's fonts are narrower than the measured
    figure.text(0.99, 0.07 / height, axis_label, ha="right", color=grey, size=SMALL_FONT)
    return figure


def _draw_series(axes: Axes, chart: Bars, width: float, share_of_row: float) -> None:
    """Draw the bars and their values, on a scale that leaves room for the longest value."""
    ends = [
        np.nan_to_num(floats(series.high or series.y), nan=chart.start).clip(min=chart.start) for series in chart.series
    ]
    longest_text = max(text_width(text) for series in chart.series for text in series.texts)
    share_for_bars = 1 - min(0.6, (longest_text + 0.1) / width)
    _, reference = chart.reference or ("", chart.start)
    reach = max(float(np.max(ends)), reference) - chart.start or 1
    axes.set_xlim(chart.start, chart.start + reach / share_for_bars)
    text_reach = reach / share_for_bars - reach
    count = len(chart.series)
    thickness = share_of_row * (0.68 if count == 1 else 0.8 / count)
    for index, series in enumerate(chart.series):
        centres = np.arange(len(chart.labels)) + (index - (count - 1) / 2) * thickness
        _fill(axes, chart, series, centres, thickness * 0.88)
        for y, end, text in zip(centres, ends[index], series.texts, strict=True):
            x = reference if 0 < reference - end < text_reach else end  # clear of the reference line
            axes.text(x + reach * 0.02, y, fitted(text, _VALUE_ROOM), va="center_baseline")


def _fill(axes: Axes, chart: Bars, series: Series, centres: Array, thickness: float) -> None:
    looks = chart.looks or [series.look] * len(centres)
    lengths = np.nan_to_num(floats(series.y) - chart.start).clip(min=0)
    solid: dict[Look, str] = {"model": "#8fb4d9" if series.low else LOOKS["model"].colour, "trivial": "#c3c9d1"}
    for look in dict.fromkeys(looks):
        chosen = np.array(looks) == look
        bars = centres[chosen], lengths[chosen], thickness, chart.start
        if look in solid:
            axes.barh(*bars, color=solid[look])
        else:
            axes.barh(*bars, facecolor="white", edgecolor=LOOKS[look].colour, hatch="//////", linewidth=0.6)
    if series.low:
        axes.hlines(centres, floats(series.low), floats(series.high), color=INK, linewidth=0.8)
