"""Whether the rows form series in time and, if so, how they are to be forecast and resampled."""

from dataclasses import dataclass

import numpy as np

from audit.checks.forecast.cadence import Cadence
from audit.dataset.data import EvaluationData
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import TEST, TRAIN, VALIDATION
from audit.errors import InputError
from audit.scoring.sampling import ENOUGH_UNITS
from audit.stats.arrays import Array, pairs, splitmix64

_BLOCKS = 200  # into which a few series are cut, all together
_DISTINCT_SHARE = 0.9


@dataclass(frozen=True)
class ForecastPlan:
    cadence: Cadence
    scale_lag: int  # of the naive error by which MASE is scaled
    block_steps: int | None  # where the series are too few to resample, stretches of this length are

    def units(self, data: EvaluationData, series: Array) -> Array | None:
        """Hash the stretch of its series to which each row belongs."""
        if self.block_steps is None or data.time is None:
            return None
        block = np.nan_to_num(np.round(self.cadence.positions(data.time.first)) // self.block_steps)
        return splitmix64(series ^ splitmix64(block.astype(np.int64)))


def may_be_series(dataset: DatasetInfo, sample: EvaluationData) -> bool:
    """Tell from a sample whether a quantity has entities in time, or looks like one series with a row at each step."""
    spec, tested = dataset.spec, dataset.summary.tested
    if dataset.task.has_classes or sample.time is None or not tested:
        return False
    if spec.dataset.entity:
        return True
    is_declared, times = bool(spec.forecast.season or spec.forecast.origin), sample.time.first
    moments = times if sample.origin is None else pairs(times, np.nan_to_num(sample.origin.first))
    if len(np.unique(moments)) < _DISTINCT_SHARE * np.isfinite(times).sum():
        if is_declared:
            raise InputError("Many rows share a time. Set dataset.entity to the columns that tell the series apart.")
        return False
    gaps = np.diff(np.unique(times[np.isfinite(times)]))
    # Scattered events have far fewer rows than their shortest gap would leave room for.
    return is_declared or bool(len(gaps) and dataset.cases * np.quantile(gaps, 0.02) > 0.3 * (tested.high - tested.low))


def plan_forecast(dataset: DatasetInfo, cadence: Cadence, series: int) -> ForecastPlan:
    """Choose the lag of MASE's scale, and the length of the stretches that stand in for too few series."""
    assert dataset.summary.time
    by_split, spec = dataset.summary.time.by_split, dataset.spec

    def steps(*splits: int) -> float:
        low, high = min(by_split[split].low for split in splits), max(by_split[split].high for split in splits)
        return float(np.ptp(cadence.positions(np.array([low, high])))) + 1 if low <= high else 0

    scale_lag = cadence.season if cadence.season and steps(TRAIN, VALIDATION) > cadence.season else 1
    block_steps = None
    if cadence.is_regular and series < ENOUGH_UNITS and (spec.dataset.entity or spec.forecast.origin):
        block_steps = max(int(steps(TEST) * series / _BLOCKS), 1)
    return ForecastPlan(cadence, scale_lag, block_steps)
