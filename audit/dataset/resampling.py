"""Cross-validation that is repeated, or that rolls forward in time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from audit.dataset.account import has_prediction
from audit.dataset.data import EvaluationData
from audit.dataset.keys import category_hashes
from audit.dataset.splits import TEST
from audit.engine.local import Partitioned
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array
from audit.stats.tally import Span

_LEAST_BLOCK = 0.1  # of the smallest fold. Fewer unpredicted rows than this are gaps, and no block.


def mark_repeats(data: EvaluationData) -> EvaluationData:
    """Mark all but one of each case's rows in each split, in a partition that holds whole cases.

    Every case keeps the row of the same repeat where it can.
    """
    assert data.repeat is not None
    order = np.lexsort((category_hashes(data.repeat), data.split, data.key))
    key, split = data.key[order], data.split[order]
    is_repeat = np.zeros(len(data), bool)
    is_repeat[order[1:]] = (key[1:] == key[:-1]) & (split[1:] == split[:-1])
    return replace(data, is_repeat=is_repeat)


@dataclass(frozen=True)
class FoldExtent:
    """Of a fold's evaluated rows."""

    span: Span  # of their times or, with no time, of their numbers
    rows: int


def fold_extents(data: EvaluationData) -> dict[str, FoldExtent]:
    """Measure each fold of one partition."""
    assert data.fold is not None
    evaluated = data.split == TEST
    by_fold = pd.Series(_clock(data)[evaluated]).groupby(data.fold[evaluated], observed=True)
    extents = by_fold.agg(["min", "max", "count"]).dropna()
    return {str(fold): FoldExtent(Span(low, high), rows) for fold, low, high, rows in extents.itertuples()}


def follow_one_another(spans: Iterable[Span]) -> bool:
    """Tell whether no span reaches into another."""
    return all(later.low >= earlier.high for earlier, later in pairwise(sorted(spans, key=lambda span: span.low)))


def first_block_end(data: Partitioned[EvaluationData]) -> float | None:
    """Find where the first block of rolling-origin folds ends: it comes before every fold, and has no predictions."""
    folds = data.sum(fold_extents).values()
    if not folds or not follow_one_another(fold.span for fold in folds):
        return None
    start = min(fold.span.low for fold in folds)
    least = max(_LEAST_BLOCK * min(fold.rows for fold in folds), NAMED_ROWS)
    return start if data.sum(partial(_count_unpredicted, until=start)) >= least else None


def _count_unpredicted(data: EvaluationData, until: float) -> int:
    return int(np.count_nonzero((_clock(data) <= until) & ~has_prediction(data.predictions[0], len(data))))


def _clock(data: EvaluationData) -> Array:
    return data.row.astype(float) if data.time is None else data.time.first
