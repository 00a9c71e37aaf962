"""What changed between two audits."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from audit.core.estimate import Difference, Estimate
from audit.core.metrics import METRICS
from audit.result.change import Change, MetricChange, OpenFinding, Snapshot, TrendPoint
from audit.result.record import Result
from audit.stats.intervals import Z, psi, two_sided

TRENDED = {
    "binary": ("roc_auc", "precision", "recall", "balanced_accuracy"),
    "multiclass": ("accuracy", "f1_macro"),
    "regression": ("mae", "rmse"),
}


def snapshot(result: Result) -> Snapshot:
    now, previous = result.provenance.time, result.past.previous if result.past else None
    since = {(each.rule, each.subject): each.since for each in previous.findings} if previous else {}
    same_data = previous is not None and previous.fingerprint == result.provenance.fingerprint
    return Snapshot(
        time=now,
        period_end=result.data.period[1] if result.data.period else None,
        verdict=result.verdict,
        fingerprint=result.provenance.fingerprint,
        outcome=result.data.outcome.value,
        metrics={name: each for name, each in result.metrics.items() if each.value is not None},
        task=result.task,
        classes=result.data.classes,
        findings=[
            OpenFinding(rule=each.rule, subject=each.subject, status=each.status, since=since.get(each.key, now))
            for each in result.findings
            if each.is_problem
        ],
        score_quantiles=result.model.score_quantiles if result.model else [],
        settings=dict(_flattened(result.spec, "")),
        data_since=previous.data_since if previous and same_data else now,
    )


def trend_point(result: Result) -> TrendPoint:
    whole = snapshot(result)
    kept = {name: each for name, each in whole.metrics.items() if name in (result.yardstick, *TRENDED[result.task])}
    return TrendPoint.model_validate(dict(whole) | {"metrics": kept})


def _flattened(value: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _flattened(each, f"{prefix}{key}.")
    else:
        yield prefix[:-1], value


def _error(estimate: Estimate) -> float:
    """A proportion at 0 or 1 has no standard error, but its interval still has a width."""
    if estimate.low is None or estimate.high is None:
        return math.nan
    return max(estimate.error or 0, (estimate.high - estimate.low) / (2 * Z))


def metric_change(before: Estimate | None, after: Estimate | None) -> MetricChange | None:
    """The two audits are taken as independent samples, which is cautious where they share rows."""
    if not before or not after or before.value is None or after.value is None:
        return None
    value, error = after.value - before.value, math.hypot(_error(before), _error(after))
    change = Difference(
        value=value, low=value - Z * error, high=value + Z * error, error=error, p=two_sided(value, error)
    )
    return MetricChange(before=before, after=after, change=change)


def has_dropped(name: str, moved: MetricChange, points: float, share: float) -> bool:
    """By enough to matter; whether beyond chance is another question."""
    metric = METRICS[name]
    return metric.is_material(-metric.better * (moved.change.value or 0), moved.before.value or 0, points, share)


def is_comparable(before: Snapshot, result: Result) -> bool:
    classes = [[name.casefold() for name in each] for each in (before.classes, result.data.classes)]
    return before.task == result.task and (result.task != "binary" or classes[0][1:] == classes[1][1:])


def _score_drift(before: list[float], after: list[float]) -> float | None:
    """The PSI of two sets of quantiles, each of which stands for an equal share of its scores."""
    if len(before) < 9 or len(after) < 9:
        return None
    edges = np.unique(np.quantile(before, np.arange(1, 10) / 10, method="nearest"))
    return psi(
        *(np.bincount(np.searchsorted(edges, each, "right"), minlength=len(edges) + 1) for each in (before, after))
    )


def compare(before: Snapshot, result: Result) -> Change:
    after = snapshot(result)
    was, now = ({(each.rule, each.subject): each for each in side.findings} for side in (before, after))
    unchecked = {each.rule for each in result.findings if each.status == "unchecked"}
    gone = [each for key, each in was.items() if key not in now]
    comparable = is_comparable(before, result)
    changes = {name: metric_change(before.metrics.get(name), each) for name, each in after.metrics.items()}
    return Change(
        since=before.time,
        verdict_before=before.verdict,
        same_data=before.fingerprint == after.fingerprint,
        metrics={name: change for name, change in changes.items() if change and comparable},
        score_drift=_score_drift(before.score_quantiles, after.score_quantiles) if comparable else None,
        new=[each for key, each in now.items() if key not in was],
        resolved=[each for each in gone if each.rule not in unchecked],
        unchecked=[each for each in gone if each.rule in unchecked],
        persisting=[each.model_copy(update={"since": was[key].since}) for key, each in now.items() if key in was],
        settings={
            key: (before.settings.get(key), after.settings.get(key))
            for key in sorted({*before.settings, *after.settings})
            if before.settings.get(key) != after.settings.get(key)
        },
    )
