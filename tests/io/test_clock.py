"""Calendar arithmetic, against the standard library's."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from audit.io.clock import from_wall_clock, instant, microseconds, period_starts, shifted, show_time, to_index
from audit.spec.values import Length

ZONE = "America/New_York"


def micros(*parts, zone="UTC", fold=0):
    return datetime(*parts, tzinfo=ZoneInfo(zone), fold=fold).timestamp() * 1e6


def test_microseconds_keep_a_missing_time_missing():
    found = microseconds(pd.DatetimeIndex(["1970-01-01 00:00:01", None, "2025-03-01"]))
    np.testing.assert_array_equal(found, [1e6, np.nan, micros(2025, 3, 1)])


def test_an_index_shows_the_zones_clock_except_for_far_dates():
    index = to_index(np.array([micros(2025, 7, 1, 12), np.nan, micros(9000, 1, 1)]), ZONE)
    assert index.tolist() == [datetime(2025, 7, 1, 8), pd.NaT, datetime(9000, 1, 1)]


def test_the_repeated_hour_spans_both_of_its_meanings():
    wall = np.array([micros(2025, 11, 2, 1, 30)])
    first, last = from_wall_clock(wall, wall, ZONE)
    assert [*first, *last] == [micros(2025, 11, 2, 1, 30, zone=ZONE, fold=fold) for fold in (0, 1)]


def test_a_date_lasts_its_local_day_and_a_time_keeps_its_own_zone():
    assert instant(date(2025, 3, 9), ZONE) == (micros(2025, 3, 9, zone=ZONE), micros(2025, 3, 10, zone=ZONE) - 1)
    assert instant(datetime(2025, 3, 9, 6, tzinfo=UTC), ZONE) == (micros(2025, 3, 9, 6),) * 2


@pytest.mark.parametrize(
    ("start", "length", "sign", "end"),
    [
        ((2025, 3, 8, 12), Length(24, "hours"), 1, (2025, 3, 9, 13)),  # the clocks go forward that night
        ((2025, 3, 8, 12), Length(1, "days"), 1, (2025, 3, 9, 12)),
        ((2025, 3, 15, 12), Length(2, "weeks"), -1, (2025, 3, 1, 12)),
        ((2024, 1, 31), Length(1, "months"), 1, (2024, 2, 29)),
    ],
)
def test_shifts_follow_the_calendar(start, length, sign, end):
    assert shifted(np.array([micros(*start, zone=ZONE)]), length, ZONE, sign).tolist() == [micros(*end, zone=ZONE)]


def test_a_time_is_shown_by_its_local_date():
    time = micros(2025, 1, 1, 2)
    assert (show_time(time, None), show_time(time, ZONE), show_time(np.inf, None)) == (
        "2025-01-01",
        "2024-12-31",
        "9999-12-31",
    )


def test_periods_start_at_local_midnight():
    periods, starts = period_starts(micros(2025, 3, 1, 2), micros(2025, 4, 10), "M", ZONE)
    assert list(map(str, periods)) == ["2025-02", "2025-03", "2025-04"]
    assert starts.tolist() == [micros(2025, month, 1, zone=ZONE) for month in (2, 3, 4)]
