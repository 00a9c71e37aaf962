"""For two classes: what the threshold does, and what others would do."""

from audit.checks.aggregation import Aggregates
from audit.checks.threshold import costs, curve
from audit.checks.threshold.result import Curve, Operating
from audit.core.predictor import AT_CAPACITY, MODEL
from audit.core.task import Tallies
from audit.scoring.evaluation import Evaluations
from audit.tasks.binary import Binary


def measure_threshold(aggregates: Aggregates, evaluations: Evaluations, task: Binary) -> tuple[Operating, Curve | None]:
    """Measure the operating point and, for a model with scores, every figure at every threshold."""
    model = evaluations[MODEL]
    has_scores, validation = model.predictor.scored, aggregates.validation_tallies.get(MODEL, Tallies()).score
    operating = Operating(
        moves=curve.small_moves(model) if has_scores else [],
        cheapest=costs.cheapest(model, validation, task) if has_scores else None,
        cost_ratios=costs.cost_ratios(model),
        value_caught=costs.value_caught(model),
        capacity=costs.capacity_use(aggregates, evaluations.get(AT_CAPACITY)),
        feasible=curve.feasible_ranges(model, task) if has_scores else None,
    )
    marked = [point.threshold for point in (*operating.moves, operating.cheapest) if point]
    return operating, curve.threshold_curve(model, marked) if has_scores else None
