"""The bins of every feature, and of what else is screened like one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from audit.dataset.binning.amounts import amount_ratio, choose_ratios, is_amount
from audit.dataset.binning.identifiers import is_identifier, is_numeric_identifier
from audit.dataset.categories import count_values
from audit.dataset.data import EvaluationData
from audit.dataset.loading import DatasetInfo
from audit.io.clock import DAY
from audit.spec.dataset import Dataset
from audit.stats.arrays import Array, bin_of, quantile_edges

OTHER_BIN = -2  # holds rare categories, or stray text among numbers
EMPTY_BIN = -1

_OWN_BIN_VALUES = 40
_CATEGORY_BINS = 250  # codes are single bytes
_PAIRED_DATES = 12
_NAMED_CATEGORIES = 50  # with more, a column may hold people's names, so only its large groups are named
_LARGE_GROUP = 0.05


@dataclass(frozen=True, eq=False)
class BinnedFeature:
    """A feature, or something derived from the table, cut into bins. OTHER_BIN and EMPTY_BIN come last.

    The derived kinds are a `gap`, the days from another date to this one; the `ratio` of this amount to another; the
    `row` number; and a numeric `id`.
    """

    name: str
    kind: Literal["number", "date", "category", "gap", "ratio", "row", "id"]
    since: str | None = None  # the other date of a gap; None for the time of the decision
    base: str | None = None  # the amount by which a ratio divides
    edges: Array = field(default_factory=lambda: np.empty(0))
    levels: list[str] = field(default_factory=list)  # the commonest first
    named_bins: int = _CATEGORY_BINS  # the first bins, whose values a report may give
    # What the sample shows of an ordered kind's values. A report never gives these.
    lowest: float = np.nan
    highest: float = np.nan
    distinct: int = 0
    is_amount: bool = False

    @property
    def size(self) -> int:
        """The number of bins."""
        return (len(self.edges) if self.is_ordered else len(self.levels)) + 2

    @property
    def is_ordered(self) -> bool:
        return self.kind != "category"

    @cached_property
    def _level_index(self) -> "pd.Index[str]":
        return pd.Index(self.levels, dtype="str")

    def numbers(self, data: EvaluationData) -> Array:
        """Return the values of an ordered kind as floats."""
        if self.kind == "row":
            return data.row.astype(float)
        if self.kind == "id":
            (column,) = data.ids.values()
            ids = pd.Series(column)
            numbers = ids.where(ids.str.fullmatch(r"\d{1,15}")).astype("float64[pyarrow]")
            return np.asarray(numbers.to_numpy(float, na_value=np.nan))
        values = np.asarray(data.features[self.name], float)
        if self.base is not None:
            return amount_ratio(values, np.asarray(data.features[self.base], float))
        if self.kind != "gap":
            return values
        if self.since is not None:
            return np.asarray((values - np.asarray(data.features[self.since])) / DAY)
        assert data.time is not None
        return np.asarray((values - data.time.last) / DAY)

    def categories(self, data: EvaluationData) -> pd.Categorical:
        """Return the values of the kind `category`."""
        column = data.features[self.name]
        assert isinstance(column, pd.Categorical)
        return column

    def bins(self, data: EvaluationData) -> Array:
        """Return each row's bin."""
        if not self.is_ordered:
            column = self.categories(data)
            found = self._level_index.get_indexer(column.categories)
            lookup = np.r_[np.where(found < 0, self.size + OTHER_BIN, found), self.size + EMPTY_BIN].astype(np.uint8)
            return np.asarray(lookup[column.codes])
        values = self.numbers(data)
        if (bins := _looked_up(self.edges, values)) is not None:
            return bins
        bins = bin_of(self.edges, values).astype(np.uint8)
        bins[np.isnan(values)] = self.size + EMPTY_BIN
        return bins


