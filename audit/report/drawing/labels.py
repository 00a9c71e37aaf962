"""Naming lines directly, in place of a legend. Points are in shares of the axes' width and height."""

import numpy as np
from matplotlib.axes import Axes

from audit.core.chart import Lines, Values
from audit.report.drawing.canvas import LOOKS, fitted, floats, text_width
from audit.stats.arrays import Array

_SIDES = np.array([[0, 1.3], [0, -1.3], [1.05, 1], [-1.05, 1], [1.05, -1], [-1.05, -1]])  # in half-sizes of a label


def label_lines(axes: Axes, chart: Lines) -> None:
    """Each label goes beside its own line, where it is furthest from everything else."""
    x_range, y_range = axes.get_xlim(), axes.get_ylim()
    traces = [_trace(_scaled(each.x, x_range), _scaled(each.y, y_range)) for each in chart.series]
    taken = [np.c_[np.full(20, at), np.linspace(0, 1, 20)] for at in _scaled(list(chart.marks.values()), x_range)]
    for index, (series, trace) in enumerate(zip(chart.series, traces, strict=True)):
        if not series.label or not len(trace):
            continue
        label = fitted(series.label, 28)
        half = np.array([text_width(label) * 0.01 + 0.01, 0.04])
        others = np.concatenate([np.empty((0, 2)), *traces[:index], *traces[index + 1 :], *taken])
        x, y = _best_place(trace, others, half)
        axes.text(x, y, label, transform=axes.transAxes, ha="center", va="center_baseline", color=LOOKS[series.look][0])
        taken.append(np.c_[x + np.linspace(-1, 1, 9) * half[0], np.full(9, y)])


def _scaled(values: Values, ends: tuple[float, float]) -> Array:
    return (floats(values) - ends[0]) / (ends[1] - ends[0])


def _trace(x: Array, y: Array) -> Array:
    """Points at even steps along a line."""
    known = np.isfinite(x + y)
    if not known.any():
        return np.empty((0, 2))
    length = np.r_[0, np.cumsum(np.hypot(np.diff(x[known]), np.diff(y[known].clip(-1, 2))))]
    return np.stack([np.interp(np.linspace(0, length[-1], 120), length, each[known]) for each in (x, y)], 1)


def _best_place(trace: Array, others: Array, half: Array) -> Array:
    places = (trace[::4, None] + _SIDES * half).reshape(-1, 2).clip(half, 1 - half)
    from_own, from_others = (
        (np.abs(places[:, None] - each) - half).max(2).min(1, initial=1) for each in (trace, others)
    )
    overlap, distance = np.minimum(from_own, 0), np.maximum(from_own - 0.02, 0)
    merit = np.minimum(from_others, 0.15) + 5 * overlap - 3 * distance - 0.02 * np.abs(places[:, 0] - 0.6)
    return np.asarray(places[np.argmax(merit)])
