"""A slice of the rows, such as a segment or a period, with the outcome and the model's metrics in it."""

from audit.core.estimate import Confusion, Difference, Estimate, Part, Real

RARE_VALUES = "(rare values, pooled)"


class Slice(Part):
    name: str
    rows: int  # evaluated rows; in `splits` and `timeline`, training and validation rows too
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

    @property
    def is_pool(self) -> bool:
        """Whether it stands for all of a segment's values that have under 10 rows, and not for one group."""
        return self.name == RARE_VALUES


class Shift(Part):
    """The largest difference in outcomes between one slice and the others."""

    slice: str
    outcome: str
    share: float
    rest: float
    odds_ratio: float  # 1 or more
    p: float  # corrected for the scan


class Slicing(Part):
    """The splits, periods or folds, or the groups of one segment. A slice of under 10 rows has no figures."""

    name: str
    slices: list[Slice]
    shift: Shift | None = None
