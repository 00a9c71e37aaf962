"""The calibration check's part of the result."""

from audit.core.estimate import Difference, Estimate, Part, Real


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
