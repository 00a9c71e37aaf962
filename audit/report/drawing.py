"""A chart as inline SVG, through matplotlib."""

import io
import logging
import re
import unicodedata
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from audit import wording
from audit.report.shapes import Bars, Chart, Lines, Matrix, Values
from audit.stats.arrays import Array

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

_WIDTH = 3.45  # inches: two fit across a page, and one across a phone
_INK, _FAINT = "#1c2430", "#d9dee5"
# Colour, dashes and hatching, so that no look depends on colour alone.
_LOOKS: dict[str, tuple[str, Any]] = {
    "model": ("#17558f", "-"),
    "second": ("#a04a00", (0, (5, 1.5))),
    "third": ("#1b6b52", (0, (4, 1.2, 1, 1.2))),
    "trivial": ("#646d79", (0, (1.2, 1.4))),
    "leak": ("#a8231b", "-"),
}
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 7,
    "text.parse_math": False,
    "text.color": _INK,
    "axes.edgecolor": "#8a929d",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.6,
}


def draw_all(charts: dict[str, Chart]) -> dict[str, str]:
    return {name: _draw(name, chart) for name, chart in charts.items()}


def _draw(name: str, chart: Chart) -> str:
    """Whatever the caller's own matplotlib settings are."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # text stays text, for the reader's own fonts
        figure = _figure(chart)
        svg = io.StringIO()
        canvas: Any = FigureCanvasSVG(figure)
        canvas.print_svg(svg, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    body = svg.getvalue()
    body = re.sub(r"<style.*?</style>|(?<=<g) id=\"[^\"]*\"", "", body[body.index("<svg") :], flags=re.DOTALL)
    body = re.sub(r"'DejaVu Sans',[^;\"]*", "'Noto Sans', 'Segoe UI', Helvetica, Arial, sans-serif", body)
    body = re.sub(r'(?<= d=")[^"]*', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), body)
    return re.sub(
        r"\s+",
        " ",
        re.sub(
            r'<svg[^>]*( viewBox="[^"]*")[^>]*>',
            r'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" aria-hidden="true"\1>',
            body,
            count=1,
        ),
    )


def _figure(chart: Chart) -> Figure:
    if isinstance(chart, Matrix):
        return _matrix(chart)
    return _lines(chart) if isinstance(chart, Lines) else _bars(chart)


def _axes(
    height: float, left: float, bottom: float, right: float, top: float, width: float = _WIDTH
) -> tuple[Figure, Axes]:
    """Margins are in inches and fixed: a layout engine would draw everything twice. Ticks are plain text, for speed."""
    figure = Figure(figsize=(width, height), frameon=False)
    axes = figure.add_axes((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))
    axes.xaxis.set_visible(False)
    axes.yaxis.set_visible(False)
    axes.patch.set_visible(False)
    return figure, axes


def _floats(values: Values) -> Array:
    return np.array(values, float)


def _width(text: str) -> float:
    """Roughly, in digits: the reader's font is not known here."""
    broad = sum(unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@%" for letter in text)
    return (
        len(text)
        + 0.8 * broad
        + 0.2 * sum(map(str.isupper, text))
        - 0.45 * sum(letter in "fijlrt .,“”" for letter in text)
    )


def _fitted(text: str, room: int) -> str:
    text = wording.printable(" ".join(text.split()))
    return text if _width(text) <= room else wording.shortened(text, max(int(room * len(text) / _width(text)), 6))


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


def _lines(chart: Lines) -> Figure:
    figure, axes = _axes(2.2, 0.42, 0.2 if chart.x_names else 0.36, 0.18, 0.26)
    xs, ys = [_floats(each.x) for each in chart.series], [_floats(each.y) for each in chart.series]
    spread = [_floats([*each.low, *each.high]) for each in chart.series]
    x_range = _range(
        np.concatenate([*xs, _floats(list(chart.marks.values()))]), chart.x_range, 0.05 if chart.x_names else 0.01
    )
    y_range = _range(np.concatenate([*ys, *spread]), chart.y_range, 0.03)
    axes.set(xlim=x_range, ylim=y_range)
    y_ticks, x_ticks = (
        [tick for tick in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(*ends) if ends[0] <= tick <= ends[1]]
        for ends in (y_range, x_range)
    )
    axes.hlines(y_ticks, *x_range, color=_FAINT, linewidth=0.5, zorder=0)
    for tick in y_ticks:
        axes.text(
            -0.02,
            tick,
            _tick(tick, "y" in chart.percent),
            transform=axes.get_yaxis_transform(),
            ha="right",
            va="center_baseline",
        )
    names = {tick: _tick(tick, "x" in chart.percent) for tick in x_ticks}
    if chart.x_names:
        step = int(len(chart.x_names) * (max(map(_width, chart.x_names)) + 3) / 50) + 1
        names = {at: _fitted(chart.x_names[at], 18) for at in range(0, len(chart.x_names), step)}
    for at, name in names.items():
        axes.text(at, -0.04, name, transform=axes.get_xaxis_transform(), ha="center", va="top")
    figure.text(0.54, 0.025, _fitted(chart.x_label, 56), ha="center")
    figure.text(0.005, 0.958, _fitted(chart.y_label, 56))
    for label, at in chart.marks.items():
        axes.axvline(at, color=_INK, linewidth=0.6, zorder=1)
        axes.text(
            float(np.clip(at, *(x_range + np.ptp(x_range) * np.array([0.12, -0.1])))),
            1.01,
            label,
            transform=axes.get_xaxis_transform(),
            ha="center",
            va="bottom",
            size=6.5,
        )
    for each, x, y in zip(chart.series, xs, ys, strict=True):
        colour, dashes = _LOOKS[each.look]
        if each.sizes:
            axes.scatter(x, y, _floats(each.sizes), colour, marker="s", linewidths=0)
            continue
        if each.low:
            axes.vlines(x, _floats(each.low), _floats(each.high), color=colour, linewidth=0.7)
        marker = "o" if chart.markers and (each.look != "trivial" or chart.x_names) else ""
        axes.plot(x, y, color=colour, linestyle=dashes, linewidth=1.3, marker=marker, markersize=2.5)
    if chart.point:
        axes.plot(*_floats(chart.point), "o", color="white", markeredgecolor=_INK, markersize=5, clip_on=False)
    _label_lines(
        axes,
        chart,
        [((x - x_range[0]) / np.ptp(x_range), (y - y_range[0]) / np.ptp(y_range)) for x, y in zip(xs, ys, strict=True)],
        x_range,
    )
    return figure


def _label_lines(axes: Axes, chart: Lines, scaled: list[tuple[Array, Array]], x_range: tuple[float, float]) -> None:
    """Each label goes beside its own line, where it is furthest from everything else."""
    traces = []
    for x, y in scaled:
        known = np.isfinite(x + y)
        length = np.r_[0, np.cumsum(np.hypot(np.diff(x[known]), np.diff(y[known].clip(-1, 2))))]
        along = np.linspace(0, length[-1], 120)
        traces.append(
            np.stack([np.interp(along, length, each[known]) for each in (x, y)], 1) if known.any() else np.empty((0, 2))
        )
    taken = [
        np.c_[np.full(20, (at - x_range[0]) / np.ptp(x_range)), np.linspace(0, 1, 20)] for at in chart.marks.values()
    ]
    for index, (each, trace) in enumerate(zip(chart.series, traces, strict=True)):
        if not each.label or not len(trace):
            continue
        label = _fitted(each.label, 28)
        half = np.array([_width(label) * 0.01 + 0.01, 0.04])
        sides = np.array([[0, 1.3], [0, -1.3], [1.05, 1], [-1.05, 1], [1.05, -1], [-1.05, -1]]) * half
        places = (trace[::4, None] + sides).reshape(-1, 2).clip(half, 1 - half)

        def clearance(points: Array, places: Array = places, half: Array = half) -> Array:
            return np.asarray((np.abs(places[:, None] - points) - half).max(2).min(1, initial=1))

        others = clearance(np.concatenate([np.empty((0, 2)), *traces[:index], *traces[index + 1 :], *taken]))
        own = clearance(trace)
        best = places[
            np.argmax(
                np.minimum(others, 0.15)
                + 5 * np.minimum(own, 0)
                - 3 * np.maximum(own - 0.02, 0)
                - 0.02 * np.abs(places[:, 0] - 0.6)
            )
        ]
        axes.text(
            best[0],
            best[1],
            label,
            transform=axes.transAxes,
            ha="center",
            va="center_baseline",
            color=_LOOKS[each.look][0],
        )
        taken.append(best + np.c_[np.linspace(-1, 1, 9) * half[0], np.zeros(9)])


def _bars(chart: Bars) -> Figure:
    labels, count = [_fitted(label, 22) for label in chart.labels], len(chart.series)
    left = 0.1 + 0.062 * max(map(_width, labels))
    height = (0.19 if count == 1 else 0.16 * count + 0.08) * len(labels)
    bottom, top = 0.2 if chart.axis_label else 0.04, 0.18 if chart.reference else 0.03
    figure, axes = _axes(height + bottom + top, left, bottom, 0.02, top)
    axes.spines["bottom"].set_visible(False)
    ends = [np.nan_to_num(_floats(each.high or each.y), nan=chart.start).clip(min=chart.start) for each in chart.series]
    room = 1 - min(
        0.6, (0.062 * max(_width(text) for each in chart.series for text in each.texts) + 0.1) / (_WIDTH - left)
    )
    reach = max(float(np.max(ends)), chart.reference[1] if chart.reference else chart.start) - chart.start or 1
    axes.set(xlim=(chart.start, chart.start + reach / room), ylim=(len(labels) - 0.5, -0.5))
    thickness = 0.68 / count if count == 1 else 0.8 / count
    for index, each in enumerate(chart.series):
        at = np.arange(len(labels)) + (index - (count - 1) / 2) * thickness
        looks, lengths = (
            np.array(chart.looks or [each.look] * len(labels)),
            np.nan_to_num(_floats(each.y) - chart.start).clip(min=0),
        )
        for look in dict.fromkeys(looks):
            fill: Any = {
                "model": {"color": "#8fb4d9" if each.low else _LOOKS["model"][0]},
                "trivial": {"color": "#c3c9d1"},
            }.get(look, {"facecolor": "white", "edgecolor": _LOOKS[look][0], "hatch": "//////", "linewidth": 0.6})
            axes.barh(at[looks == look], lengths[looks == look], thickness * 0.88, chart.start, **fill)
        if each.low:
            axes.hlines(at, _floats(each.low), _floats(each.high), color=_INK, linewidth=0.8)
        for y, end, text in zip(at, ends[index], each.texts, strict=True):
            crossed = chart.reference and 0 < chart.reference[1] - end < reach * (1 / room - 1)
            start = chart.reference[1] if chart.reference and crossed else end
            axes.text(start + reach * 0.02, y, _fitted(text, 40), va="center_baseline")
    for y, label in enumerate(labels):
        axes.text(-0.02, y, label, transform=axes.get_yaxis_transform(), ha="right", va="center_baseline")
    if chart.reference:
        axes.axvline(
            chart.reference[1], color=_LOOKS["trivial"][0], linestyle=_LOOKS["trivial"][1], linewidth=1, zorder=2
        )
        axes.text(
            chart.reference[1],
            1 + 0.04 / height,
            chart.reference[0],
            transform=axes.get_xaxis_transform(),
            ha="center",
            size=6.5,
        )
    figure.text(
        0.99,
        0.07 / (height + bottom + top),
        _fitted(chart.axis_label, 62),
        ha="right",
        color=_LOOKS["trivial"][0],
        size=6.5,
    )
    return figure


def _matrix(chart: Matrix) -> Figure:
    size, side = len(chart.names), min(0.2 * len(chart.names), 5.3)
    figure, axes = _axes(side + 0.25, 1.6, 0.2, 2 * _WIDTH - 1.6 - side, 0.05, 2 * _WIDTH)
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    shares = np.array(chart.shares)
    actual, predicted = np.unravel_index(np.argsort(-shares, axis=None, kind="stable")[:1200], shares.shape)
    areas = (shares[actual, predicted] * (side * 72 / size) ** 2).round(1)
    for chosen, look in ((actual == predicted, "model"), (actual != predicted, "second")):
        drawn = chosen & (areas > 0)
        axes.scatter(predicted[drawn], actual[drawn], areas[drawn], _LOOKS[look][0], marker="s", linewidths=0)
    named = range(0, size, -(-size // 52))
    axes.hlines(named, -0.5, size - 0.5, color=_FAINT, linewidth=0.3, zorder=0)
    for at in named:
        label = f"{_fitted(chart.names[at], 22)} ({at + 1})"
        axes.text(-0.01, at, label, transform=axes.get_yaxis_transform(), ha="right", va="center_baseline", size=6)
        axes.text(at, -0.008, str(at + 1), transform=axes.get_xaxis_transform(), ha="center", va="top", size=4.5)
    return figure
