"""The model beside trivial rules, simple models and challengers, on the same rows."""

import math
from dataclasses import replace

import numpy as np

from audit.checks.aggregation import Evidence
from audit.checks.baseline.result import Comparison
from audit.checks.baseline.simple_models import LAST_OUTCOME, SCORECARD, SINGLE, WITH_LEAKS
from audit.checks.leakage.result import Worth
from audit.core.estimate import Difference, Estimate
from audit.core.metric import Metric
from audit.core.metrics import METRICS
from audit.core.task import MAIN
from audit.dataset.splits import TEST
from audit.scoring.scores import Scored, View
from audit.stats import ranking
from audit.stats.arrays import Array, ratio
from audit.stats.intervals import Reading, binomial_sf
from audit.tasks.binary import Binary
from audit.utils.clock import instant
from audit.utils.wording import listing, quoted


def _judging(model: Scored) -> list[Metric]:
    return [metric for metric in model.task.metrics if metric.listed]


def trivial_rules(scored: dict[str, Scored]) -> list[Comparison]:
    model = scored[MAIN]
    constants = {each.predictor.name: each.view for each in scored.values() if each.predictor.constant is not None}
    own = {metric.name: model.read(metric) for metric in _judging(model) if model.view.has(metric)}

    def rival(name: str, view: View) -> Comparison:
        readings = {metric.name: view.read(metric) for metric in _judging(model) if view.has(metric)}
        metrics = {
            key: Estimate(
                value=each.value,
                why=None if math.isfinite(each.value) else METRICS[key].undefined.replace("model", "rule"),
            )
            for key, each in readings.items()
        }
        differences = {key: model.design.difference(own[key], readings[key]) for key in own if key in readings}
        constant = {f"always “{c}”": c for c in model.task.classes}.get(name)
        if name == "always the commonest class":
            constant = model.task.classes[int(model.view.point["actual"].argmax())]
        return Comparison(name=name, kind="trivial", constant_class=constant, metrics=metrics, differences=differences)

    return [rival(name, view) for name, view in (constants or model.trivial).items()]


def simple_models(scored: dict[str, Scored]) -> list[Comparison]:
    model = scored[MAIN]
    rivals = []
    for key in (SINGLE, SCORECARD, LAST_OUTCOME):
        if key in scored and (metric := model.skill_metric()):
            helper = scored[key]
            reading = helper.read(metric) if helper.view.has(metric) else _at_same_share(helper, model, metric)
            difference = model.design.difference(model.read(metric), reading)
            metrics = {metric.name: model.design.estimate(reading, metric.undefined)}
            rivals.append(
                Comparison(
                    name=helper.predictor.name, kind="simple", metrics=metrics, differences={metric.name: difference}
                )
            )
    return rivals


def _at_same_share(helper: Scored, model: Scored, metric: Metric) -> Reading:
    """Against hard decisions, a scorecard flags as many rows as the model does."""

    def balanced_accuracy(ranks: Array, flagged: Array) -> Array:
        weight = ranks.sum(-2)[..., ::-1]
        room = flagged[..., None] - (np.cumsum(weight, -1) - weight)
        taken = np.nan_to_num(np.clip(ratio(room, weight), 0, 1))[..., None, ::-1]
        rates = ratio((ranks * taken).sum(-1), ranks.sum(-1))
        return np.asarray((rates[..., 1] + 1 - rates[..., 0]) / 2)

    value = balanced_accuracy(helper.view.point["ranks"], model.view.point["chosen"][1])
    return helper.reading(
        float(value), balanced_accuracy(helper.view.draws["ranks"], model.view.draws["chosen"][:, 1]), metric.bounds
    )


def challengers(evidence: Evidence, scored: dict[str, Scored]) -> list[Comparison]:
    model, rivals = scored[MAIN], []
    for index in range(1, len(evidence.table.spec.models)):
        other = scored[str(index)]
        shared = [metric for metric in _judging(model) if model.view.has(metric) and other.view.has(metric)]
        rivals.append(
            Comparison(
                name=other.predictor.name,
                kind="challenger",
                metrics=other.estimates(),
                differences={metric.name: _paired(evidence, model, other, metric) for metric in shared},
                threshold=other.predictor.threshold,
                unfair=_unfair(evidence, index) + _overrun(other),
            )
        )
    return rivals


def _paired(evidence: Evidence, model: Scored, other: Scored, metric: Metric) -> Difference:
    """DeLong's and McNemar's tests where rows are independent, else the bootstrap."""
    design, key = model.design, other.predictor.key
    gap = model.read(metric) - other.read(metric)
    if design.independent and metric.name in ("roc_auc", "gini") and model.class_rows.min() > 1:
        scale = 2 if metric.name == "gini" else 1
        centred = evidence.sums["pairs"][key]["placement_gaps"] - model.class_rows * (gap.value / scale) ** 2
        gap = replace(gap, variance=ranking.variance_of_placements(centred, model.class_rows) * scale**2)
    difference = design.difference(gap)
    partial = any(each.predictor.threshold and each.predictor.threshold.tie_share < 1 for each in (model, other))
    if design.independent and metric.name == "accuracy" and not partial:
        discordant = evidence.sums["pairs"][key]["discordant"]
        difference.p = min(2 * binomial_sf(discordant.max(), discordant.sum(), 0.5), 1.0)
    return difference


def _overrun(rival: Scored) -> list[str]:
    capacity = rival.task.policy.capacity if isinstance(rival.task, Binary) else None
    flagged = rival.read(METRICS["flagged"]).value if capacity and rival.view.has(METRICS["flagged"]) else 0
    return ["it flags more than the capacity"] if capacity and flagged > capacity + 1e-9 else []


def _unfair(evidence: Evidence, index: int) -> list[str]:
    table, reasons = evidence.table, []
    unshared = [each.name for each in table.features if index in each.users and not each.used]
    if leaks := [name for name in unshared if name in evidence.leaks]:
        uses = "uses" if table.spec.models[index].names_features else "is assumed to use"
        reasons.append(f"it {uses} {listing(map(quoted, leaks))}, which the model does without")
    until = table.spec.models[index].trained_until
    if until and instant(until, table.spec.dataset.read.timezone)[1] >= table.census["time"][TEST].low:
        reasons.append("it was trained into the evaluated period")
    return reasons


def worth_of_leaks(evidence: Evidence, scored: dict[str, Scored]) -> Worth | None:
    if WITH_LEAKS not in scored:
        return None
    leaky, sound = scored[WITH_LEAKS], scored[SCORECARD]
    metric = METRICS["r2" if leaky.task.name == "regression" else leaky.task.skill_metrics[0]]
    return Worth(
        features=[each.name for each in evidence.table.features if each.used and each.name in evidence.leaks],
        metric=metric.name,
        with_leaks=leaky.estimate(metric),
        without=sound.estimate(metric),
        drop=leaky.design.difference(leaky.read(metric) - sound.read(metric)),
    )
