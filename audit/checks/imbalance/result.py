"""The imbalance check's part of the result."""

from itertools import pairwise

from audit.core.estimate import Part, Real


class TargetShape(Part):
    mean: float
    median: float
    skew: Real
    zeros: float
    tail_share: Real  # of the squared spread, held by the 1% of rows furthest from the mean
    edges: list[float]
    shares: list[float]
    suited_metric: str = "rmse"
    suited_because: str = ""  # a clause

    @property
    def is_mostly_zero(self) -> bool:
        return self.zeros > 0.5

    @property
    def middles(self) -> list[float]:
        return [(low + high) / 2 for low, high in pairwise(self.edges)]
