"""The threshold check's part of the result."""

from typing import Literal

from audit.core.estimate import Confusion, Difference, Estimate, Part, Real


class Curve(Part):
    """Exact figures at rising thresholds, one list for each. Rates are weighted; the four counts are rows."""

    thresholds: list[float]
    tp: list[int]
    fp: list[int]
    fn: list[int]
    tn: list[int]
    precision: list[Real]
    recall: list[Real]
    f1: list[Real]
    flagged: list[Real]
    false_positive_rate: list[Real]
    weighted: dict[str, list[float]] | None = None  # the four counts as shares of all weight
    cost: list[Real] | None = None
    net_benefit: list[Real] | None = None
    net_benefit_all: list[Real] | None = None

    @property
    def steady_precision(self) -> list[float | None]:
        """Over a handful of flagged rows, precision jumps about and says nothing."""
        least = min(20, (self.tp[0] + self.fp[0] + self.fn[0] + self.tn[0]) // 20)
        return [
            each if tp + fp >= least else None for each, tp, fp in zip(self.precision, self.tp, self.fp, strict=True)
        ]


class Move(Part):
    threshold: float
    confusion: Confusion
    metrics: dict[str, Real]


class Cheapest(Part):
    threshold: float
    chosen_on: Literal["validation", "cross-fitting"]
    cost: Estimate
    saving: Difference | None  # against the model's own decisions
    over_trivial: Difference
    band: tuple[float, float]


class CapacityUse(Part):
    share: float
    threshold: Real = None
    metrics: dict[str, Estimate] = {}  # precision, recall and lift when flagging up to the capacity
    per_day: int | None = None
    days: int = 0
    days_over: int = 0
    busiest_day: Real = None
    unhandled: float = 0.0  # the share of all flags that are beyond their own day's capacity


class Operating(Part):
    """What the threshold does, for two classes."""

    moves: list[Move] = []  # lower, as run, higher
    cheapest: Cheapest | None = None
    cost_ratios: tuple[Real, Real] | None = None  # of a miss to a false alarm; null is no upper end
    value_caught: Estimate | None = None
    capacity: CapacityUse | None = None
    feasible: list[tuple[float, float]] | None = None  # ranges of thresholds that meet the requirements


class TradeOff(Part):
    """Accuracy against coverage, or the share within a tolerance."""

    x: list[float]
    model: list[Real]
    trivial: list[Real]
    marks: list[tuple[float, float, float]]  # x, the model's value, and the confidence or trivial value there
