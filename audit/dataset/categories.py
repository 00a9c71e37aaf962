"""Counting the values of a text column."""

from collections import Counter

import numpy as np
import pandas as pd


def count_values(column: pd.Categorical) -> Counter[str]:
    """Count the rows of each value that occurs. Empty cells are left out."""
    counts = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(column.categories) + 1)[1:]
    present = np.flatnonzero(counts)
    return Counter(dict(zip(column.categories[present].tolist(), counts[present].tolist(), strict=True)))
