"""Comparing the time at which something became known with the time of the decision."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from audit.core.columns import Columns
from audit.dataset.data import EvaluationData
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array, sum_by
from audit.stats.tally import Tally

IN_TIME, LATE, BACKFILLED, UNDECIDED, CONFLICTING, UNKNOWN = range(6)


class TimingTest(NamedTuple):
    rule: Literal["leakage.timestamp", "leakage.history", "leakage.outcome-first", "leakage.synthetic-rows"]
    feature: str | None = None


OUTCOME_FIRST = TimingTest("leakage.outcome-first")
SYNTHETIC = TimingTest("leakage.synthetic-rows")  # no test of time, but its rows are sliced and listed as late ones are


@dataclass(frozen=True, eq=False)
class TimingFlags(Columns):
    """What one test finds on each row."""

    codes: Array  # IN_TIME, LATE and so on
    delay: Array  # in microseconds, where it is late


@dataclass(frozen=True, eq=False)
class FlagCounts:
    evaluated: Array  # rows, by code
    late_in_training: int
    delays: Tally

    @property
    def late(self) -> int:
        """The evaluated rows that are late or backfilled."""
        return int(self.evaluated[LATE] + self.evaluated[BACKFILLED])

    @property
    def all_in_time(self) -> bool:
        return bool(self.evaluated[IN_TIME] == self.evaluated.sum() and not self.late_in_training)


def is_late(codes: Array) -> Array:
    return np.asarray((codes == LATE) | (codes == BACKFILLED))


def first_that_holds(*cases: tuple[Array, int]) -> Array:
    """Give each row the code of the first condition that holds for it, or UNKNOWN."""
    conditions, codes = zip(*cases, strict=True)
    return np.asarray(np.select(conditions, codes, UNKNOWN), np.int8)


def timestamp_flags(data: EvaluationData) -> dict[TimingTest, TimingFlags]:
    """Test each feature's `timing.known_at`, and `timing.outcome_at`, against the time of the decision."""
    decided, flags = data.decided, {}
    if decided is None:
        return {}
    for feature, known in data.known_at.items():
        codes = first_that_holds(
            (pd.isna(data.features[feature]), IN_TIME),  # a value that is filled in later has told the model nothing
            (known.first > decided.last, LATE),
            (known.last <= decided.first, IN_TIME),
            (known.first <= decided.last, UNDECIDED),
        )
        flags[TimingTest("leakage.timestamp", feature)] = TimingFlags(codes, known.first - decided.first)
    if data.outcome_at is None and data.origin is not None and data.time is not None:
        delay = data.origin.first - data.time.last  # a forecast's outcome is known at the time that it is for
        flags[OUTCOME_FIRST] = TimingFlags(np.where(delay > 0, LATE, IN_TIME).astype(np.int8), delay)
    if (outcome := data.outcome_at) is not None:
        codes = first_that_holds(
            (np.isnan(outcome.first), IN_TIME),  # an outcome that never happened has no time
            (outcome.last < decided.first, LATE),
            (outcome.first >= decided.last, IN_TIME),
            (outcome.first < decided.last, UNDECIDED),
        )
        flags[OUTCOME_FIRST] = TimingFlags(codes, decided.first - outcome.first)
    return flags


def row_flags(data: EvaluationData, rows: Array) -> TimingFlags:
    """Flag the rows with these numbers."""
    return TimingFlags(np.where(np.isin(data.row, rows), LATE, IN_TIME).astype(np.int8), np.zeros(len(data)))


def count_flags(flags: TimingFlags, split: Array) -> FlagCounts:
    """Count what a test found in one partition."""
    evaluated, late = split == TEST, is_late(flags.codes)
    delays = flags.delay[evaluated & late]
    scale = 10.0 ** np.floor(np.log10(np.maximum(delays, 1)) - 3)  # four digits are plenty, and bound the tally
    return FlagCounts(
        evaluated=sum_by(flags.codes[evaluated], (UNKNOWN + 1,)),
        late_in_training=int((late & ~evaluated & (split != NONE)).sum()),
        delays=Tally.of(np.round(delays / scale) * scale, {"weight": np.ones(len(delays))}),
    )
