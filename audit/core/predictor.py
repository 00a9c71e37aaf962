"""A model or a baseline that predicts each row, and the rows on which it is scored."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from audit.core.columns import Columns
from audit.core.threshold import Threshold
from audit.stats.arrays import Array


class PredictorKey(NamedTuple):
    role: Literal["model", "baseline", "capacity"]  # the last is the model when it flags up to the capacity
    id: int | str  # a model's place in the spec, or a baseline's name


MODEL = PredictorKey("model", 0)
AT_CAPACITY = PredictorKey("capacity", 0)


@dataclass(frozen=True, eq=False)
class Predictor:
    """What kind of predictions a model, challenger or baseline makes, and where it is operated."""

    key: PredictorKey
    name: str
    scored: bool = False  # it gives scores or values
    probability: bool = False  # and those are probabilities
    decided: bool = False  # it gives hard decisions
    sign: int = 1  # -1 where a low score is positive; scores are stored times this
    threshold: Threshold | None = None
    cut: float | None = None  # the threshold on the stored scores: rows from here up are flagged
    constant: float | None = None  # the value that it predicts for every row
    per_exposure: bool = False  # and that value is a rate, which each row's exposure multiplies
    trivial: bool = False  # a trivial baseline, which is compared with the model on every metric
    coarse: bool = False  # whether coarse sums are enough for it; see `Groups`
    edges: dict[str, Array] = field(default_factory=dict)  # the bootstrap's bins, by the name of their tally
    class_edges: list[Array] = field(default_factory=list)  # and of each class's score
    grid: Array | None = None  # on a cluster, the points to which a tally is rounded if it grows too long

    @property
    def is_declared(self) -> bool:
        """Whether it is one of the spec's models."""
        return self.key.role == "model"

    @property
    def decides(self) -> bool:
        """Whether a binary predictor has decisions, as given or from a threshold."""
        return self.decided or self.cut is not None


@dataclass(frozen=True, eq=False)
class ClassScoreSummary(Columns):
    """What several sums need of each row's class scores."""

    confidence: Array  # the score of the class chosen
    of_actual: Array  # the score of the actual class
    brier: Array
    overruled: Array  # whether the decision is not the class that scores highest


@dataclass(frozen=True, eq=False)
class Prediction(Columns):
    """One predictor's answer for each row."""

    outputs: list[Array] = field(default_factory=list)  # the score or value, or a score for each class
    decision: Array | None = None  # class codes; negative where there is none
    summary: ClassScoreSummary | None = None

    @property
    def score(self) -> Array:
        """The only output: a binary score, or a predicted value."""
        (score,) = self.outputs
        return score


@dataclass(frozen=True, eq=False)
class SeriesWeights(Columns):
    """What makes MASE a ratio of two weighted sums. Both are 0 in a series that has no scale."""

    share: Array  # 1 over the weight of the series' evaluated rows
    per_error: Array  # that share, over the series' scale


@dataclass(frozen=True, eq=False)
class ScoredRows(Columns):
    """All that a task reads to score one predictor. A high score is positive, and class scores are in class order."""

    y: Array
    weight: Array | None
    bucket: Array  # the unit that the bootstrap resamples
    costs: dict[str, Array]  # those of `decision.costs` that are columns
    prediction: Prediction
    exposure: Array | None = None
    series: SeriesWeights | None = None

    @property
    def level(self) -> Array:
        """What the rows are ranked by: the score or the predicted value, as a rate where there is an exposure."""
        return self.prediction.score if self.exposure is None else self.prediction.score / self.exposure
