"""The calibration curve, or the bias by decile of the prediction."""

from collections.abc import Iterator

from audit.core.chart import Chart, Lines, Series
from audit.core.phrases import shown
from audit.result.record import Result
from audit.utils.wording import percent


def calibration(result: Result) -> Iterator[Chart]:
    found = result.calibration
    if found is None:
        return
    if found.biases:
        deciles = list(range(1, len(found.biases) + 1))
        series = [Series.of(found.biases, x=deciles), Series.flat("no bias", 0, deciles)]
        title = f"On average the predictions are off by {shown('bias', result.metrics['bias'])}"
        yield Lines(title, series, "decile of the prediction", "predicted less actual", markers=True)
        return
    top = min(max(*found.predicted, *found.observed) * 1.05, 1)
    series = [Series("the model", found.observed, found.predicted), Series.diagonal("calibrated", 0, top)]
    title = f"The scores expect {percent(found.mean_predicted)}, and {percent(found.mean_observed)} is observed"
    labels = ("predicted probability", "share observed") if result.task == "binary" else ("confidence", "share correct")
    yield Lines(title, series, *labels, "xy", (0, top), (0, top), markers=True)
