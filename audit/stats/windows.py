"""A statistic over many windows of one array at once. Window i holds values[start[i]:stop[i]], and NaN is skipped."""

from typing import Literal

import numpy as np

from audit.stats.arrays import Array

Statistic = Literal["count", "sum", "mean", "min", "max", "std", "var", "median", "first", "last"]
_SORTED_CELLS = 2**21


def window_statistic(values: Array, start: Array, stop: Array, statistic: Statistic) -> Array:
    """Compute a statistic of each window. An empty window has a count and a sum of 0, and is otherwise NaN."""
    present = ~np.isnan(values)
    if not present.all():
        before = np.r_[0, np.cumsum(present)]
        values, start, stop = values[present], before[start], before[stop]
    count = np.maximum(stop - start, 0)
    if statistic == "count":
        return np.asarray(count, float)
    if statistic == "sum":
        return _reduce(np.add, values, start, count, empty=0.0)
    if statistic in ("min", "max"):
        return _reduce(np.fmin if statistic == "min" else np.fmax, values, start, count, empty=np.nan)
    if statistic in ("first", "last"):
        position = start if statistic == "first" else stop - 1
        return np.asarray(np.r_[values, np.nan][np.where(count > 0, position, -1)])
    if statistic == "median":
        return _median(values, start, count)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = _reduce(np.add, values, start, count, empty=0.0) / count
        if statistic == "mean":
            return np.asarray(mean)
        squares = _reduce(np.add, values**2, start, count, empty=0.0)
        variance = np.where(count > 1, np.maximum(squares - count * mean**2, 0) / (count - 1), np.nan)
    return variance if statistic == "var" else np.sqrt(variance)


def _reduce(operation: np.ufunc, values: Array, start: Array, count: Array, empty: float) -> Array:
    """Split each window into blocks of 1, 2, 4 and so on values, as its length is written in binary.

    Unlike differences of a running total, this keeps a small window precise though large values come before it.
    """
    reduced, position = np.full(len(start), empty), start.copy()
    blocks, size, longest = values, 1, count.max(initial=0)
    while size <= longest:
        windows = np.flatnonzero(count & size)
        reduced[windows] = operation(reduced[windows], blocks[position[windows]])
        position[windows] += size
        blocks, size = operation(blocks[:-size], blocks[size:]), 2 * size
    return reduced


def _median(values: Array, start: Array, count: Array) -> Array:
    """Sort the windows of each length together."""
    medians = np.full(len(start), np.nan)
    by_length = np.argsort(count, kind="stable")
    for windows in np.split(by_length, np.flatnonzero(np.diff(count[by_length])) + 1):
        length = int(count[windows].max(initial=0))
        if not length:
            continue
        all_windows = np.lib.stride_tricks.sliding_window_view(values, length)
        for chunk in np.array_split(windows, len(windows) * length // _SORTED_CELLS + 1):
            ordered = np.sort(all_windows[start[chunk]])
            medians[chunk] = (ordered[:, (length - 1) // 2] + ordered[:, length // 2]) / 2
    return medians
