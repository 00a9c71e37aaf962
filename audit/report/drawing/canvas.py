"""The looks, margins and labels that all figures share."""

import pickle
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.core.chart import Look, Values
from audit.report.drawing.text import FONT_SIZE
from audit.stats.arrays import Array

WIDTH = 3.45  # inches: two fit across a page, and one across a phone
INK, FAINT = "#1c2430", "#d9dee5"
SMALL_FONT = 6.5


class Stroke(NamedTuple):
    """Colour and dashes together, so that no look depends on colour alone."""

    colour: str
    dashes: Literal["-"] | tuple[float, tuple[float, ...]]


LOOKS: dict[Look, Stroke] = {
    "model": Stroke("#17558f", "-"),
    "second": Stroke("#a04a00", (0, (5, 1.5))),
    "third": Stroke("#1b6b52", (0, (4, 1.2, 1, 1.2))),
    "trivial": Stroke("#646d79", (0, (1.2, 1.4))),
    "leak": Stroke("#a8231b", "-"),
}


def blank(
    height: float, *, left: float, bottom: float, right: float, top: float, width: float = WIDTH
) -> tuple[Figure, Axes]:
    """Make a figure with bare axes, given its size and margins in inches.

    The margins are fixed, because a layout engine would draw everything twice. The axes' own ticks are hidden, because
    each is five artists; `label_row` and `label_column` write one.
    """
    figure: Figure = pickle.loads(_pickled_blank())
    figure.set_size_inches(width, height)
    (axes,) = figure.axes
    axes.set_position((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))
    return figure, axes


@cache
def _pickled_blank() -> bytes:
    """Build the bare axes once, since unpickling them takes a third of the time."""
    figure = Figure(frameon=False)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.xaxis.set_visible(False)
    axes.yaxis.set_visible(False)
    axes.patch.set_visible(False)
    return pickle.dumps(figure)


def floats(values: Values) -> Array:
    """Convert values to an array, with NaN for those that are undefined."""
    return np.array(values, float)


def label_row(axes: Axes, y: float, text: str, offset: float = -0.02, size: float = FONT_SIZE) -> None:
    """Write text that ends at `offset`, which runs from 0 at the left of the axes to 1 at their right."""
    axes.text(offset, y, text, transform=axes.get_yaxis_transform(), ha="right", va="center_baseline", size=size)


def label_column(axes: Axes, x: float, text: str, offset: float, va: str = "baseline", size: float = FONT_SIZE) -> None:
    """Write text centred on `x`. The `offset` runs from 0 at the foot of the axes to 1 at their top."""
    axes.text(x, offset, text, transform=axes.get_xaxis_transform(), ha="center", va=va, size=size)
