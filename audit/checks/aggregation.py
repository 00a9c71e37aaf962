"""The passes over the table: plan, keyed joins, and sums."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from audit.checks.baseline.simple_models import Helpers, fit_helpers
from audit.checks.leakage.feature_stats import Survey, survey
from audit.checks.leakage.overlap import Shared, find_overlap
from audit.checks.leakage.screen import Screening, screen_features
from audit.checks.leakage.split_order import TrainingEnd, training_end
from audit.checks.leakage.timing import BACKFILLED, LATE, OUTCOME_FIRST
from audit.checks.partition import Prepared, prepare
from audit.core.task import Predictor, Tallies, Task
from audit.dataset.binning.plan import Plan, make_plan
from audit.dataset.binning.sample import draw_sample, sample_rates
from audit.dataset.entities import EntityCounts, add_last_outcome, count_entities, design_effect, look_up_history
from audit.dataset.features import Feature
from audit.dataset.loading import Frames, Table
from audit.dataset.splits import TEST
from audit.engine.local import Partitioned
from audit.scoring.evaluator import Exact, Judge, Listed, ModelSums
from audit.scoring.predictors import declared_predictors, make_task, with_grid
from audit.spec.dataset import UNVOUCHED
from audit.stats.arrays import Array


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    task: Task
    predictors: dict[str, Predictor]
    entities: EntityCounts | None
    survey: Survey
    screening: Screening
    leaks: list[str]  # the features that are shown or suspected to come from the future
    fitted_on: int
    tallies: dict[str, Tallies]  # this and the next: by predictor
    validation: dict[str, Tallies]
    sums: ModelSums
    training_end: TrainingEnd | None
    overlap: dict[str, Shared]

    @property
    def table(self) -> Table:
        return self.plan.table

    @property
    def design_effect(self) -> float:
        return design_effect(self.entities)

    @property
    def listed(self) -> Listed:
        return self.sums["listed"] | {f"overlap:{kind}": each.get("listed", []) for kind, each in self.overlap.items()}


def gather(table: Table, frames: Frames, list_rows: bool) -> Evidence:
    typed, entities = _by_entity(table, frames)
    drawn = pd.concat(typed.sum(partial(draw_sample, rates=sample_rates(table)))).sort_values("row")
    plan = make_plan(table, drawn, list_rows)
    sample, prepared = prepare(drawn, plan), typed.map(partial(prepare, plan=plan))
    del typed, drawn

    surveyed: Survey = prepared.sum(partial(survey, plan=plan))
    screening = screen_features(plan, surveyed["probes"], sample.bins, design_effect(entities))
    proofs = [name for name, flag in surveyed["flags"].items() if flag["counts"][[LATE, BACKFILLED]].any()]
    leaks = _leaks(table, proofs, screening)
    helpers = fit_helpers(plan, sample, set(leaks), bool(entities and entities["with_last_outcome"]))
    judge = _judge(plan, surveyed, helpers, sample, prepared.in_memory)

    judged = prepared.map(judge.select)
    exact: Exact = judged.sum(judge.tallies)
    judge, tallies = judge.settled(exact)
    end = training_end(table, surveyed["extent"])
    paired = {each.key: tallies[each.key] for each in judge.predictors if each.is_declared and table.spec.challengers}
    return Evidence(
        plan=plan,
        task=judge.task,
        predictors={each.key: each for each in judge.predictors},
        entities=entities,
        survey=surveyed,
        screening=screening,
        leaks=leaks,
        fitted_on=helpers.fitted_on,
        tallies=tallies,
        validation=exact["validation"],
        sums=judged.sum(partial(judge.sums, proofs=proofs, exact=paired, end=end)),
        training_end=end,
        overlap=find_overlap(prepared, judge, sample) if plan.has_sides else {},
    )


def _judge(plan: Plan, surveyed: Survey, helpers: Helpers, sample: Prepared, in_memory: bool) -> Judge:
    table = plan.table
    task = make_task(table, sample.rows, surveyed["days"])
    predictors = [*declared_predictors(table, surveyed["probability_gaps"]), *helpers.predictors]
    judge = Judge(plan, task, predictors, helpers, _deployment(table, surveyed))
    if in_memory:
        return judge
    scored = judge.select(sample).rows
    return replace(judge, predictors=[with_grid(each, task, scored, table) for each in predictors])


def _by_entity(table: Table, frames: Frames) -> tuple[Partitioned, EntityCounts | None]:
    typed, frames.dataset = frames.dataset, None
    assert typed is not None
    if not table.spec.dataset.entity:
        return typed, None
    typed = typed.shuffle("unit", reused=True)
    for history in frames.histories:
        typed = typed.join(history, "unit", look_up_history)
    if table.spec.dataset.time:
        typed = typed.map(add_last_outcome)
    return typed, typed.sum(count_entities)


def _leaks(table: Table, proofs: list[str], screening: Screening) -> list[str]:
    late = {name.split(":", 1)[1] for name in proofs if name != OUTCOME_FIRST}

    def is_suspect(feature: Feature) -> bool:
        suspicion = screening.suspicions.get(feature.name)
        return suspicion is not None and (suspicion.decisive or feature.basis in UNVOUCHED)

    return [each.name for each in table.features if each.known == "after" or each.name in late or is_suspect(each)]


def _deployment(table: Table, surveyed: Survey) -> Array | None:
    prevalence, weights = table.spec.decision.prevalence, surveyed["outcomes"]["splits"]["weight"][TEST].sum(0)
    if prevalence is None or not weights.all():
        return None
    return np.asarray(np.array([1 - prevalence, prevalence]) * weights.sum() / weights)
