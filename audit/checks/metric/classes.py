"""The parts of a result that only three classes or more have."""

import numpy as np

from audit.checks.aggregation import Evidence
from audit.checks.calibration import measure as calibration
from audit.checks.metric.result import ClassDetail
from audit.checks.threshold.result import TradeOff
from audit.core.metrics import ONE_CLASS, by_class
from audit.core.task import MAIN
from audit.result.record import Result
from audit.scoring.scores import Scored
from audit.stats.arrays import from_top
from audit.stats.tally import Tally

_UNDEFINED = {
    "precision": "it is never predicted",
    "recall": "it never occurs",
    "f1": "it neither occurs nor is predicted",
    "roc_auc": ONE_CLASS,
}


def describe(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    model = scored[MAIN]
    if not result.model:
        return
    result.confusion_matrix, result.class_details = evidence.sums["tables"]["matrix"].tolist(), _class_details(model)
    if model.predictor.scored:
        tally = model.tallies["score"]
        result.trade_off, result.calibration = _coverage(tally, result), calibration.of_probabilities(model)
        result.model.disagreements = int(tally["overruled"].sum()) if model.predictor.decided else None


def _class_details(model: Scored) -> list[ClassDetail]:
    views = model.view.point, model.view.draws
    figures = {name: [by_class(name, view) for view in views] for name in ("precision", "recall", "f1")}
    if model.predictor.scored:
        figures["roc_auc"] = [view["class_auc"] for view in views]
    details = []
    for code, name in enumerate(model.task.classes):
        metrics, rows = {}, model.sums["rows"][:, code]
        for key, (point, draws) in figures.items():
            reading = model.reading(point[code], draws[:, code], (0, 1), cases=max(rows[0], 1))
            if key in ("recall", "precision") and np.isfinite(reading.value):
                margin = int(key == "precision")
                reading = model.proportion(reading, rows[margin], model.by_bucket["confusion"][:, margin, code])
            metrics[key] = model.design.estimate(reading, _UNDEFINED[key])
        details.append(ClassDetail(name=name, rows=int(rows[0]), predicted=rows[1], metrics=metrics))
    return details


def _coverage(tally: Tally, result: Result) -> TradeOff:
    """Accuracy on the most confident share of the rows. A share that cuts through a tie takes its expected part."""
    kept, right = (from_top(each)[::-1] / tally.weight.sum() for each in (tally.weight, tally["positive"]))
    shares = np.arange(1, 51) / 50
    accuracy = np.interp(shares, kept, right) / shares
    marks = [
        (share, float(np.interp(share, kept, right) / share), float(tally.quantiles(np.array(1 - share))))
        for share in (0.5, 0.8, 0.9)
    ]
    return TradeOff(
        x=shares.tolist(), model=accuracy.tolist(), trivial=[result.data.outcome.value] * len(shares), marks=marks
    )
