"""Sums over the rows that a model is judged on: overall, in pairs of models, and in slices."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from audit.data.splits import TEST, TRAIN, VALIDATION
from audit.evidence.overlap import seen
from audit.evidence.predictors import Helpers
from audit.evidence.prepared import BUCKETS, SLICE_BUCKETS, Plan, Prepared, unlabelled
from audit.evidence.timing import offends
from audit.stats import ranking
from audit.stats.arrays import Array, bin_of, sum_by
from audit.tasks.base import MAIN, Groups, Predictor, Rows, Tallies, Task
from audit.tasks.binary import AT_CAPACITY, Binary
from audit.threads import side_by_side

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

    def _completed(self, rows: Rows, predictors: list[Predictor]) -> Rows:
        if self.deployment is not None:
            rows["weight"] = rows.get("weight", 1.0) * self.deployment[rows["y"]]
        for predictor in predictors:
            rows |= self.task.derive(rows, predictor)
        return rows

    def _in_order(self, rows: Rows, at: Array) -> Array:
        """Sorted by score once, so that every slice's tally is sorted too."""
        if isinstance(self.task, Binary) and self.model.scored:
            return np.asarray(at[np.argsort(rows[f"output:{MAIN}:0"][at])])
        return at

    def select(self, prepared: Prepared) -> Judged:
        rows = prepared.rows
        at = self._in_order(rows, np.flatnonzero(rows["part"] == TEST))
        needless = ("front", "back", "key", "unit", "reason", "part", "settles", "outcome_at")
        lean = {name: values for name, values in rows.items() if name not in needless and not name.startswith("delay:")}
        evaluated = take(lean, at)
        evaluated |= self.helpers.columns(evaluated, prepared.bins.take(at, axis=1))

        def others(chosen: Array, predictor: Predictor) -> Rows:
            found = self._in_order(rows, np.flatnonzero(chosen & predicted(rows, predictor.key)))
            return self._completed(take(columns_of(rows, predictor.key), found), [predictor])

        models = [each for each in self.predictors if each.key.isdigit() and self.task.decision.costs]
        return Judged(
            self._completed(evaluated, self.predictors),
            others(rows["part"] == TRAIN, self.model),
            {each.key: others(rows["part"] == VALIDATION, each) for each in models},
            take(columns_of(rows, MAIN), np.flatnonzero(unlabelled(rows) & predicted(rows, MAIN))),
        )

    def tallies(self, judged: Judged) -> dict[str, Any]:
        exact = side_by_side(lambda each: self.task.tallies(judged.rows, each), self.predictors, len(judged.rows["y"]))
        return {
            "evaluated": {each.key: tallies for each, tallies in zip(self.predictors, exact, strict=True)},
            "validation": {
                each.key: self.task.tallies(rows, each, brief=True)
                for each in self.predictors
                if (rows := judged.validation.get(each.key)) and len(rows["y"])
            },
        }

    def sliced(self, rows: Rows, codes: Array, count: int) -> dict[str, Any]:
        """The model's sums by slice and bucket, and each slice's exact tallies. A negative code is in no slice."""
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
        return {"sums": sums, "tallies": tallies}

    def sums(self, judged: Judged, proofs: list[str], exact: dict[str, Tallies], days: Array | None) -> dict[str, Any]:
        rows, plan = judged.rows, self.plan
        bucket = rows["bucket"].astype(np.intp)
        slicings = {column: (rows, rows[column], len(codes) + 1) for column, codes in plan.groups.items()}
        slicings |= {f"proof:{name}": (rows, offends(rows[f"flag:{name}"]).view(np.int8), 2) for name in proofs}
        if plan.periods:
            slicings["periods"] = rows, plan.periods.codes(rows["time"]), len(plan.periods.names)
        if plan.has_training_rows:
            slicings["training"] = judged.training, np.zeros(len(judged.training["y"]), np.int8), 1

        helpers = {each.key for each in self.helpers.predictors}

        def overall(predictor: Predictor) -> Any:
            brief = predictor.key == AT_CAPACITY or (predictor.key in helpers and not isinstance(self.task, Binary))
            return self.task.sums(rows, predictor, Groups(bucket, BUCKETS, brief))

        jobs: dict[tuple[str, str], Any] = {
            ("slices", name): (self.sliced, each) for name, each in reversed(slicings.items())
        }
        jobs |= {("overall", each.key): (overall, (each,)) for each in self.predictors}
        sums: dict[str, Any] = {"overall": {}, "slices": {}}
        for (kind, name), done in zip(
            jobs, side_by_side(lambda job: job[0](*job[1]), jobs.values(), len(bucket)), strict=True
        ):
            sums[kind][name] = done
        return sums | self._pairs(rows, exact) | self._tables(judged, days)

    def _right(self, rows: Rows, predictor: Predictor) -> Array:
        decision = (
            self.task.flags(rows, predictor) if isinstance(self.task, Binary) else rows[f"decision:{predictor.key}"]
        )
        return np.asarray(decision == rows["y"])

    def _pairs(self, rows: Rows, exact: dict[str, Tallies]) -> dict[str, Any]:
        """For McNemar's test, the rows that only one of two models gets right; for DeLong's, their squared gaps."""

        def placements(predictor: Predictor) -> Any:
            tally = exact[predictor.key]["score"]
            at = bin_of(tally.keys, rows[f"output:{predictor.key}:0"]) - 1
            return np.where(
                rows["y"] == 1, ranking.placements(tally["negative"])[at], 1 - ranking.placements(tally["positive"])[at]
            )

        challengers = [each for each in self.predictors[1:] if each.key.isdigit() and self.task.classes]
        ranked = [each for each in challengers if each.scored and self.model.scored and isinstance(self.task, Binary)]
        own = placements(self.model) if ranked else np.empty(0)
        return {
            "discordant": {
                each.key: sum_by(self._right(rows, self.model) * 2 + self._right(rows, each), (4,))[1:3]
                for each in challengers
            },
            "placement_gaps": {each.key: sum_by(rows["y"], (2,), (own - placements(each)) ** 2) for each in ranked},
        }

    def _tables(self, judged: Judged, days: Array | None) -> dict[str, Any]:
        rows, model, task = judged.rows, self.model, self.task
        tables: dict[str, Any] = {}
        if isinstance(task, Binary):
            flags = task.flags(rows, model)
            absent = rows.get("absent", np.zeros(len(flags), bool))
            labels = sum_by((flags > 0) * 2 + absent, (2, 2))
            labels[:, 1] += sum_by(task.flags(judged.unlabelled, model) > 0, (2,))
            tables["labels_by_side"] = labels
            if days is not None:
                timed = ~np.isnan(rows["time"])
                tables["flagged_by_day"] = sum_by(bin_of(days, rows["time"][timed]) - 1, (len(days),), flags[timed])
        elif f"decision:{MAIN}" in rows:
            size = len(task.classes)
            tables["matrix"] = sum_by(rows["y"].astype(np.intp) * size + rows[f"decision:{MAIN}"], (size, size))
        elif model.scored:
            inner = model.edges["target"][1:-1]
            size = len(inner) + 1
            tables["matrix"] = sum_by(
                bin_of(inner, rows["y"]) * size + bin_of(inner, rows[f"output:{MAIN}:0"]), (size, size)
            )
        return tables

    def seen_and_unseen(self, matched: pd.DataFrame, listed: bool) -> dict[str, Any]:
        judged = matched["judged"].to_numpy()
        found = seen(matched)[judged]
        rows = {name: matched[name].to_numpy()[judged] for name in matched.columns}
        sums = self.sliced(self._completed(columns_of(rows, MAIN), [self.model]), found.view(np.int8), 2)
        return sums | {"listed": [identify(rows, found)] if listed else []}


def identify(rows: Rows, chosen: Array) -> pd.DataFrame:
    """Row numbers from 1, and ids where there are any."""
    ids = {name: values[chosen] for name, values in rows.items() if name.startswith("id:")}
    return pd.DataFrame({"row": rows["row"][chosen] + 1, **ids})


def days_with_rows(prepared: Prepared, days: Array) -> Array:
    time = prepared.rows["time"][(prepared.rows["part"] == TEST) & ~np.isnan(prepared.rows["time"])]
    return sum_by(bin_of(days, time) - 1, (len(days),))
