"""Hashes of what a row holds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from audit.dataset.keys import category_hashes
from audit.stats.arrays import Array, splitmix64

_ODD = np.uint64(0x9E3779B97F4A7C15)


def value_hashes(column: pd.Series) -> Array:
    """Equal values get equal words. They are not yet mixed."""
    if column.dtype.kind in "fiu":
        values = column.to_numpy(float) + 0.0  # no negative zero
        values[np.isnan(values)] = np.nan  # and one kind of NaN
        return np.asarray(values.view(np.uint64))
    return category_hashes(column.astype("category").array)


def row_hashes(rows: pd.DataFrame, columns: Sequence[str]) -> Array:
    combined = np.zeros(len(rows), np.uint64)
    for name in columns:
        combined ^= value_hashes(rows[name])
        combined ^= combined >> np.uint64(32)
        combined *= _ODD
        combined ^= combined >> np.uint64(29)
    return splitmix64(combined)


def halves(features: Sequence[str]) -> tuple[list[str], list[str]]:
    """The label and the first half of the features, then the rest. Neighbours, often related, stay together."""
    columns = [f"feature:{name}" for name in features]
    return ["y", *columns[: len(columns) // 2]], columns[len(columns) // 2 :]
