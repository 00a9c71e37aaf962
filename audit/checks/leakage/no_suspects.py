"""Features whose strength is no sign of a leak: those of the calendar, and those that only tell series apart."""

import numpy as np

from audit.checks.leakage.row_hashes import value_hashes
from audit.dataset.data import EvaluationData
from audit.io.clock import DAY, to_index
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array, pairs

_CYCLE_DAYS = {"hour": 1, "day_of_week": 7, "day": 31, "month": 366, "day_of_year": 366}
_ROWS = 2_000
_LEAST_PAIRS = 100


def find_calendar_features(sample: EvaluationData, zone: str | None) -> list[str]:
    """List the features that have one value for each hour, weekday, day or month, each time that it recurs."""
    if sample.time is None:
        return []
    dated = np.flatnonzero(~np.isnan(sample.time.first))
    rows = dated[:: len(dated) // _ROWS + 1]
    times, fields = sample.time.first[rows], []
    clock = to_index(times, zone)
    for field, days in _CYCLE_DAYS.items():
        values = getattr(clock, field).to_numpy()
        # Where a value seldom recurs in another cycle, anything that is the same for all rows of a date would match.
        occurrences = len(np.unique(pairs(values, times // (days * DAY))))
        fields += [values] if 1 < len(np.unique(values)) <= occurrences / 2 else []
    hashes = {name: value_hashes(column[rows]) for name, column in sample.features.items()}
    varying = {name: own for name, own in hashes.items() if np.count_nonzero(own != own[:1]) >= NAMED_ROWS}
    return list(dict.fromkeys(name for values in fields for name in _constant_within(values, varying)))


def find_series_constants(sample: EvaluationData) -> list[str]:
    """List the features that never change within a series, such as a shop's size. Its own past says as much."""
    if len(sample) - len(np.unique(sample.entity)) < _LEAST_PAIRS:
        return []
    return _constant_within(sample.entity, {name: value_hashes(column) for name, column in sample.features.items()})


def _constant_within(groups: Array, features: dict[str, Array]) -> list[str]:
    _, first_rows, codes = np.unique(groups, return_index=True, return_inverse=True)
    first_of_own_group = first_rows[codes]
    return [name for name, values in features.items() if (values == values[first_of_own_group]).all()]
