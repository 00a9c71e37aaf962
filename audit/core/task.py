"""What a task is: all that differs between binary, multiclass and regression audits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from audit.core.baseline import Baseline
from audit.core.metric import Metric
from audit.core.metric_function import MetricFunction
from audit.core.metrics import METRICS
from audit.core.predictor import Prediction, Predictor, ScoredRows
from audit.core.status import TaskName
from audit.stats.arrays import Array, Sums
from audit.stats.tally import Tally

if TYPE_CHECKING:
    from audit.spec.decision import Decision
    from audit.spec.models import Model, Spec

_OWN_GROUP_VALUES = 25  # as many as a long scale of grades has
_DECILE_ROWS = 20


@dataclass(frozen=True, eq=False)
class Tallies:
    """A predictor's exact tallies, for the figures that depend on order. Each task fills those that it needs."""

    score: Tally | None = None  # of the score, the confidence in the class chosen, or the size of the error
    predicted: Tally | None = None  # regression: of the predicted values, as rates where there is an exposure
    target: Tally | None = None  # regression: of the actual values
    by_class: dict[int, Tally] = field(default_factory=dict)  # multiclass: of each class's score

    @property
    def all(self) -> list[Tally]:
        return [tally for tally in (self.score, self.predicted, self.target, *self.by_class.values()) if tally]

    @property
    def output(self) -> Tally | None:
        """The tally of what the predictor puts out, which can be compared without the labels."""
        return self.predicted or self.score


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group, for `Task.sums`. Coarse sums leave out calibration and use fewer bins."""

    codes: Array
    count: int
    coarse: bool = False


@dataclass(frozen=True, eq=False)
class PairedSums:
    """Sums for the textbook tests of two models on the same rows."""

    discordant: Array  # McNemar: the rows that only the second, and only the first, gets right
    placement_gaps: Array | None = None  # DeLong: the squared gaps between their placements, by class


@dataclass(frozen=True, eq=False)
class TaskSetup:
    """What a task needs to know of one audit."""

    decision: "Decision"
    extra_metrics: list[Metric]
    classes: list[str]
    class_codes: Callable[[Collection[str], str], list[int]] | None  # of the classes that a key of the spec names
    sample_y: Array
    evaluated_rows: int
    days: int  # with evaluated rows, where the capacity is per day
    lowest_target: float = 0.0  # of a numeric one
    flat_rate: float | None = None  # the target for each unit of exposure, where one is declared


@dataclass(frozen=True)
class Task(ABC):
    """The class says which metrics suit the task. An instance scores predictors for one audit."""

    classes: list[str]
    decision: "Decision"
    extra_metrics: list[Metric]

    name: ClassVar[TaskName]
    has_classes: ClassVar[bool]
    has_positive_class: ClassVar[bool] = False  # and so a threshold, and four confusion counts
    check_titles: ClassVar[dict[str, str]] = {}  # of the checks that go by another name in this task
    default_metrics: ClassVar[tuple[str, str]]  # the primary metric where none is named: with scores, and without
    worth_metric: ClassVar[str]  # on which scorecards with and without the leaks are compared
    slice_metrics: ClassVar[tuple[str, ...]]  # computed in every segment, period and fold
    gap_metrics: ClassVar[tuple[str, ...]]  # compared between segments
    skill_metrics: ClassVar[tuple[str, ...]]  # in order of preference; what simple models and periods are compared on
    trend_metrics: ClassVar[tuple[str, ...]]  # followed from one audit to the next
    headline_metrics: ClassVar[tuple[str, ...]]  # on page one
    scoreboard_metrics: ClassVar[tuple[str, ...]]  # drawn beside their best trivial baselines
    segment_columns: ClassVar[tuple[str, ...]]  # in a report's table of segments
    period_columns: ClassVar[tuple[str, ...]]  # in its table of periods or folds

    @classmethod
    @abstractmethod
    def build(cls, setup: TaskSetup) -> Self:
        """Make the task for one audit."""

    @classmethod
    @abstractmethod
    def unsupported_keys(cls, spec: "Spec") -> list[str]:
        """List the keys that the spec sets and this task would ignore."""

    @classmethod
    @abstractmethod
    def check_costs(cls, decision: "Decision") -> None:
        """Refuse `decision.costs` unless it has this task's form."""

    @classmethod
    def usual_outcome(cls, class_rows: Array) -> float:
        """Return what the last outcome of an entity that has none is taken to be."""
        return float(class_rows.argmax())

    @classmethod
    def suited_metrics(cls, spec: "Spec", lowest_target: float) -> list[str]:
        """Name the metrics that an audit gets without asking, because they suit its target."""
        return []

    @property
    def capacity(self) -> float | None:
        """The share of the evaluated rows that can be acted on, where that is limited."""
        return None

    @property
    def metrics(self) -> list[Metric]:
        """Every metric of this audit."""
        return [*(metric for metric in METRICS.values() if self.name in metric.tasks), *self.extra_metrics]

    @property
    def named_metrics(self) -> list[Metric]:
        """The extra metrics that the user asked for, which are followed in every slice."""
        return [metric for metric in self.extra_metrics if not metric.automatic]

    @cached_property
    def row_losses(self) -> dict[str, MetricFunction]:
        """The losses per row among the metrics, by the name of the sum that each needs."""
        return {metric.needs: metric.row_loss for metric in self.metrics if metric.row_loss}

    def row_cost(self, rows: ScoredRows, outcome: str) -> Array:
        """Return the cost of an outcome: one number, or one for each row."""
        if outcome in rows.costs:
            return np.nan_to_num(rows.costs[outcome])  # empty only where it cannot arise
        return np.asarray(self.decision.costs.get(outcome, 0), float)

    def complete(self, rows: ScoredRows) -> Prediction:
        """Add to the rows' prediction whatever several sums share."""
        return rows.prediction

    def sort_key(self, prediction: Prediction) -> Array | None:
        """Return what to sort the rows by once, so that every slice's tally is sorted too."""
        return None

    @abstractmethod
    def tallies(self, rows: ScoredRows, predictor: Predictor, *, coarse: bool = False) -> Tallies:
        """Tally a predictor's rows exactly. With `coarse`, only as far as a slice needs."""

    @abstractmethod
    def settle(self, predictor: Predictor, model: "Model | None", tallies: Tallies, validation: Tallies) -> Predictor:
        """Fix a predictor's operating point and the bootstrap's bins, once its tallies are known."""

    def row_baselines(self) -> list[Baseline]:
        """List the trivial baselines whose tallies take a pass over the rows."""
        return []

    def operated_as(self, model: Predictor) -> Self:
        """Return the task, once the model's operating point is settled."""
        return self

    def at_capacity(self, model: Predictor, tallies: Tallies) -> Predictor | None:
        """Return the model as it would be if it flagged exactly up to a declared capacity."""
        return None

    @abstractmethod
    def baselines(self, tallies: Tallies) -> list[Baseline]:
        """List the trivial baselines, given the model's tallies."""

    def constant_tallies(self, baseline: Predictor, model_tallies: Tallies) -> Tallies:
        """Tally a constant baseline from the model's tallies, which saves a pass over the rows."""
        return Tallies()

    @abstractmethod
    def sums(self, rows: ScoredRows, predictor: Predictor, groups: Groups) -> Sums:
        """Sum what the metrics need, with a leading axis of groups. The sum `rows` counts without weights."""

    @abstractmethod
    def metric_inputs(self, sums: Sums, predictor: Predictor, tallies: Tallies | None = None) -> Sums:
        """Turn sums into those that the metrics read. Exact tallies, where given, take the place of bins."""

    @abstractmethod
    def class_rows(self, sums: Sums) -> Array:
        """Count the rows of each class; regression has one."""

    @abstractmethod
    def why_undefined(self, predictor: Predictor, metric: Metric) -> str:
        """Say why a predictor lacks the sum that a metric needs."""

    def flags(self, rows: ScoredRows, predictor: Predictor) -> Array | None:
        """Return how far each row is flagged as positive, where there is a positive class."""
        return None

    def disagreements(self, predictor: Predictor, scores: Tally) -> int | None:
        """Count the rows whose hard decision is not what their scores give."""
        return None

    def best_threshold(self, predictor: Predictor, tallies: Tallies) -> float | None:
        """Find the threshold that does best on the tallied rows themselves. It shows movement, and is not advice."""
        return None

    def matrix(self, rows: ScoredRows, model: Predictor) -> Array | None:
        """Count the rows by actual and predicted class, or range of values, where four counts do not say it all."""
        return None

    def paired(
        self, rows: tuple[ScoredRows, ScoredRows], pair: tuple[Predictor, Predictor], tallies: tuple[Tallies, Tallies]
    ) -> PairedSums | None:
        """Sum what the textbook tests of two models need, where there are such tests."""
        return None


def inner_quantiles(bins: int) -> Array:
    """Return the shares that cut a distribution into equal bins."""
    return np.arange(1, bins) / bins


def decile_edges(outputs: Tally, rows: float) -> Array:
    """Cut a model's outputs into ten groups, or fewer for few rows. Ties stay together, and a few values stay apart."""
    if len(outputs.keys) <= min(_OWN_GROUP_VALUES, rows // _DECILE_ROWS):
        return outputs.keys[1:]
    groups = int(np.clip(rows // _DECILE_ROWS, 1, 10))
    tops = np.unique(outputs.quantiles(inner_quantiles(groups) - 1e-12))
    return np.asarray(outputs.keys[np.searchsorted(outputs.keys, tops[tops < outputs.keys[-1]], "right")])
