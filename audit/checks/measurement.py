"""From the aggregates to every figure of a result. Each check returns its part, and they are put together here."""

import math
from dataclasses import replace
from typing import TypedDict

from audit.checks.aggregation import Aggregates
from audit.checks.baseline.measure import compare_with_baselines, compare_with_challengers
from audit.checks.baseline.result import Comparison
from audit.checks.by_task import MEASURE_TASK, TaskFields
from audit.checks.calibration.result import Calibration
from audit.checks.data.measure import labels_by_side
from audit.checks.data.result import Data
from audit.checks.forecast.measure import compare_with_naive_rules, describe_forecast
from audit.checks.imbalance.measure import target_shape
from audit.checks.metric.advice import recommend_metrics
from audit.checks.metric.primary import beats_trivial, choose_primary_metric
from audit.checks.metric.result import Advice
from audit.checks.model_record import describe_model
from audit.checks.slicings import measure_slices
from audit.checks.stability.measure import psi_estimate
from audit.core.estimate import Estimate
from audit.core.metrics import MEASURED_APART
from audit.core.predictor import MODEL
from audit.dataset.binning.plan import BY_SPLIT, TIMELINE
from audit.dataset.splits import TEST
from audit.result.record import ModelRecord, Result
from audit.result.slices import Slicing
from audit.scoring.evaluation import Evaluation, Evaluations
from audit.scoring.levels import dispersion
from audit.scoring.outcomes import OutcomeSlicer
from audit.scoring.sampling import SamplingDesign
from audit.scoring.slices import Slicer


# These name fields of `Result`.
class _DataFields(TypedDict):
    data: Data
    splits: Slicing
    timeline: Slicing | None
    baselines: list[Comparison]
    advice: Advice


class _ModelFields(TaskFields, total=False):
    model: ModelRecord
    metrics: dict[str, Estimate]
    sampled_metrics: dict[str, Estimate]
    challengers: list[Comparison]


def measure(blank: Result, aggregates: Aggregates) -> Result:
    """Return a copy of a result, which so far describes only the inputs, with all that is measured."""
    spec, series = aggregates.dataset.spec, aggregates.series
    units = series.blocks if series and series.blocks else aggregates.entities
    as_sampled = SamplingDesign(
        independent=not (spec.dataset.weight or units),
        entities=units.evaluated if units else math.inf,
        design_effect=units.design_effect if units else 1.0,
    )
    prevalence = spec.decision.prevalence if all(blank.data.class_rows) else None
    design = replace(as_sampled, independent=False) if prevalence else as_sampled
    evaluations = _evaluate(aggregates, design, prevalence)
    model = evaluations[MODEL]

    of_data = _measure_data(blank.data, aggregates, evaluations, as_sampled)
    overall = blank.model_copy(update={**of_data, **_measure_model(aggregates, evaluations, of_data["data"])})
    primary, reason = choose_primary_metric(overall, spec.decision) if spec.model else (None, None)
    overall = overall.model_copy(update={"yardstick": primary, "yardstick_reason": reason})
    forecast = describe_forecast(overall, series.plan, aggregates.model.naive, model) if series else None
    # Where the whole already falls short on the primary metric, each slice would only say so again.
    gain_metric = primary if primary and beats_trivial(overall, primary) else None
    slicer = Slicer(aggregates.evaluator, design, gain_metric, dispersion(model))
    return overall.model_copy(update={"forecast": forecast, **measure_slices(aggregates, evaluations, slicer)})


def _evaluate(aggregates: Aggregates, design: SamplingDesign, prevalence: float | None) -> Evaluations:
    evaluator, evaluations = aggregates.evaluator, {}
    for predictor in evaluator.predictors:
        sums, tallies = aggregates.model.overall[predictor.key], aggregates.tallies[predictor.key]
        by_repeat = sorted(aggregates.model.repeats.get(predictor.key, {}).items())
        repeats = [(repeat.sums, repeat.tallies) for _, repeat in by_repeat]
        evaluations[predictor.key] = Evaluation(
            evaluator.task,
            predictor,
            sums,
            tallies,
            design,
            evaluator.baselines,
            prevalence=prevalence,
            repeats=repeats,
        )
    return evaluations


def _measure_data(known: Data, aggregates: Aggregates, evaluations: Evaluations, design: SamplingDesign) -> _DataFields:
    """Measure what an audit has even with no model."""
    plan, model = aggregates.plan, evaluations[MODEL]
    outcomes = OutcomeSlicer(plan, aggregates.data.outcomes, design)
    keys, series, entities = plan.dataset.spec.dataset, aggregates.series, aggregates.entities
    has_origin = bool(plan.dataset.spec.forecast.origin)
    naive = compare_with_naive_rules(aggregates.model.naive, series.plan.cadence, model) if series else {}
    measured = {
        "focus": plan.outcomes.names[plan.outcomes.focus] if model.task.has_classes else "",
        "outcome": outcomes.outcome(BY_SPLIT, TEST),
        "entities": entities.evaluated if entities and keys.entity else None,
        "unforecast_series": entities.usable - entities.evaluated if entities and has_origin else 0,
        "misfit": aggregates.misfit,
        "labelled_by_side": labels_by_side(aggregates.model.labels_by_side) if model.confusion else {},
        "target": target_shape(model, bool(keys.exposure), is_forecast=bool(series and series.plan.cadence.is_regular)),
    }
    data = known.model_copy(update=measured)
    return _DataFields(
        data=data,
        splits=outcomes.slicing(BY_SPLIT),
        timeline=outcomes.slicing(TIMELINE) if TIMELINE in plan.periods else None,
        baselines=[*compare_with_baselines(aggregates.evaluator.baselines, evaluations), *naive.values()],
        advice=recommend_metrics(model.task, data.target),
    )


def _measure_model(aggregates: Aggregates, evaluations: Evaluations, data: Data) -> _ModelFields:
    dataset, model = aggregates.dataset, evaluations[MODEL]
    if not dataset.spec.model:
        return {}
    sampled_metrics = {}
    if model.prevalence:
        negatives, positives = aggregates.data.class_weights
        sampled_metrics = replace(model, prevalence=positives / (negatives + positives)).estimates()
    of_task = MEASURE_TASK[dataset.task](aggregates, evaluations, data)
    apart = _measured_apart(model, of_task.get("calibration"), aggregates)
    return {
        "model": describe_model(dataset.spec.model, model, aggregates),
        "metrics": model.estimates() | apart,
        "sampled_metrics": sampled_metrics and sampled_metrics | apart,
        "challengers": compare_with_challengers(aggregates, evaluations),
        **of_task,
    }


def _measured_apart(model: Evaluation, calibration: Calibration | None, aggregates: Aggregates) -> dict[str, Estimate]:
    """Collect the metrics that the spec names, and that other checks measure."""
    estimates = {}
    for metric in (metric for metric in model.task.named_metrics if metric.needs == MEASURED_APART):
        if metric.name == "psi":
            estimates[metric.name] = psi_estimate(model, aggregates.model.slices.get("training"))
        elif calibration is None:
            estimates[metric.name] = Estimate(why="it needs probabilities or values, and outcomes that differ")
        else:
            fitted = getattr(calibration, metric.name.removeprefix("calibration_"))
            why = metric.undefined if fitted.value is None else None
            estimates[metric.name] = Estimate(**fitted.model_dump(exclude={"p", "why"}), why=why)
    return estimates
