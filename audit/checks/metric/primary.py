"""The primary metric, on which the model must beat the trivial baselines."""

from audit.core.metric import Metric
from audit.result.record import Result
from audit.spec.decision import Decision


def choose_primary_metric(result: Result, decision: Decision) -> str:
    """Choose cost, else the headline metric, else the task's default: the first that can judge this model fairly."""
    # KS is above zero even for noise, and Gini is ROC-AUC on another scale.
    headline = "roc_auc" if decision.metric in ("ks", "gini") else decision.metric
    with_scores, without_scores = result.task_type.default_metrics
    for name in filter(None, ("cost", headline, with_scores, without_scores)):
        if result.metrics[name].value is not None and _can_judge(result.metric(name), result, decision):
            return name
    return with_scores if result.model and result.model.scored else without_scores


def beats_trivial(result: Result, metric: str) -> bool:
    """Tell whether the model's estimate is better than that of the best trivial baseline."""
    best = result.best_trivial(metric)
    difference = best.differences.get(metric) if best else None
    return (
        difference is not None and difference.value is not None and difference.value * result.metric(metric).better > 0
    )


def has_free_class(result: Result, decision: Decision) -> bool:
    """Tell whether one class for everyone costs nothing, as it may since errors left out of a cost matrix are free."""
    costs = [cost for by_predicted in decision.cost_matrix.values() for cost in by_predicted.values()]
    best = result.best_trivial("cost") if decision.cost_matrix else None
    return best is not None and all(cost >= 0 for cost in costs) and best.metrics["cost"].value == 0


def _can_judge(metric: Metric, result: Result, decision: Decision) -> bool:
    if not metric.better or (metric.name == "cost" and has_free_class(result, decision)):
        return False
    # Under a capacity the list has a set length, so precision cannot be bought by flagging almost nobody.
    can_be_maxed = metric.maxed_by and not (decision.capacity and metric.name == "precision")
    return not can_be_maxed and not (result.threshold_is_assumed and metric.by_threshold)


def aims_off_the_mean(result: Result) -> bool:
    """Tell whether the primary metric is a loss, such as a quantile's, on which some constant clearly beats the mean.

    A model that does well on such a loss leans to one side by design, and so has a worse RMSE.
    """
    name, extra = result.yardstick, result.extra_metric_names
    if name not in extra or not (mean := result.best_trivial("rmse")) or not (best := result.best_trivial(name)):
        return False
    of_mean, least = mean.metrics[name].value, best.metrics[name].value
    return of_mean is not None and least is not None and of_mean - least > 0.01 * abs(of_mean)
