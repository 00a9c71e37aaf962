"""The model beside its baselines and challengers, on the same rows."""

import math
from dataclasses import replace

import numpy as np

from audit.checks.aggregation import Aggregates
from audit.checks.baseline.result import Comparison
from audit.checks.baseline.simple_models import BUILDS_ON_MODEL
from audit.core.baseline import Baseline
from audit.core.estimate import Difference, Estimate
from audit.core.metric import Metric
from audit.core.metrics import METRICS
from audit.core.predictor import MODEL
from audit.core.task import PairedSums
from audit.io.clock import instant
from audit.scoring.evaluation import DELONG_SCALES, Evaluation, Evaluations, MetricInputs
from audit.stats import ALPHA, ranking
from audit.stats.arrays import Array, ratio
from audit.stats.intervals import Statistic, binomial_sf
from audit.utils.wording import listing, quoted


def compare_with_baselines(baselines: list[Baseline], evaluations: Evaluations) -> list[Comparison]:
    """Compare the model with trivial baselines on every metric, and with simple ones on its skill metric.

    With no model, the trivial baselines are still measured.
    """
    model, comparisons = evaluations[MODEL], []
    for baseline in baselines:
        scored = evaluations[baseline.predictor.key] if baseline.predictor else None
        if baseline.kind == "trivial":
            inputs = scored.inputs if scored else model.inputs.expected_of(baseline)
            comparisons += [_with_trivial(model, baseline.name, inputs)] if inputs else []
        elif baseline.kind == "simple" and scored and (metric := model.skill_metric):
            comparison = _with_simple(model, scored, metric)
            # A scorecard that starts from the model's own output ties with it at worst, which says nothing.
            if scored.predictor.key != BUILDS_ON_MODEL or _wins(comparison, metric):
                comparisons.append(comparison)
    return comparisons


def compare_with_challengers(aggregates: Aggregates, evaluations: Evaluations) -> list[Comparison]:
    """Compare the model with each challenger on every metric that both have."""
    model, comparisons = evaluations[MODEL], []
    for index, challenger in enumerate(aggregates.evaluator.models[1:], start=1):
        other, paired = evaluations[challenger.key], aggregates.model.paired[challenger.key]
        shared = [metric for metric in _judging_metrics(model) if model.has(metric) and other.has(metric)]
        comparison = Comparison(
            name=challenger.name,
            kind="challenger",
            metrics=other.estimates(),
            differences={metric.name: _paired_difference(model, other, metric, paired) for metric in shared},
            threshold=challenger.threshold,
            unfair=_advantages(aggregates, index, other),
        )
        comparisons.append(comparison)
    return comparisons


def _wins(other: Comparison, metric: Metric) -> bool:
    gap = other.differences[metric.name]
    return gap.value is not None and gap.value * metric.better < 0 and gap.p < ALPHA


def _judging_metrics(model: Evaluation) -> list[Metric]:
    return [metric for metric in model.task.metrics if metric.listed]


def _with_trivial(model: Evaluation, name: str, inputs: MetricInputs) -> Comparison:
    metrics, differences = {}, {}
    for metric in filter(inputs.has, _judging_metrics(model)):
        statistic = inputs.statistic(metric)
        why = None if math.isfinite(statistic.value) else metric.undefined.replace("model", "rule")
        metrics[metric.name] = Estimate(value=statistic.value, why=why)
        if model.has(metric):
            differences[metric.name] = model.design.difference(model.statistic(metric), statistic)
    chosen = np.flatnonzero(inputs.point.get("chosen", []))
    constant = model.task.classes[chosen[0]] if len(chosen) == 1 else None
    return Comparison(name=name, kind="trivial", metrics=metrics, differences=differences, constant_class=constant)


def _with_simple(model: Evaluation, simple: Evaluation, metric: Metric) -> Comparison:
    statistic = simple.statistic(metric) if simple.has(metric) else _flagging_as_many(simple, model)
    return Comparison(
        name=simple.predictor.name,
        kind="simple",
        metrics={metric.name: model.design.estimate(statistic, metric.undefined)},
        differences={metric.name: model.design.difference(model.statistic(metric), statistic)},
    )


def _flagging_as_many(simple: Evaluation, model: Evaluation) -> Statistic:
    """Compute a scorecard's balanced accuracy when it flags as much as a model that gives only hard decisions."""

    def balanced_accuracy(ranks: Array, flagged: Array) -> Array:
        weight = ranks.sum(-2)[..., ::-1]  # from the highest score down
        room = flagged[..., None] - (np.cumsum(weight, -1) - weight)
        taken = np.nan_to_num(np.clip(ratio(room, weight), 0, 1))[..., None, ::-1]
        rates = ratio((ranks * taken).sum(-1), ranks.sum(-1))
        return np.asarray((rates[..., 1] + 1 - rates[..., 0]) / 2)

    value = balanced_accuracy(simple.inputs.point["ranks"], model.inputs.point["chosen"][1])
    draws = balanced_accuracy(simple.inputs.draws["ranks"], model.inputs.draws["chosen"][:, 1])
    return simple.statistic_from(value, draws, (0, 1))


def _paired_difference(model: Evaluation, other: Evaluation, metric: Metric, paired: PairedSums | None) -> Difference:
    """Use DeLong's test for ROC-AUC and McNemar's for accuracy where rows are independent, and else the bootstrap."""
    design, gap = model.design, model.statistic(metric) - other.statistic(metric)
    if not design.independent or paired is None:
        return design.difference(gap)
    if metric.name in DELONG_SCALES and paired.placement_gaps is not None and model.class_rows.min() > 1:
        scale = DELONG_SCALES[metric.name]
        centred = paired.placement_gaps - model.class_rows * (gap.value / scale) ** 2
        gap = replace(gap, variance=ranking.variance_of_placements(centred, model.class_rows) * scale**2)
    thresholds = filter(None, (model.predictor.threshold, other.predictor.threshold))
    if metric.name == "accuracy" and all(threshold.tie_share == 1 for threshold in thresholds):
        p = min(2 * binomial_sf(paired.discordant.max(), paired.discordant.sum(), 0.5), 1.0)
        return design.difference(gap).model_copy(update={"p": p})
    return design.difference(gap)


def _advantages(aggregates: Aggregates, index: int, challenger: Evaluation) -> list[str]:
    """List the reasons why a challenger's figures may flatter it."""
    dataset, reasons = aggregates.dataset, []
    declared = dataset.spec.models[index]
    unshared = [feature.name for feature in dataset.features if index in feature.users and not feature.used]
    if leaks := [name for name in unshared if name in aggregates.leaks]:
        uses = "uses" if declared.names_features else "is assumed to use"
        reasons.append(f"it {uses} {listing(map(quoted, leaks))}, which the model does without")
    if declared.trained_until:
        _, training_ends = instant(declared.trained_until, dataset.timezone)
        if training_ends >= dataset.summary.tested.low:
            reasons.append("it was trained into the evaluated period")
    capacity, flagged = challenger.task.capacity, METRICS["flagged"]
    if capacity and challenger.has(flagged) and challenger.statistic(flagged).value > capacity + 1e-9:
        reasons.append("it flags more than the capacity")
    return reasons
