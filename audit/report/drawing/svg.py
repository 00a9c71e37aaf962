"""A chart as inline SVG."""

import io
import logging
import re
import warnings
from collections.abc import Mapping

import matplotlib.style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from audit.core.chart import Chart, FigureKey, Lines, Matrix, TimeSpan
from audit.report.drawing.bars import draw_bars
from audit.report.drawing.canvas import INK
from audit.report.drawing.lines import draw_lines
from audit.report.drawing.matrix import draw_matrix
from audit.report.drawing.spans import draw_span
from audit.report.drawing.text import FONT_SIZE

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

_ROOT_ATTRIBUTES = (
    'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" aria-hidden="true" '
    'font-family="Noto Sans, Segoe UI, Helvetica, Arial, sans-serif"'
)
_STYLE = {
    "svg.fonttype": "none",
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.color": INK,
    "axes.unicode_minus": False,
    "axes.edgecolor": "#8a929d",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.6,
}


def draw_all(charts: Mapping[FigureKey, Chart]) -> dict[FigureKey, str]:
    """Draw charts as SVG for one page, whatever the caller's own matplotlib settings are."""
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # text stays text, for the reader's own fonts
        return {key: _draw(key, chart) for key, chart in charts.items()}


def _draw(key: FigureKey, chart: Chart) -> str:
    matplotlib.rcParams["svg.hashsalt"] = repr(key)  # so that ids repeat from run to run, and never within a page
    document = io.StringIO()
    canvas = FigureCanvasSVG(_figure(chart))
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    canvas.print_svg(document, metadata=no_metadata)  # type: ignore[no-untyped-call]  # `savefig` is typed, and slower
    return _inlined(document.getvalue())


def _inlined(document: str) -> str:
    """Remove what would clash between the figures of one page, or only add to its size."""
    body = re.sub(r"<style.*?</style>", "", document[document.index("<svg") :], flags=re.DOTALL)
    body = re.sub(r"<[^>]*>", _tidied_tag, body)  # only within tags: what stands between them is the user's text
    body = re.sub(r'<svg[^>]*( viewBox="[^"]*")[^>]*>', rf"<svg {_ROOT_ATTRIBUTES}\1>", body, count=1)
    return re.sub(r"\s+", " ", body)


def _tidied_tag(found: re.Match[str]) -> str:
    """Drop a group's id, turn a style into attributes, and cut a path's coordinates to two decimals."""
    tag = re.sub(r'^<g id="[^"]*"', "<g", found[0])
    tag = re.sub(r' style="([^"]*)"', _as_attributes, tag)
    return re.sub(r' d="[^"]*"', lambda path: re.sub(r"(?<=\.\d\d)\d+", "", path[0]), tag)


def _as_attributes(style: re.Match[str]) -> str:
    """Spell a style out, since WeasyPrint would parse it as the page's CSS and log each property as unknown."""
    pairs = re.findall(r"([\w-]+): ([^;]*)", style[1])
    return "".join(f' {name}="{value}"' for name, value in pairs if name != "font-family")  # the font is the root's


def _figure(chart: Chart) -> Figure:
    if isinstance(chart, Matrix):
        return draw_matrix(chart)
    if isinstance(chart, TimeSpan):
        return draw_span(chart)
    return draw_lines(chart) if isinstance(chart, Lines) else draw_bars(chart)
