"""One slice's metric beside that of the other slices, as the rules on segments, periods and folds read it."""

from dataclasses import dataclass

from audit.core.metric import Metric
from audit.result.slices import Slice, Slicing

NEEDS_SEGMENTS = "List the columns that define groups under dataset.segments."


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

    def grows_with_level(self, slicing: Slicing, max_relative_gap: float) -> bool:
        """Tell whether an error of amounts is no more than the slice's larger predictions explain."""
        others = [part.level for part in slicing.slices if part is not self.part and part.level]
        level = self.part.level
        if level is None or level.jeffreys_p is not None or not others:
            return False
        usual = sum(each.predicted * each.exposure for each in others) / sum(each.exposure for each in others)
        # The lesser of the two, so that neither predicting too high nor an unforeseen surge excuses the error.
        own = min(level.predicted, level.observed)
        return usual > 0 and self.own <= (1 + max_relative_gap) * self.others * own / usual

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


def subject_of(slicing: Slicing, part: Slice) -> str:
    """Name a group as the subject of a finding."""
    return f"{slicing.name}={part.name}"
