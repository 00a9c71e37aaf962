"""Which figures each section has."""

from typing import NamedTuple

from markupsafe import Markup

from audit.checks.catalog import CHECKS
from audit.core.chart import Chart, FigureKey, Matrix
from audit.result.record import Result


class Figure(NamedTuple):
    """A chart as a template prints it."""

    title: str
    svg: Markup
    large: bool  # whether it takes the page's whole width


def charts_of(result: Result) -> dict[FigureKey, Chart]:
    """Collect the charts of every check."""
    if not result.rows.evaluated:
        return {}
    return {
        FigureKey(place, position): chart
        for check in CHECKS
        for place, make_charts in check.figures.items()
        for position, chart in enumerate(make_charts(result))
    }


def figures_of(result: Result) -> dict[str, list[Figure]]:
    """Draw a result's charts, and group them by their place in the report. Every place has a list."""
    from audit.report.drawing.svg import draw_all  # here, because the index needs templates and not matplotlib

    charts = charts_of(result)
    drawn = draw_all(charts)
    figures: dict[str, list[Figure]] = {place: [] for check in CHECKS for place in check.figures}
    for key, chart in charts.items():
        figures[key.place].append(Figure(chart.title, Markup(drawn[key]), isinstance(chart, Matrix)))
    return figures
