"""A large confusion matrix as squares."""

import math

import numpy as np
from matplotlib.figure import Figure

from audit.core.chart import Matrix
from audit.report.drawing.canvas import FAINT, LOOKS, WIDTH, blank, label_column, label_row
from audit.report.drawing.text import fitted

_MOST_SQUARES, _MOST_NAMES = 1200, 52


def draw_matrix(chart: Matrix) -> Figure:
    """Draw the largest cells as squares whose areas are their shares."""
    classes = len(chart.names)
    side = min(0.2 * classes, 5.3)  # inches
    figure, axes = blank(side + 0.25, left=1.6, bottom=0.2, right=2 * WIDTH - 1.6 - side, top=0.05, width=2 * WIDTH)
    axes.set(xlim=(-0.5, classes - 0.5), ylim=(classes - 0.5, -0.5))
    shares = np.array(chart.shares)
    largest = np.argsort(-shares, axis=None, kind="stable")[:_MOST_SQUARES]
    actual, predicted = np.unravel_index(largest, shares.shape)
    areas = (shares[actual, predicted] * (side * 72 / classes) ** 2).round(1)  # square points
    for chosen, stroke in ((actual == predicted, LOOKS["model"]), (actual != predicted, LOOKS["second"])):
        drawn = chosen & (areas > 0)
        axes.scatter(predicted[drawn], actual[drawn], areas[drawn], stroke.colour, marker="s", linewidths=0)
    named = range(0, classes, math.ceil(classes / _MOST_NAMES))
    axes.hlines(named, -0.5, classes - 0.5, color=FAINT, linewidth=0.3, zorder=0)
    for position in named:
        label_row(axes, position, f"{fitted(chart.names[position], 1.17, size=6)} ({position + 1})", -0.01, size=6)
        label_column(axes, position, str(position + 1), -0.008, va="top", size=4.5)
    return figure
