"""The bins of every feature, and of what else is screened like one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from audit.dataset.binning.identifiers import is_identifier, is_numeric_identifier
from audit.dataset.loading import Table
from audit.spec.dataset import Dataset
from audit.stats.arrays import Array, bin_of, quantile_edges
from audit.utils.clock import DAY

_OWN_BIN_VALUES = 40
_CATEGORY_BINS = 250  # codes are single bytes
_PAIRED_DATES = 12
_NAMED_CATEGORIES = 50  # with more, a column may hold people's names, so only its large groups are named
_LARGE_GROUP = 0.05
ROW_ORDER, NUMERIC_ID = "the order of the rows", "the id"


@dataclass(frozen=True)
class BinnedFeature:
    """A feature, or something derived from the table, cut into bins. The last bin holds the missing values."""

    name: str
    kind: str  # number, date, category, gap (between two dates) or position
    column: str
    minus: str | None = None
    edges: Array = field(default_factory=lambda: np.empty(0))
    levels: list[str] = field(default_factory=list)  # the commonest first
    named_bins: int = _CATEGORY_BINS  # the first bins, whose values a report may give

    @property
    def size(self) -> int:
        return (len(self.levels) if self.kind == "category" else len(self.edges)) + 2

    @cached_property
    def _level_index(self) -> pd.Index:
        return pd.Index(self.levels, dtype="str")

    def values(self, rows: pd.DataFrame) -> Array:
        if self.name == NUMERIC_ID and self.kind == "position":
            ids = rows[self.column]
            numbers = ids.where(ids.str.fullmatch(r"\d{1,15}")).astype("float64[pyarrow]")
            return np.asarray(numbers.to_numpy(float, na_value=np.nan))
        values: Array = rows[self.column].to_numpy(float)
        return values if self.minus is None else (values - rows[self.minus].to_numpy()) / DAY

    def bins(self, rows: pd.DataFrame) -> Array:
        if self.kind == "category":
            column = rows[self.column].astype("category").array
            found = self._level_index.get_indexer(column.categories)
            lookup = np.r_[np.where(found < 0, len(self.levels), found), self.size - 1].astype(np.uint8)
            return np.asarray(lookup[column.codes])
        values = self.values(rows)
        if (bins := _looked_up(self.edges, values)) is not None:
            return bins
        bins = bin_of(self.edges, values).astype(np.uint8)
        bins[np.isnan(values)] = self.size - 1
        return bins


def _looked_up(edges: Array, values: Array) -> Array | None:
    """Whole numbers in a short range take their bins from a table, which is several times quicker than a search."""
    if len(values) < 10_000 or (np.floor(values[:100]) != values[:100]).any():
        return None
    low, high = values.min(), values.max()
    if not -(2**30) < low <= high < min(low + len(values) / 4, 2**30):
        return None
    whole = values.astype(np.int32)
    if (whole != values).any():
        return None
    whole -= int(low)
    return np.asarray(bin_of(edges, np.arange(low, high + 1)).astype(np.uint8)[whole])


def _planned(probe: BinnedFeature, sample: pd.DataFrame, dataset: Dataset) -> BinnedFeature:
    if probe.kind == "category":
        counts = sample[probe.column].value_counts(sort=False)
        distinct, counts = np.count_nonzero(counts), counts[counts > 1]
        ordered = [level for level, _ in sorted(counts.items(), key=lambda item: (-item[1], item[0]))][:_CATEGORY_BINS]
        is_varied = distinct > _NAMED_CATEGORIES and probe.name not in dataset.public
        named = int((counts >= _LARGE_GROUP * len(sample)).sum()) if is_varied else len(ordered)
        return replace(probe, levels=ordered, named_bins=0 if is_identifier(probe.name, ordered, dataset) else named)
    return _planned_numbers(probe, sample, dataset)


def _planned_numbers(probe: BinnedFeature, sample: pd.DataFrame, dataset: Dataset) -> BinnedFeature:
    values = probe.values(sample)
    values = values[np.isfinite(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= min(_OWN_BIN_VALUES, max(len(values) // 15, 6)):
        spikes, edges = distinct, distinct[:0]
    else:
        spikes = distinct[counts >= max(10, len(values) // 40)]
        tails = [rows for rows in len(values) // np.array([50, 100, 200]) if rows >= 20]
        ends = np.sort(values)[[*tails, *(-rows for rows in tails)]]
        edges = np.r_[quantile_edges(values, int(np.clip(len(values) // 25, 4, 32))), ends]
    zero = [np.nextafter(0, 1)] if probe.minus else []
    # A spike gets a bin to itself, and so does stray text, which is stored as infinity.
    edges = np.unique(np.r_[edges, spikes, np.nextafter(spikes, np.inf), zero, np.inf])
    is_private = probe.kind == "number" and is_numeric_identifier(probe.name, distinct, dataset)
    return replace(probe, edges=edges, named_bins=0 if is_private else len(edges))


def plan_probes(table: Table, sample: pd.DataFrame) -> list[BinnedFeature]:
    """The features come first, in their own order."""
    probes = [BinnedFeature(each.name, each.kind, f"feature:{each.name}") for each in table.features]
    dates = [probe for probe in probes if probe.kind == "date"]
    probes += [
        BinnedFeature(one.name, "gap", one.column, other.column)
        for one, other in combinations(dates[:_PAIRED_DATES], 2)
    ]
    if "time" in sample:
        probes += [BinnedFeature(each.name, "gap", each.column, "time:last") for each in dates]
    else:  # dated rows are in order for a reason, and `leakage.split-order` sees to them
        probes.append(BinnedFeature(ROW_ORDER, "position", "row"))
        if len(table.spec.dataset.id) == 1:
            probes.append(BinnedFeature(NUMERIC_ID, "position", f"id:{table.spec.dataset.id[0]}"))
    return [_planned(probe, sample, table.spec.dataset) for probe in probes]
