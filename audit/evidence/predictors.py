"""The task and everything that predicts: the spec's models, and the simple ones fitted to compare them with."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from audit.data.splits import TEST
from audit.data.table import Table
from audit.data.times import day_starts
from audit.evidence.binning import sample_rates
from audit.evidence.prepared import Plan, Prepared
from audit.evidence.scorecard import CrossFitted, cross_fit
from audit.stats.arrays import Array
from audit.tasks.base import MAIN, Predictor, Rows, Task
from audit.tasks.binary import Binary
from audit.tasks.multiclass import Multiclass
from audit.tasks.regression import Regression

SCORECARD, SINGLE, WITH_LEAKS, LAST_OUTCOME = "scorecard", "single", "with-leaks", "last-outcome"
_FIT_ROWS = 50
_GRID_POINTS = 400_000
_ROUNDING = 0.005  # of a class probability written with two decimals


def make_task(table: Table, sample: Rows, days: int) -> Task:
    decision, classes = table.spec.decision, table.classes
    if not classes:
        return Regression([], decision, float(np.median(sample["y"])))
    if table.task == "binary":
        capacity = decision.capacity
        share = capacity and (capacity.share or capacity.count * (days if capacity.per else 1) / table.rows.evaluated)
        return Binary(classes.names, decision, share and min(share, 1.0))
    matrix = np.zeros((len(classes.names),) * 2)
    for actual, costs in decision.costs.items():
        for predicted, cost in costs.items():
            matrix[classes.code(actual, "decision.costs"), classes.code(predicted, "decision.costs")] = cost
    return Multiclass(classes.names, decision, matrix if decision.costs else None)


def calendar_days(table: Table) -> Array | None:
    """Where the capacity is per day, the start of each day."""
    capacity = table.spec.decision.capacity
    if not capacity or not capacity.per or not (span := table.census["time"][TEST]):
        return None
    return day_starts(span.low, span.high, "D", table.spec.dataset.read.timezone)[1]


def declared_predictors(table: Table, gaps: dict[int, Any]) -> list[Predictor]:
    """With no model there is still a predictor, with no columns, whose sums give the trivial rules."""
    predictors = []
    for index, model in enumerate(table.spec.models):
        spans = [table.census["outputs"][f"output:{index}:{at}"] for at in range(len(model.outputs))]
        in_range = bool(spans) and all(span.low >= 0 and span.high <= 1 for span in spans)
        adds_up = index not in gaps or gaps[index].high <= min(_ROUNDING * len(spans), 0.05) + 1e-9
        predictors.append(
            Predictor(
                str(index),
                model.name or (f"challenger {index}" if index else "the model"),
                scored=bool(spans),
                probability=in_range and adds_up and model.direction == "higher" and not model.value,
                decided=bool(model.predicted),
                sign=1 if model.direction == "higher" else -1,
            )
        )
    return predictors or [Predictor(MAIN, "no model")]


@dataclass(frozen=True)
class Helpers:
    scorecards: dict[str, CrossFitted]
    predictors: list[Predictor]
    usual: float  # what stands in where an entity has no last outcome
    fitted_on: int

    def columns(self, rows: Rows, bins: Array) -> Rows:
        values = {key: card.predict(bins, rows["bucket"]) for key, card in self.scorecards.items()}
        if "last_outcome" in rows:
            values[LAST_OUTCOME] = np.nan_to_num(rows["last_outcome"], nan=self.usual)
        return {
            f"decision:{each.key}" if each.decided else f"output:{each.key}:0": (
                values[each.key].astype(np.int16) if each.decided else values[each.key]
            )
            for each in self.predictors
        }


def fit_helpers(plan: Plan, sample: Prepared, leaks: set[str], has_last_outcomes: bool) -> Helpers:
    table, rows = plan.table, sample.rows
    many = table.task == "multiclass"
    learn = rows["part"] != TEST
    if learn.sum() < _FIT_ROWS:
        learn[:] = False
    offsets = -np.log(sample_rates(table)[0 if learn.any() else 1]) if many else np.zeros(1)
    everything = [at for at, feature in enumerate(table.features) if feature.used or feature.name not in leaks]
    sound = [at for at in everything if table.features[at].name not in leaks]
    wanted = {}
    if len(everything) > len(sound):
        wanted = {WITH_LEAKS: (everything, len(everything)), SCORECARD: (sound, len(sound))}
    if table.spec.model and sound:
        wanted |= {SCORECARD: (sound, len(sound)), SINGLE: (sound, 1)}
    if len(learn) < _FIT_ROWS or (not learn.any() and len(np.unique(rows["bucket"] % 2)) < 2):
        wanted = {}
    sizes, fitted = [probe.size for probe in plan.probes], {"y": rows["y"], "bucket": rows["bucket"], "learn": learn}
    cards = {
        key: cross_fit(sample.bins, sizes, features, fitted, offsets, most) for key, (features, most) in wanted.items()
    }
    names = {SCORECARD: "a scorecard on the legitimate features", WITH_LEAKS: "a scorecard with the leaks"}
    if any(feature.name in leaks and feature.known != "after" for feature in table.features):
        names[SCORECARD] = "a scorecard without the late or suspect features"
    if SINGLE in cards:
        picks = [next(iter(card.points)) for card in cards[SINGLE].cards]
        names[SINGLE] = f"the best single feature, “{table.features[max(picks, key=picks.count)].name}”"
    keys = [*cards, *[LAST_OUTCOME] * (has_last_outcomes and bool(table.spec.model))]
    names[LAST_OUTCOME] = "the entity’s last known outcome"
    usual = {"binary": 0.5, "multiclass": table.census["rows"].sum(0).argmax(), "regression": rows["y"].mean()}[
        table.task
    ]
    predictors = [Predictor(key, names[key], scored=not many, decided=many) for key in keys]
    return Helpers(cards, predictors, float(usual), int(learn.sum() or len(learn)))


def with_grid(predictor: Predictor, task: Task, sample: Rows, table: Table) -> Predictor:
    """Gives the predictor points, dense where its scores are, to which a cluster moves them if they are too many."""
    keys = [tally.keys for tally in task.tallies(sample, predictor).values()]
    if not keys:
        return predictor
    model = table.spec.models[int(predictor.key)] if predictor.key.isdigit() and table.spec.models else None
    spans = [span for name, span in table.census["outputs"].items() if name.startswith(f"output:{predictor.key}:")]
    ends = [predictor.sign * end for span in spans for end in (span.low, span.high)]
    cuts = [0.5, predictor.sign * model.threshold if model and model.threshold is not None else 0]
    known = np.unique(np.concatenate([*keys, ends]))
    known = known[:: len(known) // (_GRID_POINTS // 8) + 1]
    between = np.interp(np.linspace(0, len(known) - 1, _GRID_POINTS), np.arange(len(known)), known)
    # A value that the sample holds may be a heavy tie, so it keeps a point to itself.
    own = np.r_[known, cuts, ends]
    return replace(predictor, grid=np.unique(np.r_[between, own, np.nextafter(own, np.inf)]))
