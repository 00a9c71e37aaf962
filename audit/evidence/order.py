"""Whether the model learnt from anything later than the rows it is judged on."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from audit.data.table import Table
from audit.data.times import instant, shifted
from audit.spec.values import Length
from audit.stats.arrays import Array
from audit.tasks.base import Rows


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


def training_end(table: Table, extent: dict[str, Any]) -> TrainingEnd | None:
    spec, zone = table.spec, table.spec.dataset.read.timezone
    if extent.get("time"):
        return TrainingEnd(
            "rows", extent["time"].high, extent["settled"].high, extent["time"].high, extent["ended"].high
        )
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
