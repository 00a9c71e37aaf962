"""Sums over the rows that a model is judged on: overall, in pairs of models, and in slices."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypedDict

import numpy as np
import pandas as pd

from audit.checks.baseline.simple_models import Helpers
from audit.checks.leakage.split_order import TrainingEnd
from audit.checks.leakage.timing import offends
from audit.checks.partition import BUCKETS, SLICE_BUCKETS, Prepared, unlabelled
from audit.core.task import MAIN, Groups, Pairs, Predictor, Rows, Tallies, Task
from audit.dataset.binning.plan import Plan
from audit.dataset.splits import TEST, TRAIN, VALIDATION
from audit.stats.arrays import Array, Sums
from audit.utils.threads import run_all

Listed = dict[str, list[pd.DataFrame]]  # offending rows, by flag
_MANY_SLICES = 300


def take(rows: Rows, at: Array | slice) -> Rows:
    return {name: values[at] for name, values in rows.items()}


def columns_of(rows: Rows, key: str) -> Rows:
    """What the sums of one predictor read."""
    return {
        name: values
        for name, values in rows.items()
        if name in ("y", "weight", "bucket") or name.startswith("cost:") or name.split(":")[1:2] == [key]
    }


def predicted(rows: Rows, key: str) -> Array:
    """Only the evaluated rows are sure to have a prediction."""
    has = np.ones(len(rows["y"]), bool)
    for name, values in columns_of(rows, key).items():
        if name.startswith(("output:", "decision:")):
            has &= np.isfinite(values) if name.startswith("output:") else values >= 0
    return has


class Exact(TypedDict):
    """Tallies by predictor."""

    evaluated: dict[str, Tallies]
    validation: dict[str, Tallies]


class Sliced(TypedDict):
    """The model's."""

    sums: Sums  # by slice, then bucket
    tallies: dict[int, Tallies]  # for the slices that have rows


class ModelSums(TypedDict):
    overall: dict[str, Sums]  # by predictor, then bucket
    slices: dict[str, Sliced]
    pairs: Pairs
    tables: Sums
    order: Array  # rows before a training row; before only a training label; and not surely after
    listed: Listed


@dataclass(frozen=True)
class Judged:
    rows: Rows  # the evaluated ones, by rising score
    training: Rows  # those with the model's predictions
    validation: dict[str, Rows]  # by predictor
    unlabelled: Rows


