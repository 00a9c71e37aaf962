"""The task, and the spec's models as its predictors."""

from dataclasses import replace

import numpy as np

from audit.core.task import MAIN, Predictor, Rows, Task
from audit.dataset.loading import Table
from audit.spec.decision import Capacity
from audit.stats.arrays import Array
from audit.stats.tally import Span
from audit.tasks.binary import Binary
from audit.tasks.multiclass import Multiclass
from audit.tasks.policy import Policy
from audit.tasks.regression import Regression

_GRID_POINTS = 400_000
_ROUNDING = 0.005  # of a class probability written with two decimals


def make_task(table: Table, sample: Rows, rows_by_day: Array) -> Task:
    decision, classes = table.spec.decision, table.classes
    if not classes:
        return Regression([], decision, float(np.median(sample["y"])))
    if table.task == "binary":
        capacity = _capacity_share(decision.capacity, table.rows.evaluated, int(np.count_nonzero(rows_by_day)))
        return Binary(classes.names, decision, Policy(decision.costs, capacity), len(rows_by_day))
    matrix = np.zeros((len(classes.names),) * 2)
    for actual, costs in zip(classes.codes_of(decision.costs, "decision.costs"), decision.costs.values(), strict=True):
        matrix[actual, classes.codes_of(costs, "decision.costs")] = list(costs.values())
    return Multiclass(classes.names, decision, matrix if decision.costs else None)


def _capacity_share(capacity: Capacity | None, rows: int, days: int) -> float | None:
    if capacity is None or capacity.count is None:
        return capacity.share if capacity else None
    return min(capacity.count * max(days, 1) / rows, 1.0)


def declared_predictors(table: Table, gaps: dict[int, Span]) -> list[Predictor]:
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


def with_grid(predictor: Predictor, task: Task, sample: Rows, table: Table) -> Predictor:
    """Gives the predictor points, dense where its scores are, to which a cluster moves them if they are too many."""
    keys = [tally.keys for tally in task.tallies(sample, predictor).values()]
    if not keys:
        return predictor
    model = table.spec.models[int(predictor.key)] if predictor.is_declared and table.spec.models else None
    spans = [span for name, span in table.census["outputs"].items() if name.startswith(f"output:{predictor.key}:")]
    ends = [predictor.sign * end for span in spans for end in (span.low, span.high)]
    cuts = [0.5, predictor.sign * model.threshold if model and model.threshold is not None else 0]
    known = np.unique(np.concatenate([*keys, ends]))
    known = known[:: len(known) // (_GRID_POINTS // 8) + 1]
    between = np.interp(np.linspace(0, len(known) - 1, _GRID_POINTS), np.arange(len(known)), known)
    # A value that the sample holds may be a heavy tie, so it keeps a point to itself.
    own = np.r_[known, cuts, ends]
    return replace(predictor, grid=np.unique(np.r_[between, own, np.nextafter(own, np.inf)]))
