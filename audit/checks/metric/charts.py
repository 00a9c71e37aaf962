"""ROC and precision-recall curves, a large confusion matrix, predicted against actual, and calibration."""

from collections.abc import Iterator

from audit.checks.threshold.result import Curve
from audit.core.chart import UNIT, Chart, Lines, Matrix, Series, square
from audit.core.phrases import shown
from audit.result.record import Result
from audit.utils.wording import number, percent

NUMBERED_CLASSES = 12  # past this, the confusion matrix is a picture and not a table


def charts(result: Result) -> Iterator[Chart]:
    if result.curve and result.metrics["roc_auc"].value is not None:
        yield from _ranking(result, result.curve, result.metrics["roc_auc"].value)
    if result.confusion_matrix and len(result.data.classes) > NUMBERED_CLASSES:
        shares = [[cell / (sum(row) or 1) for cell in row] for row in result.confusion_matrix]
        title = (
            "Squares off the diagonal are confusions: actual down, predicted across, area by share of the actual class"
        )
        yield Matrix(title, result.data.classes, shares)
    if result.errors and result.data.target:
        middles = result.data.target.middles
        series = [_dots(result.errors.density, middles), Series.diagonal("exactly right", middles[0], middles[-1])]
        title = f"Predicted against actual: R² is {shown('r2', result.metrics['r2'])}"
        yield Lines(title, series, "predicted; area is the number of rows", "actual")


def _ranking(result: Result, curve: Curve, area: float) -> Iterator[Chart]:
    alarms, recall, precision = (result.metrics[name].value for name in ("false_positive_rate", "recall", "precision"))
    series = [Series("the model", curve.recall, curve.false_positive_rate), Series.diagonal("chance")]
    title = f"A positive outranks a negative {percent(area)} of the time (ROC curve)"
    yield square(title, series, "false-positive rate", "recall", point=(alarms, recall))
    base = result.spec.get("decision", {}).get("prevalence") or result.data.outcome.value or 0
    series = [Series("the model", curve.steady_precision, curve.recall), Series.flat("chance", base, UNIT)]
    average = shown("average_precision", result.metrics["average_precision"])
    title = f"Average precision is {average}, where chance gives {number(base)}"
    yield Lines(title, series, "recall", "precision", "xy", (0, None), UNIT, point=(recall, precision))


def _dots(table: list[list[int]], places: list[float]) -> Series:
    cells = [(x, y, rows) for y, line in zip(places, table, strict=True) for x, rows in zip(places, line, strict=True)]
    x, y, sizes = zip(*sorted((cell for cell in cells if cell[2]), key=lambda cell: -cell[2]), strict=True)
    return Series("", y, x, sizes=[max(round(30 * rows / sizes[0], 1), 0.4) for rows in sizes])
