"""ROC and precision-recall curves, a large confusion matrix, predicted against actual, and the scoreboard."""

from collections.abc import Iterator

from audit.checks.baseline.charts import bars_by_metric
from audit.checks.threshold.result import Curve
from audit.core.chart import UNIT, Bars, Chart, Lines, Matrix, Series
from audit.result.record import Result
from audit.utils.wording import number, percent

NUMBERED_CLASSES = 12  # past this, the confusion matrix is a picture and not a table


def predictions_against_outcomes(result: Result) -> Iterator[Chart]:
    """Chart the ROC and precision-recall curves, a large confusion matrix, or predicted against actual values."""
    if result.curve and (area := result.metrics["roc_auc"].value) is not None:
        yield _roc_curve(result, result.curve, area)
        yield _precision_recall_curve(result, result.curve)
    if result.confusion_matrix and len(result.data.classes) > NUMBERED_CLASSES:
        shares = [[cell / (sum(row) or 1) for cell in row] for row in result.confusion_matrix]
        title = (
            "Squares off the diagonal are confusions: actual down, predicted across, area by share of the actual class"
        )
        yield Matrix(title, result.data.classes, shares)
    if result.errors and result.data.target:
        yield _predicted_against_actual(result, result.errors.density, result.data.target.middles)


def _roc_curve(result: Result, curve: Curve, area: float) -> Chart:
    series = [Series("the model", curve.recall, curve.false_positive_rate), Series.diagonal("chance")]
    title = f"A positive outranks a negative {percent(area)} of the time (ROC curve)"
    point = result.metrics["false_positive_rate"].value, result.metrics["recall"].value
    return Lines(title, series, "false-positive rate", "recall", "xy", UNIT, UNIT, point=point)


def _precision_recall_curve(result: Result, curve: Curve) -> Chart:
    prevalence = result.spec.get("decision", {}).get("prevalence") or result.data.outcome.value
    average = result.metric("average_precision").show_estimate(result.metrics["average_precision"])
    title, series = f"Average precision is {average}", [Series("the model", curve.steady_precision, curve.recall)]
    if prevalence is not None:
        title += f", where chance gives {number(prevalence)}"
        series.append(Series.flat("chance", prevalence, UNIT))
    point = result.metrics["recall"].value, result.metrics["precision"].value
    return Lines(title, series, "recall", "precision", "xy", (0, None), UNIT, point=point)


def _predicted_against_actual(result: Result, density: list[list[int]], middles: list[float]) -> Chart:
    cells = [
        (predicted, actual, rows)
        for actual, by_predicted in zip(middles, density, strict=True)
        for predicted, rows in zip(middles, by_predicted, strict=True)
        if rows
    ]
    x, y, counts = zip(*sorted(cells, key=lambda cell: -cell[2]), strict=True)
    most = max(counts)
    dots = Series("", y, x, sizes=[max(round(30 * rows / most, 1), 0.4) for rows in counts])
    series = [dots, Series.diagonal("exactly right", middles[0], middles[-1])]
    title = f"Predicted against actual: R² is {result.metric('r2').show_estimate(result.metrics['r2'])}"
    return Lines(title, series, "predicted; area is the number of rows", "actual")


def scoreboard(result: Result) -> Iterator[Chart]:
    """Chart the model on the usual metrics, each beside the trivial rule that does best on it."""
    trivial = {
        name: baseline.metrics[name]
        for name in result.task_type.scoreboard_metrics
        if (baseline := result.best_trivial(name)) and (not result.model or result.metrics[name].value is not None)
    }
    if not trivial:
        return
    metrics = [result.metric(name) for name in trivial]
    series = [bars_by_metric("model", "model", result.metrics, metrics)] if result.model else []
    series.append(bars_by_metric("trivial", "trivial", trivial, metrics))
    title = "The typical error depends on how large errors are counted"
    if result.task_type.has_classes:
        scores = {name: estimate.value for name, estimate in trivial.items() if estimate.value is not None}
        easiest = result.metric(max(scores, key=lambda name: scores[name]))
        title = f"With no model, {easiest.label} is the easiest to reach: {easiest.show(scores[easiest.name])}"
    yield Bars(title, [metric.label for metric in metrics], series, "each against its own best trivial rule")
