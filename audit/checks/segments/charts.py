"""A metric in each group of a segment."""

from collections.abc import Iterator, Sequence

from audit.core.chart import MOST_BARS, Bars, Chart, Series
from audit.core.estimate import Estimate
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.result.record import Result
from audit.result.slices import Slice, Slicing
from audit.utils.wording import shortened


def first_defined_metric(slices: list[Slice], names: Sequence[str]) -> str | None:
    return next(
        (name for name in names if any(each.metrics.get(name, Estimate()).value is not None for each in slices)), None
    )


def segments(result: Result) -> Iterator[Chart]:
    for slicing in result.segments[:6]:
        if name := first_defined_metric(slicing.slices, ("recall", "accuracy", "mae", "roc_auc")):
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
