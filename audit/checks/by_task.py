"""The parts of a model's result that only one task has."""

from collections.abc import Callable
from typing import TypedDict

from audit.checks.aggregation import Aggregates
from audit.checks.calibration.measure import calibration_of_probabilities, calibration_of_values
from audit.checks.calibration.result import Calibration
from audit.checks.data.result import Data
from audit.checks.metric.measure import class_details, describe_errors
from audit.checks.metric.result import ClassDetail, Errors
from audit.checks.threshold.curve import CELLS
from audit.checks.threshold.measure import measure_threshold
from audit.checks.threshold.result import Curve, Operating, TradeOff
from audit.checks.threshold.trade_off import coverage, tolerance
from audit.core.estimate import Confusion
from audit.core.predictor import MODEL
from audit.core.task import Task
from audit.core.threshold import Threshold
from audit.scoring.evaluation import Evaluations
from audit.tasks.binary import Binary
from audit.tasks.multiclass import Multiclass
from audit.tasks.regression import ALWAYS_THE_MEDIAN, Regression


class TaskFields(TypedDict, total=False):
    """Fields of `Result`."""

    threshold: Threshold | None
    confusion: Confusion | None
    confusion_weighted: dict[str, float] | None
    confusion_matrix: list[list[float]]
    curve: Curve | None
    operating: Operating
    trade_off: TradeOff | None
    class_details: list[ClassDetail]
    errors: Errors
    calibration: Calibration | None


def _binary(aggregates: Aggregates, evaluations: Evaluations, data: Data) -> TaskFields:
    model, task = evaluations[MODEL], aggregates.evaluator.task
    assert isinstance(task, Binary)
    is_weighted = model.confusion and (data.weighted or task.decision.prevalence)
    operating, curve = measure_threshold(aggregates, evaluations, task)
    return TaskFields(
        threshold=model.predictor.threshold,
        confusion=model.confusion,
        confusion_weighted={cell: float(model.inputs.point[cell]) for cell in CELLS} if is_weighted else None,
        curve=curve,
        operating=operating,
        calibration=calibration_of_probabilities(model),
    )


def _multiclass(aggregates: Aggregates, evaluations: Evaluations, data: Data) -> TaskFields:
    model, matrix = evaluations[MODEL], aggregates.model.matrix
    assert matrix is not None
    return TaskFields(
        confusion_matrix=matrix.tolist(),
        class_details=class_details(model),
        trade_off=coverage(model.score_tally, data.outcome.value) if model.predictor.scored else None,
        calibration=calibration_of_probabilities(model),
    )


def _regression(aggregates: Aggregates, evaluations: Evaluations, data: Data) -> TaskFields:
    model, task, matrix = evaluations[MODEL], aggregates.evaluator.task, aggregates.model.matrix
    assert isinstance(task, Regression) and model.tallies.target and matrix is not None
    return TaskFields(
        errors=describe_errors(model.score_tally, model.tallies.target, matrix),
        trade_off=tolerance(model.score_tally, evaluations[ALWAYS_THE_MEDIAN].score_tally),
        calibration=calibration_of_values(model, task.centre),
    )


MEASURE_TASK: dict[type[Task], Callable[[Aggregates, Evaluations, Data], TaskFields]] = {
    Binary: _binary,
    Multiclass: _multiclass,
    Regression: _regression,
}
