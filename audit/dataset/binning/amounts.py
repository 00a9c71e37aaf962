"""Which pairs of amounts, such as a payment and its loan, are worth screening by their ratio.

The choice is made on a few rows, and is generous. The leakage screen then judges the chosen ratios on all rows.
"""

import numpy as np

from audit.stats.arrays import Array, ratio

_MIN_VALUES = 5
_MIN_SPREAD = 2.5  # the top decile over the bottom one; sizes of bodies, whose ratios are honest, vary less

_ROWS_PER_CLASS = 250
_MAX_AMOUNTS = 256
_MAX_TRIED = 500
_MAX_CHOSEN = 6  # each costs as much as one more feature
_MIN_CORRELATION = 0.5
_MIN_AUC = 0.8
_MIN_GAIN = 0.05  # in AUC, or in the share of rows where the two are equal
_CLEARLY_ROUNDER = 0.15  # in the share of values that are distinct
_FEW_ROWS = 0.02


def is_amount(distinct: Array, counts: Array) -> bool:
    """Tell whether sorted distinct values, with their counts, are never negative and vary as sums of money do."""
    if len(distinct) < _MIN_VALUES or distinct[0] < 0:
        return False
    first_positive = int(distinct[0] == 0)
    rows = np.cumsum(counts[first_positive:])
    low, high = distinct[first_positive + np.searchsorted(rows, [0.1 * rows[-1], 0.9 * rows[-1]])]
    return bool(high / _MIN_SPREAD >= low)


def amount_ratio(amount: Array, base: Array) -> Array:
    """Divide, giving NaN where that has no meaning. Amounts that differ by a rounding error give exactly 1."""
    with np.errstate(all="ignore"):
        quotient = amount / base
        quotient[np.abs(quotient - 1) < 1e-5] = 1
    quotient[~np.isfinite(quotient) | np.isinf(base)] = np.nan
    return np.asarray(quotient)


def choose_ratios(amounts: dict[str, Array], y: Array) -> list[tuple[str, str]]:
    """List pairs of an amount and its base whose ratio tells two classes apart better than either does alone."""
    by_class = [np.flatnonzero(y == label) for label in (0, 1)]
    if len(amounts) < 2 or min(map(len, by_class)) < 2:
        return []
    first, second = (rows[:: -(-len(rows) // _ROWS_PER_CLASS)] for rows in by_class)
    rows, is_second = np.r_[first, second], np.arange(len(first) + len(second)) >= len(first)
    names = list(amounts)[:_MAX_AMOUNTS]
    values = np.array([amounts[name][rows] for name in names], float)
    alone = [_auc(column, is_second) for column in values]
    variety = [max(_variety(column[is_second]), _variety(column[~is_second])) for column in values]

    def running_first(one: int, other: int) -> tuple[int, int]:
        """A base has the rounder values. Failing that, it is the cap on the other, or has less to do with the class."""
        if abs(variety[one] - variety[other]) >= _CLEARLY_ROUNDER:
            is_running = variety[one] > variety[other]
        elif np.mean((values[one] == values[other]) & (values[one] > 0)) >= _FEW_ROWS:
            is_running = np.sum(values[one] < values[other]) > np.sum(values[one] > values[other])
        else:
            is_running = alone[one] > alone[other]
        return (one, other) if is_running else (other, one)

    gains = {}
    for pair in _related_pairs(values, is_second):
        amount, base = running_first(*pair)
        quotient = amount_ratio(values[amount], values[base])
        if gain := _gain(quotient, is_second, max(alone[amount], alone[base])):
            gains[names[amount], names[base]] = gain

    best_base: dict[str, str] = {}
    for amount_name, base_name in sorted(gains, key=lambda pair: -gains[pair]):
        best_base.setdefault(amount_name, base_name)
    return list(best_base.items())[:_MAX_CHOSEN]


def _variety(values: Array) -> float:
    """Compute the share of the positive values that are distinct."""
    positive = values[values > 0]
    return len(np.unique(positive)) / max(len(positive), 1)


def _related_pairs(values: Array, is_second: Array) -> list[tuple[int, int]]:
    """List the pairs of columns with a high rank correlation within either class, the highest first."""
    correlation = np.maximum(_rank_correlation(values[:, is_second]), _rank_correlation(values[:, ~is_second]))
    one, other = np.nonzero(np.triu(correlation >= _MIN_CORRELATION, 1))
    closest = np.argsort(-correlation[one, other], kind="stable")[:_MAX_TRIED]
    return list(zip(one[closest].tolist(), other[closest].tolist(), strict=True))


def _rank_correlation(values: Array) -> Array:
    ranks = np.zeros(values.shape)  # centred, so that an empty value counts as the median
    for column, column_ranks in zip(values, ranks, strict=True):
        is_known = np.isfinite(column)
        column_ranks[is_known] = _ranks_among(column[is_known], column[is_known]) - is_known.sum() / 2
    products = ranks @ ranks.T
    lengths = np.sqrt(np.diag(products))
    return np.nan_to_num(ratio(products, np.outer(lengths, lengths)))


def _gain(quotient: Array, is_second: Array, auc_alone: float) -> float:
    """Measure what a ratio adds to its two columns. It is 0 for one that is not worth counting on all rows."""
    auc = _auc(quotient, is_second)
    gain = auc - auc_alone if auc >= _MIN_AUC else 0
    fewer, more = sorted(float(np.mean(quotient[rows] == 1)) for rows in (is_second, ~is_second))
    if fewer <= _FEW_ROWS or more >= 0.9:  # the amounts are equal for one class only, or for nearly all of one
        gain = max(gain, more - fewer)
    return gain if gain >= _MIN_GAIN else 0


def _auc(values: Array, is_second: Array) -> float:
    """Compute the AUC of the values that are known, in the direction that is above chance."""
    is_known = np.isfinite(values)
    first, second = values[is_known & ~is_second], values[is_known & is_second]
    if not len(first) or not len(second):
        return 0.5
    return 0.5 + abs(float(_ranks_among(second, first).mean()) / len(first) - 0.5)


def _ranks_among(values: Array, others: Array) -> Array:
    """Count the others that are below each value, with ties counted half."""
    ordered = np.sort(others)
    return np.asarray((ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2)
