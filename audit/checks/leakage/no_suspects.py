"""Features whose strength is no sign of a leak: those of the calendar, and those that only tell series apart."""

import numpy as np
import pandas as pd

from audit.checks.leakage.row_hashes import value_hashes
from audit.dataset.data import EvaluationData
from audit.io.clock import DAY, to_index
from audit.limits import NAMED_ROWS

_CYCLE_DAYS = {"hour": 1, "day_of_week": 7, "day": 31, "month": 366, "day_of_year": 366}
_ROWS = 2_000
_LEAST_PAIRS = 100


def find_calendar_features(sample: EvaluationData, zone: str | None) -> list[str]:
    """List the features that have one value for each hour, weekday, day or month, over two cycles or more."""
    if sample.time is None:
        return []
    dated = np.flatnonzero(~np.isnan(sample.time.first))
    rows = dated[:: len(dated) // _ROWS + 1]
    times, fields = sample.time.first[rows], []
    for field, days in _CYCLE_DAYS.items():
        if len(rows) and np.ptp(times) >= 2 * days * DAY:
            codes, values = pd.factorize(getattr(to_index(times, zone), field))
            _, first_rows = np.unique(codes, return_index=True)
            fields += [first_rows[codes]] if 1 < len(values) <= len(rows) / 2 else []
    hashes = {name: value_hashes(column[rows]) for name, column in sample.features.items()}
    varying = {name: own for name, own in hashes.items() if np.count_nonzero(own != own[:1]) >= NAMED_ROWS}
    return [name for name, own in varying.items() if any((own == own[same_field]).all() for same_field in fields)]


def find_series_constants(sample: EvaluationData) -> list[str]:
    """List the features that never change within a series, such as a shop's size. Its own past says as much."""
    _, first_rows, series = np.unique(sample.entity, return_index=True, return_inverse=True)
    if len(sample) - len(first_rows) < _LEAST_PAIRS:
        return []
    hashes = {name: value_hashes(column) for name, column in sample.features.items()}
    return [name for name, own in hashes.items() if (own == own[first_rows[series]]).all()]
