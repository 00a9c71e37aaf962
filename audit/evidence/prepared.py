"""A partition as plain arrays, with its features binned, and the sums that need no model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from audit import limits
from audit.data.account import REASONS
from audit.data.splits import NONE, TEST, recode
from audit.data.table import Table
from audit.data.times import day_starts
from audit.evidence.binning import Outcomes, Probe
from audit.evidence.contents import halves, row_hashes
from audit.evidence.timing import tally_flags, timing_flags, training_extent
from audit.stats.arrays import Array, bin_of, sum_by
from audit.stats.screen import FOLDS
from audit.stats.tally import Span
from audit.tasks.base import Rows
from audit.threads import side_by_side

BUCKETS = 500
SLICE_BUCKETS = 100
_MOST_PERIODS = 14
_PERIOD_ROWS = 100
_COPIED = (
    "y",
    "part",
    "reason",
    "row",
    "key",
    "unit",
    "weight",
    "time",
    "time:last",
    "settles",
    "outcome_at",
    "absent",
)


@dataclass(frozen=True)
class Periods:
    names: list[str]
    starts: Array

    @classmethod
    def covering(cls, span: Span, rows: float, zone: str | None) -> "Periods | None":
        """The finest calendar unit that gives few enough periods, with enough rows in each."""
        most = min(max(rows // _PERIOD_ROWS, 2), _MOST_PERIODS)
        days = (span.high - span.low) / 86_400e6
        for unit, length in (("D", 1), ("W", 7), ("M", 31), ("Q", 92), ("Y", 366)) if span else ():
            if days / length < most or unit == "Y":
                periods, starts = day_starts(span.low, span.high, unit, zone)
                step = -(-len(periods) // _MOST_PERIODS) if unit == "Y" else 1
                names = [
                    f"week of {name[:10]}" if unit == "W" else name.replace("Q", " Q") for name in map(str, periods)
                ]
                names = [f"from {name}" for name in names[::step]] if step > 1 else names
                return cls(names, starts[::step]) if len(names) > 1 else None
        return None

    def codes(self, time: Array) -> Array:
        return np.where(np.isnan(time), NONE, bin_of(self.starts, time) - 1).astype(np.int16)


@dataclass(frozen=True)
class Plan:
    table: Table
    probes: list[Probe]
    outcomes: Outcomes
    groups: dict[str, dict[str, int]]  # for segments and folds: the code of each value that may be named
    timeline: Periods | None
    periods: Periods | None
    midpoint: float | None  # with no training rows, early and late rows stand in for the two sides
    keep_ids: bool

    @property
    def has_training_rows(self) -> bool:
        return bool(self.table.census["rows"][:TEST].any())

    @property
    def focus(self) -> int:
        """The outcome group whose share stands for the outcome: the positive class, else the commonest."""
        if self.table.task == "binary":
            return 1
        return int(self.outcomes.codes(self.table.census["rows"].sum(0).argmax())) if self.table.classes else 0

    @property
    def has_sides(self) -> bool:
        return self.has_training_rows or "fold" in self.groups


def make_plan(table: Table, sample: pd.DataFrame, probes: list[Probe], keep_ids: bool) -> Plan:
    census, zone = table.census, table.spec.dataset.read.timezone
    groups = {}
    for column, counts in census["values"].items():
        named = [value for value, rows in counts.items() if rows >= limits.NAMED_ROWS or column == "fold"]
        ordered = sorted(
            named, key=lambda value: (not value, value.zfill(20) if value.isdigit() else value.casefold(), value)
        )
        groups[column] = {value: code for code, value in enumerate(ordered)}
    timeline = periods = midpoint = None
    if "time" in census:
        spans = [census["time"][part] for part in range(TEST + 1)]
        timeline = Periods.covering(sum(spans, Span()), census["rows"].sum(), zone)
        periods = Periods.covering(spans[TEST], census["rows"][TEST].sum(), zone)
        if spans[TEST] and not census["rows"][:TEST].any():
            midpoint = (spans[TEST].low + spans[TEST].high) / 2
    return Plan(table, probes, Outcomes.of(table, sample), groups, timeline, periods, midpoint, keep_ids)


@dataclass(frozen=True)
class Prepared:
    rows: Rows
    bins: Array  # by probe, then row


def prepare(typed: pd.DataFrame, plan: Plan) -> Prepared:
    table = plan.table
    kept = ("cost:", "decision:", "flag:", "delay:", "last_outcome")
    rows = {name: typed[name].to_numpy() for name in typed.columns if name in _COPIED or name.startswith(kept)}
    rows["bucket"] = (rows["unit"] % np.uint64(BUCKETS)).astype(np.int16)
    rows |= timing_flags(typed, table.spec)
    if plan.keep_ids:
        rows |= {name: typed[name].array for name in typed.columns if name.startswith("id:")}
    for index, model in enumerate(table.spec.models):
        for at in range(len(model.outputs)):
            code = (
                table.classes.code(list(model.class_scores)[at], "model") if table.classes and model.class_scores else 0
            )
            values = typed[f"output:{index}:{at}"].to_numpy()
            rows[f"output:{index}:{code}"] = values if model.direction == "higher" else 0.0 - values
    for column, codes in plan.groups.items():
        rest = len(codes)
        rows[column] = recode(typed[column], lambda value: codes.get(value, rest), codes.get("", rest))  # noqa: B023
    if plan.has_sides:
        sides = halves([feature.name for feature in table.features])
        rows["front"], rows["back"] = side_by_side(lambda names: row_hashes(typed, names), sides, len(typed))
    bins = np.empty((len(plan.probes), len(typed)), np.uint8)

    def fill(index: int) -> None:
        bins[index] = plan.probes[index].bins(typed)

    side_by_side(fill, range(len(plan.probes)), len(typed))
    return Prepared(rows, bins)


def survey(prepared: Prepared, plan: Plan) -> dict[str, Any]:
    """Sums over all usable rows: each probe's bins by outcome, outcomes by split and period, and the timing proofs."""
    rows, size = prepared.rows, len(plan.outcomes.names)
    usable = rows["part"] != NONE
    outcome = plan.outcomes.codes(np.where(usable, rows["y"], 0))
    side = rows["part"] if plan.midpoint is None else np.where(rows["time"] < plan.midpoint, 0, TEST)
    cells = (TEST + 1) * FOLDS * size
    # Unusable rows go to one more cell, which is dropped.
    cell = np.where(usable, (side.astype(np.intp) * FOLDS + rows["bucket"] % FOLDS) * size + outcome, cells)

    def tally(index: int) -> Array:
        bins = plan.probes[index].size
        counts = sum_by(cell * bins + prepared.bins[index], (cells + 1, bins))[:-1]
        return counts.reshape(TEST + 1, FOLDS, size, bins).swapaxes(-1, -2)

    within = (rows["bucket"] % SLICE_BUCKETS) * np.int16(size) + outcome

    def outcomes_by(codes: Array, count: int) -> dict[str, Array]:
        group = np.where(usable & (codes >= 0), codes, np.int16(count)).astype(np.intp)
        shape, weight = (count + 1, SLICE_BUCKETS, size), rows.get("weight")
        cells = group * (SLICE_BUCKETS * size) + within
        sums = {"rows": sum_by(cells, shape)}
        sums["weight"] = sums["rows"] if weight is None else sum_by(cells, shape, weight)
        if plan.outcomes.edges is not None:
            sums["value"] = sum_by(cells, shape, rows["y"] if weight is None else rows["y"] * weight)
        return {name: values[:-1] for name, values in sums.items()}

    evaluated = rows["part"] == TEST
    slicings = {
        column: (np.where(evaluated, rows[column], NONE), len(codes) + 1) for column, codes in plan.groups.items()
    }
    slicings["splits"] = rows["part"], TEST + 1
    if plan.timeline:
        slicings["timeline"] = plan.timeline.codes(rows["time"]), len(plan.timeline.names)
    if plan.periods:
        slicings["periods"] = np.where(evaluated, plan.periods.codes(rows["time"]), NONE), len(plan.periods.names)
    return {
        **dict(
            zip(slicings, side_by_side(lambda each: outcomes_by(*each), slicings.values(), len(usable)), strict=True)
        ),
        "probes": dict(enumerate(side_by_side(tally, range(len(plan.probes)), len(usable)))),
        "flags": tally_flags(rows),
        "extent": training_extent(rows),
        "probability_gap": _probability_gaps(rows, plan),
    }


def _probability_gaps(rows: Rows, plan: Plan) -> dict[int, Span]:
    """How far each model's class scores are from adding up to 1."""
    evaluated = rows["part"] == TEST
    return {
        index: Span.of(
            np.abs(
                sum(rows[f"output:{index}:{code}"][evaluated] for code in range(len(model.class_scores))) - np.ones(1)
            )
        )
        for index, model in enumerate(plan.table.spec.models)
        if model.class_scores
    }


def unlabelled(rows: Rows) -> Array:
    return np.isin(rows["reason"], [REASONS.index("missing_label"), REASONS.index("label_absent")])
