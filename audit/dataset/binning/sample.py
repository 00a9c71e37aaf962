"""The seeded sample from which bins are planned and helpers fitted."""

import numpy as np
import pandas as pd

from audit.dataset.loading import Table
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array, splitmix64

_SAMPLE_ROWS = 20_000  # of the evaluated rows, and again of the others
_SAMPLE_CELLS = 5_000_000


def sample_rates(table: Table) -> Array:
    """By side (other rows, evaluated rows) and class. Classes get equal room, so that a rare one is well seen."""
    rows = table.census["rows"]
    sides = np.stack([rows[:TEST].sum(0), rows[TEST]])
    room = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // max(len(table.features), 1), 2_000)) / sides.shape[1]
    return np.asarray(np.minimum(max(room, 50) / np.maximum(sides, 1), 1))


def draw_sample(rows: pd.DataFrame, rates: Array) -> list[pd.DataFrame]:
    part = rows["part"].to_numpy()
    stratum = np.maximum(rows["y"].to_numpy(), 0) if rates.shape[1] > 1 else 0
    draw = splitmix64(rows["key"].to_numpy()) >> np.uint64(32)
    drawn = draw < (rates * 2**32)[(part == TEST).view(np.int8), stratum]
    return [rows.take(np.flatnonzero(drawn & (part != NONE)))]
