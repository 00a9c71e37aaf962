"""The calendar periods by which outcomes and metrics are followed over time."""

from dataclasses import dataclass

import numpy as np

from audit.dataset.splits import NONE
from audit.io.clock import DAY, period_starts, show_time
from audit.stats.arrays import Array, bin_of
from audit.stats.tally import Span

_MOST_PERIODS = 14
_PERIOD_ROWS = 100
_UNITS = (("D", 1), ("W", 7), ("M", 31), ("Q", 92), ("Y", 366))  # with their most days


@dataclass(frozen=True, eq=False)
class Periods:
    names: list[str]
    starts: Array

    @classmethod
    def covering(cls, span: Span, sample: Array, rows: float, zone: str | None) -> "Periods | None":
        """Choose the finest calendar unit that gives few enough periods, with enough rows in each.

        `sample` holds some of the times. Those far from the rest, such as a mistyped year, get a period of their own
        at either end, and have no say in the unit.
        """
        if not span:
            return None
        usual = without_outliers(span, sample)
        most, days = min(max(rows // _PERIOD_ROWS, 2), _MOST_PERIODS), (usual.high - usual.low) / DAY
        unit = next((unit for unit, length in _UNITS if days / length < most), "Y")
        periods, starts = period_starts(usual.low, usual.high, unit, zone)
        step = -(-len(periods) // _MOST_PERIODS) if unit == "Y" else 1
        names = [f"week of {name[:10]}" if unit == "W" else name.replace("Q", " Q") for name in map(str, periods)]
        if step > 1:
            names, starts = [f"from {name}" for name in names[::step]], starts[::step]
        if span.low < starts[0]:
            names, starts = [f"before {show_time(starts[0], zone)}", *names], np.r_[-np.inf, starts]
        if span.high > usual.high:
            end = period_starts(usual.high, usual.high + 367 * DAY, unit, zone)[1][1]
            names, starts = [*names, f"from {show_time(end, zone)}"], np.r_[starts, end]
        return cls(names, starts) if len(names) > 1 else None

    def codes(self, time: Array) -> Array:
        """Return each time's period, or NONE."""
        return np.where(np.isnan(time), NONE, bin_of(self.starts, time) - 1).astype(np.int16)


def without_outliers(span: Span, sample: Array) -> Span:
    """Narrow a span of times to leave out its outliers.

    An outlier lies beyond the middle 80% of the days by over twice their range, and by over half a year.
    """
    sample = sample[~np.isnan(sample)]
    if not len(sample):
        return span
    low, high = np.quantile(np.unique(sample // DAY) * DAY, [0.1, 0.9], method="nearest")
    reach = max(2 * (high - low), 183 * DAY)
    inside = Span.of(sample[(sample >= low - reach) & (sample <= high + reach)])
    return Span(
        span.low if span.low >= low - reach else inside.low, span.high if span.high <= high + reach else inside.high
    )
