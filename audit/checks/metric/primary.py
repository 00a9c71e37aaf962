"""The metric on which the model must beat the trivial rules."""

from audit.core.metrics import METRICS
from audit.result.record import Result
from audit.spec.decision import Decision

_FALLBACKS = {
    "binary": ("roc_auc", "balanced_accuracy"),
    "multiclass": ("roc_auc_macro", "balanced_accuracy"),
    "regression": ("rmse",),
}


def _can_be_maxed(name: str, decision: Decision) -> bool:
    """Under a capacity the list has a set length, so precision cannot be bought by flagging almost nobody."""
    return bool(METRICS[name].maxed_by) and not (decision.capacity and name == "precision")


def has_free_class(result: Result, decision: Decision) -> bool:
    """The errors that a cost matrix leaves out are free, so predicting one class for everyone may cost nothing."""
    best = result.best_trivial("cost") if result.task == "multiclass" else None
    if best is None or any(cost < 0 for row in decision.costs.values() for cost in row.values()):
        return False
    return best.metrics["cost"].value == 0


def yardstick(result: Result, decision: Decision) -> str:
    # KS is above zero even for noise, and Gini is ROC-AUC on another scale.
    headline = "roc_auc" if decision.metric in ("ks", "gini") else decision.metric
    for name in ("cost", headline, *_FALLBACKS[result.task]):
        if name is None or result.metrics[name].value is None or not METRICS[name].better:
            continue
        if name == "cost" and has_free_class(result, decision):
            continue
        if not _can_be_maxed(name, decision) and not (result.threshold_is_assumed and METRICS[name].by_threshold):
            return name
    return _FALLBACKS[result.task][0 if result.model and result.model.scored else -1]
