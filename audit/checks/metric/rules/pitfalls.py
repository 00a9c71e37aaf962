"""The ways in which a metric can mislead. Each function gives its reason as a clause, or None."""

from math import isclose, isfinite

from audit.checks.metric.primary import rewards_zero
from audit.core.estimate import Estimate
from audit.core.metric import Metric
from audit.core.metrics import RATIO
from audit.core.rule import RuleContext
from audit.result.record import Result
from audit.utils.wording import count, number, percent, quoted

_AGAINST_PRIORITY = {
    "recall": {"accuracy", "precision", "specificity", "false_positive_rate"},
    "precision": {"accuracy", "recall", "npv"},
    "balanced": {"precision", "recall", "specificity", "npv", "f1_weighted", "f1_micro"},
}
_REWARD_PROBABILITIES = {"log_loss", "brier", "net_benefit", "cost"}
# A requirement on one of these stops the trivial rule that flags everyone, or the one that flags next to nobody.
_MAXED_BY_FLAGGING = {"recall", "npv"}
_LIMIT_FLAGGING = {"precision", "specificity", "false_positive_rate", "flagged", "f1"}
_DEMAND_FLAGGING = {"recall", "f1"}
_AVERAGES_OVER_CLASSES = {
    "accuracy", "balanced_accuracy", "mcc", "roc_auc_macro", "average_precision_macro",
    "precision_macro", "precision_weighted", "precision_micro",
    "recall_macro", "recall_weighted", "recall_micro",
    "f1_macro", "f1_weighted", "f1_micro",
}  # fmt: skip
_LOOKS_GOOD = 0.5  # an average below this hides nothing


def is_extra(result: Result, metric: Metric) -> bool:
    """Tell whether a metric is one that not every audit has, of which less is known."""
    return metric.name in result.extra_metric_names


def _built_in_params(result: Result, metric: Metric) -> dict[str, float]:
    """Return the parameters of F-beta or the pinball loss. What a plugin's parameters mean is unknown."""
    records = (record for record in result.extra_metrics if record.name == metric.name and not record.plugin)
    return next((record.params for record in records), {})


def _value_of(result: Result, metric: Metric) -> float | None:
    """Return the model's value. An audit with no model has none."""
    return result.metrics.get(metric.name, Estimate()).value


def trivially_reached(context: RuleContext, metric: Metric, max_trivial: float) -> str | None:
    """Say which trivial rule gets a perfect score, a high one, or one close to the model's."""
    result, decision = context.result, context.spec.decision
    if metric.maxed_by:
        restraints = _LIMIT_FLAGGING if metric.name in _MAXED_BY_FLAGGING else _DEMAND_FLAGGING
        is_restrained = decision.capacity or restraints & decision.requirements.keys()
        return None if is_restrained else f"{metric.maxed_by} gets a perfect score"
    best, own = result.best_trivial(metric.name), _value_of(result, metric)
    level = best.metrics[metric.name].value if best else None
    if best is None or level is None:
        return None
    trivial_score, own_score = _out_of_one(result, metric, level), _out_of_one(result, metric, own)
    if trivial_score is None:
        return None
    is_close = trivial_score >= 0.6 and own_score is not None and own_score - trivial_score < 0.05
    if trivial_score < max_trivial and not is_close:
        return None
    beside = "" if own is None else f", and the model {metric.show(own)}"
    return f"{best.name} scores {metric.show(level)}{beside}"


def _out_of_one(result: Result, metric: Metric, value: float | None) -> float | None:
    """Put a value on a scale where 1 is perfect, if the metric has such a scale.

    A loss per row has none: when a class is rare, any sensible prediction's loss is near the foot of its range.
    """
    least, greatest = metric.bounds
    if value is None or (greatest == 1 and metric.better >= 0):
        return value
    if not (metric.by_threshold and is_extra(result, metric)):
        return None
    perfect, worst = (greatest, least) if metric.better > 0 else (least, greatest)
    if isclose(value, perfect, abs_tol=1e-12):
        return 1.0
    return (value - worst) / (perfect - worst) if isfinite(perfect - worst) else None


def against_priority(context: RuleContext, metric: Metric) -> str | None:
    """Say that the metric rewards something other than the declared priority."""
    priority = context.spec.decision.priority
    if priority is None:
        return None
    if priority == "ranking":
        conflicts = metric.by_threshold
    elif priority != "probability":
        conflicts = metric.name in _AGAINST_PRIORITY[priority]
    elif is_extra(context.result, metric):  # a loss per row reads the probabilities, and may well reward honest ones
        conflicts = metric.by_threshold
    else:
        conflicts = metric.name not in _REWARD_PROBABILITIES
    return f"the declared priority is {priority}" if conflicts else None


