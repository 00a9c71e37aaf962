"""Filling a result from the evidence."""

from dataclasses import replace
from functools import partial

import numpy as np

from audit.checks.aggregation import Evidence
from audit.checks.baseline import measure as rivals
from audit.checks.leakage import measure as leakage
from audit.checks.metric import classes as multiclass
from audit.checks.metric import errors as regression
from audit.checks.metric.advice import advice
from audit.checks.metric.model import describe_model
from audit.checks.metric.primary import yardstick
from audit.checks.threshold import measure as binary
from audit.core.estimate import Difference
from audit.core.metrics import METRICS
from audit.core.task import MAIN
from audit.dataset.splits import TEST
from audit.result.record import Result
from audit.scoring.outcomes import OutcomeSlicer
from audit.scoring.scores import Design, Scored
from audit.scoring.slices import Slicer
from audit.spec.values import SPLITS
from audit.utils.threads import run_all

_DESCRIBE = {"binary": binary.describe, "multiclass": multiclass.describe, "regression": regression.describe}


def measure(result: Result, evidence: Evidence) -> None:
    spec, task, plan = evidence.table.spec, evidence.task, evidence.plan
    entities = evidence.entities["evaluated"] if evidence.entities else np.inf
    as_sampled = Design(not (spec.dataset.weight or spec.dataset.entity), entities)
    prevalence = spec.decision.prevalence if all(result.data.class_rows) else None
    design = replace(as_sampled, independent=False) if prevalence else as_sampled
    scored = {
        key: Scored(
            task, predictor, evidence.sums["overall"][key], evidence.tallies[key], design, prevalence=prevalence
        )
        for key, predictor in evidence.predictors.items()
    }
    outcomes = OutcomeSlicer(evidence, as_sampled)
    result.splits = outcomes.slicing("split", list(SPLITS), "splits")
    if plan.timeline:
        result.timeline = outcomes.slicing("period", plan.timeline.names, "timeline")
    result.data.outcome = outcomes.of_evaluated_rows()
    result.data.focus = plan.outcomes.names[plan.focus] if task.classes else ""
    result.data.entities = int(entities) if evidence.entities else None
    result.baselines = rivals.trivial_rules(scored)
    if spec.model:
        _measure_model(result, evidence, scored)
    _DESCRIBE[task.name](result, evidence, scored)
    result.advice = advice(result, spec.decision)
    result.yardstick = yardstick(result, spec.decision) if spec.model else None

    slicer = Slicer(evidence, design, _yardstick_of_groups(result))
    _measure_slices(result, slicer)
    result.features, result.leakage = leakage.features(slicer), leakage.leakage(slicer)
    result.leakage.worth = rivals.worth_of_leaks(evidence, scored)


def _yardstick_of_groups(result: Result) -> str | None:
    """Where the whole already falls short on the yardstick, each group would only say so again."""
    name = result.yardstick
    best = result.best_trivial(name) if name else None
    lead = best.differences.get(name, Difference()).value if name and best else None
    return name if name and lead and lead * METRICS[name].better > 0 else None


def _measure_model(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    model = scored[MAIN]
    result.model, result.metrics = describe_model(evidence, model), model.estimates()
    if model.prevalence:
        weights = evidence.survey["outcomes"]["splits"]["weight"][TEST].sum(0)
        result.sampled_metrics = replace(model, prevalence=weights[1] / weights.sum()).estimates()
    result.baselines += rivals.simple_models(scored)
    result.challengers = rivals.challengers(evidence, scored)


def _measure_slices(result: Result, slicer: Slicer) -> None:
    evidence = slicer.evidence
    named = {column: (column.removeprefix("segment:"), each.names) for column, each in evidence.plan.groups.items()}
    if evidence.plan.periods:
        named["periods"] = "period", evidence.plan.periods.names
    slicings = run_all({key: partial(slicer.slicing, *each, key) for key, each in named.items()}, result.rows.evaluated)
    result.segments = [slicings[f"segment:{name}"] for name in dict.fromkeys(evidence.table.spec.dataset.segments)]
    result.folds, result.periods = slicings.get("fold"), slicings.get("periods")
    if result.model and (training := evidence.sums["slices"].get("training")) and training["tallies"]:
        result.training = slicer.performance(["training"], training, compare=False)[0]
