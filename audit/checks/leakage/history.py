"""Looking each row's features up in `timing.history`, as of its decision."""

import numpy as np
import pandas as pd

from audit.checks.leakage.row_hashes import value_hashes
from audit.checks.leakage.timing import (
    BACKFILLED,
    CONFLICTING,
    IN_TIME,
    LATE,
    UNDECIDED,
    TimingFlags,
    TimingTest,
    first_that_holds,
)
from audit.dataset.data import EvaluationData, Records
from audit.dataset.entities import as_of_join, rank_by
from audit.stats.arrays import Array, splitmix64


def history_flags(data: EvaluationData, records: Records) -> dict[TimingTest, TimingFlags]:
    """Tell whether each row holds the value that was known at its decision, or one that came later.

    `records` must have all the records of the rows' entities.
    """
    assert data.decided is not None
    decided, records = data.decided, records.take(~np.isnan(records.valid.first))
    recorded = records.valid if records.recorded is None else records.recorded
    # A record is available once it is both valid and recorded. Dates leave that open between two instants.
    earliest, latest = np.fmax(records.valid.first, recorded.first), np.fmax(records.valid.last, recorded.last)
    rank = rank_by(records.row, earliest, records.valid.first)
    surely_current = as_of_join(data.entity, decided.first, records.entity, latest, rank)
    perhaps_current = as_of_join(data.entity, decided.last, records.entity, earliest, rank)
    # Records of one entity that are valid and available from the same instant cannot be put in order.
    moment = splitmix64(splitmix64(records.entity ^ value_hashes(records.valid.first)) ^ value_hashes(earliest))
    is_tied = pd.Index(moment).duplicated(keep=False)
    tied_current = np.flatnonzero(np.r_[is_tied, False][surely_current])
    flags = {}
    for feature, column in records.features.items():
        held, stored = value_hashes(data.features[feature]), value_hashes(column)
        stored_or_none = np.r_[stored, np.uint64(0)]
        # Joined by entity and value together, the lookup finds a record with the value that the row holds.
        with_value, records_with_value = splitmix64(data.entity) ^ held, splitmix64(records.entity) ^ stored
        earlier = as_of_join(with_value, decided.first, records_with_value, latest, rank)
        following = as_of_join(with_value, -(decided.last + 1), records_with_value, -earliest, rank_by(-earliest))
        conflicting = np.zeros(len(data), bool)
        conflicting[tied_current] = _is_one_of_several(
            moment[surely_current[tied_current]], held[tied_current], moment[is_tied], stored[is_tied]
        )
        codes = first_that_holds(
            (pd.isna(data.features[feature]), IN_TIME),
            (conflicting, CONFLICTING),
            ((surely_current >= 0) & (stored_or_none[surely_current] == held), IN_TIME),
            ((perhaps_current >= 0) & (stored_or_none[perhaps_current] == held), UNDECIDED),
            (np.r_[records.valid.first, np.nan][following] <= decided.last, BACKFILLED),
            (following >= 0, LATE),
            (earlier >= 0, IN_TIME),  # stale, but not from the future
        )
        delay = np.r_[earliest, np.nan][following] - decided.first
        flags[TimingTest("leakage.history", feature)] = TimingFlags(codes, delay)
    return flags


def _is_one_of_several(moments: Array, values: Array, record_moments: Array, record_values: Array) -> Array:
    """Mark the rows that hold one of the values of a moment whose records disagree."""
    distinct, first = np.unique(record_moments ^ splitmix64(record_values), return_index=True)
    of_distinct = record_moments[first]
    disputed = distinct[pd.Index(of_distinct).duplicated(keep=False)]
    return np.isin(moments ^ splitmix64(values), disputed)
