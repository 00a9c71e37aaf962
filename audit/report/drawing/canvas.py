"""The looks, margins and text that all figures share."""

import unicodedata
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.core.chart import Values
from audit.stats.arrays import Array
from audit.utils import wording

WIDTH = 3.45  # inches: two fit across a page, and one across a phone
INK, FAINT = "#1c2430", "#d9dee5"
# Colour and dashes, so that no look depends on colour alone.
LOOKS: dict[str, tuple[str, Any]] = {
    "model": ("#17558f", "-"),
    "second": ("#a04a00", (0, (5, 1.5))),
    "third": ("#1b6b52", (0, (4, 1.2, 1, 1.2))),
    "trivial": ("#646d79", (0, (1.2, 1.4))),
    "leak": ("#a8231b", "-"),
}


def blank(
    height: float, left: float, bottom: float, right: float, top: float, width: float = WIDTH
) -> tuple[Figure, Axes]:
    """Margins are in inches and fixed: a layout engine would draw everything twice. Ticks are plain text, for speed."""
    figure = Figure(figsize=(width, height), frameon=False)
    axes = figure.add_axes((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))
    axes.xaxis.set_visible(False)
    axes.yaxis.set_visible(False)
    axes.patch.set_visible(False)
    return figure, axes


def floats(values: Values) -> Array:
    return np.array(values, float)


def text_width(text: str) -> float:
    """Roughly, in digits: the reader's font is not known here."""
    broad = sum(unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@%" for letter in text)
    return (
        len(text)
        + 0.8 * broad
        + 0.2 * sum(map(str.isupper, text))
        - 0.45 * sum(letter in "fijlrt .,“”" for letter in text)
    )


def fitted(text: str, room: int) -> str:
    text = wording.printable(" ".join(text.split()))
    return (
        text if text_width(text) <= room else wording.shortened(text, max(int(room * len(text) / text_width(text)), 6))
    )


def label_row(axes: Axes, at: float, text: str, offset: float = -0.02, **style: Any) -> None:
    axes.text(offset, at, text, transform=axes.get_yaxis_transform(), ha="right", va="center_baseline", **style)


def label_column(axes: Axes, at: float, text: str, offset: float, **style: Any) -> None:
    """`offset` runs from 0 at the foot of the axes to 1 at their top."""
    axes.text(at, offset, text, transform=axes.get_xaxis_transform(), ha="center", **style)
