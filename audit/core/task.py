"""What the evidence steps ask of a task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from audit.core.metric import Metric
from audit.core.metrics import METRICS
from audit.core.status import TaskName
from audit.core.threshold import Threshold
from audit.spec.decision import Decision
from audit.spec.models import Model
from audit.stats.arrays import Array, Sums
from audit.stats.tally import Tally

Rows = dict[str, Array]
Tallies = dict[str, Tally]
Pairs = dict[str, Sums]  # by challenger
MAIN = "0"


@dataclass(frozen=True)
class Predictor:
    """A model, challenger or helper. Its columns are `output:KEY:K` and `decision:KEY`."""

    key: str
    name: str
    scored: bool = False
    probability: bool = False
    decided: bool = False
    sign: int = 1  # -1 where a low score is positive; outputs are stored times this
    threshold: Threshold | None = None
    cut: float | None = None  # the threshold on the stored outputs: flagged from here up
    constant: float | None = None
    brief: bool = False  # whether its sums may be; see `Groups`
    edges: dict[str, Array] = field(default_factory=dict)  # bins for the bootstrap, by tally
    grid: Array | None = None  # on a cluster, where a tally grows too long

    @property
    def is_declared(self) -> bool:
        """The spec's models are keyed by their place in it."""
        return self.key.isdigit()


@dataclass(frozen=True)
class Groups:
    """Each row's group. Slices and helpers take brief sums, which leave out calibration and fine bins."""

    codes: Array
    count: int
    brief: bool = False


@dataclass(frozen=True)
class Task(ABC):
    classes: list[str]
    decision: Decision

    name: ClassVar[TaskName]
    has_classes: ClassVar[bool]
    has_positive_class: ClassVar[bool] = False  # and so a threshold, and four confusion counts
    check_titles: ClassVar[dict[str, str]] = {}  # of the checks that go by another name in this task
    slice_metrics: ClassVar[tuple[str, ...]]  # computed in every segment, period and fold
    gap_metrics: ClassVar[tuple[str, ...]]  # compared between segments
    skill_metrics: ClassVar[tuple[str, ...]]  # in order of preference; what simple models and periods are compared on
    trend_metrics: ClassVar[tuple[str, ...]]  # followed from one audit to the next
    headline_metrics: ClassVar[tuple[str, ...]]  # on page one
    scoreboard_metrics: ClassVar[tuple[str, ...]]  # drawn beside their best trivial baselines
    segment_columns: ClassVar[tuple[str, ...]]  # in a report's table of segments
    period_columns: ClassVar[tuple[str, ...]]  # in its table of periods or folds

    @property
    def metrics(self) -> list[Metric]:
        return [metric for metric in METRICS.values() if self.name in metric.tasks]

    def row_cost(self, rows: Rows, key: str) -> Array:
        if f"cost:{key}" in rows:
            return np.nan_to_num(rows[f"cost:{key}"])  # empty only where it cannot arise
        return np.asarray(float(self.decision.costs.get(key, 0)))

    def derive(self, rows: Rows, predictor: Predictor) -> Rows:
        """Columns that several sums share."""
        return {}

    def sort_key(self, rows: Rows, model: Predictor) -> Array | None:
        """What to sort the rows by once, so that every slice's tally is sorted too."""
        return None

    def operated_as(self, model: Predictor) -> Self:
        """The task, once the model's operating point is settled."""
        return self

    def paired(self, rows: Rows, model: Predictor, others: list[Predictor], exact: dict[str, Tallies]) -> Pairs:
        """Sums for the textbook tests of two models on the same rows."""
        return {}

    def extra_predictors(self, tallies: Tallies, model: Predictor) -> list[tuple[Predictor, Tallies]]:
        """Those that can be stated only once the model's tallies are known."""
        return []

    @abstractmethod
    def tallies(self, rows: Rows, predictor: Predictor, *, brief: bool = False) -> Tallies:
        """Exact tallies, for the figures that depend on order. The chief one is `score`."""

    @abstractmethod
    def settle(self, predictor: Predictor, model: Model | None, tallies: Tallies, validation: Tallies) -> Predictor:
        """Fixes the operating point and the bootstrap's bins."""

    @abstractmethod
    def sums(self, rows: Rows, predictor: Predictor, groups: Groups) -> Sums:
        """Additive sums with a leading axis of groups. `rows` counts without weights."""

    @abstractmethod
    def tables(self, rows: Rows, model: Predictor, unlabelled: Rows) -> Sums:
        """Counts that are shown as they are, with no interval."""

    @abstractmethod
    def view(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        """What the metrics read. Exact tallies, where given, take the place of bins."""

    @abstractmethod
    def trivial(self, view: Sums) -> dict[str, Sums]:
        """The view that each trivial rule would have on the same rows."""

    @abstractmethod
    def class_rows(self, sums: Sums) -> Array:
        """Rows by class; regression has one."""

    @abstractmethod
    def lacks(self, predictor: Predictor, need: str) -> str:
        """Why a predictor's view has no such sum."""


def shares_of(bins: int) -> Array:
    return np.arange(1, bins) / bins
