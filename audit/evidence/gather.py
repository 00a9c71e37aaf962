"""The passes over the table: plan, keyed joins, and sums."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from audit.data.parts import Parts
from audit.data.splits import TEST
from audit.data.table import Frames, Table
from audit.evidence import entities, overlap
from audit.evidence.binning import draw_sample, plan_probes, sample_rates
from audit.evidence.judged import Judge, Judged, columns_of, days_with_rows, identify
from audit.evidence.order import TrainingEnd, training_end
from audit.evidence.predictors import calendar_days, declared_predictors, fit_helpers, make_task, with_grid
from audit.evidence.prepared import Plan, Prepared, make_plan, prepare, survey
from audit.evidence.suspects import Screening, screen_features
from audit.evidence.timing import BACKFILLED, LATE, OUTCOME_FIRST, offends
from audit.stats.arrays import Array
from audit.tasks.base import MAIN, Predictor, Tallies, Task
from audit.tasks.binary import Binary

Listed = dict[str, list[pd.DataFrame]]  # offending rows, by flag


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    task: Task
    predictors: dict[str, Predictor]
    entities: dict[str, float] | None
    survey: dict[str, Any]
    screening: Screening
    leaks: list[str]
    fitted_on: int
    tallies: dict[str, Tallies]
    validation: dict[str, Tallies]
    sums: dict[str, Any]
    days: Array | None  # evaluated rows on each day, where the capacity is per day
    training_end: TrainingEnd | None
    overlap: dict[str, dict[str, Any]]
    listed: Listed

    @property
    def table(self) -> Table:
        return self.plan.table

    @property
    def design_effect(self) -> float:
        """How many rows count as one independent case at worst, in tests on plain counts."""
        return _design_effect(self.entities)


def _design_effect(counts: dict[str, float] | None) -> float:
    return counts["squares"] / counts["rows"] if counts else 1.0


def gather(table: Table, frames: Frames, list_rows: bool) -> Evidence:
    typed, entity_counts = _by_entity(table, frames)
    drawn = pd.concat(typed.sum(partial(draw_sample, rates=sample_rates(table)))).sort_values("row")
    plan = make_plan(table, drawn, plan_probes(table, drawn), list_rows)
    sample = prepare(drawn, plan)
    prepared = typed.map(partial(prepare, plan=plan))
    del typed, drawn

    surveyed = prepared.sum(partial(survey, plan=plan))
    screening = screen_features(plan, surveyed["probes"], sample.bins, _design_effect(entity_counts))
    proofs = [name for name, flag in surveyed["flags"].items() if flag["counts"][[LATE, BACKFILLED]].any()]
    leaks = _leaks(table, proofs, screening)
    starts = calendar_days(table)
    days = None if starts is None else prepared.sum(partial(days_with_rows, days=starts))
    task = make_task(table, sample.rows, 1 if days is None else int(np.count_nonzero(days)))
    helpers = fit_helpers(plan, sample, set(leaks), bool(entity_counts and entity_counts.get("with_last_outcome")))
    predictors = [*declared_predictors(table, surveyed["probability_gap"]), *helpers.predictors]
    judge = Judge(plan, task, predictors, helpers, _deployment(table, surveyed))
    if not prepared.in_memory:
        scored = judge.select(sample).rows
        judge = replace(judge, predictors=[with_grid(each, task, scored, table) for each in predictors])

    judged = prepared.map(judge.select)
    exact = judged.sum(judge.tallies)
    judge = _settled(judge, exact)
    end = training_end(table, surveyed["extent"])
    paired = {key: tallies for key, tallies in exact["evaluated"].items() if key.isdigit() and table.spec.challengers}
    sums = judged.sum(partial(_last_pass, judge=judge, proofs=proofs, exact=paired, days=starts, end=end))
    shared = _overlaps(prepared, judge, sample) if plan.has_sides else {}
    listed = sums.pop("listed") | {f"overlap:{kind}": found.pop("listed", []) for kind, found in shared.items()}
    return Evidence(
        plan, judge.task, {each.key: each for each in judge.predictors}, entity_counts, surveyed, screening, leaks,
        helpers.fitted_on, exact["evaluated"], exact["validation"], sums, days, end, shared, listed,
    )  # fmt: skip


def _by_entity(table: Table, frames: Frames) -> tuple[Parts, dict[str, float] | None]:
    typed, frames.dataset = frames.dataset, None
    assert typed is not None
    if not table.spec.dataset.entity:
        return typed, None
    typed = typed.by_key("unit", reused=True)
    for history in frames.histories:
        typed = typed.beside(history, "unit", entities.look_up_history)
    if table.spec.dataset.time:
        typed = typed.map(entities.add_last_outcome)
    return typed, typed.sum(entities.count_entities)


def _leaks(table: Table, proofs: list[str], screening: Screening) -> list[str]:
    """The features that are shown or suspected to come from the future."""
    late = {name.split(":", 1)[1] for name in proofs if name != OUTCOME_FIRST}
    return [
        feature.name
        for feature in table.features
        if feature.known == "after"
        or feature.name in late
        or (
            (suspicion := screening.suspicions.get(feature.name))
            and (feature.basis in ("glob", "unknown") or suspicion.decisive)
        )
    ]


def _deployment(table: Table, surveyed: dict[str, Any]) -> Array | None:
    prevalence, weights = table.spec.decision.prevalence, surveyed["splits"]["weight"][TEST].sum(0)
    if prevalence is None or not weights.all():
        return None
    return np.asarray(np.array([1 - prevalence, prevalence]) * weights.sum() / weights)


def _settled(judge: Judge, exact: dict[str, Any]) -> Judge:
    task, tallies = judge.task, exact["evaluated"]
    models = dict(zip((each.key for each in judge.predictors), judge.plan.table.spec.models, strict=False))
    predictors = [
        task.settle(each, models.get(each.key), tallies[each.key], exact["validation"].get(each.key, {}))
        for each in judge.predictors
    ]
    model = predictors[0]
    for extra, its_tallies in task.extra_predictors(tallies[MAIN], model):
        predictors.append(extra)
        tallies[extra.key] = its_tallies
    if isinstance(task, Binary):
        at = model.threshold.value if model.threshold and model.probability else 0
        task = replace(task, odds=at / (1 - at) if 0 < at < 1 else task.cost_odds)
    return replace(judge, task=task, predictors=predictors)


def _last_pass(
    judged: Judged,
    judge: Judge,
    proofs: list[str],
    exact: dict[str, Tallies],
    days: Array | None,
    end: TrainingEnd | None,
) -> dict[str, Any]:
    rows, sums = judged.rows, judge.sums(judged, proofs, exact, days)
    offending = {name: offends(rows[f"flag:{name}"]) for name in proofs}
    if end:
        before_rows, before_labels = end.earlier(rows)
        sums["order"] = np.array([before_rows.sum(), before_labels.sum(), (~(rows["time"] >= end.clear)).sum()])
        offending["split-order"] = before_rows | before_labels
    return sums | {"listed": {name: [identify(rows, at)] for name, at in offending.items() if judge.plan.keep_ids}}


def _rows_of(prepared: Prepared) -> Any:
    return prepared.rows


def _overlaps(prepared: Parts, judge: Judge, sample: Prepared) -> dict[str, dict[str, Any]]:
    """Counts first, on keys alone. Predictions travel only where there is overlap to judge."""
    table, rows = judge.plan.table, prepared.map(_rows_of)
    dataset = table.spec.dataset
    found: dict[str, dict[str, Any]] = {}
    kinds = {"ids": dataset.id, "copies": dataset.id, "rows": len(table.features) > 1, "entities": dataset.entity}
    for kind in (kind for kind, possible in kinds.items() if possible):
        if kind == "copies" and not found["ids"]["rows"]:
            continue
        found[kind] = overlap.count_overlap(rows, kind, sample.rows["back"])
        if found[kind]["rows"] > found[kind]["decoys"] and kind != "ids":
            ids = [name for name in sample.rows if name == "row" or name.startswith("id:")]
            matched = rows.map(partial(overlap.keyed, kind=kind, carried=(*columns_of(sample.rows, MAIN), *ids)))
            found[kind] |= matched.by_key("match").sum(partial(judge.seen_and_unseen, listed=judge.plan.keep_ids))
    if "copies" in found:
        found["copies"]["chance"] = _chance_of_same_contents(sample, table)
    return found


def _chance_of_same_contents(sample: Prepared, table: Table) -> float:
    """That two unrelated rows agree, as rows with one id are where each file numbers its rows from 1."""
    rows = sample.rows
    rates = sample_rates(table)
    weight = 1 / rates[(rows["part"] == TEST).astype(int), rows["y"] if rates.shape[1] > 1 else 0]
    contents = overlap.match_keys(rows | {"key": np.zeros_like(rows["key"])}, "copies")
    by_contents = np.bincount(np.unique(contents, return_inverse=True)[1], weight)
    pairs = weight.sum() ** 2 - weight @ weight
    return float(max(by_contents @ by_contents - weight @ weight, 0) / pairs) if pairs else 1.0
