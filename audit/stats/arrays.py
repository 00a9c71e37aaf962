"""Array helpers that every tally shares."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Sums = dict[str, Array]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """Divide, giving NaN wherever the denominator is zero."""
    top, bottom = np.broadcast_arrays(top, bottom)
    with np.errstate(over="ignore"):
        return np.asarray(np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0))


def total(values: Array) -> Array:
    """Sum over the last axis."""
    return np.asarray(values.sum(-1))


def squared_correlations(rows: Array, columns: Array) -> Array:
    """Correlate each row of one matrix with each column of another, where both have values, and square it.

    It is 0 where either is constant there.
    """
    has_x, has_y = np.isfinite(rows) * 1.0, np.isfinite(columns) * 1.0
    x, y = np.where(has_x, rows, 0), np.where(has_y, columns, 0)
    x = (x - x.sum(1, keepdims=True) / np.maximum(has_x.sum(1, keepdims=True), 1)) * has_x
    y = (y - y.sum(0) / np.maximum(has_y.sum(0), 1)) * has_y
    pairs, sum_x, sum_y = np.maximum(has_x @ has_y, 1), x @ has_y, has_x @ y
    spread_x, spread_y = x**2 @ has_y - sum_x**2 / pairs, has_x @ y**2 - sum_y**2 / pairs
    varies = (spread_x > 1e-9 * (x**2).sum(1, keepdims=True)) & (spread_y > 1e-9 * (y**2).sum(0))
    return np.where(varies, ratio((x @ y - sum_x * sum_y / pairs) ** 2, spread_x * spread_y), 0)


def commonest(values: Array) -> float:
    """Find the most frequent value, which may be NaN."""
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def sum_by(codes: Array, shape: tuple[int, ...], weights: Array | None = None) -> Array:
    """Sum weights, or count rows, by a code that indexes a flattened array of this shape."""
    return np.bincount(codes, weights, minlength=int(np.prod(shape))).astype(float, copy=False).reshape(shape)


def from_top(values: Array) -> Array:
    """Sum from each position of the last axis to its end, and append a zero for the sum of nothing."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values[..., ::-1], axis=-1, out=sums[..., -2::-1])
    return sums


def quantile_edges(values: Array, bins: int) -> Array:
    """Return the distinct values that cut the data into about equal bins."""
    ordered = np.sort(values[~np.isnan(values)])
    return np.unique(ordered[np.arange(1, bins) * len(ordered) // bins]) if len(ordered) else ordered


def bin_of(edges: Array, values: Array) -> Array:
    """Find each value's bin. Bin i runs from edge i - 1 up to, but not including, edge i."""
    return np.asarray(np.searchsorted(edges, values, side="right"))


def splitmix64(values: Array) -> Array:
    """Hash integers with SplitMix64's finaliser. It is one-to-one, so distinct whole numbers never collide."""
    mixed: Array = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def roundest(above: Array, upto: Array) -> Array:
    """Choose a number with few digits in each range (above, upto]: a cut that reads well and is nobody's own score."""
    chosen = np.array(upto, float)
    for decimals in range(15, -10, -1):
        with np.errstate(over="ignore", invalid="ignore"):
            rounded = np.round(upto, decimals)
            rounded = np.where(rounded > upto, np.round(rounded - 10.0**-decimals, decimals), rounded)
        chosen = np.where((rounded > above) & (rounded <= upto), rounded, chosen)
    chosen += 0.0  # no negative zero
    return chosen


def weigh(values: Array, weight: Array | None) -> Array:
    """Multiply by the rows' weights, if there are any."""
    return values if weight is None else values * weight


def pairs(groups: Array, values: Array) -> Array:
    """Pack groups and values as complex numbers, which numpy orders by the first part and then by the second."""
    packed = groups.astype(complex)
    packed.imag = values
    return packed
