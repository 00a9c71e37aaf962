"""One slice's metric beside that of the other slices, as the rules on segments, periods and folds read it."""

from dataclasses import dataclass

from audit.core.metric import Metric
from audit.result.slices import Slice


@dataclass(frozen=True)
class Gap:
    """A slice's value of a metric, and how it differs from the weighted mean of the other slices."""

    part: Slice
    metric: Metric
    own: float
    difference: float  # its own value less the others'
    p: float

    @property
    def others(self) -> float:
        """The other slices' value."""
        return self.own - self.difference

    def describe(self) -> str:
        """Word both values, as in "recall 41.0% against 73.5%"."""
        least, _ = self.metric.bounds
        others = round(max(self.others, least), 12)  # the subtraction may leave a rounding error
        return f"{self.metric.label} {self.metric.show(self.own)} against {self.metric.show(others)}"


def gap_of(part: Slice, metric: Metric) -> Gap | None:
    """Return a slice's gap in a metric, if it was compared with the others on that."""
    difference = part.gaps.get(metric.name)
    if difference is None or difference.value is None:
        return None
    own = part.metrics[metric.name].value
    return None if own is None else Gap(part, metric, own, difference.value, difference.p)
