"""The sums that need no model: each probe's bins by outcome, outcomes by slice, and the timing proofs."""

from functools import partial
from typing import TypedDict

import numpy as np

from audit.checks.leakage.shapes import FOLDS
from audit.checks.leakage.split_order import Extent, training_extent
from audit.checks.leakage.timing import FlagTally, tally_flags
from audit.checks.partition import SLICE_BUCKETS, Prepared
from audit.core.task import Rows
from audit.dataset.binning.plan import Plan
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array, Sums, sum_by, weigh
from audit.stats.tally import Span
from audit.utils.threads import run_all, thread_map


class Survey(TypedDict):
    """Of all usable rows."""

    probes: dict[int, Array]  # rows by side, fold, bin and outcome
    outcomes: dict[str, Sums]  # for `splits`, `timeline`, `periods`, folds and segments: by slice, bucket and outcome
    flags: dict[str, FlagTally]
    extent: Extent
    probability_gaps: dict[int, Span]
    days: Array  # evaluated rows on each of the plan's days


def survey(prepared: Prepared, plan: Plan) -> Survey:
    rows = prepared.rows
    outcome = plan.outcomes.codes(np.where(rows["part"] != NONE, rows["y"], 0))
    return Survey(
        probes=_probes(prepared, plan, outcome),
        outcomes=_outcomes(rows, plan, outcome),
        flags=tally_flags(rows),
        extent=training_extent(rows),
        probability_gaps=_probability_gaps(rows, plan),
        days=_rows_by_day(rows, plan),
    )


def _probes(prepared: Prepared, plan: Plan, outcome: Array) -> dict[int, Array]:
    rows, size = prepared.rows, len(plan.outcomes.names)
    side = rows["part"] if plan.midpoint is None else np.where(rows["time"] < plan.midpoint, 0, TEST)
    cells = (TEST + 1) * FOLDS * size
    # Unusable rows go to one more cell, which is dropped.
    cell = np.where(
        rows["part"] != NONE, (side.astype(np.intp) * FOLDS + rows["bucket"] % FOLDS) * size + outcome, cells
    )

    def tally(index: int) -> Array:
        bins = plan.probes[index].size
        counts = sum_by(cell * bins + prepared.bins[index], (cells + 1, bins))[:-1]
        return counts.reshape(TEST + 1, FOLDS, size, bins).swapaxes(-1, -2)

    return dict(enumerate(thread_map(tally, range(len(plan.probes)), len(outcome))))


def _outcomes(rows: Rows, plan: Plan, outcome: Array) -> dict[str, Sums]:
    size, weight = len(plan.outcomes.names), rows.get("weight")
    usable, evaluated = rows["part"] != NONE, rows["part"] == TEST
    within = (rows["bucket"] % SLICE_BUCKETS) * np.int16(size) + outcome

    def by_slice(codes: Array, count: int) -> Sums:
        group = np.where(usable & (codes >= 0), codes, np.int16(count)).astype(np.intp)
        cells, shape = group * (SLICE_BUCKETS * size) + within, (count + 1, SLICE_BUCKETS, size)
        sums = {"rows": sum_by(cells, shape)}
        sums["weight"] = sums["rows"] if weight is None else sum_by(cells, shape, weight)
        if plan.outcomes.edges is not None:
            sums["value"] = sum_by(cells, shape, weigh(np.where(usable, rows["y"], 0), weight))
        return {name: values[:-1] for name, values in sums.items()}

    jobs = {"splits": partial(by_slice, rows["part"], TEST + 1)}
    for column, grouping in plan.groups.items():
        jobs[column] = partial(by_slice, np.where(evaluated, rows[column], NONE), len(grouping.names))
    if plan.timeline:
        jobs["timeline"] = partial(by_slice, plan.timeline.codes(rows["time"]), len(plan.timeline.names))
    if plan.periods:
        period = np.where(evaluated, plan.periods.codes(rows["time"]), NONE)
        jobs["periods"] = partial(by_slice, period, len(plan.periods.names))
    return run_all(jobs, len(outcome))


def _rows_by_day(rows: Rows, plan: Plan) -> Array:
    if plan.days is None:
        return np.zeros(0)
    return sum_by(rows["day"][(rows["part"] == TEST) & (rows["day"] >= 0)], (len(plan.days),))


def _probability_gaps(rows: Rows, plan: Plan) -> dict[int, Span]:
    """How far each model's class scores are from adding up to 1."""
    evaluated, gaps = rows["part"] == TEST, {}
    for index, model in enumerate(plan.table.spec.models):
        if model.class_scores:
            scores = (rows[f"output:{index}:{code}"][evaluated] for code in range(len(model.class_scores)))
            gaps[index] = Span.of(np.abs(sum(scores, np.array(-1.0))))
    return gaps
