"""How far the model is ahead of a baseline or a challenger."""

from dataclasses import dataclass
from math import inf

from audit.checks.baseline.result import Comparison
from audit.core.estimate import Difference
from audit.core.metric import Metric
from audit.stats import ALPHA


@dataclass(frozen=True)
class Lead:
    """How far the model is ahead of another predictor. More is better, whichever way the metric runs."""

    metric: Metric
    level: float  # the other's value
    difference: Difference  # the model's value less the other's
    value: float
    low: float
    high: float

    def is_clear_loss(self, tests: int, limit: float) -> bool:
        """Tell whether the model trails by `limit` and beyond chance, as one of so many tests."""
        significant = self.difference.p * tests < ALPHA
        return significant and self.value < 0 and self.metric.is_material(-self.value, self.level, limit)


def lead_over(other: Comparison, metric: Metric, difference: Difference | None = None) -> Lead | None:
    """Compute the model's lead, if both have a value and the metric has a better direction."""
    difference = difference or other.differences.get(metric.name)
    level = other.metrics[metric.name].value if metric.name in other.metrics else None
    if difference is None or difference.value is None or level is None or not metric.better:
        return None
    low, high = -inf, inf
    if difference.low is not None and difference.high is not None:
        low, high = sorted([metric.better * difference.low, metric.better * difference.high])
    return Lead(metric, level, difference, metric.better * difference.value, low, high)
