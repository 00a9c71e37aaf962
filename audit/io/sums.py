"""Recognise totals and subtotals among the rows of a spreadsheet, by their arithmetic alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.errors import InputError
from audit.stats.arrays import Array

_CHANCE = 1e-5  # rows are totals if cases would add up so by accident less often than this
_SMALLER_CHANCE = 1e-8  # for totals that leave some rows unexplained, since accidents have more room there
_ROUNDING = 0.02  # the most by which a total of rounded figures may be off
_UNPROVEN_STEPS = 20
_FOOT_ROWS = 5


@dataclass(frozen=True)
class _Subtotal:
    at: int
    chance: float  # of this total and those before it together
    sums_totals: bool = False  # rather than cases


@dataclass(frozen=True)
class _GrandTotal:
    """The largest row, as a candidate for the total of all others."""

    at: int
    multiple: int  # the others' sum over it: 1 for a plain total, one more for each level of subtotals, 0 for none
    is_sure: bool  # whether that is beyond chance


@dataclass(frozen=True)
class _Chain:
    """Totals that follow one another, from one end of the sheet."""

    totals: Array
    unexplained: Array  # the rows past the last of them
    set_aside: list[int]  # the grand total, where the search left it out


@dataclass(frozen=True)
class _Spacings:
    """How far apart the values of each column lie."""

    rounding: Array  # the step to which they are rounded
    usual: Array  # the median distance between neighbours


def condense(values: Array, most: int) -> tuple[Array, Array]:
    """Keep the largest rows, and sum each run of the others. Return where each entry starts, and its values."""
    if len(values) <= most:
        return np.arange(len(values)), values
    largest = np.argpartition(-_row_sizes(values), most // 2)[: most // 2]
    starts = np.unique(np.r_[0, largest, np.minimum(largest + 1, len(values) - 1)])
    return starts, np.add.reduceat(_zero_filled(values), starts)


def find_totals(values: Array, rows: Array, checked: int, source: str) -> Array:
    """Find the indexes of the totals among `values`, whose entries each stand for a number of `rows`.

    In the first `checked` columns, a total holds a sum, a mean or nothing. In the others it may hold anything.
    Raises an InputError where there is a total, but the arithmetic leaves other rows in doubt.
    """
    if len(values) < 3 or not (np.abs(values) > 1).any():  # a total of labels or probabilities would pass 1
        return np.zeros(0, int)
    sheet = _Sheet(values, rows, checked)
    grand = sheet.grand_total()
    incomplete = []
    for chain in _find_chains(sheet, grand):
        if not len(chain.unexplained):
            return np.array([*chain.set_aside, *chain.totals])
        incomplete.append(chain)
    totals, are_all = _likeliest_totals(sheet, grand, incomplete)
    if len(totals) and (not are_all or _has_summary_below(totals, len(values))):
        raise InputError(
            f"Row {rows[: totals[0] + 1].sum():,} of '{source}' looks like a total, but the arithmetic does not show "
            "which rows are totals and which are cases. Remove the totals; or, if all rows are cases, set "
            "dataset.read.totals to keep."
        )
    return totals


def _find_chains(sheet: "_Sheet", grand: _GrandTotal) -> Iterator[_Chain]:
    """Search downwards and upwards; and again without the grand total, if it seems to have subtotals under it."""
    attempts = [[], [grand.at]] if grand.multiple > 1 else [[]]
    for set_aside in attempts:
        rest = np.delete(np.arange(len(sheet.values)), set_aside)
        for order in (rest, rest[::-1]):  # totals stand below their rows, or above them
            ordered = _Sheet(sheet.values.take(order, 0), sheet.rows[order], sheet.checked)
            found = ordered.subtotals()
            if not found and (set_aside or not grand.is_sure):
                found = ordered.closing_block()
            if found:
                yield _Chain(order[found], order[found[-1] + 1 :], set_aside)


def _likeliest_totals(sheet: "_Sheet", grand: _GrandTotal, incomplete: list[_Chain]) -> tuple[Array, bool]:
    """Choose the totals where no chain explains every row, and tell whether the other rows are surely cases."""
    if grand.is_sure:
        return np.array([grand.at]), grand.multiple == 1
    if incomplete:
        chain, sizes = incomplete[0], _row_sizes(sheet.values)
        return chain.totals, sizes[chain.unexplained].max() < sizes[chain.totals].min() / 2
    if sheet.is_stale_total(grand.at):
        return np.array([grand.at]), False
    return np.zeros(0, int), True


def _has_summary_below(totals: Array, entries: int) -> bool:
    """Tell whether just a few rows follow the last total. They are more likely its count, mean and so on than cases."""
    return 0 < entries - 1 - int(totals.max()) <= _FOOT_ROWS


def _zero_filled(values: Array) -> Array:
    """Replace NaN with zero, in column order, in which numpy sums a few long columns several times as fast."""
    return np.asfortranarray(np.where(np.isnan(values), 0, values))


def _row_sizes(values: Array) -> Array:
    """Sum each row's magnitudes, each as a share of the largest in its column."""
    sizes = np.abs(_zero_filled(values))
    return np.asarray(sizes @ (1 / np.maximum(sizes.max(0), 1e-300)))


