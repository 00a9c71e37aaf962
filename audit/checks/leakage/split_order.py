"""Whether the model learnt from anything later than the rows it is judged on."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from audit.dataset.data import EvaluationData, Timestamps
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import NONE, TEST
from audit.io.clock import instant, shifted
from audit.spec.values import Length
from audit.stats.arrays import Array
from audit.stats.tally import Span


@dataclass(frozen=True)
class TrainingExtent:
    """When the rows that the model learnt from were decided, and when their labels became known."""

    decided: Span
    ended: Span  # the same times, with a date standing for its end
    settled: Span
    folds: dict[int, Span]


@dataclass(frozen=True)
class OrderCounts:
    """Counts of evaluated rows."""

    before_rows: int  # earlier than some training row
    before_labels: int  # earlier only than some training label
    not_surely_after: int


@dataclass(frozen=True)
class TrainingEnd:
    basis: Literal["rows", "trained_until", "folds"]
    decided: float  # evaluated rows that end before this are earlier than some training row
    settled: float  # or than some training label
    shown: float  # as the end of training
    clear: float = -np.inf  # evaluated rows from here on are surely not earlier

    def count_earlier(self, time: Timestamps) -> tuple[OrderCounts, Array]:
        """Count the evaluated rows that precede a training row or label, and mark them."""
        before_rows = time.last < self.decided
        before_labels = (time.last < self.settled) & ~before_rows
        not_surely_after = ~(time.first >= self.clear)
        counts = OrderCounts(int(before_rows.sum()), int(before_labels.sum()), int(not_surely_after.sum()))
        return counts, before_rows | before_labels


def training_extent(data: EvaluationData, fold: Array | None) -> TrainingExtent | None:
    """Measure one partition's training and validation rows, and each of its folds."""
    if data.time is None:
        return None
    evaluated, folds = data.split == TEST, {}
    learnt, settled = ~evaluated & (data.split != NONE), data.settles
    if settled is None and data.outcome_at is not None:
        settled = data.outcome_at.first
    if fold is not None:
        spans = pd.Series(data.time.first[evaluated]).groupby(fold[evaluated]).agg(["min", "max"]).dropna()
        folds = {int(code): Span(low, high) for code, low, high in spans.itertuples()}
    return TrainingExtent(
        decided=Span.of(data.time.first[learnt]),
        ended=Span.of(data.time.last[learnt]),
        settled=Span() if settled is None else Span.of(settled[learnt]),
        folds=folds,
    )


def training_end(dataset: DatasetInfo, extent: TrainingExtent | None) -> TrainingEnd | None:
    """Find when training ended: from its rows, else from `model.trained_until`, else from the folds."""
    spec = dataset.spec
    if extent is None:
        return None
    if extent.decided:
        return TrainingEnd("rows", extent.decided.high, extent.settled.high, extent.decided.high, extent.ended.high)
    if spec.model and spec.model.trained_until:
        (first, last), settled = instant(spec.model.trained_until, dataset.timezone), -np.inf
        if isinstance(spec.timing.horizon, Length):
            settled = float(shifted(np.array([first]), spec.timing.horizon, dataset.timezone)[0])
        return TrainingEnd("trained_until", last + 1, settled, first)
    if folds := sorted(extent.folds.values(), key=lambda span: span.low):
        # Folds that follow one another may each have been predicted from the ones before.
        interleaved = any(later.low < earlier.high for earlier, later in pairwise(folds))
        end = max(span.high for span in folds)
        return TrainingEnd("folds", end if interleaved else -np.inf, -np.inf, end)
    return None
