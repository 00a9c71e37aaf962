"""For two classes: the cheapest threshold, the costs at which the model pays, and the use of a capacity."""

from dataclasses import replace

import numpy as np

from audit.checks.aggregation import Evidence
from audit.checks.threshold.curve import ranges_of
from audit.checks.threshold.result import CapacityUse, Cheapest
from audit.core.estimate import Estimate
from audit.core.metrics import METRICS
from audit.core.task import MAIN
from audit.scoring.scores import Scored
from audit.spec.section import Column
from audit.stats.arrays import Array, from_top, ratio
from audit.stats.confusion import at_prevalence, stored_cut
from audit.stats.intervals import Reading
from audit.tasks.binary import AT_CAPACITY, Binary

_FOLDS = 5
_NEARLY_AS_GOOD = 0.05  # of the least cost, and of what that saves over the best trivial rule


def cheapest(evidence: Evidence, scored: Scored, task: Binary) -> Cheapest | None:
    """Each row is judged at a threshold that was chosen without it."""
    trivial = scored.best_trivial(METRICS["cost"])
    if not task.decision.costs or trivial is None:
        return None
    tally, sign, by_bucket = scored.tallies["score"], scored.predictor.sign, scored.by_bucket
    extra, weight = by_bucket["extra_cost"], by_bucket["ranks"]
    validation = evidence.validation.get(MAIN, {}).get("score")
    threshold = task.policy.cheapest(validation or tally, sign)
    fold = np.arange(len(extra)) % _FOLDS
    if validation:
        chosen = np.full(len(extra), np.searchsorted(scored.predictor.edges["score"], stored_cut(threshold, sign)) + 1)
    else:
        costs = [
            task.policy.cost_by_position(extra[fold != each].sum((0, 1)), weight[fold != each].sum((0, 1)))
            for each in range(_FOLDS)
        ]
        chosen = np.argmin(costs, 1)[fold]
    flagged = np.arange(extra.shape[-1]) >= chosen[:, None]
    cost = _mean_cost(scored, by_bucket["passed"].sum(-1) + (extra * flagged[:, None]).sum(-1))
    exact = task.policy.cost_by_position(tally["extra_cost"], tally.weight)
    no_model = min(0.0, float(from_top(tally["extra_cost"])[0]) * (task.policy.capacity or 1))
    least = exact.min()
    scale = min(abs(scored.view.point["all_passed"] + least), max(no_model - least, 0))
    band = ranges_of(tally, exact <= least + _NEARLY_AS_GOOD * scale, sign)
    design, own = scored.design, scored.view.has(METRICS["cost"])
    return Cheapest(
        threshold=threshold,
        chosen_on="validation" if validation else "cross-fitting",
        cost=design.estimate(cost),
        saving=design.difference(scored.read(METRICS["cost"]) - cost) if own else None,
        over_trivial=design.difference(trivial - cost),
        band=(min(low for low, _ in band), max(high for _, high in band)),
    )


def _mean_cost(scored: Scored, by_class: Array) -> Reading:
    both = np.stack([by_class, scored.by_bucket["confusion"].sum(-1)], -1)

    def mean(sums: Array) -> Array:
        if scored.prevalence is not None:
            sums = at_prevalence({"": sums}, scored.prevalence, sums[..., 1])[""]
        return ratio(*np.moveaxis(sums.sum(-2), -1, 0))

    return scored.reading(float(mean(both.sum(0))), mean(scored.resample(both)))


def value_caught(scored: Scored) -> Estimate | None:
    """Where the cost of a miss varies by row, the share of all that cost which lies in flagged rows."""
    if not isinstance(scored.task.decision.costs.get("false_negative"), Column) or "tp" not in scored.view.point:
        return None
    point, draws = (
        ratio(sums["passed"][..., 1, 1], sums["passed"][..., 1, :].sum(-1)) for sums in (scored.sums, scored.draws)
    )
    return scored.design.estimate(scored.reading(float(point), draws, (0, 1)), "no positive case has a cost")


def cost_ratios(scored: Scored) -> tuple[float | None, float | None] | None:
    """A miss costing r false alarms, the model beats flagging nobody past FP / TP, and everyone up to TN / FN."""
    view = scored.view.point
    if "tp" not in view or not view["tp"] or not view["tn"] or view["tp"] * view["tn"] <= view["fp"] * view["fn"]:
        return None
    return float(view["fp"] / view["tp"]), float(ratio(view["tn"], view["fn"]))


def capacity_use(evidence: Evidence, scored: dict[str, Scored], task: Binary) -> CapacityUse | None:
    if task.policy.capacity is None:
        return None
    use = CapacityUse(share=task.policy.capacity)
    if full := scored.get(AT_CAPACITY):
        recall, flagged = full.read(METRICS["recall"]), full.read(METRICS["flagged"])
        lift = replace(
            full.reading(float(ratio(recall.value, flagged.value)), ratio(recall.draws, flagged.draws)),
            bounds=(0, np.inf),
        )
        use.threshold = full.predictor.threshold.value if full.predictor.threshold else None
        use.metrics = {name: full.estimate(METRICS[name]) for name in ("precision", "recall")}
        use.metrics["lift"] = full.design.estimate(lift, "no row is positive or flagged")
    if evidence.plan.days is not None:
        by_day, use.per_day = evidence.sums["tables"]["flagged_by_day"], task.decision.capacity.count
        use.days = int(np.count_nonzero(evidence.survey["days"]))
        use.days_over = int((by_day > use.per_day + 1e-9).sum())
        use.busiest_day = float(by_day.max())
        use.unhandled = float((by_day - use.per_day).clip(min=0).sum() / (by_day.sum() or 1))
    return use