def _joint_chance(chances: Array) -> float:
    """Combine the chances of several columns.

    Outcomes and predictions go together, so each further column counts half as much, and a copy not at all.
    """
    ordered = np.unique(chances)
    return float(np.prod(ordered**0.5 ** np.arange(len(ordered))))


def _spacing(column: Array) -> tuple[float, float]:
    """Compute the step to which a column is rounded, and the median distance between neighbouring values."""
    gaps = np.diff(np.unique(column))
    gaps = gaps[gaps > 1e-9 * np.abs(column).max()]  # the others are the noise of floats
    if not len(gaps):
        return np.abs(column).max(), np.inf
    is_rounded = gaps.max() < 1e12 and (column.round(4) == column).all()
    step = np.gcd.reduce((gaps * 1e4).round().astype(np.int64)) / 1e4 if is_rounded else gaps.min()
    return step, np.quantile(gaps, 0.5, method="lower")


class _Sheet:
    """The search for totals in one order of the rows. The arguments are those of `find_totals`."""

    def __init__(self, values: Array, rows: Array, checked: int) -> None:
        self.values, self.rows, self.checked = values, rows, checked
        self.filled = _zero_filled(values)

    @cached_property
    def _spacings(self) -> _Spacings:
        sample = self.filled[:: len(self.filled) // 20_000 + 1]
        rounding, usual = np.array([_spacing(column) for column in sample.T]).T
        return _Spacings(rounding, usual)

    @cached_property
    def _largest_sums(self) -> Array:
        """Compute, for each column, the running sum past which no row can be its total."""
        return np.where(self.filled.min(0) < 0, np.inf, self.filled.max(0) * (1 + _ROUNDING))

    def _holds_sum(self, cells: Array, sums: Array, rows: Array) -> Array:
        """Mark the cells that hold their sums, in the candidates whose checked cells all suit a total."""
        size = np.abs(cells)
        slack = 1.01 * self._spacings.rounding * np.sqrt(rows - 1) + size * np.where(rows < 10, 1e-9, _ROUNDING / 4)
        summed = np.abs(cells - sums) <= np.minimum(slack, _ROUNDING * size)
        suits = summed | np.isnan(cells) | ((np.abs(cells - sums / rows) <= _ROUNDING * size) & (rows > 1))
        return np.asarray(summed & (size > 0) & suits[..., : self.checked].all(-1, keepdims=True))

    def _chance(self, cells: Array, sums: Array, summed: Array, cases: Array) -> float:
        """Estimate the chance that a case would be so much larger than the others, and so near their sum."""
        is_of_all = len(cases) == len(self.values) - 1  # then no other row was tried
        spacing = self._spacings.rounding if is_of_all else self._spacings.usual
        chances = []
        for at in np.flatnonzero(summed & (np.count_nonzero(cases, 0) > 1)):  # a mere copy shows nothing
            size, others = abs(cells[at]), np.abs(cases[:, at])
            near = max(spacing[at], 2 * abs(cells[at] - sums[at])) / size
            as_large = 0 if is_of_all else (others >= size).sum()
            chances.append(min(near * (as_large + min(others.max() / size, 1) ** 2), 1))
        return _joint_chance(np.array(chances))

    def grand_total(self) -> _GrandTotal:
        """Test whether the other rows add up to the largest row, or to two or three times it."""
        at = int(_row_sizes(self.values).argmax())
        cells, others = self.values[at], np.delete(self.filled, at, 0)
        for multiple in (1, 2, 3):
            sums = others.sum(0) / multiple
            if (summed := self._holds_sum(cells, sums, self.rows.sum() - 1)).any():
                bar = _CHANCE if multiple == 1 else _SMALLER_CHANCE
                return _GrandTotal(at, multiple, self._chance(cells, sums, summed, others) < bar)
        return _GrandTotal(at, 0, False)

    def is_stale_total(self, at: int) -> bool:
        """Tell whether the first or last row dwarfs the others and is near their sum, as after some were deleted."""
        cells, others = self.filled[at, : self.checked], np.delete(self.filled[:, : self.checked], at, 0)
        is_near = (np.abs(cells - others.sum(0)) < np.abs(cells) / 4) & (np.abs(cells) > 20 * np.abs(others).max(0))
        return at in (0, len(self.values) - 1) and is_near.any() and bool((is_near | (cells == 0)).all())

    def closing_block(self) -> list[int]:
        """Find last rows that together add up all the others, as a summary by group does."""
        blocks = self.filled[: -len(self.values) // 3 : -1].cumsum(0)[1:]
        others = self.filled.sum(0) - blocks
        summed = self._holds_sum(blocks, others, self.rows.sum())
        if not summed.any():
            return []
        usual = np.abs(blocks) / np.arange(2, len(blocks) + 2)[:, None]
        near = np.maximum(self._spacings.rounding, 2 * np.abs(blocks - others)) / np.maximum(usual, 1e-100)
        chances = np.where(summed, near, 1).clip(1e-100, 1)
        best = int(chances.prod(1).argmin())
        return list(range(len(self.values)))[-best - 2 :] if _joint_chance(chances[best]) < _CHANCE else []

    def subtotals(self) -> list[int]:
        """Find rows that each add up those since the last such row: to the very end, or as far as they are sure."""
        chain: list[_Subtotal] = []
        sure: list[_Subtotal] = []
        after, dead_ends = 0, 0
        while dead_ends <= _UNPROVEN_STEPS + len(sure):
            is_proven = bool(chain) and chain[-1].chance < _CHANCE
            if is_proven and chain[-1].at == len(self.values) - 1:
                return [subtotal.at for subtotal in chain]
            if total := (self._next_subtotal(chain, after) if is_proven or len(chain) < _UNPROVEN_STEPS else None):
                chain.append(total)
                after = total.at + 1
                continue
            if not chain:
                break
            if chain[-1].chance < _SMALLER_CHANCE and len(chain) > len(sure):
                sure = list(chain)
            after, dead_ends = chain.pop().at + 1, dead_ends + 1  # that one may have been an accident
        return [subtotal.at for subtotal in sure]

    def _next_subtotal(self, chain: list[_Subtotal], after: int) -> _Subtotal | None:
        """Find the first row from `after` on that adds up the rows since the chain's end, or its last totals."""
        start, chance = (chain[-1].at + 1, chain[-1].chance) if chain else (0, 1.0)
        if chain and after == start < len(self.values):
            lower = [subtotal.at for subtotal in chain[:-1000:-1] if not subtotal.sums_totals]
            sums = self.filled[lower].cumsum(0)
            if self._holds_sum(self.values[start], sums, start - np.array(lower)[:, None]).any():
                return _Subtotal(start, chance, sums_totals=True)
        length = 64
        while start < len(self.values) - 1:
            end = min(start + length, len(self.values))
            sums, rows = self.filled[start : end - 1].cumsum(0), self.rows[start : end - 1].cumsum()
            cells = self.filled[start + 1 : end]
            near = np.flatnonzero((np.abs(cells - sums) < 2 * _ROUNDING * np.abs(cells)).any(1))  # a quick sieve
            summed = self._holds_sum(self.values[start + 1 + near], sums[near], rows[near, None])
            if len(hits := np.flatnonzero(summed.any(1) & (start + 1 + near >= after))):
                index = hits[0]
                at = start + 1 + int(near[index])
                own = self._chance(self.values[at], sums[near[index]], summed[index], self.filled[start:at])
                return _Subtotal(at, chance * own)
            if end == len(self.values) or (sums[-1] > self._largest_sums).all():
                break
            length *= 8
        return None
