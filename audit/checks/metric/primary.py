"""The primary metric, on which the model must beat the trivial baselines."""

from audit.core.metric import Metric
from audit.result.record import Result
from audit.spec.decision import Decision

_LARGEST_MAPE = 0.5  # beyond it, predicting far too low does better than the true mean
_BY_MEDIAN = ("mae", "wape", "mase", "median_absolute_error")


def choose_primary_metric(result: Result, decision: Decision) -> tuple[str, str]:
    """Choose cost, else the headline metric, else a default: the first that can judge this model fairly. Say why."""
    # KS is above zero even for noise, and Gini is ROC-AUC on another scale.
    headline = "roc_auc" if decision.metric in ("ks", "gini") else decision.metric
    (with_scores, without_scores), target = result.task_type.default_metrics, result.data.target
    candidates = [("cost", "costs are declared"), (headline, "it stands for the headline metric")]
    if target:
        undefined = (
            f"{result.metric(target.suited_metric).label} would suit the target, but these predictions have none"
        )
        candidates += [(target.suited_metric, target.suited_because), (with_scores, undefined)]
    else:
        by_scores = with_scores, "it judges the scores whatever the threshold and the balance of the classes"
        by_decisions = without_scores, "it weighs the classes equally"
        candidates += [by_scores, by_decisions] if result.model and result.model.scored else [by_decisions]
    for name, reason in candidates:
        if name and result.metrics[name].value is not None and _can_judge(result.metric(name), result, decision):
            return name, reason
    return with_scores if result.model and result.model.scored else without_scores, "no other metric has a value"


def rewards_zero(result: Result, metric: Metric) -> bool:
    """Tell whether a metric rewards the median, where that is zero."""
    return metric.name in _BY_MEDIAN and result.data.target is not None and result.data.target.is_mostly_zero


def beats_trivial(result: Result, metric: str) -> bool:
    """Tell whether the model's estimate is better than that of the best constant baseline."""
    best = result.best_trivial(metric, result.constant_rules)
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
    if (
        not metric.better
        or not metric.listed
        or rewards_zero(result, metric)
        or (metric.name == "cost" and has_free_class(result, decision))
    ):
        return False
    if metric.name == "mape" and (result.metrics["mape"].value or 0) > _LARGEST_MAPE:
        return False
    # Under a capacity the list has a set length, so precision cannot be bought by flagging almost nobody.
    can_be_maxed = metric.maxed_by and not (decision.capacity and metric.name == "precision")
    return not can_be_maxed and not (result.threshold_is_assumed and metric.by_threshold)


def aims_off_the_mean(result: Result) -> bool:
    """Tell whether the primary metric is a loss, such as a quantile's, on which some constant clearly beats the mean.

    A model that does well on such a loss leans to one side by design, and so has a worse RMSE.
    """
    name, constants = result.yardstick, result.constant_rules
    if name not in result.extra_metric_names or result.metric(name).better >= 0:
        return False
    mean, best = result.best_trivial("rmse", constants), result.best_trivial(name, constants)
    if not mean or not best:
        return False
    of_mean, least = mean.metrics[name].value, best.metrics[name].value
    return of_mean is not None and least is not None and of_mean - least > 0.01 * abs(of_mean)


def aims_at_the_median(result: Result) -> bool:
    """Tell whether the primary metric rewards the median, which for a skewed target lies below the mean."""
    target = result.data.target
    return result.yardstick in (*_BY_MEDIAN, "mape") and target is not None and target.median < 0.9 * target.mean
