"""One audit: spec -> table -> aggregates -> result -> findings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from audit.checks.aggregation import aggregate
from audit.checks.measurement import measure
from audit.checks.unmeasured import unmeasured_result
from audit.checks.verdict import check_rule_settings, judge
from audit.core.finding import OffendingRows
from audit.dataset.loading import load_dataset
from audit.dataset.opening import open_reader
from audit.history.changes import compare, snapshot
from audit.report.house import house_style
from audit.result.change import Past
from audit.result.provenance import run_time
from audit.result.record import Result
from audit.spec.loading import LoadedSpec


@dataclass(frozen=True)
class RunContext:
    """All that a result depends on besides the spec, its plugins and its inputs."""

    now: datetime = field(default_factory=run_time)
    today: date = field(default_factory=lambda: datetime.now(UTC).date())  # for waivers, which no setting can extend
    past: Callable[[str], Past | None] = lambda fingerprint: None
    cluster: str | None = None
    list_rows: bool = False
    progress: Callable[[str], None] = lambda step: None


def run_audit(loaded: LoadedSpec, context: RunContext) -> tuple[Result, OffendingRows]:
    """Audit a spec. Also return the rows behind its leakage findings, if the context asks for them."""
    spec, registry = loaded.spec, loaded.registry
    check_rule_settings(spec, registry)
    style = house_style(spec.report, loaded.folder)
    reference = snapshot(Result.read(loaded.folder / spec.reference)) if spec.reference else None

    with open_reader(spec, loaded.folder, context.cluster) as reader:
        context.progress("Reading the data")
        dataset, rows = load_dataset(spec, registry, reader, context.now)
        extra_metrics = registry.extra_metrics(dataset.task.name, spec.named_metrics, dataset.suited_metrics)
        result, offending = unmeasured_result(loaded, dataset, extra_metrics, context.now, rows.in_memory), {}
        if result.rows.evaluated:
            context.progress(f"Tallying {result.rows.read:,} rows")
            aggregates = aggregate(dataset, rows, extra_metrics, context.list_rows)
            result, offending = measure(result, aggregates), aggregates.offending_rows

    context.progress("Checking")
    past = context.past(result.provenance.fingerprint)
    result = result.model_copy(update={"style": style, "reference": reference, "past": past})
    result = result.model_copy(update=vars(judge(result, spec, registry, context.today)))
    change = compare(past.previous, result) if past and past.previous else None
    return result.model_copy(update={"change": change}), offending
