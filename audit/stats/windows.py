"""A statistic over many windows of one array at once. Window i holds values[start[i]:stop[i]], and NaN is skipped."""

from typing import Literal

import numpy as np

from audit.stats.arrays import Array

Statistic = Literal[
    "count", "sum", "mean", "min", "max", "std", "var", "range", "median", "p10", "p25", "p75", "p90", "first", "last"
]
_QUANTILES = {"median": 0.5, "p10": 0.1, "p25": 0.25, "p75": 0.75, "p90": 0.9}
_REDUCTIONS: dict[str, tuple[np.ufunc, float]] = {  # each with its value on an empty window
    "sum": (np.add, 0.0),
    "squares": (np.add, 0.0),
    "min": (np.fmin, np.nan),
    "max": (np.fmax, np.nan),
}
_SORTED_CELLS = 2**21


class Windows:
    """The values, with what was worked out for earlier windows."""

    def __init__(self, values: Array) -> None:
        self.values, present = values, ~np.isnan(values)
        self._before = None if present.all() else np.r_[0, np.cumsum(present)]  # the values before each position
        self._present = values if self._before is None else values[present]
        self._blocks: dict[tuple[str, int], Array] = {}

    def statistic(self, start: Array, stop: Array, statistic: Statistic) -> Array:
        """Compute a statistic of each window. An empty window has a count and a sum of 0, and is otherwise NaN."""
        if self._before is not None:
            start, stop = self._before[start], self._before[stop]
        count = np.maximum(stop - start, 0)
        if statistic == "count":
            return np.asarray(count, float)
        if statistic in ("sum", "min", "max"):
            return self._reduce(statistic, start, count)
        if statistic in ("first", "last"):
            position = start if statistic == "first" else stop - 1
            return np.asarray(np.r_[self._present, np.nan][np.where(count > 0, position, -1)])
        if statistic == "range":
            return np.asarray(self._reduce("max", start, count) - self._reduce("min", start, count))
        if statistic in _QUANTILES:
            return _quantiles(self._present, start, count, _QUANTILES[statistic])
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = self._reduce("sum", start, count) / count
            if statistic == "mean":
                return np.asarray(mean)
            squares = self._reduce("squares", start, count)
            variance = np.where(count > 1, np.maximum(squares - count * mean**2, 0) / (count - 1), np.nan)
        return variance if statistic == "var" else np.sqrt(variance)

    def _reduce(self, name: str, start: Array, count: Array) -> Array:
        """Split each window into blocks of 1, 2, 4 and so on values, as its length is written in binary.

        Unlike differences of a running total, this keeps a small window precise though large values come before it.
        """
        operation, empty = _REDUCTIONS[name]
        reduced, position = np.full(len(start), empty), start.copy()
        lengths = int(np.bitwise_or.reduce(count, initial=0))
        for size in (2**bit for bit in range(lengths.bit_length()) if lengths & 2**bit):
            part = count & size
            operation(reduced, self._block(name, size).take(position, mode="clip"), out=reduced, where=part > 0)
            position += part
        return reduced

    def _block(self, name: str, size: int) -> Array:
        """Reduce the `size` values from each position on."""
        if (name, size) not in self._blocks:
            if size == 1:
                block = self._present**2 if name == "squares" else self._present
            else:
                halves = self._block(name, size // 2)
                block = _REDUCTIONS[name][0](halves[: -size // 2], halves[size // 2 :])
            self._blocks[name, size] = block
        return self._blocks[name, size]


def _quantiles(values: Array, start: Array, count: Array, share: float) -> Array:
    """Sort the windows of each length together, and interpolate between two values, as pandas does."""
    quantiles = np.full(len(start), np.nan)
    by_length = np.argsort(count, kind="stable")
    for windows in np.split(by_length, np.flatnonzero(np.diff(count[by_length])) + 1):
        length = int(count[windows].max(initial=0))
        if not length:
            continue
        below, fraction = divmod(share * (length - 1), 1)
        all_windows = np.lib.stride_tricks.sliding_window_view(values, length)
        for chunk in np.array_split(windows, len(windows) * length // _SORTED_CELLS + 1):
            ordered = np.sort(all_windows[start[chunk]])
            low, high = ordered[:, int(below)], ordered[:, min(int(below) + 1, length - 1)]
            quantiles[chunk] = low + fraction * (high - low)
    return quantiles
