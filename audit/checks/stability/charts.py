"""Metrics by segment, by period, and from one audit to the next."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from audit.checks.segments.charts import first_defined_metric
from audit.core.chart import Chart, Lines, Series
from audit.core.estimate import Estimate
from audit.core.metrics import METRICS
from audit.result.record import Result
from audit.result.slices import Slice, Slicing
from audit.utils.wording import number, percent, quoted, sentence, shortened

_DRAWN_ROWS = 20  # a period with fewer, as at the ragged end of the data, would only mislead


def _over_time(
    what: str, names: Sequence[str], estimates: Sequence[Estimate], show: Callable[[float], str], **details: Any
) -> Iterator[Lines]:
    known = [each.value for each in estimates if each.value is not None]
    if len(known) > 1:
        title = f"{sentence(what)} runs from {show(min(known))} to {show(max(known))}, and ends at {show(known[-1])}"
        yield Lines(title, [Series.of(estimates)], "", what, x_names=names, markers=True, **details)


def _outcome_over_time(result: Result, where: str, names: list[str], outcomes: list[Estimate]) -> Iterator[Chart]:
    if not result.data.classes:
        return _over_time(f"the mean of the target{where}", names, outcomes, number)
    what = f"the share of {quoted(shortened(result.data.focus, 25))}{where}"
    return _over_time(what, names, outcomes, percent, percent="y", y_range=(0, None))


def _metric_over_time(name: str, names: list[str], estimates: list[Estimate]) -> Iterator[Chart]:
    metric = METRICS[name]
    for chart in _over_time(metric.label, names, estimates, metric.show, percent="y" if metric.percent else ""):
        if name.startswith("roc_auc"):
            chart.series.append(Series.flat("trivial rule", 0.5, range(len(names))))
        yield chart


def _drawn(slicing: Slicing | None) -> list[Slice]:
    return [each for each in slicing.slices if each.rows >= _DRAWN_ROWS] if slicing else []


def periods(result: Result) -> Iterator[Chart]:
    timeline, evaluated = _drawn(result.timeline), _drawn(result.periods)
    names, outcomes = [each.name for each in timeline], [each.outcome for each in timeline]
    yield from _outcome_over_time(result, " in all rows", names, outcomes)
    if name := first_defined_metric(evaluated, ("roc_auc", "rmse", "balanced_accuracy")):
        yield from _metric_over_time(
            name, [each.name for each in evaluated], [each.metrics[name] for each in evaluated]
        )


def trend(result: Result) -> Iterator[Chart]:
    points = result.past.trend if result.past else []
    names = [each.period_end or f"{each.time:%Y-%m-%d}" for each in points]
    names.append(result.data.period[1] if result.data.period else f"{result.provenance.time:%Y-%m-%d}")
    outcomes = [*(Estimate(value=each.outcome) for each in points), result.data.outcome]
    yield from _outcome_over_time(result, "", names, outcomes)
    for name in list(dict.fromkeys([result.yardstick, *(points[-1].metrics if points else ())]))[:3]:
        if name in result.metrics:
            earlier = [each.metrics.get(name, Estimate()) for each in points]
            yield from _metric_over_time(name, names, [*earlier, result.metrics[name]])
