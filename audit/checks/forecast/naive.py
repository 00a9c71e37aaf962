"""What each series' own past predicts for a row, from the outcomes that were known when its forecast was made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.checks.forecast.cadence import Cadence
from audit.core.columns import Columns
from audit.core.predictor import SeriesWeights
from audit.dataset.data import EvaluationData
from audit.dataset.entities import order_in_time
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array, bin_of, pairs, ratio, sum_by, weigh

NAIVE, SEASONAL, OWN_MEAN = "naive", "seasonal naive", "series mean"
HORIZON_STARTS = np.r_[1:32, 46, 61, 91, 181, 366]  # in steps. Each of the first 30 horizons is a group of its own.


@dataclass(frozen=True, eq=False)
class NaiveForecasts(Columns):
    """For each row. Only the evaluated rows have values, and only where the series' past gives one."""

    by_rule: dict[str, Array]
    series: Array  # a hash
    horizon: Array  # as an index into HORIZON_STARTS; 0 where there is no origin
    weights: SeriesWeights


class _Points:
    """Each series' outcomes in the order of time. Rows that share a time make one point, with their mean."""

    def __init__(self, data: EvaluationData, series: Array, cadence: Cadence) -> None:
        assert data.time is not None
        rates = data.y if data.exposure is None else ratio(data.y, data.exposure.clip(min=0))
        self.rows = order_in_time(series, np.where(np.isfinite(rates), data.time.first, np.nan), data.row)
        keys, times = series[self.rows], data.time.first[self.rows]
        starts_series = np.r_[True, keys[1:] != keys[:-1]][: len(keys)]
        starts_point = starts_series | np.r_[True, times[1:] != times[:-1]][: len(keys)]
        self.of_row = np.cumsum(starts_point) - 1  # for each of `rows`
        self._first_rows = np.flatnonzero(starts_point)
        self.series = np.cumsum(starts_series)[self._first_rows] - 1
        self.first = np.flatnonzero(starts_series[self._first_rows])[self.series]  # of each point's series
        self.time = times[self._first_rows]
        self.step = np.round(cadence.positions(self.time))
        self.rate = self.mean_of(rates)

    def mean_of(self, values: Array) -> Array:
        """Average a value of the partition's rows at each point."""
        return ratio(np.bincount(self.of_row, values[self.rows]), np.bincount(self.of_row))

    def latest(self, of_points: Array, points: Array, limits: Array) -> Array:
        """Find in each of these points' series the last point whose rising value is within a limit.

        Where there is none, the answer lies before the series' first point.
        """
        return np.searchsorted(pairs(self.series, of_points), pairs(self.series[points], limits), "right") - 1

    def steps_before(self, values: Array, points: Array, steps: Array | int) -> Array:
        """Look up the value so many steps before each of these points, or NaN."""
        wanted = self.step[points] - steps
        found = self.latest(self.step, points, wanted)
        return np.where((found >= self.first[points]) & (self.step[found] == wanted), values[found], np.nan)

    def known_from(self, settles: Array) -> Array:
        """Compute when each point, and all before it in its series, had settled."""
        own = np.fmax.reduceat(settles[self.rows], self._first_rows) if len(self.rows) else np.zeros(0)
        return np.asarray(pd.Series(np.fmax(own, self.time)).groupby(self.series).cummax().to_numpy())


def naive_forecasts(data: EvaluationData, series: Array, cadence: Cadence, scale_lag: int) -> NaiveForecasts:
    """Compute the naive rules for a partition that holds whole series."""
    points = _Points(data, series, cadence)
    is_evaluated = data.split[points.rows] == TEST
    rows, own = points.rows[is_evaluated], points.of_row[is_evaluated]
    last = _last_known(data, points, rows, own, cadence)
    has_past = last >= points.first[own]
    rows, own, last = rows[has_past], own[has_past], last[has_past]

    running = pd.Series(points.rate).groupby(points.series).cumsum().to_numpy()
    rates = {NAIVE: points.rate[last], OWN_MEAN: running[last] / (last - points.first[own] + 1)}
    if cadence.season:
        seasons = np.maximum(np.ceil((points.step[own] - points.step[last]) / cadence.season), 1)
        rates[SEASONAL] = points.steps_before(points.rate, own, seasons * cadence.season)
    by_rule = {rule: np.full(len(data), np.nan) for rule in rates}
    for rule, rate in rates.items():
        by_rule[rule][rows] = rate if data.exposure is None else rate * data.exposure[rows]
    return NaiveForecasts(by_rule, series, _horizons(data, cadence), _series_weights(data, points, cadence, scale_lag))


def _last_known(data: EvaluationData, points: _Points, rows: Array, own: Array, cadence: Cadence) -> Array:
    """Find the last point that lies before each row's own, is not after its origin, and had settled."""
    decided = data.decided
    assert decided is not None
    last = own - 1
    if data.origin is not None:
        last = np.minimum(last, points.latest(points.time, own, decided.last[rows]))
    settles = data.settles if data.outcome_at is None else data.outcome_at.first
    if settles is not None:
        slack = cadence.step / 8 if cadence.is_regular else 0  # months differ in length
        last = np.minimum(last, points.latest(points.known_from(settles), own, decided.first[rows] + slack))
    return np.asarray(last)


def _horizons(data: EvaluationData, cadence: Cadence) -> Array:
    if data.origin is None or data.time is None:
        return np.zeros(len(data), np.int8)
    steps = np.ceil(cadence.positions(data.time.first) - cadence.positions(data.origin.first) - 0.05)
    return bin_of(HORIZON_STARTS[1:], np.nan_to_num(steps)).astype(np.int8)


def _series_weights(data: EvaluationData, points: _Points, cadence: Cadence, lag: int) -> SeriesWeights:
    """Scale each series by its mean absolute change over `lag` steps, among its training rows."""
    is_training = points.mean_of((data.split != TEST) & (data.split != NONE)) > 0
    values, every = np.where(is_training, points.mean_of(data.y), np.nan), np.flatnonzero(is_training)
    if cadence.is_regular:
        earlier = points.steps_before(values, every, lag)
    else:
        earlier = np.where(every > points.first[every], values[every - 1], np.nan)
    changes, shape = np.abs(values[every] - earlier), (int(points.series.max(initial=-1)) + 1,)
    compared = points.series[every][np.isfinite(changes)]
    scale = ratio(sum_by(compared, shape, changes[np.isfinite(changes)]), sum_by(compared, shape))

    of_rows = points.series[points.of_row]
    counted = (data.split[points.rows] == TEST) & (scale[of_rows] > 0)
    rows, of_rows = points.rows[counted], of_rows[counted]
    weight = sum_by(of_rows, shape, weigh(np.ones(len(data)), data.weight)[rows])
    share, per_error = np.zeros((2, len(data)))
    share[rows] = 1 / weight[of_rows]
    per_error[rows] = share[rows] / scale[of_rows]
    return SeriesWeights(share, per_error)