def against_costs(context: RuleContext, metric: Metric, max_cost_ratio: float) -> str | None:
    """Say that the metric trades one kind of error for the other at another rate than the declared costs do."""
    decision = context.spec.decision
    if not decision.costs:
        return None
    costs = decision.fixed_costs
    if costs is None:  # they vary by row or by class, and so imply no one rate
        return "it ignores the declared costs" if metric.name == "accuracy" else None
    if not context.result.task_type.has_classes:
        return _against_unit_costs(context.result, metric, costs["under"], costs["over"], max_cost_ratio)
    odds = decision.cost_odds
    assert odds  # the spec makes each error dearer than its right call
    by_costs, by_metric = 1 / odds, _false_alarms_per_miss(context, metric)
    if not by_metric or 1 / max_cost_ratio <= by_metric / by_costs <= max_cost_ratio:
        return None
    return (
        f"it values a miss at {count(round(by_metric, 1), 'false alarm')}, where the declared costs say "
        f"{count(round(by_costs, 1))}"
    )


def _false_alarms_per_miss(context: RuleContext, metric: Metric) -> float | None:
    """Compute how many false alarms one miss is worth. Accuracy, balanced accuracy and F-scores each fix that."""
    result = context.result
    if metric.name == "accuracy":
        return 1
    if metric.name == "balanced_accuracy":
        prevalence = context.spec.decision.prevalence or result.data.outcome.value
        return (1 - prevalence) / prevalence if prevalence else None
    beta = 1 if metric.name == "f1" else _built_in_params(result, metric).get("beta")
    f_score = _value_of(result, metric)
    return (1 + beta**2 - f_score) / f_score if beta is not None and f_score else None


def _against_unit_costs(result: Result, metric: Metric, under: float, over: float, max_cost_ratio: float) -> str | None:
    """Compare a metric of a quantity with the cost of one unit too low against that of one unit too high."""
    if (quantile := _built_in_params(result, metric).get("quantile")) is not None:
        by_costs, by_metric = under / over, quantile / (1 - quantile)
        if 1 / max_cost_ratio <= by_metric / by_costs <= max_cost_ratio:
            return None
        return (
            f"it weighs a shortfall {number(by_metric)} times as much as an excess, where the declared costs say "
            f"{number(by_costs)}"
        )
    is_symmetric = metric.name != "cost" and not is_extra(result, metric)
    imbalance = max(under, over) / min(under, over)
    if is_symmetric and imbalance > max_cost_ratio:
        return f"it treats both directions alike, where one costs {number(imbalance)} times the other"
    return None


def hides_class(context: RuleContext, metric: Metric) -> str | None:
    """Say which class the model clearly fails on, while an average over the classes looks good."""
    result = context.result
    average = _value_of(result, metric)
    if metric.name not in _AVERAGES_OVER_CLASSES or average is None or average < _LOOKS_GOOD:
        return None
    failing = {}
    for detail in result.class_details:
        recall = detail.metrics["recall"]
        if recall.value is not None and recall.high is not None and recall.high < min(0.5, average - 0.25):
            failing[detail.name] = recall.value
    if not failing:
        return None
    worst = min(failing, key=lambda name: failing[name])
    found = result.metric("recall").show(failing[worst])
    return f"it stands at {metric.show(average)} while the model finds only {found} of {quoted(worst)}"


def distorted(context: RuleContext, metric: Metric, max_share: float) -> str | None:
    """Say that an error metric cancels out, does not suit the target, or is mostly due to a few rows."""
    errors, target = context.result.errors, context.result.data.target
    if metric.name in ("bias", RATIO):
        return "errors in the two directions cancel, so the mean gets a perfect score"
    if metric.name == "mape":
        if target and target.zeros:
            return f"it is undefined, since {percent(target.zeros)} of the actual values are zero"
        if errors and errors.small_target_share is not None and errors.small_target_share > max_share:
            return f"the 5% of rows nearest zero make up {percent(errors.small_target_share)} of it"
        if (mape := _value_of(context.result, metric)) is not None and mape > max_share:
            return f"it stands at {percent(mape)}, and errors that large make it reward predicting too low"
    if target and rewards_zero(context.result, metric):
        return f"{percent(target.zeros)} of the actual values are zero, so it rewards predicting zero for everyone"
    if target and metric.name in ("rmse", "r2") and target.suited_metric != "rmse" and target.is_mostly_zero:
        return f"{percent(target.zeros)} of the actual values are zero, so even the true mean would hardly improve it"
    if errors is None or errors.top_squared_share is None or errors.top_squared_share <= max_share:
        return None
    outliers = f"the worst 1% of rows hold {percent(errors.top_squared_share)} of the squared error"
    if metric.name in ("rmse", "r2"):
        return f"{outliers}, and it reflects little else"
    if metric.name in ("mae", "median_absolute_error"):
        return f"{outliers}, and it hardly shows them"
    return None
