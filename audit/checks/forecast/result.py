"""The part of the result that only a forecast has."""

from audit.checks.baseline.result import Comparison
from audit.core.estimate import Part


class Horizon(Part):
    name: str  # such as "3 days"
    rows: int
    rule: Comparison  # the naive rule that does best at this horizon


class Forecast(Part):
    step: str | None  # such as "1 day"; none where the rows are not evenly spaced
    season: int | None  # in steps
    scale_lag: int  # the steps of the naive error by which MASE is scaled
    block: str | None = None  # the length of the stretches that intervals resample, where the series are few
    metric: str | None = None  # on which the model is compared with the naive rules
    best_rule: str | None = None
    series: int = 0  # in which that rule has a value
    series_won: int = 0  # in which the model has the lower error
    horizons: list[Horizon] = []
