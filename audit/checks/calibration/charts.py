"""The calibration curve, or the bias by decile of the prediction."""

from collections.abc import Iterator

from audit.checks.calibration.result import Calibration
from audit.core.chart import Chart, Lines, Series
from audit.result.record import Result
from audit.utils.wording import number, percent, shortened

_MOST_GRADES = 40


def observed_against_predicted(result: Result) -> Iterator[Chart]:
    """Chart how far the predictions are from what was observed, from the lowest to the highest."""
    if (calibration := result.calibration) and calibration.predicted:
        yield _bias_by_decile(result, calibration) if calibration.biases else _calibration_curve(result, calibration)


def ratio_by_grade(result: Result) -> Iterator[Chart]:
    """Chart observed over expected in each grade or decile."""
    table = result.grades
    ratios = {part.name: part.level.ratio for part in table.slices if part.level} if table else {}
    values = [ratio.value for ratio in ratios.values() if ratio.value is not None]
    if table and 2 <= len(values) <= _MOST_GRADES:
        positions, kind = range(len(ratios)), "grade" if table.column else "decile"
        series = [Series.of(list(ratios.values())), Series.flat("as predicted", 1, positions)]
        title = f"By {kind}, observed over expected runs from {number(min(values))} to {number(max(values))}"
        names = [shortened(name, 20) for name in ratios]
        yield Lines(title, series, "", "observed over expected", y_range=(0, None), x_names=names, markers=True)


def _bias_by_decile(result: Result, calibration: Calibration) -> Chart:
    deciles = range(1, len(calibration.biases) + 1)
    series = [Series.of(calibration.biases, x=deciles), Series.flat("no bias", 0, deciles)]
    title = f"On average the predictions are off by {result.metric('bias').show_estimate(result.metrics['bias'])}"
    return Lines(title, series, "decile of the prediction", "predicted less actual", markers=True)


def _calibration_curve(result: Result, calibration: Calibration) -> Chart:
    top = min(max(*calibration.predicted, *calibration.observed) * 1.05, 1)
    series = [Series("the model", calibration.observed, calibration.predicted), Series.diagonal("calibrated", 0, top)]
    expected, observed = percent(calibration.mean_predicted), percent(calibration.mean_observed)
    title = f"The scores expect {expected}, and {observed} is observed"
    if result.task_type.has_positive_class:
        x_label, y_label = "predicted probability", "share observed"
    else:
        x_label, y_label = "confidence", "share correct"
    return Lines(title, series, x_label, y_label, "xy", (0, top), (0, top), markers=True)
