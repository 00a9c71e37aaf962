"""One slice's metric beside that of the other slices, as the rules on segments, periods and folds read it."""

from dataclasses import dataclass
from typing import NamedTuple

from audit.core.metric import Metric
from audit.result.slices import Slice, Slicing
from audit.stats import CRITICAL_Z

NEEDS_SEGMENTS = "List the columns that define groups under dataset.segments."


@dataclass(frozen=True)
class Gap:
    """A slice's value of a metric, and how it differs from the weighted mean of the other slices."""

    part: Slice
    metric: Metric
    own: float
    difference: float  # its own value less the others'
    p: float
    error: float = 0.0  # of the difference

    @property
    def others(self) -> float:
        """The other slices' value."""
        return self.own - self.difference

    def grows_with_level(self, slicing: Slicing, max_relative_gap: float) -> bool:
        """Tell whether an error of amounts is not clearly more than the slice's larger values explain."""
        level, usual = self.part.level, predicted_in_others(slicing, self.part)
        if level is None or level.is_probability or usual <= 0:
            return False
        # The lesser of the two, so that neither predicting too high nor an unforeseen surge excuses the error.
        for_a_row = min(level.predicted, level.observed) * level.exposure / level.weight
        factor = for_a_row / usual
        excess = self.own - self.others * factor
        return factor > 1 and excess <= max(max_relative_gap * self.others * factor, CRITICAL_Z * self.error)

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
    return None if own is None else Gap(part, metric, own, difference.value, difference.p, difference.error or 0.0)


class Totals(NamedTuple):
    """What was predicted and observed in some slices together."""

    predicted: float
    observed: float
    weight: float

    @classmethod
    def of(cls, slices: list[Slice]) -> "Totals":
        levels = [part.level for part in slices if part.level]
        return cls(
            predicted=sum(level.predicted * level.exposure for level in levels),
            observed=sum(level.observed * level.exposure for level in levels),
            weight=sum(level.weight for level in levels),
        )

    def without(self, part: Slice) -> "Totals":
        own = Totals.of([part])
        return Totals(self.predicted - own.predicted, self.observed - own.observed, self.weight - own.weight)


def predicted_in_others(slicing: Slicing, part: Slice) -> float:
    """Compute the mean prediction for a row in a slicing's other slices; 0 if they have none."""
    others = Totals.of(slicing.slices).without(part)
    return others.predicted / others.weight if others.weight else 0.0


def subject_of(slicing: Slicing, part: Slice) -> str:
    """Name a group as the subject of a finding."""
    return f"{slicing.name}={part.name}"
