"""A metric in each group of a segment."""

from collections.abc import Iterator, Sequence

from audit.core.chart import MOST_BARS, Bars, Chart, Series
from audit.core.estimate import Estimate
from audit.core.metric import Metric
from audit.result.record import Result
from audit.result.slices import Slice, Slicing
from audit.utils.wording import shortened

_MOST_SEGMENTS = 6


def first_defined_metric(slices: Sequence[Slice], names: Sequence[str]) -> str | None:
    """Return the first of these metrics that has a value in some slice."""
    for name in names:
        if any(part.metrics.get(name, Estimate()).value is not None for part in slices):
            return name
    return None


def metric_by_segment(result: Result) -> Iterator[Chart]:
    """Chart one metric across the groups of each segment."""
    for segment in result.segments[:_MOST_SEGMENTS]:
        if name := first_defined_metric(segment.slices, ("recall", "accuracy", "mae", "roc_auc")):
            yield _metric_by_group(segment, result.metric(name), result.metrics[name].value)


def _metric_by_group(segment: Slicing, metric: Metric, overall: float | None) -> Chart:
    largest_first = sorted(segment.slices, key=lambda group: -group.rows)
    defined = [(group, value) for group in largest_first if (value := group.metrics[metric.name].value) is not None]
    groups, values = zip(*sorted(defined[:MOST_BARS], key=lambda bar: -bar[1]), strict=True)
    name = shortened(segment.name, 60)
    among = f"In the {len(groups)} largest groups of {name}" if len(groups) < len(defined) else f"By {name}"
    return Bars(
        f"{among}, {metric.label} runs from {metric.show(min(values))} to {metric.show(max(values))}",
        [group.name for group in groups],
        [Series.of([group.metrics[metric.name] for group in groups], [metric.show(value) for value in values])],
        f"{metric.label}, with its 95% interval",
        reference=None if overall is None else ("all rows", overall),
    )
