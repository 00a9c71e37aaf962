"""Totals and subtotals among the rows of a spreadsheet, told by their arithmetic alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.errors import InputError
from audit.stats.arrays import Array

_CHANCE = 1e-5  # rows are totals if cases would add up so by accident less often than this
_SMALLER_CHANCE = 1e-8  # for totals that leave some rows unexplained, since accidents have more room there
_ROUNDING = 0.02  # the most by which a total of rounded figures may be off
_UNPROVEN_STEPS = 20


@dataclass(frozen=True)
class _Total:
    at: int
    chance: float  # of this total and those before it together
    sums_totals: bool = False


def condensed(values: Array, most: int) -> tuple[Array, Array]:
    """The largest rows as they are, and each run of the others as its sum: where each starts, and its values."""
    if len(values) <= most:
        return np.arange(len(values)), values
    largest = np.argpartition(-_sizes(values), most // 2)[: most // 2]
    starts = np.unique(np.r_[0, largest, np.minimum(largest + 1, len(values) - 1)])
    return starts, np.add.reduceat(np.nan_to_num(values), starts)


def find_totals(values: Array, rows: Array, checked: int, source: str) -> Array:
    """The indexes of the totals among `values`, whose entries each stand for a number of `rows`.

    In the first `checked` columns, a total holds a sum, a mean or nothing. In the others it may hold anything.
    """
    everything = np.arange(len(values))
    if len(values) < 3:
        return everything[:0]
    grand, copies, is_sure = _Sheet(values, rows, checked).grand_total()
    partial = []
    for first in ([], [grand]) if copies > 1 else ([],):
        rest = np.delete(everything, first)
        for order in (rest, rest[::-1]):  # totals stand below their rows, or above them
            found = _Sheet(values[order], rows[order], checked).subtotals()
            if found and found[-1] == len(order) - 1:
                return np.array([*first, *order[found]])
            partial += [(order[found], order[found[-1] + 1 :])] if found else []
    if is_sure and copies == 1:
        return np.array([grand])
    if not partial and not is_sure:
        return everything[:0]
    totals, beyond = partial[0] if partial else (np.array([grand]), everything)
    if is_sure or _sizes(values)[beyond].max() > _sizes(values)[totals].min() / 2:
        raise InputError(
            f"Row {rows[: totals[0] + 1].sum():,} of '{source}' is a total of other rows, and there seem to be more "
            "that cannot be told from the cases. Remove the totals; or, if they are cases, set dataset.read.totals "
            "to keep."
        )
    return totals


def _sizes(values: Array) -> Array:
    sizes = np.abs(np.nan_to_num(values))
    return np.asarray(sizes @ (1 / np.maximum(sizes.max(0), 1e-300)))


def _spacing(column: Array) -> tuple[float, float]:
    gaps = np.diff(np.unique(column))
    if not len(gaps):
        return 0, np.inf
    is_rounded = gaps.max() < 1e12 and (column.round(4) == column).all()
    step = np.gcd.reduce((gaps * 1e4).round().astype(np.int64)) / 1e4 if is_rounded else gaps.min()
    return step, np.quantile(gaps, 0.5, method="lower")


class _Sheet:
    def __init__(self, values: Array, rows: Array, checked: int) -> None:
        self.values, self.rows, self.checked = values, rows, checked
        self.filled = np.nan_to_num(values)

    @cached_property
    def _gaps(self) -> Array:
        """For each column: the step to which its values are rounded, and the usual distance between neighbours."""
        return np.array([_spacing(column) for column in self.filled[:: len(self.filled) // 20_000 + 1].T]).T

    @cached_property
    def _reach(self) -> Array:
        """For each column, the running sum past which no row can be its total."""
        return np.where(self.filled.min(0) < 0, np.inf, self.filled.max(0) * (1 + _ROUNDING))

    def _summed(self, cells: Array, sums: Array, rows: Array) -> Array:
        """Which cells hold their sums, in the candidates whose checked cells all suit a total."""
        size = np.abs(cells)
        slack = 1.01 * self._gaps[0] * np.sqrt(rows - 1) + size * np.where(rows < 10, 1e-9, _ROUNDING / 4)
        summed = np.abs(cells - sums) <= np.minimum(slack, _ROUNDING * size)
        suits = summed | np.isnan(cells) | ((np.abs(cells - sums / rows) <= _ROUNDING * size) & (rows > 1))
        return np.asarray(summed & (size > 0) & suits[..., : self.checked].all(-1, keepdims=True))

    def _chance(self, cells: Array, sums: Array, summed: Array, cases: Array) -> float:
        """Roughly, that a case would be so much larger than the others, and so near their sum."""
        is_of_all = len(cases) == len(self.values) - 1  # then no other row was tried
        chances = []
        for at in np.flatnonzero(summed & (np.count_nonzero(cases, 0) > 1)):  # a mere copy shows nothing
            size, others = abs(cells[at]), np.abs(cases[:, at])
            near = max(self._gaps[0 if is_of_all else 1, at], 2 * abs(cells[at] - sums[at])) / size
            rivals = 0 if is_of_all else (others >= size).sum()
            chances.append(min(near * (rivals + min(others.max() / size, 1) ** 2), 1))
        # Outcomes and predictions go together, so each further column counts half as much, and a copy not at all.
        return float(np.prod(np.unique(chances) ** 0.5 ** np.arange(len(set(chances)))))

    def grand_total(self) -> tuple[int, int, bool]:
        """The largest row; how many times the others add up to it, which subtotals raise; and whether that is sure."""
        at = int(_sizes(self.values).argmax())
        cells, others = self.values[at], np.delete(self.filled, at, 0)
        for copies in (1, 2, 3):
            sums = others.sum(0) / copies
            if (summed := self._summed(cells, sums, self.rows.sum() - 1)).any():
                return (
                    at,
                    copies,
                    self._chance(cells, sums, summed, others) < (_CHANCE if copies == 1 else _SMALLER_CHANCE),
                )
        return at, 0, False

    def subtotals(self) -> list[int]:
        """Rows that each add up those since the last such row: to the very end, or else as far as they are sure."""
        chain: list[_Total] = []
        sure: list[_Total] = []
        after, dead_ends = 0, 0
        while dead_ends <= _UNPROVEN_STEPS + len(sure):
            is_proven = bool(chain) and chain[-1].chance < _CHANCE
            if is_proven and chain[-1].at == len(self.values) - 1:
                return [each.at for each in chain]
            if total := (self._next(chain, after) if is_proven or len(chain) < _UNPROVEN_STEPS else None):
                chain.append(total)
                after = total.at + 1
                continue
            if not chain:
                break
            if chain[-1].chance < _SMALLER_CHANCE and len(chain) > len(sure):
                sure = list(chain)
            after, dead_ends = chain.pop().at + 1, dead_ends + 1  # that one may have been an accident
        return [each.at for each in sure]

    def _next(self, chain: list[_Total], after: int) -> _Total | None:
        """The first row, from `after` on, that adds up the rows since the chain's end, or the chain's last totals."""
        start, chance = (chain[-1].at + 1, chain[-1].chance) if chain else (0, 1.0)
        if chain and after == start < len(self.values):
            lower = [each.at for each in chain[:-1000:-1] if not each.sums_totals]
            sums = self.filled[lower].cumsum(0)
            if self._summed(self.values[start], sums, start - np.array(lower)[:, None]).any():
                return _Total(start, chance, sums_totals=True)
        length = 64
        while start < len(self.values) - 1:
            end = min(start + length, len(self.values))
            sums, rows = self.filled[start : end - 1].cumsum(0), self.rows[start : end - 1].cumsum()
            summed = self._summed(self.values[start + 1 : end], sums, rows[:, None])
            for above in np.flatnonzero(summed.any(1)):
                if (at := start + 1 + int(above)) >= after:
                    return _Total(
                        at, chance * self._chance(self.values[at], sums[above], summed[above], self.filled[start:at])
                    )
            if end == len(self.values) or (sums[-1] > self._reach).all():
                break
            length *= 8
        return None
