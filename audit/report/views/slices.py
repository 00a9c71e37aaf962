"""The metrics by segment, by period and by fold."""

from collections.abc import Sequence
from dataclasses import dataclass

from audit.report.views.spec import stored_spec
from audit.report.views.tables import (
    DASH,
    Cell,
    Row,
    Table,
    estimate_cell,
    metric_cell,
    or_dash,
    outcome_cell,
    outcome_head,
)
from audit.result.record import Result
from audit.result.slices import Slice, Slicing
from audit.utils.wording import count, number, quoted, shortened

_MOST_SEGMENTS = 12
_MOST_SLICES = 40
_METRICS_PER_TABLE = 6  # that fit across a page, with their intervals


@dataclass(frozen=True)
class SegmentsView:
    tables: list[Table]
    left_out: list[str]  # the segments that have no table


@dataclass(frozen=True)
class StabilityView:
    """The samples, the periods, or the folds."""

    name: str
    tables: list[Table]
    best_threshold_by: str  # the measure by which each one's best threshold was chosen, if any has one


def segments_view(result: Result) -> SegmentsView:
    """Tabulate the groups of each segment."""
    tables = []
    for segment in result.segments[:_MOST_SEGMENTS]:
        caption, head = f"By {segment.name}, with 95% intervals", shortened(segment.name, 30)
        tables += slice_tables(result, caption, head, segment.slices, result.task_type.segment_columns)
        tables += [_impact_table(result, segment, head)] if segment.reference else []
    return SegmentsView(tables, [segment.name for segment in result.segments[_MOST_SEGMENTS:]])


def _impact_table(result: Result, segment: Slicing, head: str) -> Table:
    protected = stored_spec(result)["dataset"].get("protected", {}).get(segment.name, {})
    favourable = quoted(shortened(result.data.classes[protected.get("favourable") == "positive"], 30))
    caption = (
        f"Decisions by {segment.name}, against {quoted(str(segment.reference))}; the favourable one is "
        f"{'' if protected.get('favourable') else 'taken to be '}{favourable}"
    )
    rows = []
    for part in segment.slices[:_MOST_SLICES]:
        ratios = [Cell("reference" if part.name == segment.reference else DASH)] * 2
        if part.impact:
            ratios = [
                estimate_cell(number, each) for each in (part.impact.selection_ratio, part.impact.adverse_impact_ratio)
            ]
        flagged = metric_cell(result.metric("flagged"), part.metrics.get("flagged"))
        rows.append(Row(shortened(part.name, 80), [Cell(count(part.rows)), flagged, *ratios]))
    return Table(caption, [head, "rows", "share flagged", "selection ratio", "adverse-impact ratio"], rows)


def stability_views(result: Result) -> list[StabilityView]:
    """Tabulate the samples side by side, the periods and the folds, where there is a model."""
    views = []
    if result.samples:
        columns = result.task_type.period_columns
        caption = "The samples side by side, with 95% intervals; only the last is judged"
        views.append(
            StabilityView("sample", slice_tables(result, caption, "sample", result.samples.slices, columns), "")
        )
    measure = "cost" if result.operating.cheapest else "balanced accuracy"
    for slicing in (result.periods, result.folds):
        if result.model and slicing and slicing.slices:
            caption = f"The evaluated rows by {slicing.name}, with 95% intervals"
            has_thresholds = any(part.best_threshold is not None for part in slicing.slices)
            columns = result.task_type.period_columns
            tables = slice_tables(result, caption, slicing.name, slicing.slices, columns, thresholds=True)
            views.append(StabilityView(slicing.name, tables, measure if has_thresholds else ""))
    return views


def slice_tables(
    result: Result, caption: str, head: str, slices: list[Slice], columns: Sequence[str], *, thresholds: bool = False
) -> list[Table]:
    """Tabulate these metrics and the result's extra ones, going on in further tables if one is too narrow."""
    extra = result.extra_metric_names
    names = dict.fromkeys([*(name for name in extra if name == result.yardstick), *columns, *extra])
    thresholds = thresholds and any(part.best_threshold is not None for part in slices)
    metrics = [result.metric(name) for name in names if any(name in part.metrics for part in slices)]
    if len(slices) > _MOST_SLICES:
        caption += f"; the {_MOST_SLICES} largest of {len(slices)}, with all in result.json"
        slices = sorted(slices, key=lambda part: -part.rows)[:_MOST_SLICES]

    tables: list[Table] = []
    for start in range(0, max(len(metrics), 1), _METRICS_PER_TABLE):
        shown, with_thresholds = metrics[start : start + _METRICS_PER_TABLE], thresholds and not tables
        heads = [head, "rows", outcome_head(result, 20), *(metric.label for metric in shown)]
        if with_thresholds:
            heads.append("best threshold")
        rows = []
        for part in slices:
            cells = [Cell(count(part.rows)), outcome_cell(result, part.outcome)]
            cells += [metric_cell(metric, part.metrics.get(metric.name)) for metric in shown]
            if with_thresholds:
                cells.append(Cell(or_dash(number, part.best_threshold)))
            rows.append(Row(shortened(part.name, 80), cells))
        tables.append(Table(f"{caption} (continued)" if tables else caption, heads, rows))
    return tables
