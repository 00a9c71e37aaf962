"""Estimates in words, as findings, figures and the terminal give them."""

from audit.core.estimate import Estimate
from audit.core.metrics import METRICS


def shown(name: str, estimate: Estimate) -> str:
    return f"undefined, because {estimate.why}" if estimate.value is None else METRICS[name].show(estimate.value)


def with_interval(name: str, estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return shown(name, estimate)
    return f"{shown(name, estimate)} ({METRICS[name].show(estimate.low)} to {METRICS[name].show(estimate.high)})"


def gap(name: str, estimate: Estimate, sign: int = 1) -> str:
    """A difference with its interval; in points where the metric is a percentage."""
    metric = METRICS[name]
    ends = sorted(sign * end for end in (estimate.low, estimate.high) if end is not None)
    value, *interval = metric.show_gaps(sign * (estimate.value or 0), *ends)
    value = f"{value} points" if metric.percent else value
    return f"{value} ({' to '.join(interval)})" if interval else value
