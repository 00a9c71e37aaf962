"""What a result records of the model itself, and of its scores."""

import numpy as np

from audit.checks.aggregation import Evidence
from audit.checks.calibration import measure as calibration
from audit.checks.leakage import measure as leakage
from audit.checks.stability.result import Drift
from audit.core.task import Tallies, shares_of
from audit.result.record import ModelRecord
from audit.scoring.scores import Scored
from audit.stats.arrays import bin_of, sum_by
from audit.stats.tally import Tally

_QUANTILES = 100


def describe_model(evidence: Evidence, model: Scored) -> ModelRecord:
    table, predictor = evidence.table, model.predictor
    declared = table.spec.models[0]
    record = ModelRecord(
        name=declared.name,
        version=declared.version,
        scored=predictor.scored,
        probability=predictor.probability,
        decided=predictor.decided,
    )
    if declared.class_weight and table.classes:
        weights = np.ones(len(table.classes.names))
        codes = table.classes.codes_of(declared.class_weight, "model.class_weight")
        weights[codes] = list(declared.class_weight.values())
        record.class_weighting = calibration.class_weighting(model, weights)
    if scores := _scores(model.tallies):
        steps = int(np.clip(table.rows.evaluated // 10, 2, _QUANTILES))
        record.score_quantiles = [float(f"{value:.6g}") for value in scores.quantiles(shares_of(steps))]
        record.score_drift = _score_drift(evidence, scores)
        if "moved" in scores.columns and table.task == "binary":
            negative, positive = scores.ranks / scores.ranks.sum(1, keepdims=True).clip(min=1e-300)
            record.auc_error_bound = float(negative * positive @ (scores["moved"] > 0) / 2)
    return record


def _scores(tallies: Tallies) -> Tally | None:
    return tallies.get("predicted", tallies.get("score"))


def _score_drift(evidence: Evidence, scores: Tally) -> Drift | None:
    training = evidence.sums["slices"].get("training")
    if not training or not (trained := _scores(training["tallies"].get(0, {}))):
        return None
    edges = np.unique(trained.quantiles(shares_of(10)))
    sides = (trained, evidence.task.class_rows(training["sums"]).sum()), (scores, evidence.table.rows.evaluated)
    counts = [
        sum_by(bin_of(edges, tally.keys), (len(edges) + 2,), tally.weight / tally.weight.sum()) * rows
        for tally, rows in sides
    ]
    return leakage.drift(np.stack(counts), False, evidence.design_effect)
