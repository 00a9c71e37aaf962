"""The parts of a result that are measured in slices of the rows: groups, periods, samples, grades and leaks."""

from functools import partial
from typing import TypedDict

from audit.checks.aggregation import Aggregates
from audit.checks.calibration.grades import describe_grades
from audit.checks.calibration.result import Grades
from audit.checks.leakage.measure import describe_features, measure_leakage
from audit.checks.leakage.result import FeatureRecord, Leakage
from audit.checks.segments.impact import with_impact
from audit.core.predictor import MODEL
from audit.dataset.binning.plan import BY_FOLD, BY_GRADE, BY_PERIOD, BY_REPEAT, Plan, SliceBy
from audit.result.slices import Slice, Slicing
from audit.scoring.evaluation import Evaluation, Evaluations
from audit.scoring.outcomes import OutcomeSlicer
from audit.scoring.slices import Slicer
from audit.utils.threads import run_all


class SliceFields(TypedDict):
    """Fields of `Result`."""

    segments: list[Slicing]
    periods: Slicing | None
    folds: Slicing | None
    repeats: Slicing | None
    samples: Slicing | None
    training: Slice | None
    grades: Grades | None
    features: list[FeatureRecord]
    leakage: Leakage


def measure_slices(aggregates: Aggregates, evaluations: Evaluations, slicer: Slicer) -> SliceFields:
    plan, sums = aggregates.plan, aggregates.model.slices
    outcomes = OutcomeSlicer(plan, aggregates.data.outcomes, slicer.design)

    def slicing(by: SliceBy) -> Slicing:
        return _compare_protected(by, slicer.slicing(outcomes.slicing(by), plan.slice_names[by], sums[by]), plan)

    jobs = {by: partial(slicing, by) for by in plan.slice_names if not by.covers_training and by != BY_GRADE}
    slicings = run_all(jobs, plan.dataset.rows.evaluated)
    samples = _samples(aggregates, evaluations[MODEL], slicer)
    features = describe_features(aggregates, slicer, evaluations)
    return SliceFields(
        segments=[found for by, found in slicings.items() if by.kind == "segment"],
        periods=slicings.get(BY_PERIOD),
        folds=slicings.get(BY_FOLD),
        repeats=slicings.get(BY_REPEAT),
        samples=Slicing(name="sample", slices=list(samples.values())) if len(samples) > 1 else None,
        training=samples["training"].model_copy(update={"name": "training"}) if "training" in samples else None,
        grades=_grades(aggregates, slicer),
        features=features,
        leakage=measure_leakage(aggregates, slicer, evaluations, features),
    )


def _compare_protected(by: SliceBy, slicing: Slicing, plan: Plan) -> Slicing:
    protected = plan.dataset.spec.dataset.protected.get(by.column or "")
    if protected is None:
        return slicing
    key = f"dataset.protected.{by.column}.reference"
    reference = None if protected.reference is None else plan.groupings[by].name_of(protected.reference, key)
    return with_impact(slicing, reference, protected.favourable)


def _samples(aggregates: Aggregates, model: Evaluation, slicer: Slicer) -> dict[str, Slice]:
    """Measure the model in each split on whose rows it has predictions."""
    sums, (training, validation, test) = aggregates.model.slices, aggregates.plan.split_names
    if not aggregates.dataset.spec.model or "training" not in sums:
        return {}
    found = {
        "training": slicer.performance([training], sums["training"]),
        "validation": slicer.performance([validation], sums["validation"]),
    }
    samples = {split: slices[0] for split, slices in found.items() if slices}
    return samples | {"test": slicer.describe(test, model)} if samples else {}


def _grades(aggregates: Aggregates, slicer: Slicer) -> Grades | None:
    sums, model = aggregates.model.slices, aggregates.dataset.spec.model
    if model and BY_GRADE in sums:
        slices = slicer.levels(aggregates.plan.slice_names[BY_GRADE], sums[BY_GRADE])
    elif model and "deciles" in sums:
        groups = len(sums["deciles"].sums["rows"])
        word = "decile" if groups == 10 else "band"
        slices = slicer.levels([f"{word} {number + 1}" for number in range(groups)], sums["deciles"])
    else:
        return None
    return describe_grades(model.grade, slices, slicer.evaluator.model.sign)
