"""Which metric a model should be tuned on, and which it should be operated by."""

from audit.checks.imbalance.result import TargetShape
from audit.checks.metric.result import Advice
from audit.core.metrics import METRICS
from audit.core.task import Task
from audit.utils.wording import sentence

_OVER_CLASSES = {"average_precision": "average_precision_macro", "roc_auc": "roc_auc_macro"}
_BY_PRIORITY = {
    "recall": Advice(
        tune_on="average_precision",
        operate_by="precision at the recall that you require",
        reason="Misses matter most, but recall alone rewards flagging everyone. "
        "Fix the recall under decision.requirements",
    ),
    "precision": Advice(
        tune_on="average_precision",
        operate_by="recall at the precision that you require",
        reason="False alarms matter most, but precision alone rewards flagging almost nobody. "
        "Fix the precision under decision.requirements",
    ),
    "balanced": Advice(
        tune_on="log_loss", operate_by="balanced accuracy", reason="It weighs the classes equally, however rare one is"
    ),
    "ranking": Advice(
        tune_on="roc_auc",
        operate_by="ROC-AUC",
        reason="Only the order of the scores matters, and ROC-AUC measures nothing else",
    ),
    "probability": Advice(
        tune_on="log_loss",
        operate_by="the Brier score, with the calibration curve",
        reason="The scores are used as probabilities, and these two reward honest ones",
    ),
}


def recommend_metrics(task: Task, target: TargetShape | None) -> Advice:
    """Recommend both metrics from the declared costs, else the capacity, else the priority."""
    decision = task.decision
    if target:
        return _for_numeric_target(task, target)
    if decision.costs:
        reason = "Log loss rewards honest probabilities, and the declared costs turn those into the cheapest decisions"
        return Advice(tune_on="log_loss", operate_by="cost", reason=reason)
    if decision.capacity and decision.priority in (None, "precision", "recall"):
        reason = "Only the top of the list is acted on, and its length is fixed"
        return Advice(tune_on="average_precision", operate_by="precision at the capacity", reason=reason)
    if decision.priority:
        usual = _BY_PRIORITY[decision.priority]
        tune_on = usual.tune_on if task.name in METRICS[usual.tune_on].tasks else _OVER_CLASSES[usual.tune_on]
        return usual.model_copy(update={"tune_on": tune_on})
    return Advice(tune_on="log_loss", operate_by=None, reason="Log loss favours no class and no threshold")


def _for_numeric_target(task: Task, target: TargetShape) -> Advice:
    if task.decision.costs:
        return Advice(tune_on="cost", operate_by="cost", reason="Errors in the two directions have their own costs")
    for metric in task.extra_metrics:
        if metric.name == task.decision.metric and metric.row_loss:
            return Advice(tune_on=metric.name, operate_by=metric.label, reason="That loss says what each error costs")
    for metric in task.extra_metrics:
        if metric.name == target.suited_metric:
            operate_by = "observed over expected and lift"
            return Advice(tune_on=metric.name, operate_by=operate_by, reason=sentence(target.suited_because))
    is_heavy_tailed = target.tail_share is not None and target.tail_share >= 0.5
    reason = "Tune on RMSE if one large error is worse than many small ones, and on MAE if not"
    return Advice(tune_on="mae" if is_heavy_tailed else "rmse", operate_by=None, reason=reason)
