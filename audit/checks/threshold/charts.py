"""What moves with a threshold, a coverage or a tolerance."""

from collections.abc import Iterator

from audit.checks.threshold.result import Curve, TradeOff
from audit.core.chart import UNIT, Chart, Lines, Series
from audit.core.estimate import Estimate
from audit.result.record import Result
from audit.utils.wording import exact, number, percent, quoted, shortened


def trade_offs(result: Result) -> Iterator[Chart]:
    """Chart what is gained and lost by moving the threshold, the coverage or the tolerance."""
    if result.curve:
        yield from _rates_and_counts_by_threshold(result, result.curve)
    elif result.trade_off and result.task_type.has_classes:
        yield _accuracy_by_coverage(result.trade_off)
    elif result.trade_off:
        yield _share_within_tolerance(result.trade_off)
    elif result.confusion:
        yield from _operating_point(result)


def cost_and_benefit(result: Result) -> Iterator[Chart]:
    """Chart the cost, the cumulative gains and the net benefit, where the spec declares what each needs."""
    if result.curve:
        yield from _cost_by_threshold(result, result.curve)
        yield from _cumulative_gains(result, result.curve)
        yield from _decision_curve(result, result.curve)


def _threshold_mark(result: Result) -> dict[str, float]:
    return {f"threshold {exact(result.threshold.value)}": result.threshold.value} if result.threshold else {}


def _range_of_scores(result: Result, curve: Curve) -> tuple[float, float]:
    """Find the thresholds between which the rates move, since a rare event's scores may all lie near zero."""
    moving = [
        position
        for position, (recall, flagged) in enumerate(zip(curve.recall, curve.flagged, strict=True))
        if (recall is not None and 0.002 < recall < 1) or (flagged is not None and 0.002 < flagged < 0.998)
    ]
    thresholds = curve.thresholds[max(moving[0] - 1, 0) : moving[-1] + 2] if moving else curve.thresholds
    shown = [*thresholds, *_threshold_mark(result).values()]
    return min(shown), max(shown)


def _rates_and_counts_by_threshold(result: Result, curve: Curve) -> Iterator[Chart]:
    lower = result.spec["model"].get("direction") == "lower"
    x_label = f"threshold: flagged {'below' if lower else 'from'} this score"
    x_range, mark = _range_of_scores(result, curve), _threshold_mark(result)
    rates = [
        Series("recall", curve.recall, curve.thresholds, "model"),
        Series("precision", curve.steady_precision, curve.thresholds, "second"),
        Series("F1", curve.f1, curve.thresholds, "third"),
        Series("share flagged", curve.flagged, curve.thresholds, "trivial"),
    ]
    title = f"A {'higher' if lower else 'lower'} threshold finds more, and flags more"
    yield Lines(title, rates, x_label, "", percent="y", y_range=UNIT, x_range=x_range, marks=mark)
    counts = [
        Series("found", curve.tp, curve.thresholds, "model"),
        Series("false alarms", curve.fp, curve.thresholds, "second"),
        Series("missed", curve.fn, curve.thresholds, "third"),
        Series("rightly passed", curve.tn, curve.thresholds, "trivial"),
    ]
    title = "The four outcomes at every threshold"
    yield Lines(title, counts, x_label, "rows", y_range=(0, None), x_range=x_range, marks=mark)


def _operating_point(result: Result) -> Iterator[Chart]:
    x, y = result.metrics["false_positive_rate"].value, result.metrics["recall"].value
    if x is not None and y is not None:
        title = "Hard decisions give one point, and no threshold to move"
        series = [Series("", [y], [x]), Series.diagonal("chance")]
        yield Lines(title, series, "false-positive rate", "recall", "xy", UNIT, UNIT, point=(x, y))


def _model_and_trivial(trade_off: TradeOff, trivial: str) -> list[Series]:
    return [
        Series("the model", trade_off.model, trade_off.x),
        Series(trivial, trade_off.trivial, trade_off.x, "trivial"),
    ]


def _accuracy_by_coverage(trade_off: TradeOff) -> Chart:
    share, accuracy, _ = trade_off.marks[0]
    title = f"On the most confident {share:.0%} of cases, accuracy is {percent(accuracy)}"
    series = _model_and_trivial(trade_off, "commonest class")
    return Lines(title, series, "share that the model decides", "accuracy", "xy", (None, 1))


def _share_within_tolerance(trade_off: TradeOff) -> Chart:
    tolerance, share, _ = trade_off.marks[:2][-1]  # the second smallest, where there are two
    title = f"{percent(share)} of predictions are within {number(tolerance)}"
    series = _model_and_trivial(trade_off, "always the median")
    return Lines(title, series, "tolerance", "share within it", "y", UNIT)


def _cost_by_threshold(result: Result, curve: Curve) -> Iterator[Chart]:
    cheapest, trivial = result.operating.cheapest, result.best_trivial("cost")
    costs = [cost for cost in curve.cost or () if cost is not None]
    if not (curve.cost and costs and cheapest and trivial) or (level := trivial.metrics["cost"].value) is None:
        return
    x_range = _range_of_scores(result, curve)
    series = [Series("the model", curve.cost, curve.thresholds), Series.flat(trivial.name, level, x_range)]
    title = f"Cost is lowest near a threshold of {exact(cheapest.threshold)}"
    top = level + abs(level - min(costs)) * 0.6
    if (own := result.metrics["cost"].value) is not None:
        top = max(top, own)
    yield Lines(title, series, "threshold", "cost per row", "", (None, top), x_range, _threshold_mark(result))


def _cumulative_gains(result: Result, curve: Curve) -> Iterator[Chart]:
    capacity = result.operating.capacity
    if not capacity or (recall := capacity.metrics.get("recall", Estimate()).value) is None:
        return
    yield Lines(
        f"The top {percent(capacity.share)} holds {percent(recall)} of {quoted(shortened(result.data.focus, 25))}",
        [Series("the model", curve.recall, curve.flagged), Series.diagonal("at random")],
        x_label="share flagged",
        y_label="share found",
        percent="xy",
        y_range=UNIT,
        x_range=UNIT,
        marks={"capacity": capacity.share},
        point=(capacity.share, recall),
    )


def _decision_curve(result: Result, curve: Curve) -> Iterator[Chart]:
    if not curve.net_benefit or not curve.net_benefit_all:
        return
    top = max((benefit for benefit in curve.net_benefit if benefit is not None), default=0)
    if top <= 0:
        return
    better = [  # than flagging nobody, whose net benefit is zero, and than flagging everyone
        threshold
        for threshold, own, everyone in zip(curve.thresholds, curve.net_benefit, curve.net_benefit_all, strict=True)
        if own is not None and own > top * 0.01 and (everyone is None or own > everyone + top * 0.01)
    ]
    title = "It adds no net benefit at any threshold"
    if better:
        title = f"It adds net benefit at thresholds from {number(better[0])} to {number(better[-1])}"
    _, highest = _range_of_scores(result, curve)
    x_range = (0, min(highest, 0.95))
    series = [
        Series("the model", curve.net_benefit, curve.thresholds),
        Series("flag everyone", curve.net_benefit_all, curve.thresholds, "second"),
        Series.flat("flag nobody", 0, x_range),
    ]
    yield Lines(title, series, "threshold probability", "net benefit", "", (-top * 0.25, top), x_range)