@dataclass(frozen=True)
class Judge:
    """Its methods run on each partition."""

    plan: Plan
    task: Task
    predictors: list[Predictor]
    helpers: Helpers
    deployment: Array | None  # what each class's weight is multiplied by, for a declared prevalence

    @property
    def model(self) -> Predictor:
        return self.predictors[0]

    def completed(self, rows: Rows, predictors: list[Predictor]) -> Rows:
        if self.deployment is not None:
            rows["weight"] = rows.get("weight", 1.0) * self.deployment[rows["y"]]
        for predictor in predictors:
            rows |= self.task.derive(rows, predictor)
        return rows

    def _in_order(self, rows: Rows, at: Array) -> Array:
        key = self.task.sort_key(rows, self.model)
        return at if key is None else np.asarray(at[np.argsort(key[at])])

    def select(self, prepared: Prepared) -> Judged:
        rows = prepared.rows
        at = self._in_order(rows, np.flatnonzero(rows["part"] == TEST))
        needless = ("front", "back", "key", "unit", "reason", "part", "settles", "outcome_at")
        lean = {name: values for name, values in rows.items() if name not in needless and not name.startswith("delay:")}
        evaluated = take(lean, at)
        evaluated |= self.helpers.columns(evaluated, prepared.bins.take(at, axis=1))

        def others(chosen: Array, predictor: Predictor) -> Rows:
            found = self._in_order(rows, np.flatnonzero(chosen & predicted(rows, predictor.key)))
            return self.completed(take(columns_of(rows, predictor.key), found), [predictor])

        models = [each for each in self.predictors if each.is_declared and self.task.decision.costs]
        return Judged(
            self.completed(evaluated, self.predictors),
            others(rows["part"] == TRAIN, self.model),
            {each.key: others(rows["part"] == VALIDATION, each) for each in models},
            take(columns_of(rows, MAIN), np.flatnonzero(unlabelled(rows) & predicted(rows, MAIN))),
        )

    def tallies(self, judged: Judged) -> Exact:
        jobs = {each.key: partial(self.task.tallies, judged.rows, each) for each in self.predictors}
        validation = {
            each.key: self.task.tallies(rows, each, brief=True)
            for each in self.predictors
            if (rows := judged.validation.get(each.key)) and len(rows["y"])
        }
        return Exact(evaluated=run_all(jobs, len(judged.rows["y"])), validation=validation)

    def settled(self, exact: Exact) -> tuple[Self, dict[str, Tallies]]:
        """Fixes each operating point, and adds the predictors that can be stated only now, with their tallies."""
        task, tallies = self.task, exact["evaluated"]
        models = {str(index): model for index, model in enumerate(self.plan.table.spec.models)}
        predictors = [
            task.settle(each, models.get(each.key), tallies[each.key], exact["validation"].get(each.key, {}))
            for each in self.predictors
        ]
        extras = task.extra_predictors(tallies[MAIN], predictors[0])
        judge = replace(
            self, task=task.operated_as(predictors[0]), predictors=predictors + [each for each, _ in extras]
        )
        return judge, tallies | {each.key: its_tallies for each, its_tallies in extras}

    def sliced(self, rows: Rows, codes: Array, count: int) -> Sliced:
        """A negative code is in no slice."""
        rows, model = columns_of(rows, MAIN), self.model
        if (codes < 0).any():
            rows, codes = take(rows, codes >= 0), codes[codes >= 0]
        buckets = SLICE_BUCKETS if count <= _MANY_SLICES else SLICE_BUCKETS // 4
        groups = Groups(codes.astype(np.intp) * buckets + rows["bucket"] % buckets, count * buckets, brief=True)
        sums = {
            name: each.reshape(count, buckets, *each.shape[1:])
            for name, each in self.task.sums(rows, model, groups).items()
        }
        if model.grid is not None:
            model = replace(model, grid=model.grid[:: 20 * max(count // 20, 1)])
        rows = {name: values for name, values in rows.items() if name != "bucket"}
        rows = take(rows, np.argsort(codes.astype(np.int16), kind="stable")) if count > 1 else rows
        ends = np.cumsum(np.bincount(codes, minlength=count))
        tallies = {
            code: self.task.tallies(take(rows, slice(start, end)), model, brief=True)
            for code, (start, end) in enumerate(zip(np.r_[0, ends[:-1]], ends, strict=True))
            if end > start
        }
        return Sliced(sums=sums, tallies=tallies)

    def sums(self, judged: Judged, proofs: list[str], exact: dict[str, Tallies], end: TrainingEnd | None) -> ModelSums:
        rows, task, size = judged.rows, self.task, len(judged.rows["y"])
        offending = {name: offends(rows[f"flag:{name}"]) for name in proofs}
        bucket = rows["bucket"].astype(np.intp)
        overall = {
            each.key: partial(task.sums, rows, each, Groups(bucket, BUCKETS, each.brief)) for each in self.predictors
        }
        slices = self._slicings(judged, offending)
        # In one pool, since one slicing can be most of the work.
        done: dict[Any, Any] = run_all({**slices, **overall}, size)
        order = np.zeros(3, int)
        if end:
            before_rows, before_labels = end.earlier(rows)
            order = np.array([before_rows.sum(), before_labels.sum(), (~(rows["time"] >= end.clear)).sum()])
            offending["split-order"] = before_rows | before_labels
        challengers = [each for each in self.predictors[1:] if each.is_declared]
        return ModelSums(
            overall={key: done[key] for key in overall},
            slices={key: done[key] for key in slices},
            pairs=task.paired(rows, self.model, challengers, exact),
            tables=task.tables(rows, self.model, judged.unlabelled),
            order=order,
            listed={name: [identify(rows, at)] for name, at in offending.items() if self.plan.keep_ids},
        )

    def _slicings(self, judged: Judged, offending: Rows) -> dict[str, Callable[[], Sliced]]:
        rows, plan = judged.rows, self.plan
        slicings = {}
        if plan.has_training_rows:
            slicings["training"] = judged.training, np.zeros(len(judged.training["y"]), np.int8), 1
        if plan.periods:
            slicings["periods"] = rows, plan.periods.codes(rows["time"]), len(plan.periods.names)
        slicings |= {f"proof:{name}": (rows, at.view(np.int8), 2) for name, at in offending.items()}
        slicings |= {column: (rows, rows[column], len(grouping.names)) for column, grouping in plan.groups.items()}
        return {name: partial(self.sliced, *each) for name, each in slicings.items()}


def identify(rows: Rows, chosen: Array) -> pd.DataFrame:
    """Row numbers from 1, and ids where there are any."""
    ids = {name: values[chosen] for name, values in rows.items() if name.startswith("id:")}
    return pd.DataFrame({"row": rows["row"][chosen] + 1, **ids})
