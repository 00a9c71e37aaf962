"""Metrics by segment, by period, and from one audit to the next."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from audit.report.shapes import MOST_BARS, Bars, Chart, Lines, Series
from audit.result.base import Estimate
from audit.result.performance import Slice, Slicing
from audit.result.phrases import shown
from audit.result.record import Result
from audit.stats.metrics import METRICS
from audit.wording import number, percent, quoted, sentence, shortened

_DRAWN_ROWS = 20  # a period with fewer, as at the ragged end of the data, would only mislead


def _slice_metric(slices: list[Slice], names: Sequence[str]) -> str | None:
    return next(
        (name for name in names if any(each.metrics.get(name, Estimate()).value is not None for each in slices)), None
    )


def segments(result: Result) -> Iterator[Chart]:
    for slicing in result.segments[:6]:
        if name := _slice_metric(slicing.slices, ("recall", "accuracy", "mae", "roc_auc")):
            yield _by_group(slicing, name, result.metrics[name])


def _by_group(slicing: Slicing, name: str, whole: Estimate) -> Chart:
    groups = sorted(
        (each for each in slicing.slices if each.metrics[name].value is not None), key=lambda each: -each.rows
    )
    drawn = sorted(groups[:MOST_BARS], key=lambda each: -(each.metrics[name].value or 0))
    texts, label = [shown(name, each.metrics[name]) for each in drawn], METRICS[name].label
    by = shortened(slicing.name, 60)
    among = f"In the {len(drawn)} largest groups of {by}" if len(drawn) < len(groups) else f"By {by}"
    return Bars(
        f"{among}, {label} runs from {texts[-1]} to {texts[0]}",
        [each.name for each in drawn],
        [Series.of([each.metrics[name] for each in drawn], texts)],
        f"{label}, with its 95% interval",
        reference=("all rows", whole.value or 0),
    )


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
    if name := _slice_metric(evaluated, ("roc_auc", "rmse", "balanced_accuracy")):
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
