"""Which figures each section has."""

from audit.report.charts import imbalance, leakage, performance, rivals, slices, thresholds
from audit.report.shapes import Chart
from audit.result.record import Result

_SECTIONS = {
    "imbalance": imbalance.charts,
    "baseline": rivals.baseline,
    "performance": performance.charts,
    "threshold": thresholds.sweep,
    "decision": thresholds.worth,
    "metric": rivals.scoreboard,
    "leakage": leakage.strengths,
    "suspects": leakage.suspects,
    "calibration": performance.calibration,
    "segments": slices.segments,
    "stability": slices.periods,
    "history": slices.trend,
}


def charts_of(result: Result) -> dict[str, Chart]:
    """By `section:number`."""
    if not result.rows.evaluated:
        return {}
    return {f"{section}:{at}": chart for section, make in _SECTIONS.items() for at, chart in enumerate(make(result))}
