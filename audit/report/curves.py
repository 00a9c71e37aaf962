"""The figures that sweep a threshold, a coverage or a tolerance."""

from collections.abc import Iterator
from dataclasses import replace

from audit.checks.rules import shown
from audit.report.shapes import Chart, Lines, Matrix, Series, Values
from audit.result.performance import Curve
from audit.result.record import Result
from audit.wording import exact, number, percent, quoted, shortened

_UNIT = (0.0, 1.0)
NUMBERED_CLASSES = 12  # past this, the confusion matrix is a picture and not a table


def _flat(label: str, level: float | None, x: Values) -> Series:
    return Series(label, [level, level], [x[0], x[-1]], "trivial")


def _diagonal(label: str, low: float = 0, high: float = 1) -> Series:
    return Series(label, [low, high], [low, high], "trivial")


def _dots(table: list[list[float]], places: list[float], largest: float) -> Series:
    cells = [
        (places[column], places[row], value)
        for row, values in enumerate(table)
        for column, value in enumerate(values)
        if value
    ]
    most = max(cell[2] for cell in cells)
    x, y, values = zip(*sorted(cells, key=lambda cell: -cell[2])[:600], strict=True)
    return Series("", y, x, sizes=[max(round(largest * value / most, 1), 0.4) for value in values])


