"""The figures that sweep a threshold, a coverage or a tolerance."""

from collections.abc import Iterator
from functools import partial

from audit.checks.threshold.result import Curve, TradeOff
from audit.core.chart import UNIT, Chart, Lines, Series, Values, square
from audit.core.estimate import Estimate
from audit.result.record import Result
from audit.utils.wording import exact, number, percent, quoted, shortened


def sweep(result: Result) -> Iterator[Chart]:
    if result.curve:
        yield from _by_threshold(result, result.curve)
    elif result.trade_off:
        yield _coverage(result.trade_off) if result.data.classes else _tolerance(result.trade_off)
    elif result.confusion:
        x, y = result.metrics["false_positive_rate"].value, result.metrics["recall"].value
        if x is not None and y is not None:
            title, series = "Hard decisions give one point, and no threshold to move", Series("", [y], [x])
            yield square(title, [series, Series.diagonal("chance")], "false-positive rate", "recall", point=(x, y))


def _marks(result: Result) -> dict[str, float]:
    return {f"threshold {exact(result.threshold.value)}": result.threshold.value} if result.threshold else {}


def _busy_range(result: Result, curve: Curve) -> tuple[float, float]:
    """Where the scores are: a rare event's may all lie near zero."""
    rates = enumerate(zip(curve.recall, curve.flagged, strict=True))
    moving = [at for at, (recall, flagged) in rates if 0.002 < (recall or 0) < 1 or 0.002 < (flagged or 0) < 0.998]
    busy = curve.thresholds[max(moving[0] - 1, 0) : moving[-1] + 2] if moving else curve.thresholds
    return min(*busy, *_marks(result).values()), max(*busy, *_marks(result).values())


def _by_threshold(result: Result, curve: Curve) -> Iterator[Chart]:
    lower = result.spec["model"].get("direction") == "lower"
    label = f"threshold: flagged {'below' if lower else 'from'} this score"
    chart = partial(Lines, x_label=label, x_range=_busy_range(result, curve), marks=_marks(result))

    def lines(named: dict[str, Values]) -> list[Series]:
        looks = ("model", "second", "third", "trivial")
        return [Series(name, named[name], curve.thresholds, look) for name, look in zip(named, looks, strict=True)]

    rates = lines(
        {"recall": curve.recall, "precision": curve.steady_precision, "F1": curve.f1, "share flagged": curve.flagged}
    )
    title = f"A {'higher' if lower else 'lower'} threshold finds more, and flags more"
    yield chart(title, rates, y_label="", percent="y", y_range=UNIT)
    counts = lines({"found": curve.tp, "false alarms": curve.fp, "missed": curve.fn, "rightly passed": curve.tn})
    yield chart("The four outcomes at every threshold", counts, y_label="rows", y_range=(0, None))


def _against(trade_off: TradeOff, trivial: str) -> list[Series]:
    return [
        Series("the model", trade_off.model, trade_off.x),
        Series(trivial, trade_off.trivial, trade_off.x, "trivial"),
    ]


def _coverage(trade_off: TradeOff) -> Chart:
    share, accuracy, _ = trade_off.marks[0]
    title = f"On the most confident {share:.0%} of cases, accuracy is {percent(accuracy)}"
    series = _against(trade_off, "commonest class")
    return Lines(title, series, "share that the model decides", "accuracy", "xy", (None, 1))


def _tolerance(trade_off: TradeOff) -> Chart:
    size, share, _ = trade_off.marks[:2][-1]
    title = f"{percent(share)} of predictions are within {number(size)}"
    return Lines(title, _against(trade_off, "always the median"), "tolerance", "share within it", "y", UNIT)


def worth(result: Result) -> Iterator[Chart]:
    if result.curve:
        yield from filter(None, (make(result, result.curve) for make in (_cost, _gains, _net_benefit)))


def _cost(result: Result, curve: Curve) -> Chart | None:
    cheapest, best = result.operating.cheapest, result.best_trivial("cost")
    if not (curve.cost and cheapest and best):
        return None
    level, least = best.metrics["cost"].value or 0, min(each or 0 for each in curve.cost)
    x_range = _busy_range(result, curve)
    series = [Series("the model", curve.cost, curve.thresholds), Series.flat(best.name, level, x_range)]
    title = f"Cost is lowest near a threshold of {exact(cheapest.threshold)}"
    top = max(level + abs(level - least) * 0.6, result.metrics["cost"].value or 0)
    return Lines(title, series, "threshold", "cost per row", "", (None, top), x_range, _marks(result))


def _gains(result: Result, curve: Curve) -> Chart | None:
    use = result.operating.capacity
    if not use or (recall := use.metrics.get("recall", Estimate()).value) is None:
        return None
    series = [Series("the model", curve.recall, curve.flagged), Series.diagonal("at random")]
    title = f"The top {percent(use.share)} holds {percent(recall)} of {quoted(shortened(result.data.focus, 25))}"
    return square(
        title, series, "share flagged", "share found", marks={"capacity": use.share}, point=(use.share, recall)
    )


def _net_benefit(result: Result, curve: Curve) -> Chart | None:
    if not curve.net_benefit or not curve.net_benefit_all or (top := max(each or 0 for each in curve.net_benefit)) <= 0:
        return None
    points = zip(curve.thresholds, curve.net_benefit, curve.net_benefit_all, strict=True)
    title = "It adds no net benefit at any threshold"
    if better := [at for at, own, everyone in points if (own or 0) > max(everyone or 0, 0) + top * 0.01]:
        title = f"It adds net benefit at thresholds from {number(better[0])} to {number(better[-1])}"
    x_range = (0, min(_busy_range(result, curve)[1], 0.95))
    series = [
        Series("the model", curve.net_benefit, curve.thresholds),
        Series("flag everyone", curve.net_benefit_all, curve.thresholds, "second"),
        Series.flat("flag nobody", 0, x_range),
    ]
    return Lines(title, series, "threshold probability", "net benefit", "", (-top * 0.25, top), x_range)
