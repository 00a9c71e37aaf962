"""Filling a result from the evidence."""

from dataclasses import replace

import numpy as np

from audit.data.splits import TEST
from audit.data.table import Table
from audit.data.times import instant, show_time
from audit.evidence.gather import Evidence
from audit.limits import NAMED_ROWS
from audit.measures import calibration, leakage, rivals
from audit.measures.by_task import DESCRIBE
from audit.measures.scoring import Design, Scored
from audit.measures.slices import Slicer
from audit.measures.yardstick import advice, yardstick
from audit.result.record import Data, ModelRecord, Result
from audit.spec.models import TestFrom
from audit.spec.values import SPLITS
from audit.stats.arrays import bin_of, sum_by
from audit.stats.tally import Tally
from audit.tasks.base import MAIN, Tallies, shares_of
from audit.threads import side_by_side

RARE_VALUES = "(values with under 10 rows)"
QUANTILES = 100


def describe_data(table: Table) -> Data:
    dataset, census = table.spec.dataset, table.census
    data = Data(held_out=_held_out(table), weighted=bool(dataset.weight), absent_labels=census["absent"])
    records = sum(each.rows or 0 for each in table.inputs if each.role == "labels")
    data.unmatched_labels = max(records - census["labels_joined"], 0)
    if table.classes:
        data.classes, data.class_rows = table.classes.names, census["rows"][TEST].astype(int).tolist()
    if "time" in census:
        zone, tested, read, window = (
            dataset.read.timezone,
            census["time"][TEST],
            census["time"]["read"],
            table.calendar.window,
        )
        data.period = (show_time(tested.low, zone), show_time(tested.high, zone)) if tested else None
        data.latest = show_time(read.high, zone) if read else None
        if window:
            data.window = show_time(window.low, zone), show_time(window.high - 1, zone)
            ended = census["time"]["ended"].high
            data.quiet_share = float(np.clip((window.high - ended) / max(window.high - window.low, 1), 0, 1))
    return data


def _held_out(table: Table) -> str | None:
    dataset, model = table.spec.dataset, table.spec.model
    if isinstance(dataset.split, TestFrom):
        return f"by time, from {dataset.split.test_from.isoformat()}"
    if dataset.is_split:
        return "as the test split"
    if dataset.fold:
        return f"by cross-validation, in {len(table.census['values']['fold'])} folds"
    until = model.trained_until if model else None
    if until and instant(until, dataset.read.timezone)[1] < table.census["time"][TEST].low:
        return f"by time: the model was trained until {until.isoformat()}"
    return "on the owner’s word" if dataset.held_out else None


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
    outcomes = Slicer(evidence, as_sampled)
    result.splits = outcomes.outcomes("split", list(SPLITS), evidence.survey["splits"])
    if plan.timeline:
        result.timeline = outcomes.outcomes("period", plan.timeline.names, evidence.survey["timeline"])
    result.data.outcome = result.splits.slices[-1].outcome
    result.data.focus = plan.outcomes.names[plan.focus] if task.classes else ""
    result.data.entities = int(entities) if evidence.entities else None
    result.baselines = rivals.trivial_rules(scored)
    if spec.model:
        _measure_model(result, evidence, scored)
    DESCRIBE[task.kind](result, evidence, scored)
    result.advice = advice(result, spec.decision)
    result.yardstick = yardstick(result, spec.decision) if spec.model else None

    slicer = Slicer(evidence, design, result.yardstick)
    _measure_slices(result, slicer)
    result.features, result.leakage = leakage.features(slicer), leakage.leakage(slicer)
    result.leakage.worth = rivals.worth_of_leaks(evidence, scored)


def _scores(tallies: Tallies) -> Tally | None:
    return tallies.get("predicted", tallies.get("score"))


def _measure_model(result: Result, evidence: Evidence, scored: dict[str, Scored]) -> None:
    table, model = evidence.table, scored[MAIN]
    declared, predictor = table.spec.models[0], model.predictor
    result.metrics = model.estimates()
    if model.prevalence:
        weights = evidence.survey["splits"]["weight"][TEST].sum(0)
        result.sampled_metrics = replace(model, prevalence=weights[1] / weights.sum()).estimates()
    result.baselines += rivals.simple_models(scored)
    result.challengers = rivals.challengers(evidence, scored)
    result.model = record = ModelRecord(
        name=declared.name, version=declared.version, scored=predictor.scored, probability=predictor.probability,
        decided=predictor.decided,
    )  # fmt: skip
    if declared.class_weight and table.classes:
        weights = np.ones(len(table.classes.names))
        for name, weight in declared.class_weight.items():
            weights[table.classes.code(name, "model.class_weight")] = weight
        record.class_weighting = calibration.class_weighting(model, weights)
    if (scores := _scores(model.tallies)) is None:
        return
    steps = int(np.clip(result.rows.evaluated // 10, 2, QUANTILES))
    record.score_quantiles = [float(f"{value:.6g}") for value in scores.quantiles(shares_of(steps))]
    if "moved" in scores.columns and evidence.task.kind == "binary":
        negative, positive = scores.ranks / scores.ranks.sum(1, keepdims=True).clip(min=1e-300)
        record.auc_error_bound = float(negative * positive @ (scores["moved"] > 0) / 2)
    if trained := _scores(evidence.sums["slices"].get("training", {}).get("tallies", {}).get(0, {})):
        edges = np.unique(trained.quantiles(shares_of(10)))
        shares = [
            sum_by(bin_of(edges, each.keys), (len(edges) + 2,), each.weight / each.weight.sum())
            for each in (trained, scores)
        ]
        rows = [evidence.task.class_rows(evidence.sums["slices"]["training"]["sums"]).sum(), result.rows.evaluated]
        record.score_drift = leakage.drift(np.stack(shares) * np.c_[rows], False, evidence.design_effect)


def _measure_slices(result: Result, slicer: Slicer) -> None:
    evidence = slicer.evidence
    named = {}
    for column, codes in evidence.plan.groups.items():
        rows = evidence.table.census["values"][column]
        names = [
            (value or "(empty)") if rows[value] >= NAMED_ROWS else f"small fold {at + 1}" for value, at in codes.items()
        ]
        named[column] = column.removeprefix("segment:"), [*names, RARE_VALUES]
    if evidence.plan.periods:
        named["periods"] = "period", evidence.plan.periods.names
    sliced = side_by_side(lambda key: slicer.slicing(*named[key], key), named, result.rows.evaluated)
    slicings = dict(zip(named, sliced, strict=True))
    result.segments = [slicings[f"segment:{name}"] for name in dict.fromkeys(evidence.table.spec.dataset.segments)]
    result.folds, result.periods = slicings.get("fold"), slicings.get("periods")
    if result.model and (training := evidence.sums["slices"].get("training")) and training["tallies"]:
        result.training = slicer.performance(["training"], training, compare=False)[0]
