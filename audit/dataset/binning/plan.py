"""What every partition must agree on before it is summed: bins, outcome groups, segments and periods."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from audit.dataset.binning.features import BinnedFeature, plan_probes
from audit.dataset.binning.groups import Grouping
from audit.dataset.binning.periods import Periods, without_outliers
from audit.dataset.loading import Table
from audit.dataset.splits import TEST
from audit.stats.arrays import Array, bin_of, quantile_edges
from audit.stats.tally import Span
from audit.utils.clock import day_starts
from audit.utils.wording import number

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
class Plan:
    table: Table
    probes: list[BinnedFeature]
    outcomes: Outcomes
    groups: dict[str, Grouping]  # for segments and folds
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
    census, dataset = table.census, table.spec.dataset
    groups = {}
    for column, counts in census["values"].items():
        name = str(dataset.fold) if column == "fold" else column.removeprefix("segment:")
        groups[column] = Grouping.of(name, counts, dataset, is_fold=column == "fold")
    timeline = periods = midpoint = None
    if "time" in census:
        spans, zone = [census["time"][part] for part in range(TEST + 1)], dataset.read.timezone
        times, evaluated = sample["time"].to_numpy(), sample["part"].to_numpy() == TEST
        timeline = Periods.covering(sum(spans, Span()), times, census["rows"].sum(), zone)
        periods = Periods.covering(spans[TEST], times[evaluated], census["rows"][TEST].sum(), zone)
        if spans[TEST] and not census["rows"][:TEST].any():
            usual = without_outliers(spans[TEST], times)
            midpoint = (usual.low + usual.high) / 2
    probes, outcomes = plan_probes(table, sample), Outcomes.of(table, sample)
    return Plan(table, probes, outcomes, groups, timeline, periods, midpoint, _days(table), keep_ids)


def _days(table: Table) -> Array | None:
    capacity = table.spec.decision.capacity
    if not capacity or not capacity.per or not (span := table.census["time"][TEST]):
        return None
    return day_starts(span.low, span.high, "D", table.spec.dataset.read.timezone)[1]
