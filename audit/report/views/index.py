"""A model's line in index.html."""

from dataclasses import dataclass
from datetime import datetime

from audit.history.changes import trend_point
from audit.report.outline import Outline
from audit.report.views.tables import Cell, value_text
from audit.result.record import Result

_MOST_VERDICTS = 6
_WIDTH, _HEIGHT, _MARGIN = 120, 28, 2  # of a sparkline, in pixels


@dataclass(frozen=True)
class Sparkline:
    first: float
    last: float
    points: str  # of an SVG polyline
    width: int = _WIDTH
    height: int = _HEIGHT


@dataclass(frozen=True)
class IndexEntry:
    result: Result
    summary: str
    damaged: int  # later runs that cannot be read
    age_days: int
    primary_metric: Cell
    trend: Sparkline | None
    verdicts: list[str]
    links: dict[str, str]  # by format


def index_entry(result: Result, links: dict[str, str], damaged: int, now: datetime) -> IndexEntry:
    """Sum up a model's latest audit, with the trend of its primary metric."""
    points = [*(result.past.trend if result.past else []), trend_point(result)]
    primary, values = Cell(""), []
    if metric := result.primary_metric:
        primary = Cell(value_text(metric, result.metrics[metric.name]), metric.label)
        comparable = [point.comparable_metrics(result.extra_metrics) for point in points]
        estimates = [metrics[metric.name] for metrics in comparable if metric.name in metrics]
        values = [estimate.value for estimate in estimates if estimate.value is not None]
    return IndexEntry(
        result=result,
        summary=Outline(result).summary,
        damaged=damaged,
        age_days=(now - result.provenance.time).days,
        primary_metric=primary,
        trend=_sparkline(values) if len(values) > 1 else None,
        verdicts=[point.verdict for point in points[-_MOST_VERDICTS:]],
        links=links,
    )


def _sparkline(values: list[float]) -> Sparkline:
    least, spread = min(values), max(values) - min(values)
    points = []
    for position, value in enumerate(values):
        across, up = position / (len(values) - 1), (value - least) / spread if spread else 0
        x, y = _MARGIN + across * (_WIDTH - 2 * _MARGIN), _HEIGHT - _MARGIN - up * (_HEIGHT - 2 * _MARGIN)
        points.append(f"{x:.1f},{y:.1f}")
    return Sparkline(values[0], values[-1], " ".join(points))
