"""Which figures each section has."""

from audit.checks.baseline import charts as rivals
from audit.checks.calibration import charts as calibration_charts
from audit.checks.imbalance import charts as imbalance
from audit.checks.leakage import charts as leakage
from audit.checks.metric import charts as performance
from audit.checks.segments import charts as segment_charts
from audit.checks.stability import charts as slices
from audit.checks.threshold import charts as thresholds
from audit.core.chart import Chart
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
    "calibration": calibration_charts.calibration,
    "segments": segment_charts.segments,
    "stability": slices.periods,
    "history": slices.trend,
}


def charts_of(result: Result) -> dict[str, Chart]:
    """By `section:number`."""
    if not result.rows.evaluated:
        return {}
    return {f"{section}:{at}": chart for section, make in _SECTIONS.items() for at, chart in enumerate(make(result))}
