"""The seeded sample from which bins are planned and scorecards fitted."""

import numpy as np

from audit.dataset.data import EvaluationData
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array, splitmix64

_SAMPLE_ROWS = 20_000  # of the evaluated rows, and again of the others
_SAMPLE_CELLS = 5_000_000


def sample_rates(dataset: DatasetInfo) -> Array:
    """Compute the share of rows to draw, by whether they are evaluated and then by class.

    Classes get equal room, so that a rare one is well seen.
    """
    rows = dataset.summary.rows
    sides = np.stack([rows[:TEST].sum(0), rows[TEST]])
    room = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // max(len(dataset.features), 1), 2_000)) / sides.shape[1]
    return np.asarray(np.minimum(max(room, 50) / np.maximum(sides, 1), 1))


def row_rates(data: EvaluationData, rates: Array) -> Array:
    """Look up each row's chance of being drawn."""
    stratum = np.maximum(data.y, 0) if rates.shape[1] > 1 else 0
    return np.asarray(rates[(data.split == TEST).view(np.int8), stratum])


def sampled_positions(data: EvaluationData, rates: Array) -> Array:
    """Draw usable rows by a hash of their key, so that the draw does not depend on the partitioning."""
    draw = splitmix64(data.key) >> np.uint64(32)
    return np.flatnonzero((draw < row_rates(data, rates * 2**32)) & (data.counted_once().split != NONE))
