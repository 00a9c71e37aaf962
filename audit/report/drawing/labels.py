"""Naming lines directly, in place of a legend. Points are in shares of the axes' width and height."""

import numpy as np
from matplotlib.axes import Axes

from audit.core.chart import Lines, Values
from audit.report.drawing.canvas import LOOKS, WIDTH, floats
from audit.report.drawing.text import fitted, text_width
from audit.stats.arrays import Array

_SIDES = np.array([[0, 1.3], [0, -1.3], [1.05, 1], [-1.05, 1], [1.05, -1], [-1.05, -1]])  # in half-sizes of a label


def label_lines(axes: Axes, chart: Lines) -> None:
    """Write each label beside its own line, where it is furthest from everything else."""
    x_range, y_range = axes.get_xlim(), axes.get_ylim()
    traces = [_trace(_scaled(series.x, x_range), _scaled(series.y, y_range)) for series in chart.series]
    taken = [np.c_[np.full(20, x), np.linspace(0, 1, 20)] for x in _scaled(list(chart.marks.values()), x_range)]
    for index, (series, trace) in enumerate(zip(chart.series, traces, strict=True)):
        if not series.label or not len(trace):
            continue
        label = fitted(series.label, WIDTH / 2)
        half = np.array([text_width(label) / (0.9 * WIDTH) / 2 + 0.01, 0.04])
        others = np.concatenate([np.empty((0, 2)), *traces[:index], *traces[index + 1 :], *taken])
        x, y = _best_place(trace, others, half)
        colour = LOOKS[series.look].colour
        axes.text(x, y, label, transform=axes.transAxes, ha="center", va="center_baseline", color=colour)
        taken.append(np.c_[x + np.linspace(-1, 1, 9) * half[0], np.full(9, y)])


def _scaled(values: Values, limits: tuple[float, float]) -> Array:
    low, high = limits
    return (floats(values) - low) / (high - low)


def _trace(x: Array, y: Array) -> Array:
    """Return points at even steps along a line."""
    known = np.isfinite(x + y)
    if not known.any():
        return np.empty((0, 2))
    x, y = x[known], y[known]
    length = np.r_[0, np.cumsum(np.hypot(np.diff(x), np.diff(y.clip(-1, 2))))]
    steps = np.linspace(0, length[-1], 120)
    return np.column_stack([np.interp(steps, length, x), np.interp(steps, length, y)])


def _best_place(trace: Array, others: Array, half: Array) -> Array:
    """Choose the centre of a label of this half-size: near its own line, clear of the others, and near the middle."""
    places = (trace[::4, None] + _SIDES * half).reshape(-1, 2).clip(half, 1 - half)
    from_own, from_others = _clearance(places, half, trace), _clearance(places, half, others)
    overlap, distance = np.minimum(from_own, 0), np.maximum(from_own - 0.02, 0)
    merit = np.minimum(from_others, 0.15) + 5 * overlap - 3 * distance - 0.02 * np.abs(places[:, 0] - 0.6)
    return np.asarray(places[np.argmax(merit)])


def _clearance(places: Array, half: Array, points: Array) -> Array:
    """Compute the gap between a label at each place and the nearest point. It is negative where it covers one."""
    across, up = (np.abs(places[:, axis, None] - points[:, axis]) - half[axis] for axis in (0, 1))
    return np.asarray(np.maximum(across, up).min(1, initial=1))
