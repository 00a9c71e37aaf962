"""Whether the model learnt from anything later than the rows it is judged on."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from audit.dataset.data import EvaluationData, Timestamps
from audit.dataset.loading import DatasetInfo
from audit.dataset.resampling import FoldExtent, fold_extents, follow_one_another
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
    folds: dict[str, FoldExtent]


@dataclass(frozen=True)
class OrderCounts:
    """Counts of evaluated rows."""

    before_rows: int  # earlier than some training row
    before_labels: int  # earlier only than some training label
    not_surely_after: int


@dataclass(frozen=True)
class TrainingEnd:
    basis: Literal["rows", "trained_until", "folds", "rolling"]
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


def training_extent(data: EvaluationData) -> TrainingExtent | None:
    """Measure one partition's training and validation rows, and each of its folds."""
    if data.time is None:
        return None
    learnt, settled = (data.split != TEST) & (data.split != NONE), data.settles
    if settled is None and data.outcome_at is not None:
        settled = data.outcome_at.first
    return TrainingExtent(
        decided=Span.of(data.time.first[learnt]),
        ended=Span.of(data.time.last[learnt]),
        settled=Span() if settled is None else Span.of(settled[learnt]),
        folds={} if data.fold is None else fold_extents(data),
    )


def training_end(dataset: DatasetInfo, extent: TrainingExtent | None) -> TrainingEnd | None:
    """Find when training ended: from its rows, else from `model.trained_until`, else from the folds."""
    spec = dataset.spec
    if extent is None:
        return None
    # These rows' outcomes are only history. Each fold or forecast was trained up to an origin of its own.
    if dataset.calendar.first_block_end is not None or (spec.forecast.origin and not spec.dataset.is_split):
        return TrainingEnd("rolling", -np.inf, -np.inf, dataset.summary.tested.low)
    if extent.decided:
        return TrainingEnd("rows", extent.decided.high, extent.settled.high, extent.decided.high, extent.ended.high)
    if spec.model and spec.model.trained_until:
        (first, last), settled = instant(spec.model.trained_until, dataset.timezone), -np.inf
        if isinstance(spec.timing.horizon, Length):
            settled = float(shifted(np.array([first]), spec.timing.horizon, dataset.timezone)[0])
        return TrainingEnd("trained_until", last + 1, settled, first)
    if spec.dataset.fold and (tested := dataset.summary.tested):
        # Every fold has predictions, so the earliest had only later rows to learn from.
        return TrainingEnd("folds", _last_fold_start(extent.folds.values()), -np.inf, tested.high)
    return None


def _last_fold_start(folds: Collection[FoldExtent]) -> float:
    """Find the time before which rows were predicted from later ones. The last of several blocks never was."""
    spans = [fold.span for fold in folds]
    return max(span.low if follow_one_another(spans) else span.high for span in spans)
