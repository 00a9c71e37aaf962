"""A large confusion matrix as squares."""

import numpy as np
from matplotlib.figure import Figure

from audit.core.chart import Matrix
from audit.report.drawing.canvas import FAINT, LOOKS, WIDTH, blank, fitted, label_column, label_row


def draw_matrix(chart: Matrix) -> Figure:
    size, side = len(chart.names), min(0.2 * len(chart.names), 5.3)
    figure, axes = blank(side + 0.25, 1.6, 0.2, 2 * WIDTH - 1.6 - side, 0.05, 2 * WIDTH)
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    shares = np.array(chart.shares)
    actual, predicted = np.unravel_index(np.argsort(-shares, axis=None, kind="stable")[:1200], shares.shape)
    areas = (shares[actual, predicted] * (side * 72 / size) ** 2).round(1)
    for chosen, look in ((actual == predicted, "model"), (actual != predicted, "second")):
        drawn = chosen & (areas > 0)
        axes.scatter(predicted[drawn], actual[drawn], areas[drawn], LOOKS[look][0], marker="s", linewidths=0)
    named = range(0, size, -(-size // 52))
    axes.hlines(named, -0.5, size - 0.5, color=FAINT, linewidth=0.3, zorder=0)
    for at in named:
        label_row(axes, at, f"{fitted(chart.names[at], 22)} ({at + 1})", -0.01, size=6)
        label_column(axes, at, str(at + 1), -0.008, va="top", size=4.5)
    return figure
