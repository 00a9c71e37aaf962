"""A slice of the rows, such as a segment or a period, with the outcome and the model's metrics in it."""

from audit.core.estimate import Confusion, Difference, Estimate, Part, Real

RARE_VALUES = "(rare values, pooled)"


class Level(Part):
    """What was predicted beside what was observed: for each row, or for each unit of exposure where there is one."""

    predicted: float
    observed: float
    ratio: Estimate  # observed over predicted
    p: float  # two-sided, of the test that the ratio is 1
    jeffreys_p: Real = None  # for probabilities: one-sided, and small where they are too low
    weight: float  # of the rows
    exposure: float  # the same as their weight, where none is declared
    lift: Real = None  # of a grade: what was observed in it, over that in all grades

    @property
    def is_probability(self) -> bool:
        """Whether these are shares of a class, and not amounts."""
        return self.jeffreys_p is not None


class Impact(Part):
    """A protected group's decisions, each as a multiple of the reference group's share."""

    selection_ratio: Estimate  # of the share predicted positive
    negative_ratio: Estimate  # of the share predicted negative
    adverse_impact_ratio: Estimate  # whichever of the two is of the favourable decision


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
    level: Level | None = None
    mean_output: Real = None  # the mean score or predicted value, where the slice is a grade
    is_flat: bool = False  # whether all its rows have one score or predicted value
    impact: Impact | None = None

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
    reference: str | None = None  # of a protected column: the group with which the others are compared
