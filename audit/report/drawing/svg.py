"""A chart as inline SVG."""

import io
import logging
import re
import warnings
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from audit.core.chart import Chart, Lines, Matrix
from audit.report.drawing.bars import draw_bars
from audit.report.drawing.canvas import INK
from audit.report.drawing.lines import draw_lines
from audit.report.drawing.matrix import draw_matrix

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

_ROOT_ATTRIBUTES = (
    'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" aria-hidden="true" '
    'font-family="Noto Sans, Segoe UI, Helvetica, Arial, sans-serif"'
)
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 7,
    "text.parse_math": False,
    "text.color": INK,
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
    return _inlined(svg.getvalue())


def _inlined(document: str) -> str:
    """Without what would clash between the figures of one page, or only add to its size."""
    body = re.sub(r"<style.*?</style>|(?<=<g) id=\"[^\"]*\"", "", document[document.index("<svg") :], flags=re.DOTALL)
    body = re.sub(r"<[^>]*>", lambda tag: re.sub(r' style="([^"]*)"', _as_attributes, tag[0]), body)
    body = re.sub(r'(?<= d=")[^"]*', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), body)
    body = re.sub(r'<svg[^>]*( viewBox="[^"]*")[^>]*>', rf"<svg {_ROOT_ATTRIBUTES}\1>", body, count=1)
    return re.sub(r"\s+", " ", body)


def _as_attributes(style: re.Match[str]) -> str:
    """WeasyPrint would parse a style as the page's CSS, and log each property as unknown. The font is the root's."""
    pairs = re.findall(r"([\w-]+): ([^;]*)", style[1])
    return "".join(f' {name}="{value}"' for name, value in pairs if name != "font-family")


def _figure(chart: Chart) -> Figure:
    if isinstance(chart, Matrix):
        return draw_matrix(chart)
    return draw_lines(chart) if isinstance(chart, Lines) else draw_bars(chart)
