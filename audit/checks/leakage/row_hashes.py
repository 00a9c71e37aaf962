"""Hashes of what a row holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.dataset.data import EvaluationData, FeatureColumn
from audit.dataset.keys import category_hashes
from audit.stats.arrays import Array, splitmix64
from audit.utils.threads import thread_map

_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class ContentHashes:
    """Each row in two halves, so that those of different rows can be combined. Neighbouring columns stay together."""

    front: Array  # the label and the first half of the features
    back: Array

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


def hash_contents(data: EvaluationData) -> ContentHashes:
    """Hash each row's label and features."""
    features = list(data.features.values())
    middle = len(features) // 2
    halves = [[data.y, *features[:middle]], features[middle:]]
    return ContentHashes(*thread_map(lambda columns: _combined(columns, len(data)), halves, len(data)))


def _combined(columns: Sequence[FeatureColumn], rows: int) -> Array:
    combined = np.zeros(rows, np.uint64)
    for column in columns:
        combined ^= value_hashes(column)
        combined ^= combined >> np.uint64(32)
        combined *= _ODD
        combined ^= combined >> np.uint64(29)
    return splitmix64(combined)
