"""The calibration check's part of the result."""

from audit.core.estimate import Difference, Estimate, Part, Real
from audit.result.slices import Slice


class Calibration(Part):
    predicted: list[float]
    observed: list[float]
    mean_predicted: float
    mean_observed: float
    level: Difference  # observed over expected; for regression, the bias in standard deviations
    slope: Difference  # p tests it against 1
    intercept: Difference | None = None  # of the log odds, with the slope held at 1
    ratio: Difference | None = None  # observed over expected, for a target that is never negative
    shape: float = 0.0  # the gaps of all groups together, as a share of the rarer outcome
    shape_p: float = 1.0
    odds_factor: Estimate | None = None  # by which the scores overstate the odds
    brier_parts: dict[str, float] = {}
    biases: list[Estimate] = []  # by decile of the prediction


class Reversal(Part):
    """Two grades whose observed outcomes run against their predictions."""

    safer: str  # as predicted
    riskier: str
    safer_observed: float
    riskier_observed: float
    p: float  # corrected for the pairs compared


class Grades(Part):
    """The model's grades or, where it has none, the deciles of its predictions."""

    column: str | None  # None for deciles
    slices: list[Slice]  # by rising prediction; those of under 10 rows come last
    reversals: list[Reversal] = []  # the surest first
    herfindahl: float  # the sum of the squares of their shares of the rows

    def called(self, part: Slice) -> str:
        """Name one of them within a sentence."""
        return f"grade “{part.name}”" if self.column else part.name


class ClassWeighting(Part):
    weights: list[float]
    weighted_log_loss: Real = None
    equivalent_threshold: Real = None
