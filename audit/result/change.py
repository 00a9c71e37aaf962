"""Earlier audits, as much of them as a comparison needs, and what has changed since."""

import operator
from collections.abc import Iterable
from datetime import datetime

from pydantic import Field

from audit.core.estimate import Difference, Estimate, Part, Real
from audit.core.status import Status, Verdict
from audit.result.provenance import MetricRecord


class OpenFinding(Part):
    rule: str
    subject: str | None
    status: Status
    since: datetime

    @property
    def key(self) -> tuple[str, str | None]:
        """What makes it the same finding in another audit."""
        return self.rule, self.subject


class TrendPoint(Part):
    time: datetime
    period_end: str | None
    verdict: Verdict
    fingerprint: str
    outcome: Real
    metrics: dict[str, Estimate]
    extra_metrics: list[MetricRecord] = Field(default=[], exclude_if=operator.not_)  # as they were defined then

    def comparable_metrics(self, extra_metrics: Iterable[MetricRecord]) -> dict[str, Estimate]:
        """Return the estimates whose names mean the same in an audit that has these extra metrics."""
        then, now = _definitions(self.extra_metrics), _definitions(extra_metrics)
        return {name: estimate for name, estimate in self.metrics.items() if then.get(name) == now.get(name)}


def _definitions(records: Iterable[MetricRecord]) -> dict[str, tuple[int, str, dict[str, float]]]:
    """Map each name to what gives its values their meaning. A label or a format may change freely."""
    return {record.name: (record.better, record.formula, record.params) for record in records}


class Snapshot(TrendPoint):
    task: str
    classes: list[str]
    findings: list[OpenFinding]
    score_quantiles: list[float]
    settings: dict[str, object]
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
    settings: dict[str, tuple[object, object]] = {}
