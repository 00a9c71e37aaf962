"""The parts of a result that only two classes have."""

from audit.checks.aggregation import Evidence
from audit.checks.calibration import measure as calibration
from audit.checks.threshold import costs as decisions
from audit.checks.threshold import curve as thresholds
from audit.checks.threshold.result import Operating
from audit.core.task import MAIN
from audit.result.record import Result
from audit.scoring.scores import Scored
from audit.scoring.slices import confusion_of
from audit.tasks.binary import Binary


def describe(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    model, task = scored[MAIN], evidence.task
    assert isinstance(task, Binary)
    if not result.model:
        return
    result.threshold, result.confusion = model.predictor.threshold, confusion_of(model)
    if result.confusion and (result.data.weighted or task.decision.prevalence):
        result.confusion_weighted = {name: float(model.view.point[name]) for name in thresholds.CELLS}
    if result.confusion:
        sides = evidence.sums["tables"]["labels_by_side"].astype(int).tolist()
        result.data.labelled_by_side = {"not flagged": tuple(sides[0]), "flagged": tuple(sides[1])}
    result.operating = operating = Operating(
        cost_ratios=decisions.cost_ratios(model),
        capacity=decisions.capacity_use(evidence, scored, task),
        value_caught=decisions.value_caught(model),
    )
    if not model.predictor.scored:
        return
    operating.moves, operating.feasible = thresholds.moves(model), thresholds.feasible(model, task.decision)
    operating.cheapest = decisions.cheapest(evidence, model, task)
    marked = [each.threshold for each in (*operating.moves, operating.cheapest) if each]
    result.curve, result.calibration = thresholds.curve(model, marked), calibration.of_probabilities(model)
    if model.predictor.decided:
        result.model.disagreements = thresholds.disagreements(model)
