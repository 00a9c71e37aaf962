"""Hashes of what a row holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.dataset.categories import is_long
from audit.dataset.data import EvaluationData, FeatureColumn
from audit.dataset.keys import category_hashes
from audit.stats.arrays import Array, splitmix64
from audit.utils.threads import thread_map

_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class ContentHashes:
    """Each row in two halves, so that those of different rows can be combined. Neighbouring columns stay together."""

    front: Array  # the label, the time, and the first half of the features
    back: Array
    has_long_text: Array | None = None

    @property
    def whole(self) -> Array:
        return np.asarray(self.front ^ splitmix64(self.back))


def value_hashes(column: FeatureColumn) -> Array:
    """Map equal values to equal 64-bit words, which are not yet mixed."""
    if isinstance(column, pd.Categorical):
        return category_hashes(column)
    values = np.asarray(column, float) + 0.0  # no negative zero
    values[np.isnan(values)] = np.nan  # and one kind of NaN
    return np.asarray(values.view(np.uint64))


def hash_contents(data: EvaluationData, free_texts: list[str]) -> ContentHashes:
    """Hash each row's label, time and features. Equal rows on different dates are different observations."""
    features, times = list(data.features.values()), [] if data.time is None else [data.time.first]
    middle = len(features) // 2
    halves = [[data.y, *times, *features[:middle]], features[middle:]]
    front, back = thread_map(lambda columns: _combined(columns, len(data)), halves, len(data))
    long_texts = [is_long(column) for name in free_texts if isinstance(column := data.features[name], pd.Categorical)]
    return ContentHashes(front, back, np.any(long_texts, 0) if long_texts else None)


def _combined(columns: Sequence[FeatureColumn], rows: int) -> Array:
    combined = np.zeros(rows, np.uint64)
    for column in columns:
        combined ^= value_hashes(column)
        combined ^= combined >> np.uint64(32)
        combined *= _ODD
        combined ^= combined >> np.uint64(29)
    return splitmix64(combined)
