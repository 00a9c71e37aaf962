"""The outcome and the metrics from one period to the next, and from one audit to the next."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from audit.checks.segments.charts import first_defined_metric
from audit.core.chart import Chart, Lines, Series
from audit.core.estimate import Estimate
from audit.core.metric import Metric
from audit.result.record import Result
from audit.result.slices import Slice, Slicing
from audit.utils.wording import number, percent, quoted, sentence, shortened

_DRAWN_ROWS = 20  # a period with fewer, as at the ragged end of the data, would only mislead
_MOST_TRENDS = 3  # besides those of the extra metrics
_CHANCE = {"roc_auc": 0.5, "roc_auc_macro": 0.5}


def trend_by_period(result: Result) -> Iterator[Chart]:
    """Chart the outcome in every period, and one metric in the evaluated ones."""
    timeline, evaluated = _large_enough(result.timeline), _large_enough(result.periods)
    names, outcomes = [period.name for period in timeline], [period.outcome for period in timeline]
    yield from _outcome_over_time(result, " in all rows", names, outcomes)
    if metric := first_defined_metric(evaluated, ("roc_auc", "rmse", "balanced_accuracy")):
        names, estimates = [period.name for period in evaluated], [period.metrics[metric] for period in evaluated]
        yield from _metric_over_time(result.metric(metric), names, estimates)


def trend_by_audit(result: Result) -> Iterator[Chart]:
    """Chart the outcome, the chief metrics and the extra ones in the earlier audits and this one."""
    points = result.past.trend if result.past else []
    if not points:
        return
    dates = [point.period_end or f"{point.time:%Y-%m-%d}" for point in points]
    dates.append(result.data.period[1] if result.data.period else f"{result.provenance.time:%Y-%m-%d}")
    outcomes = [*(Estimate(value=point.outcome) for point in points), result.data.outcome]
    yield from _outcome_over_time(result, "", dates, outcomes)

    extra = result.extra_metric_names
    chief = dict.fromkeys([result.yardstick, *(name for name in points[-1].metrics if name not in extra)])
    for name in dict.fromkeys([*list(chief)[:_MOST_TRENDS], *extra]):
        if name in result.metrics:
            earlier = [point.comparable_metrics(result.extra_metrics).get(name, Estimate()) for point in points]
            yield from _metric_over_time(result.metric(name), dates, [*earlier, result.metrics[name]])


def _large_enough(periods: Slicing | None) -> list[Slice]:
    return [period for period in periods.slices if period.rows >= _DRAWN_ROWS] if periods else []


def _outcome_over_time(result: Result, where: str, names: list[str], outcomes: list[Estimate]) -> Iterator[Chart]:
    if result.task_type.has_classes:
        label = f"the share of {quoted(shortened(result.data.focus, 25))}{where}"
        if chart := _over_time(label, names, outcomes, percent):
            yield replace(chart, percent="y", y_range=(0, None))
    elif chart := _over_time(f"the mean of the target{where}", names, outcomes, number):
        yield chart


def _metric_over_time(metric: Metric, names: list[str], estimates: list[Estimate]) -> Iterator[Chart]:
    if chart := _over_time(metric.label, names, estimates, metric.show):
        chance = (
            [Series.flat("trivial rule", _CHANCE[metric.name], range(len(names)))] if metric.name in _CHANCE else []
        )
        yield replace(chart, series=chart.series + chance, percent="y" if metric.percent else "")


def _over_time(
    label: str, names: Sequence[str], estimates: Sequence[Estimate], show: Callable[[float], str]
) -> Lines | None:
    """Make a line through the estimates, if at least two have a value."""
    known = [estimate.value for estimate in estimates if estimate.value is not None]
    if len(known) < 2:
        return None
    title = f"{sentence(label)} runs from {show(min(known))} to {show(max(known))}, and ends at {show(known[-1])}"
    return Lines(title, [Series.of(estimates)], "", label, x_names=names, markers=True)