def _steady_precision(curve: Curve) -> Values:
    """Over a handful of flagged rows, precision jumps about and says nothing."""
    least = min(20, (curve.tp[0] + curve.fp[0] + curve.fn[0] + curve.tn[0]) // 20)
    return [
        value if tp + fp >= least else None for value, tp, fp in zip(curve.precision, curve.tp, curve.fp, strict=True)
    ]


def performance(result: Result) -> Iterator[Chart]:
    curve, metrics = result.curve, result.metrics
    if curve and metrics["roc_auc"].value is not None:
        rates = {name: metrics[name].value for name in ("false_positive_rate", "recall", "precision")}
        series = [Series("the model", curve.recall, curve.false_positive_rate), _diagonal("chance")]
        title = f"A positive outranks a negative {percent(metrics['roc_auc'].value)} of the time (ROC curve)"
        yield Lines(
            title,
            series,
            "false-positive rate",
            "recall",
            "xy",
            _UNIT,
            _UNIT,
            point=(rates["false_positive_rate"], rates["recall"]),
        )
        base = result.spec.get("decision", {}).get("prevalence") or result.data.outcome.value or 0
        series = [Series("the model", _steady_precision(curve), curve.recall), _flat("chance", base, _UNIT)]
        title = (
            f"Average precision is {shown('average_precision', metrics['average_precision'])}, where chance gives "
            f"{number(base)}"
        )
        yield Lines(
            title, series, "recall", "precision", "xy", (0, None), _UNIT, point=(rates["recall"], rates["precision"])
        )
    if result.confusion_matrix and len(result.data.classes) > NUMBERED_CLASSES:
        shares = [[cell / (sum(row) or 1) for cell in row] for row in result.confusion_matrix]
        title = (
            "Squares off the diagonal are confusions: actual down, predicted across, area by share of the actual class"
        )
        yield Matrix(title, result.data.classes, shares)
    if result.errors and (target := result.data.target):
        middles = [(low + high) / 2 for low, high in zip(target.edges, target.edges[1:], strict=False)]
        series = [
            _dots([list(map(float, row)) for row in result.errors.density], middles, 30),
            _diagonal("exactly right", middles[0], middles[-1]),
        ]
        yield Lines(
            f"Predicted against actual: R² is {shown('r2', metrics['r2'])}",
            series,
            "predicted; area is the number of rows",
            "actual",
        )


def _marks(result: Result) -> dict[str, float]:
    return {f"threshold {exact(result.threshold.value)}": result.threshold.value} if result.threshold else {}


def _busy_range(result: Result, curve: Curve) -> tuple[float, float]:
    """Where the scores are: a rare event's may all lie near zero."""
    moving = [
        at
        for at, threshold in enumerate(curve.thresholds)
        if 0.002 < (curve.recall[at] or 0) < 1 or 0.002 < (curve.flagged[at] or 0) < 0.998
    ]
    ends = (
        [curve.thresholds[max(moving[0] - 1, 0)], curve.thresholds[min(moving[-1] + 1, len(curve.thresholds) - 1)]]
        if moving
        else curve.thresholds
    )
    return min(*ends, *_marks(result).values()), max(*ends, *_marks(result).values())


def threshold(result: Result) -> Iterator[Chart]:
    curve, trade_off = result.curve, result.trade_off
    if curve:
        x, x_range = curve.thresholds, _busy_range(result, curve)
        lower = result.spec["model"].get("direction") == "lower"
        label = f"threshold: flagged {'below' if lower else 'from'} this score"
        rates: dict[str, tuple[Values, str]] = {
            "recall": (curve.recall, "model"),
            "precision": (_steady_precision(curve), "second"),
            "F1": (curve.f1, "third"),
            "share flagged": (curve.flagged, "trivial"),
        }
        counts: dict[str, tuple[Values, str]] = {
            "found": (curve.tp, "model"),
            "false alarms": (curve.fp, "second"),
            "missed": (curve.fn, "third"),
            "rightly passed": (curve.tn, "trivial"),
        }
        first = Lines(
            f"A {'higher' if lower else 'lower'} threshold finds more, and flags more",
            [],
            label,
            "",
            "y",
            _UNIT,
            x_range,
            _marks(result),
        )
        second = replace(
            first, title="The four outcomes at every threshold", y_label="rows", percent="", y_range=(0, None)
        )
        for chart, lines in zip((first, second), (rates, counts), strict=True):
            yield replace(chart, series=[Series(name, values, x, look) for name, (values, look) in lines.items()])
    elif trade_off and result.data.classes:
        share, accuracy, _ = trade_off.marks[0]
        series = [
            Series("the model", trade_off.model, trade_off.x),
            Series("commonest class", trade_off.trivial, trade_off.x, "trivial"),
        ]
        yield Lines(
            f"On the most confident {share:.0%} of cases, accuracy is {percent(accuracy)}",
            series,
            "share that the model decides",
            "accuracy",
            "xy",
            (None, 1),
        )
    elif trade_off:
        size, share, _ = trade_off.marks[min(1, len(trade_off.marks) - 1)]
        series = [
            Series("the model", trade_off.model, trade_off.x),
            Series("always the median", trade_off.trivial, trade_off.x, "trivial"),
        ]
        yield Lines(
            f"{percent(share)} of predictions are within {number(size)}",
            series,
            "tolerance",
            "share within it",
            "y",
            _UNIT,
        )
    elif result.confusion and None not in (
        point := (result.metrics["false_positive_rate"].value, result.metrics["recall"].value)
    ):
        series = [Series("", [point[1]], [point[0]]), _diagonal("chance")]
        yield Lines(
            "Hard decisions give one point, and no threshold to move",
            series,
            "false-positive rate",
            "recall",
            "xy",
            _UNIT,
            _UNIT,
            point=point,
        )


def decision(result: Result) -> Iterator[Chart]:
    curve, operating = result.curve, result.operating
    if not curve:
        return
    if curve.cost and operating.cheapest and (best := result.best_trivial("cost")):
        level, least = best.metrics["cost"].value or 0, min(each or 0 for each in curve.cost)
        x_range = _busy_range(result, curve)
        series = [Series("the model", curve.cost, curve.thresholds), _flat(best.name, level, x_range)]
        title = f"Cost is lowest near a threshold of {exact(operating.cheapest.threshold)}"
        top = max(level + abs(level - least) * 0.6, result.metrics["cost"].value or 0)
        yield Lines(title, series, "threshold", "cost per row", "", (None, top), x_range, _marks(result))
    if (use := operating.capacity) and (recall := use.metrics.get("recall")) and recall.value is not None:
        series = [Series("the model", curve.recall, curve.flagged), _diagonal("at random")]
        title = (
            f"The top {percent(use.share)} holds {percent(recall.value)} of {quoted(shortened(result.data.focus, 25))}"
        )
        yield Lines(
            title,
            series,
            "share flagged",
            "share found",
            "xy",
            _UNIT,
            _UNIT,
            {"capacity": use.share},
            (use.share, recall.value),
        )
    if curve.net_benefit and curve.net_benefit_all and (top := max(each or 0 for each in curve.net_benefit)) > 0:
        better = [
            at
            for at, own, everyone in zip(curve.thresholds, curve.net_benefit, curve.net_benefit_all, strict=True)
            if (own or 0) > max(everyone or 0, 0) + top * 0.01
        ]
        title = (
            f"It adds net benefit at thresholds from {number(better[0])} to {number(better[-1])}"
            if better
            else "It adds no net benefit at any threshold"
        )
        x_range = (0, min(_busy_range(result, curve)[1], 0.95))
        series = [
            Series("the model", curve.net_benefit, curve.thresholds),
            Series("flag everyone", curve.net_benefit_all, curve.thresholds, "second"),
            _flat("flag nobody", 0, x_range),
        ]
        yield Lines(title, series, "threshold probability", "net benefit", "", (-top * 0.25, top), x_range)


def calibration(result: Result) -> Iterator[Chart]:
    found = result.calibration
    if found is None:
        return
    if found.biases:
        deciles = list(range(1, len(found.biases) + 1))
        y, low, high = ([getattr(each, name) for each in found.biases] for name in ("value", "low", "high"))
        series = [Series("", y, deciles, low=low, high=high), _flat("no bias", 0, deciles)]
        title = f"On average the predictions are off by {shown('bias', result.metrics['bias'])}"
        yield Lines(title, series, "decile of the prediction", "predicted less actual", markers=True)
        return
    top = min(max(*found.predicted, *found.observed) * 1.05, 1)
    series = [Series("the model", found.observed, found.predicted), _diagonal("calibrated", 0, top)]
    title = f"The scores expect {percent(found.mean_predicted)}, and {percent(found.mean_observed)} is observed"
    labels = ("predicted probability", "share observed") if result.task == "binary" else ("confidence", "share correct")
    yield Lines(title, series, *labels, "xy", (0, top), (0, top), markers=True)
