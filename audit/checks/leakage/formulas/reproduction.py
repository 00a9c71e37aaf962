"""Whether a formula's values are a feature's, up to a scale, an offset and the precision that the file kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array

_FLOAT32 = 2.4e-7  # the relative error of a few operations in single precision
_SIX_DIGITS = 5e-6
_MOST_DECIMALS = 9
_MOST_ROUNDING = 0.1  # as a share of the feature's standard deviation; beyond it, anything would match
_APART = 4  # margins by which two formulas must differ, so that no value matches both


def rounding_unit(values: Array) -> float:
    """Find the last decimal place that the values use, such as 0.01; or 0 if they were not rounded."""
    values, powers = values[np.isfinite(values)], 10.0 ** np.arange(_MOST_DECIMALS + 1)

    def are_whole(scaled: Array) -> Array:
        return np.asarray(
            (np.abs(scaled - np.round(scaled)) <= np.minimum(_FLOAT32 / 2 * np.abs(scaled), 0.01)).all(-1)
        )

    possible = powers[are_whole(np.outer(powers, values[:: len(values) // 20 + 1]))]  # a few values rule most out
    return float(1 / next((power for power in possible if are_whole(power * values.astype(float))), np.inf))


@dataclass(frozen=True)
class Precision:
    """How far some values may be from their true ones: in single precision, and if they were rounded too."""

    exact: float = 0.0
    rounded: float = 0.0

    @classmethod
    def of(cls, values: Array, whole_is_exact: bool = True) -> Self:
        """Estimate it from the size of the values and their last decimal place."""
        sizes = np.abs(values[np.isfinite(values)])
        size = float(np.partition(sizes, len(sizes) * 9 // 10)[len(sizes) * 9 // 10]) if len(sizes) else 0.0
        unit = rounding_unit(values)
        if unit == 1 and whole_is_exact:
            return cls(_FLOAT32 * size, _FLOAT32 * size)
        return cls(_FLOAT32 * size, _SIX_DIGITS * size + 0.6 * unit)

    def times(self, factor: float) -> Self:
        return type(self)(self.exact * factor, self.rounded * factor)


@dataclass(frozen=True)
class Line:
    """Takes a formula's values to the feature's."""

    tolerance: float
    scale: float = 1.0
    offset: float = 0.0

    @property
    def is_identity(self) -> bool:
        return self.scale == 1 and self.offset == 0

    def margin(self, values: Array) -> Array:
        """Compute how far the feature may lie from each of a formula's values."""
        return np.asarray(self.tolerance + _FLOAT32 * np.abs(self.scale * values + self.offset))

    def reproduces(self, values: Array, feature: Array) -> Array:
        """Mark the rows on which the formula's values are the feature's."""
        return np.asarray(np.abs(self.scale * values + self.offset - feature) <= self.margin(values))

    def tells_apart(self, values: Array, others: Array) -> Array:
        """Mark the rows on which two formulas differ so much that the feature cannot match both."""
        return np.asarray(np.abs(self.scale * (values - others)) > _APART * self.margin(values))


class LineFitter:
    """Fits lines to one feature."""

    def __init__(self, feature: Array) -> None:
        self.feature, self.present = feature, np.isfinite(feature)
        self.precision = Precision.of(feature, whole_is_exact=False)
        self.spread = float(feature[self.present].std()) if self.present.any() else 0.0

    def fit(self, values: Array, inputs: Precision, rows: Array | None = None) -> Line | None:
        """Find the plainest line that reproduces the feature on most of the marked `rows`, if any does.

        `inputs` is the error that the formula's values inherit from what they are computed from.
        """
        usable = self.present & np.isfinite(values) & (True if rows is None else rows)
        values, feature = values[usable], self.feature[usable]
        if len(values) < 2 or not np.ptp(feature) > 0:
            return None
        best, most = None, len(values) / 2
        for scale, offset in _scales_and_offsets(values, feature):
            for line in self.lines(inputs, scale, offset):
                matches = int(line.reproduces(values, feature).sum())
                if matches > most:
                    best, most = line, matches
                if most == len(values):
                    return best
        return best

    def lines(self, inputs: Precision, scale: float = 1.0, offset: float = 0.0) -> list[Line]:
        """List a line with the tolerance of exact values, and those of rounded ones, unless they are too coarse."""
        exact = self.precision.exact + abs(scale) * inputs.exact + 1e-9 * self.spread
        own_rounding = exact + self.precision.rounded
        all_rounding = own_rounding + abs(scale) * inputs.rounded
        tolerances = [each for each in (exact, own_rounding, all_rounding) if each <= _MOST_ROUNDING * self.spread]
        return [Line(float(tolerance), scale, offset) for tolerance in tolerances]


def _scales_and_offsets(x: Array, y: Array) -> Iterator[tuple[float, float]]:
    """Yield the identity, and then a line that a few stray rows do not move. In it, each distinct x counts once."""
    yield 1.0, 0.0
    if not 0 < np.ptp(x) < np.inf:
        return
    levels = np.round(x / np.ptp(x), 9)
    order = np.lexsort((y, levels))
    starts = np.flatnonzero(np.r_[True, np.diff(levels[order]) > 0])
    middles = order[(starts + np.r_[starts[1:], len(x)]) // 2]
    x, y, half = x[middles], y[middles], max(len(middles) // 2, 1)
    if len(x) < 2:
        return
    residuals = y - np.median((y[half:] - y[:-half]) / (x[half:] - x[:-half])) * x
    distances = np.abs(residuals - np.median(residuals))
    near = distances <= 4 * np.median(distances) + 1e-9 * np.ptp(y)
    x, y = x[near], y[near]
    scale = float((x - x.mean()) @ (y - y.mean()) / ((x - x.mean()) @ (x - x.mean())))
    if np.isfinite(scale) and scale:
        yield scale, float(y.mean() - scale * x.mean())


@dataclass(frozen=True)
class Agreement:
    """Counts of the rows on which a formula is judged, and of those among them that tell it from its honest twin."""

    rows: int
    reproduced: int
    telling: int
    telling_reproduced: int

    @classmethod
    def of(cls, judged: Array, reproduced: Array, telling: Array) -> Self:
        masks = judged, judged & reproduced, judged & telling, judged & telling & reproduced
        return cls(*(int(np.count_nonzero(mask)) for mask in masks))

    def holds(self, share: float, least: int = NAMED_ROWS) -> bool:
        """Tell whether the formula reproduces this share of both kinds of row, and at `least` so many telling ones."""
        return self.reproduced >= share * self.rows and self.telling_reproduced >= max(share * self.telling, least)
