"""What every partition must agree on before it is summed: bins, outcome groups, segments and periods."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from audit import limits
from audit.data.clock import DAY, day_starts
from audit.data.splits import NONE, TEST
from audit.data.table import Table
from audit.evidence.probes import Probe, plan_probes
from audit.stats.arrays import Array, bin_of, quantile_edges
from audit.stats.tally import Span
from audit.wording import natural_order, number

_MOST_PERIODS = 14
_PERIOD_ROWS = 100
_SCREENED_CLASSES = 20


@dataclass(frozen=True)
class Outcomes:
    """The outcome as a few groups: its classes, with the rarest pooled past twenty, or a quantity's deciles."""

    names: list[str]
    lookup: Array | None = None
    edges: Array | None = None

    @classmethod
    def of(cls, table: Table, sample: pd.DataFrame) -> "Outcomes":
        if not table.classes:
            return cls._deciles(sample["y"].to_numpy())
        names = table.classes.names
        kept = np.sort(np.argsort(-table.census["rows"].sum(0), kind="stable")[:_SCREENED_CLASSES])
        lookup = np.full(len(names), len(kept), np.int8)
        lookup[kept] = np.arange(len(kept))
        pooled = ["other classes"] if len(kept) < len(names) else []
        return cls([*(names[code] for code in kept), *pooled], lookup)

    @classmethod
    def _deciles(cls, y: Array) -> "Outcomes":
        # With mostly one value, such as zero, everything above it is the next group.
        least, past_least = number(y.min()), np.nextafter(y.min(), np.inf)
        edges = np.unique(np.maximum(quantile_edges(y, 10), past_least))
        names = [f"of {least}" if edges[0] == past_least else f"below {number(edges[0])}"]
        for low, high in pairwise(edges):
            start = f"above {least} and" if low == past_least else f"from {number(low)} to"
            names.append(f"{start} under {number(high)}")
        last = f"above {least}" if edges[-1] == past_least else f"of {number(edges[-1])} or more"
        return cls([*names, last], edges=edges)

    def codes(self, y: Array) -> Array:
        return bin_of(self.edges, y) if self.edges is not None else np.asarray(self.lookup)[y]


@dataclass(frozen=True)
class Periods:
    names: list[str]
    starts: Array

    @classmethod
    def covering(cls, span: Span, rows: float, zone: str | None) -> "Periods | None":
        """The finest calendar unit that gives few enough periods, with enough rows in each."""
        most = min(max(rows // _PERIOD_ROWS, 2), _MOST_PERIODS)
        days = (span.high - span.low) / DAY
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
    days: Array | None  # the start of each, where the capacity is per day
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


def make_plan(table: Table, sample: pd.DataFrame, keep_ids: bool) -> Plan:
    census, zone = table.census, table.spec.dataset.read.timezone
    groups = {}
    for column, counts in census["values"].items():
        named = [value for value, rows in counts.items() if rows >= limits.NAMED_ROWS or column == "fold"]
        ordered = sorted(named, key=lambda value: (not value, natural_order(value.casefold()), value))
        groups[column] = {value: code for code, value in enumerate(ordered)}
    timeline = periods = midpoint = None
    if "time" in census:
        spans = [census["time"][part] for part in range(TEST + 1)]
        timeline = Periods.covering(sum(spans, Span()), census["rows"].sum(), zone)
        periods = Periods.covering(spans[TEST], census["rows"][TEST].sum(), zone)
        if spans[TEST] and not census["rows"][:TEST].any():
            midpoint = (spans[TEST].low + spans[TEST].high) / 2
    probes, outcomes = plan_probes(table, sample), Outcomes.of(table, sample)
    return Plan(table, probes, outcomes, groups, timeline, periods, midpoint, _days(table), keep_ids)


def _days(table: Table) -> Array | None:
    capacity = table.spec.decision.capacity
    if not capacity or not capacity.per or not (span := table.census["time"][TEST]):
        return None
    return day_starts(span.low, span.high, "D", table.spec.dataset.read.timezone)[1]
