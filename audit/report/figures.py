"""Which figures each section has."""

from audit.checks.catalog import CHECKS
from audit.core.chart import Chart
from audit.result.record import Result

_SECTIONS = {place: make for check in CHECKS for place, make in check.figures.items()}


def charts_of(result: Result) -> dict[str, Chart]:
    """By `section:number`."""
    if not result.rows.evaluated:
        return {}
    return {f"{section}:{at}": chart for section, make in _SECTIONS.items() for at, chart in enumerate(make(result))}