def plan_features(dataset: DatasetInfo, sample: EvaluationData) -> list[BinnedFeature]:
    """Choose the bins of the features, in their own order, and then of what is derived from them."""
    keys = dataset.spec.dataset
    features = [BinnedFeature(feature.name, feature.kind) for feature in dataset.features]
    dates = [feature.name for feature in features if feature.kind == "date"]
    features += [BinnedFeature(date, "gap", other) for date, other in combinations(dates[:_PAIRED_DATES], 2)]
    if sample.time is not None:
        features += [BinnedFeature(date, "gap") for date in dates]
    else:  # dated rows are in order for a reason, and `leakage.split-order` sees to them
        features.append(BinnedFeature("the order of the rows", "row"))
        if len(keys.id) == 1:
            features.append(BinnedFeature("the id", "id"))
    features = [(_with_edges if feature.is_ordered else _with_levels)(feature, sample, keys) for feature in features]
    if dataset.classes and len(dataset.classes.names) == 2:
        features += _ratios([feature for feature in features if feature.is_amount], sample, keys)
    return features


def _ratios(amounts: list[BinnedFeature], sample: EvaluationData, keys: Dataset) -> list[BinnedFeature]:
    """Derive the few ratios between amounts that may give a class away."""
    private = {amount.name for amount in amounts if not amount.named_bins}
    ratios = []
    for name, base in choose_ratios({amount.name: amount.numbers(sample) for amount in amounts}, sample.y):
        ratio = _with_edges(BinnedFeature(name, "ratio", base=base), sample, keys)
        ratios.append(replace(ratio, named_bins=0) if private & {name, base} else ratio)
    return ratios


def _with_levels(feature: BinnedFeature, sample: EvaluationData, keys: Dataset) -> BinnedFeature:
    """Give a bin to each category that recurs in the sample."""
    counts = count_values(feature.categories(sample))
    recurring = [level for level, rows in counts.items() if rows > 1]
    levels = sorted(recurring, key=lambda level: (-counts[level], level))[:_CATEGORY_BINS]
    named = len(levels)
    if is_identifier(feature.name, levels, keys):
        named = 0
    elif len(counts) > _NAMED_CATEGORIES and feature.name not in keys.public:
        named = sum(counts[level] >= _LARGE_GROUP * len(sample) for level in recurring)
    return replace(feature, levels=levels, named_bins=named)


def _with_edges(feature: BinnedFeature, sample: EvaluationData, keys: Dataset) -> BinnedFeature:
    """Cut at quantiles, and more finely in the tails. A spike, which is a frequent value, gets a bin to itself."""
    values = feature.numbers(sample)
    values = values[np.isfinite(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= min(_OWN_BIN_VALUES, max(len(values) // 15, 6)):
        spikes, edges = distinct, distinct[:0]
    else:
        spikes = distinct[counts >= max(10, len(values) // 40)]
        tails = [rows for rows in len(values) // np.array([50, 100, 200]) if rows >= 20]
        ends = np.sort(values)[[*tails, *(-rows for rows in tails)]]
        edges = np.r_[quantile_edges(values, int(np.clip(len(values) // 25, 4, 32))), ends]
    if feature.kind == "ratio":
        spikes = np.r_[spikes, 1]  # where the two amounts are equal
    zero = [np.nextafter(0, 1)] if feature.kind == "gap" else []
    # Stray text is stored as infinity, and so falls beyond the last edge.
    edges = np.unique(np.r_[edges, spikes, np.nextafter(spikes, np.inf), zero, np.inf])
    is_private = feature.kind == "number" and is_numeric_identifier(feature.name, distinct, keys)
    return replace(
        feature,
        edges=edges,
        named_bins=0 if is_private else len(edges),
        lowest=distinct[0] if len(distinct) else np.nan,
        highest=distinct[-1] if len(distinct) else np.nan,
        distinct=len(distinct),
        is_amount=feature.kind == "number" and is_amount(distinct, counts),
    )


def _looked_up(edges: Array, values: Array) -> Array | None:
    """Bin whole numbers in a short range from a table, which is several times quicker than a search."""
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
