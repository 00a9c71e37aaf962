"""For two classes: the cheapest threshold, the costs at which the model pays, and the use of a capacity."""

import numpy as np

from audit.checks.aggregation import Aggregates
from audit.checks.threshold.curve import ranges_of
from audit.checks.threshold.result import CapacityUse, Cheapest
from audit.core.estimate import Estimate
from audit.core.metrics import METRICS
from audit.scoring.evaluation import Evaluation
from audit.stats.arrays import Array, from_top, ratio
from audit.stats.confusion import at_prevalence, stored_cut
from audit.stats.intervals import Statistic
from audit.stats.tally import Tally
from audit.tasks.binary import Binary
from audit.tasks.policy import Policy

_FOLDS = 5
_NEARLY_AS_GOOD = 0.05  # of the least cost, and of what that saves over the best trivial baseline


def cheapest(model: Evaluation, validation: Tally | None, task: Binary) -> Cheapest | None:
    """Find the threshold of least cost, and estimate that cost, judging each row at a threshold chosen without it."""
    metric, design, sign = METRICS["cost"], model.design, model.predictor.sign
    trivial = model.best_trivial(metric) if task.decision.costs else None
    if trivial is None:
        return None
    threshold = task.policy.cheapest(validation or model.score_tally, sign)
    extra_cost = model.by_bucket["extra_cost"]  # of flagging, by bucket, class and bin of the score
    if validation:
        first_flagged = np.searchsorted(model.predictor.edges["score"], stored_cut(threshold, sign)) + 1
        first_bins = np.full(len(extra_cost), first_flagged)
    else:
        first_bins = _cross_fitted_bins(extra_cost, model.by_bucket["ranks"], task.policy)
    is_flagged = np.arange(extra_cost.shape[-1]) >= first_bins[:, None]
    cost = _mean_cost(model, model.by_bucket["passed"].sum(-1) + (extra_cost * is_flagged[:, None]).sum(-1))
    return Cheapest(
        threshold=threshold,
        chosen_on="validation" if validation else "cross-fitting",
        cost=design.estimate(cost),
        saving=design.difference(model.statistic(metric) - cost) if model.has(metric) else None,
        over_trivial=design.difference(trivial - cost),
        band=_nearly_cheapest(model, task.policy),
    )


def _cross_fitted_bins(extra_cost: Array, weight: Array, policy: Policy) -> Array:
    """Choose for each bucket the lowest bin to flag, from the buckets of the other folds."""
    fold_of = np.arange(len(extra_cost)) % _FOLDS
    costs = [
        policy.cost_by_position(extra_cost[fold_of != fold].sum((0, 1)), weight[fold_of != fold].sum((0, 1)))
        for fold in range(_FOLDS)
    ]
    return np.asarray(np.argmin(costs, 1)[fold_of])


def _mean_cost(model: Evaluation, by_bucket_and_class: Array) -> Statistic:
    cost_and_weight = np.stack([by_bucket_and_class, model.by_bucket["confusion"].sum(-1)], -1)

    def mean(sums: Array) -> Array:
        if model.prevalence is not None:
            sums = at_prevalence({"cost": sums}, model.prevalence, sums[..., 1])["cost"]
        cost, weight = np.moveaxis(sums.sum(-2), -1, 0)
        return ratio(cost, weight)

    return model.statistic_from(mean(cost_and_weight.sum(0)), mean(model.resample(cost_and_weight)))


def _nearly_cheapest(model: Evaluation, policy: Policy) -> tuple[float, float]:
    """Find the lowest and highest threshold that cost nearly the least on the evaluated rows."""
    tally = model.score_tally
    added = policy.cost_by_position(tally["extra_cost"], tally.weight)  # to the cost of flagging nobody
    with_no_model = min(0.0, float(from_top(tally["extra_cost"])[0]) * policy.most_flagged)
    least = added.min()
    scale = min(abs(model.inputs.point["all_passed"] + least), max(with_no_model - least, 0))
    ranges = ranges_of(tally, added <= least + _NEARLY_AS_GOOD * scale, model.predictor.sign)
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def value_caught(model: Evaluation) -> Estimate | None:
    """Where the cost of a miss varies by row, estimate the share of all that cost which lies in flagged rows."""
    if "false_negative" not in model.task.decision.cost_columns or not model.predictor.decides:
        return None

    def share_flagged(costs_if_passed: Array) -> Array:
        of_positives = costs_if_passed[..., 1, :]
        return ratio(of_positives[..., 1], of_positives.sum(-1))

    caught = model.statistic_from(share_flagged(model.sums["passed"]), share_flagged(model.draws["passed"]), (0, 1))
    return model.design.estimate(caught, "no positive case has a cost")


def cost_ratios(model: Evaluation) -> tuple[float, float] | None:
    """Find the costs of a miss, counted in false alarms, between which the model is worth running.

    It beats flagging nobody from FP / TP up, and flagging everyone up to TN / FN.
    """
    if not model.predictor.decides:
        return None
    tp, fp, fn, tn = (model.inputs.point[cell] for cell in ("tp", "fp", "fn", "tn"))
    return (float(fp / tp), float(ratio(tn, fn))) if tp * tn > fp * fn else None


def capacity_use(aggregates: Aggregates, at_capacity: Evaluation | None) -> CapacityUse | None:
    """Measure a list that fills the capacity and, where that is per day, the days on which the model overruns it."""
    task, by_day = aggregates.evaluator.task, aggregates.model.flagged_by_day
    if task.capacity is None or task.decision.capacity is None:
        return None
    threshold = at_capacity.predictor.threshold if at_capacity else None
    use = CapacityUse(
        share=task.capacity,
        threshold=threshold.value if threshold else None,
        metrics=_metrics_of_full_list(at_capacity) if at_capacity else {},
    )
    per_day = task.decision.capacity.count
    if by_day is None or per_day is None:
        return use
    daily = {
        "per_day": per_day,
        "days": aggregates.data.days,
        "days_over": int((by_day > per_day + 1e-9).sum()),
        "busiest_day": float(by_day.max()),
        "unhandled": float((by_day - per_day).clip(min=0).sum() / by_day.sum()) if by_day.any() else 0.0,
    }
    return use.model_copy(update=daily)


def _metrics_of_full_list(at_capacity: Evaluation) -> dict[str, Estimate]:
    recall, flagged = (at_capacity.statistic(METRICS[name]) for name in ("recall", "flagged"))
    lift = at_capacity.statistic_from(
        ratio(recall.value, flagged.value), ratio(recall.draws, flagged.draws), (0, np.inf)
    )
    estimates = {name: at_capacity.estimate(METRICS[name]) for name in ("precision", "recall")}
    return estimates | {"lift": at_capacity.design.estimate(lift, "no row is positive or flagged")}
