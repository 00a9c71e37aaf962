"""What has changed since the last audit."""

from dataclasses import dataclass

from audit.report.views.tables import Cell, Row, Table, value_text
from audit.result.change import Change, OpenFinding
from audit.result.record import Result
from audit.stats import ALPHA
from audit.utils.wording import sentence, shortened

_COMPARED = ("accuracy", "precision", "recall", "roc_auc", "f1_macro", "log_loss", "mae", "rmse", "cost")
_MOST_FINDINGS = 20


@dataclass(frozen=True)
class ChangedFindings:
    """The findings that changed in one way."""

    change: str
    findings: list[OpenFinding]
    more: int  # that are not listed
    dated: bool  # whether each says since when it has been open


@dataclass(frozen=True)
class ChangedSetting:
    key: str
    before: str
    now: str


@dataclass(frozen=True)
class HistoryView:
    change: Change
    score_drift: float | None
    findings: list[ChangedFindings]
    metrics: Table | None
    settings: list[ChangedSetting]


def history_view(result: Result) -> HistoryView | None:
    """Lay out the comparison with the last audit, if there was one."""
    change = result.change
    if change is None:
        return None
    kinds = {
        "new": change.new,
        "persists": change.persisting,
        "resolved": change.resolved,
        "no longer checked": change.unchecked,
    }
    return HistoryView(
        change=change,
        score_drift=None if change.same_data else change.score_drift,
        findings=[
            ChangedFindings(kind, findings[:_MOST_FINDINGS], len(findings[_MOST_FINDINGS:]), dated=kind == "persists")
            for kind, findings in kinds.items()
            if findings
        ],
        metrics=_metrics(result, change) if change.metrics and not change.same_data else None,
        settings=[
            ChangedSetting(key, _setting(before), _setting(now)) for key, (before, now) in change.settings.items()
        ],
    )


def _metrics(result: Result, change: Change) -> Table:
    wanted = {result.yardstick, *_COMPARED, *result.extra_metric_names}
    rows = []
    for name, moved in change.metrics.items():
        if name in wanted:
            metric = result.metric(name)
            texts = [value_text(metric, moved.before), value_text(metric, moved.after)]
            texts += [metric.show_difference(moved.change), "yes" if moved.change.p < ALPHA else "no"]
            rows.append(Row(sentence(metric.label), [Cell(text) for text in texts]))
    return Table("Metrics", ["metric", "before", "now", "change (95% interval)", "beyond chance"], rows)


def _setting(value: object) -> str:
    if value is None:
        return "not set"
    return shortened(", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value), 300)
