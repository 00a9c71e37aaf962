"""What a result records of the model itself, and of its scores."""

import numpy as np

from audit.checks.aggregation import Aggregates
from audit.checks.calibration.measure import class_weighting
from audit.checks.stability.measure import score_drift
from audit.core.task import inner_quantiles
from audit.result.record import ModelRecord
from audit.scoring.evaluation import Evaluation
from audit.spec.models import Model
from audit.stats.tally import Tally

_QUANTILES = 100


def describe_model(declared: Model, model: Evaluation, aggregates: Aggregates) -> ModelRecord:
    """Record the model's kind of predictions, and the spread and drift of its scores."""
    dataset, predictor, scores = aggregates.dataset, model.predictor, model.tallies.output
    weighting = None
    if declared.class_weight and dataset.classes:
        weights = np.ones(len(dataset.classes.names))
        codes = dataset.classes.codes_of(declared.class_weight, "model.class_weight")
        weights[codes] = list(declared.class_weight.values())
        weighting = class_weighting(model, weights)
    return ModelRecord(
        name=declared.name,
        version=declared.version,
        scored=predictor.scored,
        probability=predictor.probability,
        decided=predictor.decided,
        disagreements=model.task.disagreements(predictor, scores) if scores and predictor.decided else None,
        score_quantiles=_quantiles(scores, dataset.cases) if scores else [],
        score_drift=score_drift(model, aggregates.model.slices.get("training")),
        auc_error_bound=_auc_error_bound(scores) if scores and model.task.has_positive_class else None,
        class_weighting=weighting,
    )


def _quantiles(scores: Tally, rows: int) -> list[float]:
    """There are at least ten rows between two of them, so that they do not list a small table's scores."""
    steps = int(np.clip(rows // 10, 2, _QUANTILES))
    return [float(f"{value:.6g}") for value in scores.quantiles(inner_quantiles(steps))]


def _auc_error_bound(scores: Tally) -> float | None:
    """Where a cluster merged near scores, each pair that it made a tie moves ROC-AUC by half a pair at most."""
    if "moved" not in scores.columns:
        return None
    negative, positive = scores.ranks / scores.ranks.sum(1, keepdims=True).clip(min=1e-300)
    return float(negative * positive @ (scores["moved"] > 0) / 2)
