"""Which metric the model is judged on, and which it should be tuned on and operated by."""

from audit.result.record import Advice, Result
from audit.spec.models import Decision
from audit.stats.metrics import METRICS

_FALLBACKS = {
    "binary": ("roc_auc", "balanced_accuracy"),
    "multiclass": ("roc_auc_macro", "balanced_accuracy"),
    "regression": ("rmse",),
}
_BY_PRIORITY = {
    "recall": ("average_precision", "precision at the recall that you require",
               (
"Misses matter most, but recall alone rewards flagging everyone. Fix the recall under "
               "decision.requirements"
)),
    "precision": ("average_precision", "recall at the precision that you require",
                  "False alarms matter most, but precision alone rewards flagging almost nobody. Fix the precision "
                  "under "
                  "decision.requirements"),
    "balanced": ("log_loss", "balanced accuracy", "It weighs the classes equally, however rare one is"),
    "ranking": ("roc_auc", "ROC-AUC", "Only the order of the scores matters, and ROC-AUC measures nothing else"),
    "probability": ("log_loss", "the Brier score, with the calibration curve",
                    "The scores are used as probabilities, and these two reward honest ones"),
}  # fmt: skip


def can_be_maxed(name: str, decision: Decision) -> bool:
    """Under a capacity the list has a set length, so precision cannot be bought by flagging almost nobody."""
    return bool(METRICS[name].maxed_by) and not (decision.capacity and name == "precision")


def yardstick(result: Result, decision: Decision) -> str:
    assumed = (
        result.threshold is not None
        and result.threshold.source == "default"
        and not (result.model and result.model.decided)
    )
    # KS is above zero even for noise, and Gini is ROC-AUC on another scale.
    headline = "roc_auc" if decision.metric in ("ks", "gini") else decision.metric
    for name in ("cost", headline, *_FALLBACKS[result.task]):
        if name is None or result.metrics[name].value is None or not METRICS[name].better:
            continue
        if not can_be_maxed(name, decision) and not (assumed and METRICS[name].by_threshold):
            return name
    return _FALLBACKS[result.task][0 if result.model and result.model.scored else -1]


def advice(result: Result, decision: Decision) -> Advice:
    if result.task == "regression":
        if decision.costs:
            return Advice(tune_on="cost", operate_by="cost", reason="Errors in the two directions have their own costs")
        heavy = result.data.target and (result.data.target.tail_share or 0) >= 0.5
        reason = "Tune on RMSE if one large error is worse than many small ones, and on MAE if not"
        return Advice(tune_on="mae" if heavy else "rmse", operate_by=None, reason=reason)
    if decision.costs:
        reason = "Log loss rewards honest probabilities, and the declared costs turn those into the cheapest decisions"
        return Advice(tune_on="log_loss", operate_by="cost", reason=reason)
    if decision.capacity and decision.priority in (None, "precision", "recall"):
        reason = "Only the top of the list is acted on, and its length is fixed"
        return Advice(tune_on="average_precision", operate_by="precision at the capacity", reason=reason)
    if decision.priority:
        tune_on, operate_by, reason = _BY_PRIORITY[decision.priority]
        return Advice(
            tune_on=tune_on if result.task in METRICS[tune_on].tasks else f"{tune_on}_macro",
            operate_by=operate_by,
            reason=reason,
        )
    return Advice(tune_on="log_loss", operate_by=None, reason="Log loss favours no class and no threshold")
