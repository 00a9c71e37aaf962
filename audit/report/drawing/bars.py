"""Horizontal bars, each with its value beside it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.core.chart import Bars, Series
from audit.report.drawing.canvas import INK, LOOKS, WIDTH, blank, fitted, floats, label_column, label_row, text_width
from audit.stats.arrays import Array

_DIGIT = 0.062  # inches


def draw_bars(chart: Bars) -> Figure:
    labels, count = [fitted(label, 22) for label in chart.labels], len(chart.series)
    left = 0.1 + _DIGIT * max(map(text_width, labels))
    height = (0.19 if count == 1 else 0.16 * count + 0.08) * len(labels)
    bottom, top = 0.2 if chart.axis_label else 0.04, 0.18 if chart.reference else 0.03
    figure, axes = blank(height + bottom + top, left, bottom, 0.02, top)
    axes.spines["bottom"].set_visible(False)
    ends = [np.nan_to_num(floats(each.high or each.y), nan=chart.start).clip(min=chart.start) for each in chart.series]
    longest_text = max(text_width(text) for each in chart.series for text in each.texts)
    room = 1 - min(0.6, (_DIGIT * longest_text + 0.1) / (WIDTH - left))  # the share of the axes that is left for bars
    name, reference = chart.reference or ("", chart.start)
    reach = max(float(np.max(ends)), reference) - chart.start or 1
    axes.set(xlim=(chart.start, chart.start + reach / room), ylim=(len(labels) - 0.5, -0.5))
    thickness = 0.68 if count == 1 else 0.8 / count
    for index, each in enumerate(chart.series):
        at = np.arange(len(labels)) + (index - (count - 1) / 2) * thickness
        _fill(axes, chart, each, at, thickness * 0.88)
        for y, end, text in zip(at, ends[index], each.texts, strict=True):
            start = reference if 0 < reference - end < reach * (1 / room - 1) else end  # clear of the reference line
            axes.text(start + reach * 0.02, y, fitted(text, 40), va="center_baseline")
    for y, label in enumerate(labels):
        label_row(axes, y, label)
    grey, dots = LOOKS["trivial"]
    if chart.reference:
        axes.axvline(reference, color=grey, linestyle=dots, linewidth=1, zorder=2)
        label_column(axes, reference, name, 1 + 0.04 / height, size=6.5)
    figure.text(0.99, 0.07 / (height + bottom + top), fitted(chart.axis_label, 62), ha="right", color=grey, size=6.5)
    return figure


def _fill(axes: Axes, chart: Bars, series: Series, at: Array, thickness: float) -> None:
    looks = np.array(chart.looks or [series.look] * len(at))
    lengths = np.nan_to_num(floats(series.y) - chart.start).clip(min=0)
    solid = {"model": "#8fb4d9" if series.low else LOOKS["model"][0], "trivial": "#c3c9d1"}
    for look in dict.fromkeys(looks):
        hatched = {"facecolor": "white", "edgecolor": LOOKS[look][0], "hatch": "//////", "linewidth": 0.6}
        style: Any = {"color": solid[look]} if look in solid else hatched
        axes.barh(at[looks == look], lengths[looks == look], thickness, chart.start, **style)
    if series.low:
        axes.hlines(at, floats(series.low), floats(series.high), color=INK, linewidth=0.8)
