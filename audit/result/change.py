"""Earlier audits, as much of them as a comparison needs, and what has changed since."""

from datetime import datetime
from typing import Any

from audit.core.estimate import Difference, Estimate, Part, Real
from audit.core.status import Status, Verdict


class OpenFinding(Part):
    rule: str
    subject: str | None
    status: Status
    since: datetime


class TrendPoint(Part):
    time: datetime
    period_end: str | None
    verdict: Verdict
    fingerprint: str
    outcome: Real
    metrics: dict[str, Estimate]


class Snapshot(TrendPoint):
    task: str
    classes: list[str]
    findings: list[OpenFinding]
    score_quantiles: list[float]
    settings: dict[str, Any]
    data_since: datetime  # when these evaluated rows were first audited


class Past(Part):
    """Kept in the result, so that it can be verified without the history folder."""

    previous: Snapshot | None = None
    different: Snapshot | None = None  # the latest run on other data
    trend: list[TrendPoint] = []
    damaged: list[str] = []


class MetricChange(Part):
    before: Estimate
    after: Estimate
    change: Difference


class Change(Part):
    since: datetime
    verdict_before: Verdict
    same_data: bool
    metrics: dict[str, MetricChange]
    score_drift: Real
    new: list[OpenFinding] = []
    resolved: list[OpenFinding] = []
    unchecked: list[OpenFinding] = []  # open before and not checked now, which is not resolved
    persisting: list[OpenFinding] = []
    settings: dict[str, tuple[Any, Any]] = {}
