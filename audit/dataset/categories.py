"""Counting the values of a text column."""

from collections import Counter

import numpy as np
import pandas as pd

from audit.dataset.data import FeatureColumn
from audit.stats.arrays import Array

_LONG_TEXT = 25  # characters
_DISTINCT_SHARE = 0.25
_LEAST_TEXTS = 20


def count_values(column: pd.Categorical) -> Counter[str]:
    """Count the rows of each value that occurs. Empty cells are left out."""
    counts = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(column.categories) + 1)[1:]
    present = np.flatnonzero(counts)
    return Counter(dict(zip(column.categories[present].tolist(), counts[present].tolist(), strict=True)))


def is_long(column: pd.Categorical) -> Array:
    """Mark the rows whose text is too long for two writers to come upon it by chance."""
    return np.asarray(np.r_[column.categories.str.len() >= _LONG_TEXT, False][column.codes])


def is_free_text(column: FeatureColumn) -> bool:
    """Tell whether a column holds long texts, of which many differ."""
    if not isinstance(column, pd.Categorical):
        return False
    present = np.unique(column.codes)
    if len(present) < max(_DISTINCT_SHARE * len(column), _LEAST_TEXTS):
        return False
    return bool(is_long(column.remove_unused_categories()).mean() > 0.5)
