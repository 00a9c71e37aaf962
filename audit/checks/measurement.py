"""From the aggregates to every figure of a result. Each check returns its part, and they are put together here."""

import math
from dataclasses import replace
from functools import partial
from typing import TypedDict

from audit.checks.aggregation import Aggregates
from audit.checks.baseline.measure import compare_with_baselines, compare_with_challengers
from audit.checks.baseline.result import Comparison
from audit.checks.by_task import MEASURE_TASK, TaskFields
from audit.checks.data.measure import labels_by_side
from audit.checks.data.result import Data
from audit.checks.imbalance.measure import target_shape
from audit.checks.leakage.measure import describe_features, measure_leakage
from audit.checks.leakage.result import FeatureRecord, Leakage
from audit.checks.metric.advice import recommend_metrics
from audit.checks.metric.primary import beats_trivial, choose_primary_metric
from audit.checks.metric.result import Advice
from audit.checks.model_record import describe_model
from audit.core.estimate import Estimate
from audit.core.predictor import MODEL
from audit.dataset.binning.plan import BY_FOLD, BY_PERIOD, BY_SPLIT, TIMELINE, SliceBy
from audit.dataset.splits import TEST
from audit.result.record import ModelRecord, Result
from audit.result.slices import Slice, Slicing
from audit.scoring.evaluation import Evaluation, Evaluations
from audit.scoring.outcomes import OutcomeSlicer
from audit.scoring.sampling import SamplingDesign
from audit.scoring.slices import Slicer
from audit.utils.threads import run_all


# These three name fields of `Result`.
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


class _SliceFields(TypedDict):
    segments: list[Slicing]
    periods: Slicing | None
    folds: Slicing | None
    training: Slice | None
    features: list[FeatureRecord]
    leakage: Leakage


def measure(blank: Result, aggregates: Aggregates) -> Result:
    """Return a copy of a result, which so far describes only the inputs, with all that is measured."""
    spec, entities = aggregates.dataset.spec, aggregates.entities
    as_sampled = SamplingDesign(
        independent=not (spec.dataset.weight or spec.dataset.entity),
        entities=entities.evaluated if entities else math.inf,
        design_effect=entities.design_effect if entities else 1.0,
    )
    prevalence = spec.decision.prevalence if all(blank.data.class_rows) else None
    design = replace(as_sampled, independent=False) if prevalence else as_sampled
    evaluations = _evaluate(aggregates, design, prevalence)

    of_data = _measure_data(blank.data, aggregates, evaluations, as_sampled)
    overall = blank.model_copy(update={**of_data, **_measure_model(aggregates, evaluations, of_data["data"])})
    primary = choose_primary_metric(overall, spec.decision) if spec.model else None
    # Where the whole already falls short on the primary metric, each slice would only say so again.
    slicer = Slicer(aggregates.evaluator, design, primary if primary and beats_trivial(overall, primary) else None)
    return overall.model_copy(update={"yardstick": primary, **_measure_slices(aggregates, evaluations, slicer)})


def _evaluate(aggregates: Aggregates, design: SamplingDesign, prevalence: float | None) -> Evaluations:
    evaluator, evaluations = aggregates.evaluator, {}
    for predictor in evaluator.predictors:
        sums, tallies = aggregates.model.overall[predictor.key], aggregates.tallies[predictor.key]
        evaluations[predictor.key] = Evaluation(
            evaluator.task, predictor, sums, tallies, design, evaluator.baselines, prevalence=prevalence
        )
    return evaluations


def _measure_data(known: Data, aggregates: Aggregates, evaluations: Evaluations, design: SamplingDesign) -> _DataFields:
    """Measure what an audit has even with no model."""
    plan, model = aggregates.plan, evaluations[MODEL]
    outcomes = OutcomeSlicer(plan, aggregates.data.outcomes, design)
    measured = {
        "focus": plan.outcomes.names[plan.outcomes.focus] if model.task.has_classes else "",
        "outcome": outcomes.outcome(BY_SPLIT, TEST),
        "entities": aggregates.entities.evaluated if aggregates.entities else None,
        "labelled_by_side": labels_by_side(aggregates.model.labels_by_side) if model.confusion else {},
        "target": target_shape(model),
    }
    data = known.model_copy(update=measured)
    return _DataFields(
        data=data,
        splits=outcomes.slicing(BY_SPLIT),
        timeline=outcomes.slicing(TIMELINE) if TIMELINE in plan.periods else None,
        baselines=compare_with_baselines(aggregates.evaluator.baselines, evaluations),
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
    return {
        "model": describe_model(dataset.spec.model, model, aggregates),
        "metrics": model.estimates(),
        "sampled_metrics": sampled_metrics,
        "challengers": compare_with_challengers(aggregates, evaluations),
        **MEASURE_TASK[dataset.task](aggregates, evaluations, data),
    }


def _measure_slices(aggregates: Aggregates, evaluations: Evaluations, slicer: Slicer) -> _SliceFields:
    plan, sums = aggregates.plan, aggregates.model.slices
    outcomes = OutcomeSlicer(plan, aggregates.data.outcomes, slicer.design)

    def slicing(by: SliceBy) -> Slicing:
        return slicer.slicing(outcomes.slicing(by), plan.slice_names[by], sums[by])

    jobs = {by: partial(slicing, by) for by in plan.slice_names if not by.covers_training}
    slicings = run_all(jobs, plan.dataset.rows.evaluated)
    training = (
        slicer.performance(["training"], sums["training"]) if plan.dataset.spec.model and "training" in sums else []
    )
    features = describe_features(aggregates, slicer, evaluations)
    return _SliceFields(
        segments=[found for by, found in slicings.items() if by.kind == "segment"],
        periods=slicings.get(BY_PERIOD),
        folds=slicings.get(BY_FOLD),
        training=next(iter(training), None),
        features=features,
        leakage=measure_leakage(aggregates, slicer, evaluations, features),
    )
