"""How a model performs: overall, against its rivals, in slices, and as a decision."""

from itertools import pairwise
from typing import Literal

from audit.result.base import Confusion, Count, Difference, Estimate, Part, Real

ThresholdSource = Literal["declared", "capacity", "costs", "default"]


class Threshold(Part):
    value: float
    source: ThresholdSource
    direction: Literal["higher", "lower"] = "higher"
    tie_share: float = 1.0  # of the rows at the threshold, the share that a capacity has room for
    fitted: bool = False  # chosen on the evaluated rows' own outcomes


class Rival(Part):
    """A trivial rule, a simple model or a challenger. Differences are the model's value less the rival's."""

    name: str
    kind: Literal["trivial", "simple", "challenger"]
    metrics: dict[str, Estimate]
    differences: dict[str, Difference] = {}
    threshold: Threshold | None = None
    unfair: list[str] = []  # why a challenger's figures may flatter it


class Slice(Part):
    name: str
    rows: int
    classes: list[int] = []  # rows in each class
    weights: list[float] = []  # of each of two classes, as the metrics count them
    outcome: Estimate  # the share of the class in focus, or the mean of the target
    metrics: dict[str, Estimate] = {}
    confusion: Confusion | None = None
    gaps: dict[str, Difference] = {}  # less the other slices
    gain: Difference | None = None  # over its own best trivial rule; more is better
    gain_metric: str | None = None
    trivial: Real = None
    best_threshold: Real = None


class Shift(Part):
    """The largest difference in outcomes between one slice and the others."""

    slice: str
    outcome: str
    share: float
    rest: float
    odds_ratio: float  # 1 or more
    p: float  # corrected for the scan


class Slicing(Part):
    name: str
    slices: list[Slice]
    shift: Shift | None = None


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


class Calibration(Part):
    predicted: list[float]
    observed: list[float]
    mean_predicted: float
    mean_observed: float
    level: Difference  # observed over expected; for regression, the bias in standard deviations
    slope: Difference  # p tests it against 1
    shape: float = 0.0  # the gaps of all groups together, as a share of the rarer outcome
    shape_p: float = 1.0
    odds_factor: Estimate | None = None  # by which the scores overstate the odds
    brier_parts: dict[str, float] = {}
    biases: list[Estimate] = []  # by decile of the prediction


class ClassWeighting(Part):
    weights: list[float]
    weighted_log_loss: Real = None
    equivalent_threshold: Real = None


class ClassDetail(Part):
    name: str
    rows: int
    predicted: Count
    metrics: dict[str, Estimate]


class TradeOff(Part):
    """Accuracy against coverage, or the share within a tolerance."""

    x: list[float]
    model: list[Real]
    trivial: list[Real]
    marks: list[tuple[float, float, float]]  # x, the model's value, and the confidence or trivial value there


class TargetShape(Part):
    mean: float
    median: float
    skew: Real
    zeros: float
    tail_share: Real  # of the squared spread, held by the 1% of rows furthest from the mean
    edges: list[float]
    shares: list[float]

    @property
    def middles(self) -> list[float]:
        return [(low + high) / 2 for low, high in pairwise(self.edges)]


class Errors(Part):
    top_squared_share: Real  # held by the worst 1% of rows
    top_absolute_share: Real
    small_target_share: Real  # of the percentage error, held by the 5% of rows nearest zero
    density: list[list[int]]  # rows by bin of the actual, then of the predicted, on the target's edges
