"""Whether the model learnt from anything later than the rows it is judged on."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypedDict

import numpy as np
import pandas as pd

from audit.core.task import Rows
from audit.dataset.loading import Table
from audit.dataset.splits import NONE, TEST
from audit.spec.values import Length
from audit.stats.arrays import Array
from audit.stats.tally import Span
from audit.utils.clock import instant, shifted


class Extent(TypedDict, total=False):
    """When the rows that the model learnt from were decided, and when their labels became known."""

    time: Span
    ended: Span  # the same times, with a date standing for its end
    settled: Span
    folds: dict[int, Span]


def training_extent(rows: Rows) -> Extent:
    if "time" not in rows:
        return {}
    evaluated = rows["part"] == TEST
    learnt, settled = ~evaluated & (rows["part"] != NONE), rows.get("settles", rows.get("outcome_at"))
    extent = Extent(
        time=Span.of(rows["time"][learnt]),
        ended=Span.of(rows["time:last"][learnt]),
        settled=Span() if settled is None else Span.of(settled[learnt]),
    )
    if "fold" in rows:
        spans = pd.Series(rows["time"][evaluated]).groupby(rows["fold"][evaluated]).agg(["min", "max"]).dropna()
        extent["folds"] = {int(fold): Span(low, high) for fold, low, high in spans.itertuples()}
    return extent


@dataclass(frozen=True)
class TrainingEnd:
    basis: Literal["rows", "trained_until", "folds"]
    decided: float  # evaluated rows that end before this are earlier than some training row
    settled: float
    shown: float
    clear: float = -np.inf  # evaluated rows from here on are surely not earlier

    def earlier(self, rows: Rows) -> tuple[Array, Array]:
        """The rows that precede a training row, and those that precede only a training label."""
        before_rows = rows["time:last"] < self.decided
        return before_rows, (rows["time:last"] < self.settled) & ~before_rows


def training_end(table: Table, extent: Extent) -> TrainingEnd | None:
    spec, zone = table.spec, table.spec.dataset.read.timezone
    if learnt := extent.get("time"):
        return TrainingEnd("rows", learnt.high, extent["settled"].high, learnt.high, extent["ended"].high)
    if spec.model and spec.model.trained_until:
        first, last = instant(spec.model.trained_until, zone)
        horizon = spec.timing.horizon
        settled = float(shifted(np.array([first]), horizon, zone)[0]) if isinstance(horizon, Length) else -np.inf
        return TrainingEnd("trained_until", last + 1, settled, first)
    if folds := sorted(extent.get("folds", {}).values(), key=lambda span: span.low):
        # Folds that follow one another may each have been predicted from the ones before.
        mixed = any(later.low < earlier.high for earlier, later in pairwise(folds))
        end = max(span.high for span in folds)
        return TrainingEnd("folds", end if mixed else -np.inf, -np.inf, end)
    return None
