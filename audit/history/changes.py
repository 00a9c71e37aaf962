"""What changed between two audits."""

import math
from collections.abc import Iterator

import numpy as np

from audit.core.estimate import Difference, Estimate
from audit.core.metric import Metric
from audit.result.change import Change, MetricChange, OpenFinding, Snapshot, TrendPoint
from audit.result.record import Result
from audit.stats.arrays import bin_of
from audit.stats.intervals import Z, psi, two_sided

_DECILES = np.arange(1, 10) / 10


def snapshot(result: Result) -> Snapshot:
    """Reduce a result to what a later audit needs to be compared with it."""
    now = result.provenance.time
    previous = result.past.previous if result.past else None
    open_since = {finding.key: finding.since for finding in previous.findings} if previous else {}
    open_findings = [
        OpenFinding(
            rule=finding.rule, subject=finding.subject, status=finding.status, since=open_since.get(finding.key, now)
        )
        for finding in result.findings
        if finding.is_problem
    ]
    _, period_end = result.data.period or (None, None)
    same_data = previous is not None and previous.fingerprint == result.provenance.fingerprint
    return Snapshot(
        time=now,
        period_end=period_end,
        verdict=result.verdict,
        fingerprint=result.provenance.fingerprint,
        outcome=result.data.outcome.value,
        metrics={name: estimate for name, estimate in result.metrics.items() if estimate.value is not None},
        extra_metrics=result.extra_metrics,
        task=result.task,
        classes=result.data.classes,
        findings=open_findings,
        score_quantiles=result.model.score_quantiles if result.model else [],
        settings=dict(_settings(result.spec)),
        data_since=previous.data_since if previous and same_data else now,
    )


def trend_point(result: Result) -> TrendPoint:
    """Reduce a result to the metrics that are followed over time: the primary one, the task's and the extra ones."""
    trended = {result.yardstick, *result.task_type.trend_metrics, *result.extra_metric_names}
    whole = snapshot(result)
    metrics = {name: estimate for name, estimate in whole.metrics.items() if name in trended}
    return TrendPoint.model_validate(dict(whole) | {"metrics": metrics})


def _settings(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, object]]:
    """Flatten a spec into its values, each under the dotted key by which a user would set it."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _settings(child, (*path, str(key)))
    else:
        yield ".".join(path), value


def has_same_costs(before: Snapshot, result: Result) -> bool:
    """Tell whether two audits declare the same costs, and so measure cost on one scale."""

    def costs(settings: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in settings.items() if key.startswith("decision.costs")}

    return costs(before.settings) == costs(dict(_settings(result.spec)))


def _standard_error(estimate: Estimate) -> float:
    """Take the standard error, or the one that the interval implies if that is larger.

    A proportion at 0 or 1 has no standard error, but its interval still has a width.
    """
    if estimate.low is None or estimate.high is None:
        return math.nan
    implied = (estimate.high - estimate.low) / (2 * Z)
    return implied if estimate.error is None else max(estimate.error, implied)


def metric_change(before: Estimate | None, after: Estimate | None) -> MetricChange | None:
    """Compute the change between two estimates, with its interval and p-value, if both have a value.

    The two are taken as independent samples, which is cautious where they share rows.
    """
    if not before or not after or before.value is None or after.value is None:
        return None
    value = after.value - before.value
    error = math.hypot(_standard_error(before), _standard_error(after))
    change = Difference(
        value=value, low=value - Z * error, high=value + Z * error, error=error, p=two_sided(value, error)
    )
    return MetricChange(before=before, after=after, change=change)


def metric_changes(before: Snapshot, result: Result) -> dict[str, MetricChange]:
    """Compute the change in every metric that has a value, and the same meaning, in both audits."""
    if not _predicts_the_same(before, result):
        return {}
    earlier = before.comparable_metrics(result.extra_metrics)
    changes = {name: metric_change(earlier.get(name), estimate) for name, estimate in result.metrics.items()}
    return {name: change for name, change in changes.items() if change}


def has_worsened(metric: Metric, moved: MetricChange, points: float, share: float) -> bool:
    """Tell whether a metric got worse by enough to matter. Whether that is beyond chance is another question."""
    if moved.change.value is None or moved.before.value is None:
        return False
    return metric.is_material(-metric.better * moved.change.value, moved.before.value, points, share)


def _predicts_the_same(before: Snapshot, result: Result) -> bool:
    """Tell whether two audits have the same task and, where it has one, the same positive class."""
    if before.task != result.task:
        return False
    if not result.task_type.has_positive_class:
        return True
    return _positive_class(before.classes) == _positive_class(result.data.classes)


def _positive_class(classes: list[str]) -> str | None:
    if not classes:
        return None
    _negative, positive = classes
    return positive.casefold()


def _score_drift(before: list[float], after: list[float]) -> float | None:
    """Compute the PSI of two sets of quantiles, each of which stands for an equal share of its scores."""
    if min(len(before), len(after)) < len(_DECILES):
        return None
    edges = np.unique(np.quantile(before, _DECILES, method="nearest"))
    counts_before, counts_after = (
        np.bincount(bin_of(edges, np.asarray(quantiles)), minlength=len(edges) + 1) for quantiles in (before, after)
    )
    return psi(counts_before, counts_after)


def _checked_rules(result: Result) -> set[str]:
    """Collect the rules that ran and could be checked. A plugin that was left off has no finding at all."""
    ran = {finding.rule for finding in result.findings}
    return ran - {finding.rule for finding in result.findings if finding.status == "unchecked"}


def compare(before: Snapshot, result: Result) -> Change:
    """List what changed since an earlier audit: its metrics, scores, open findings and settings."""
    after = snapshot(result)
    was_open = {finding.key: finding for finding in before.findings}
    is_open = {finding.key: finding for finding in after.findings}
    gone = [finding for key, finding in was_open.items() if key not in is_open]
    checked = _checked_rules(result)
    comparable = _predicts_the_same(before, result)
    return Change(
        since=before.time,
        verdict_before=before.verdict,
        same_data=before.fingerprint == after.fingerprint,
        metrics=metric_changes(before, result),
        score_drift=_score_drift(before.score_quantiles, after.score_quantiles) if comparable else None,
        new=[finding for key, finding in is_open.items() if key not in was_open],
        resolved=[finding for finding in gone if finding.rule in checked],
        unchecked=[finding for finding in gone if finding.rule not in checked],
        persisting=[
            finding.model_copy(update={"since": was_open[key].since})
            for key, finding in is_open.items()
            if key in was_open
        ],
        settings={
            key: (before.settings.get(key), after.settings.get(key))
            for key in sorted({*before.settings, *after.settings})
            if before.settings.get(key) != after.settings.get(key)
        },
    )
