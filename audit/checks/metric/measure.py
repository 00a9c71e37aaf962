"""What an average can hide: each class's own metrics, and how few rows hold the error."""

from dataclasses import replace

import numpy as np

from audit.checks.metric.result import ClassDetail, Errors
from audit.core.estimate import Estimate
from audit.core.metrics import ONE_CLASS, by_class
from audit.limits import NAMED_ROWS
from audit.scoring.evaluation import Evaluation
from audit.scoring.outcomes import TOO_FEW_ROWS
from audit.stats.arrays import Array
from audit.stats.ranking import top_share
from audit.stats.tally import Tally

_UNDEFINED = {
    "precision": "it is never predicted",
    "recall": "it never occurs",
    "f1": "it neither occurs nor is predicted",
    "roc_auc": ONE_CLASS,
}


def class_details(model: Evaluation) -> list[ClassDetail]:
    """Estimate each class's precision, recall, F1 and ROC-AUC against the rest."""
    point, draws = model.inputs.point, model.inputs.draws
    figures = {name: (by_class(name, point), by_class(name, draws)) for name in ("precision", "recall", "f1")}
    if model.predictor.scored:
        figures["roc_auc"] = point["class_auc"], draws["class_auc"]
    actual, chosen, _ = model.sums["rows"]
    actual_by_bucket, chosen_by_bucket, _ = np.moveaxis(model.by_bucket["confusion"], 1, 0)
    denominators = {"recall": (actual, actual_by_bucket), "precision": (chosen, chosen_by_bucket)}
    details = []
    for code, class_name in enumerate(model.task.classes):
        metrics = {}
        for name, (values, resampled) in figures.items():
            statistic = model.statistic_from(values[code], resampled[:, code], (0, 1))
            statistic = replace(statistic, cases=max(actual[code], 1))
            if name in denominators and np.isfinite(statistic.value):
                rows, by_bucket = denominators[name]
                statistic = model.design.as_proportion(statistic, rows[code], by_bucket[:, code])
            metrics[name] = model.design.estimate(statistic, _UNDEFINED[name])
            if 0 < (chosen if name == "precision" else actual)[code] < NAMED_ROWS:
                metrics[name] = Estimate(why=TOO_FEW_ROWS)
        details.append(ClassDetail(name=class_name, rows=round(actual[code]), predicted=chosen[code], metrics=metrics))
    return details


def describe_errors(errors: Tally, target: Tally, density: Array) -> Errors:
    """Measure the share of the error that the worst rows hold, and of MAPE that the targets nearest zero hold."""
    weight, sizes = errors.weight[::-1], errors.keys[::-1]
    smallest_first = np.argsort(np.abs(target.keys))
    return Errors(
        top_squared_share=top_share(weight, weight * sizes**2, 0.01),
        top_absolute_share=top_share(weight, weight * sizes, 0.01),
        small_target_share=top_share(target.weight[smallest_first], target["relative"][smallest_first], 0.05),
        density=density.astype(int).tolist(),
    )
