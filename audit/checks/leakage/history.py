"""Looking each row's features up in `timing.history`, as of its decision."""

import numpy as np
import pandas as pd

from audit.checks.leakage.row_hashes import value_hashes
from audit.checks.leakage.timing import (
    BACKFILLED,
    IN_TIME,
    LATE,
    UNDECIDED,
    TimingFlags,
    TimingTest,
    first_that_holds,
)
from audit.dataset.data import EvaluationData, Records
from audit.dataset.entities import as_of_join, rank_by
from audit.stats.arrays import splitmix64


def history_flags(data: EvaluationData, records: Records) -> dict[TimingTest, TimingFlags]:
    """Tell whether each row holds the value that was known at its decision, or one that came later.

    `records` must have all the records of the rows' entities.
    """
    assert data.time is not None
    decided, records = data.time, records.take(~np.isnan(records.valid.first))
    recorded = records.valid if records.recorded is None else records.recorded
    # A record is available once it is both valid and recorded. Dates leave that open between two instants.
    earliest, latest = np.fmax(records.valid.first, recorded.first), np.fmax(records.valid.last, recorded.last)
    rank = rank_by(records.row, earliest, records.valid.first)
    surely_current = as_of_join(data.entity, decided.first, records.entity, latest, rank)
    perhaps_current = as_of_join(data.entity, decided.last, records.entity, earliest, rank)
    flags = {}
    for feature, column in records.features.items():
        held, stored = value_hashes(data.features[feature]), value_hashes(column)
        stored_or_none = np.r_[stored, np.uint64(0)]
        # Joined by entity and value together, the lookup finds a record with the value that the row holds.
        with_value, records_with_value = splitmix64(data.entity) ^ held, splitmix64(records.entity) ^ stored
        earlier = as_of_join(with_value, decided.first, records_with_value, latest, rank)
        following = as_of_join(with_value, -(decided.last + 1), records_with_value, -earliest, rank_by(-earliest))
        codes = first_that_holds(
            (pd.isna(data.features[feature]), IN_TIME),
            ((surely_current >= 0) & (stored_or_none[surely_current] == held), IN_TIME),
            ((perhaps_current >= 0) & (stored_or_none[perhaps_current] == held), UNDECIDED),
            (np.r_[records.valid.first, np.nan][following] <= decided.last, BACKFILLED),
            (following >= 0, LATE),
            (earlier >= 0, IN_TIME),  # stale, but not from the future
        )
        delay = np.r_[earliest, np.nan][following] - decided.first
        flags[TimingTest("leakage.history", feature)] = TimingFlags(codes, delay)
    return flags
