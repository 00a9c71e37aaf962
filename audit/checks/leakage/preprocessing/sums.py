"""What is summed of a feature, on all rows and on those that a model learns from."""

from dataclasses import dataclass

import numpy as np

from audit.dataset.data import EvaluationData
from audit.dataset.splits import NONE, TEST
from audit.stats.arrays import Array, sum_by
from audit.stats.tally import Span
from audit.utils.threads import thread_map

_FEW_PROBES = 8


@dataclass(frozen=True, eq=False)
class ValueCounts:
    """The rows with a value, and those below and at each of some probe values."""

    rows: int
    below: Array
    equal: Array

    @classmethod
    def of(cls, values: Array, probes: Array) -> "ValueCounts":
        """Count among values that are all finite. The probes must ascend."""
        if len(probes) <= _FEW_PROBES:
            below = np.array([np.count_nonzero(values < probe) for probe in probes])
            return cls(len(values), below, np.array([np.count_nonzero(values == probe) for probe in probes]))
        places = np.searchsorted(probes, values)
        equal = sum_by(places[probes.take(places, mode="clip") == values], (len(probes),))
        return cls(len(values), np.cumsum(sum_by(places, (len(probes) + 1,)))[:-1] - equal, equal)

    @property
    def above(self) -> Array:
        return np.asarray(self.rows - self.below - self.equal)


@dataclass(frozen=True, eq=False)
class Glance:
    """The few sums that are cheap enough to take of every feature."""

    total: float
    counts: ValueCounts
    span: Span

    @property
    def mean(self) -> float:
        return self.total / max(self.counts.rows, 1)


@dataclass(frozen=True, eq=False)
class Summary:
    powers: Array  # the sums of the values, their squares and their cubes
    counts: ValueCounts
    span: Span

    @classmethod
    def of(cls, values: Array, probes: Array) -> "Summary":
        values, squares = values.astype(float), np.square(values, dtype=float)
        powers = np.array([values.sum(), squares.sum(), squares @ values])
        return cls(powers, ValueCounts.of(values, probes), Span.of(values))

    @property
    def mean(self) -> float:
        return float(self.powers[0] / self.counts.rows)

    @property
    def std(self) -> float:
        return float(np.sqrt(max(self.powers[1] / self.counts.rows - self.mean**2, 0)))

    @property
    def skewness(self) -> float:
        return float((self.powers[2] / self.counts.rows - 3 * self.mean * self.std**2 - self.mean**3) / self.std**3)


@dataclass(frozen=True, eq=False)
class Sides:
    everything: Summary
    training: Summary


def _finite(values: Array) -> Array:
    is_finite = np.isfinite(values)
    return values if is_finite.all() else values[is_finite]


def glance(data: EvaluationData, probes: dict[str, Array]) -> dict[str, Glance]:
    """Sum each named feature of a partition."""

    def of(name: str) -> Glance:
        values = _finite(np.asarray(data.features[name]))
        span = Span(float(values.min()), float(values.max())) if len(values) else Span()
        return Glance(float(values.sum(dtype=float)), ValueCounts.of(values, probes[name].astype(values.dtype)), span)

    return dict(zip(probes, thread_map(of, probes, len(data)), strict=True))


def is_training(data: EvaluationData, first_fold: str | None) -> Array:
    """Mark the training and validation rows; under folds, those that the model of the first fold learns from."""
    if data.fold is not None:
        return np.asarray(data.fold != first_fold)
    return np.asarray((data.split != TEST) & (data.split != NONE))


@np.errstate(all="ignore")
def summarise(data: EvaluationData, probes: dict[str, Array], first_fold: str | None) -> dict[str, Sides]:
    """Summarise each named feature of a partition, on all its rows and on the training ones."""
    training, columns = is_training(data, first_fold), {name: np.asarray(data.features[name]) for name in probes}
    return {
        name: Sides(Summary.of(_finite(values), probes[name]), Summary.of(_finite(values[training]), probes[name]))
        for name, values in columns.items()
    }


def cross_products(data: EvaluationData, names: list[str]) -> Array:
    """Sum the product of each pair of features."""
    columns = np.nan_to_num([np.asarray(data.features[name], float) for name in names], posinf=0)
    return np.asarray(columns @ columns.T)
