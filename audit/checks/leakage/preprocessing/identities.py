"""The identity that each preprocessing step leaves, tested on one feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from audit.checks.leakage.formulas.reproduction import rounding_unit
from audit.checks.leakage.preprocessing.sums import Glance, Sides, Summary, ValueCounts
from audit.checks.leakage.result import Step
from audit.dataset.data import EvaluationData
from audit.stats.arrays import Array

_CHANCE = 1e-3  # of a false finding in one table, for a test whose chance can be computed
_FLOAT32 = 1.2e-7
_MANY_VALUES = 30
_FEW_ROWS = 3
_QUANTILE_GRID = 1.1e-3  # scikit-learn interpolates between 1,000 quantiles
_LEAST_BITS = 20
_COMPARED_ROWS = 500


@dataclass
class RankContext:
    """How the rest of a sample runs in the order of one feature."""

    sample: EvaluationData
    name: str
    numeric: list[str]

    @cached_property
    def _order(self) -> Array:
        return np.argsort(np.asarray(self.sample.features[self.name]))[:: len(self.sample) // _COMPARED_ROWS + 1]

    @property
    def is_in_order(self) -> bool:
        """Whether the feature rises or falls with the time or the row's number."""
        clocks = [self.sample.row, *([] if self.sample.time is None else [self.sample.time.first])]
        steps = [np.diff(clock[self._order]) for clock in clocks]
        return any((each >= 0).all() or (each <= 0).all() for each in steps)

    @property
    def has_source(self) -> bool:
        """Whether another feature rises with this one, in uneven steps."""
        own = self._steps(self.name)
        for other in self.numeric:
            slopes = self._steps(other)[own > 0] / own[own > 0]
            if (slopes > 0).all() and slopes.std() > 0.5 * slopes.mean():
                return True
        return False

    def _steps(self, name: str) -> Array:
        return np.diff(np.asarray(self.sample.features[name], float)[self._order])


class FeatureIdentities:
    """`values` are a sample of the feature, out of a table of so many `rows`."""

    def __init__(self, values: Array, rows: int) -> None:
        self.values, self.rows = np.sort(values[np.isfinite(values)]), rows
        starts = np.flatnonzero(np.diff(self.values, prepend=-np.inf))
        self.distinct, self.repeats = self.values[starts], np.diff(starts, append=len(self.values))
        self.unit = rounding_unit(self.distinct)

    @property
    def varies(self) -> bool:
        return len(self.distinct) > 1

    @cached_property
    def probes(self) -> Array:
        """The few values at which all rows are counted, to see which tests are worth a closer look."""
        probes = [*self.distinct[-2:]] if self._may_count else []
        if self._rank_scale:
            probes += [*self.distinct[np.arange(1, 4) * len(self.distinct) // 4]]
        return np.unique([*probes, *self._middle_values])

    def is_worth_a_look(self, glance: Glance) -> bool:
        """Tell whether any identity holds on all rows, as far as the few probes show."""
        counts, is_middle = glance.counts, np.isin(self.probes, self._middle_values)
        is_top, is_quartile = self.probes >= self.distinct[-2], ~is_middle & (self.probes < self.distinct[-2])
        return bool(
            (self.unit != 1 and abs(glance.mean) <= self._mean_error)
            or self._has_spike_at(glance.mean)
            or self._fills_unit_range(glance.span.low, glance.span.high)
            or self._is_balanced(counts)[is_middle].any()
            or (self._may_count and self._multiples(self.probes, counts)[is_top].all())
            or (self._rank_scale and self._as_ranks(self.probes, counts)[:, is_quartile].all(1).any())
        )

    def step(self, sides: Sides, tests: int, context: RankContext) -> Step | None:
        """Find the step that was fitted on all rows, as one of so many `tests`. `sides` counts at `distinct`."""
        everything, training = sides.everything, sides.training
        if training.counts.rows < 10 or training.counts.rows == everything.counts.rows:
            return None
        # A balanced design or a whole cycle has a mean of exactly 0 too, but by symmetry.
        is_skewed = abs(everything.skewness) > 1e-4
        if is_skewed and (step := self._centring(everything, training, tests)):
            return step
        is_off = abs(training.mean - everything.mean) > 3 * (self._rounding(everything.mean) + self._mean_error)
        if is_skewed and is_off and self._has_spike_at(everything.mean):
            return "mean"
        if self._has_counts(everything.counts, training.counts):
            return "counts"
        if self._has_ranks(everything.counts, training.counts) and self._was_ranked(everything.counts, context):
            return "ranks"
        if self._has_unit_range(everything, training):
            return "range"
        return self._median_step(everything.counts, training.counts)

    def _rounding(self, value: float | Array) -> float:
        return float(0.51 * self.unit * (self.unit != 1) + _FLOAT32 * np.max(np.abs(value)))

    @cached_property
    def _mean_error(self) -> float:
        """How far rounding can move the mean. The errors of different values mostly cancel."""
        independent = len(self.values) ** 2 / (self.repeats @ self.repeats)
        size = float(np.sqrt(self.values @ self.values / len(self.values)))
        return float(self._rounding(size) * min(2.5 / np.sqrt(independent), 1) + _FLOAT32 * size)

    def _centring(self, everything: Summary, training: Summary, tests: int) -> Step | None:
        error, rows = self._mean_error, everything.counts.rows
        if self.unit == 1 or abs(everything.mean) > error or abs(training.mean) < 3 * error:
            return None
        chance = error / _drift(Sides(everything, training))
        stds = everything.std, everything.std * np.sqrt(rows / (rows - 1))
        if min(abs(std - 1) for std in stds) <= 2 * error:
            return "standardised" if chance**2 * tests < _CHANCE else None
        return "centred" if chance * tests < _CHANCE and len(self.distinct) >= 10 else None

    def _has_spike_at(self, value: float) -> bool:
        """Tell whether several rows hold this fraction, where a mean would hardly hit so common a one by chance."""
        distances, error = np.abs(self.distinct - value), self._rounding(value) + self._mean_error
        nearest, std = distances.argmin(), self.values.std()
        if distances[nearest] > error or self.repeats[nearest] < _FEW_ROWS or not self.distinct[nearest] % 1:
            return False
        as_common = (distances < std / 2) & (self.repeats >= self.repeats[nearest]) & (self.distinct % 1 > 0)
        return bool(as_common.sum() * 2 * error / std < _CHANCE)

    def _fills_unit_range(self, low: float, high: float) -> bool:
        is_fine = len(self.distinct) >= _MANY_VALUES and self.unit < 1e-3
        return bool(is_fine and abs(low) < 1e-9 and abs(high - 1) < 1e-6)

    def _has_unit_range(self, everything: Summary, training: Summary) -> bool:
        """A proportion reaches 0 and 1 too. But it does so on many rows, or is often a simple fraction."""
        if not self._fills_unit_range(everything.span.low, everything.span.high):
            return False
        inner = self.values[(self.values > 0) & (self.values < 1 - 1e-6)]
        twelfths = inner * 840  # a whole number for any denominator up to 8
        if np.mean(np.abs(twelfths - np.round(twelfths)) < 840 * max(self._rounding(1), 1e-6)) > 0.1 + 840 * self.unit:
            return False
        rows_at_ends = np.count_nonzero(self.values <= 0), np.count_nonzero(self.values >= 1 - 1e-6)
        is_unreached = training.span.low > 1e-6, training.span.high < 1 - 1e-6
        return any(unreached and rows <= _FEW_ROWS for unreached, rows in zip(is_unreached, rows_at_ends, strict=True))

    @cached_property
    def _middle_values(self) -> list[float]:
        """A spike near the middle, which may be a filled-in median; or 0, where the quartiles are about 1 apart."""
        if len(self.distinct) < _MANY_VALUES:
            return []
        low, middle, high = self.values[np.arange(1, 4) * len(self.values) // 4]
        if abs(middle) < 0.2 and abs(high - low - 1) < 0.2:
            return [self.distinct[np.abs(self.distinct).argmin()]]
        spike, second = self.distinct[self.repeats.argmax()], np.delete(self.repeats, self.repeats.argmax()).max()
        return [spike] if spike and low <= spike <= high and self.repeats.max() >= max(10, 3 * second) else []

    @cached_property
    def _natural_ties(self) -> float:
        """How many rows of the table would hold the middle value anyway, going by the values around it."""
        at = int(np.searchsorted(self.distinct, self._middle_values[0])) if self._middle_values else 0
        around = np.r_[self.repeats[max(at - 5, 0) : at], self.repeats[at + 1 : at + 6]]
        return float((around.mean() - 1) * self.rows / len(self.values) + 1)

    def _is_balanced(self, counts: ValueCounts) -> Array:
        return np.asarray(np.abs(counts.below - counts.above) <= self._natural_ties + 1)

    def _median_step(self, everything: ValueCounts, training: ValueCounts) -> Step | None:
        if not self._middle_values:
            return None
        (middle,), ties = self._middle_values, self._natural_ties
        at = int(np.searchsorted(self.distinct, middle))
        if self._has_unit_quartiles(everything) and not self._has_unit_quartiles(training):
            return "quartiles" if len(self.distinct) > 0.05 * len(self.values) else None
        is_off_in_training = abs(training.below[at] - training.above[at]) > 3 * ties + 2
        # By chance, the two sides of a value near the middle differ by about the square root of the rows.
        is_beyond_chance = (ties + 1) / np.sqrt(everything.rows) < 0.1 and self.repeats[at] >= 10
        return "median" if self._is_balanced(everything)[at] and is_off_in_training and is_beyond_chance else None

    def _has_unit_quartiles(self, counts: ValueCounts) -> bool:
        """Tell whether the median is 0 and the quartiles are 1 apart. It takes a sample that holds every value."""
        if counts.equal.sum() < counts.rows:
            return False
        low, middle, high = np.quantile(np.repeat(self.distinct, counts.equal.astype(int)), [0.25, 0.5, 0.75])
        error = 2 * self._rounding(1)
        return bool(self.unit < 1e-3 and abs(middle) <= error and abs(high - low - 1) <= error)

    @cached_property
    def _may_count(self) -> bool:
        """Counts of distinct categories add up to no more than the rows, and their shares to no more than 1."""
        return bool(self.distinct[0] > 0 and self.distinct.sum() <= (self.rows if self.unit == 1 else 1.01))

    def _multiples(self, values: Array, counts: ValueCounts) -> Array:
        """Find how many categories of each value's size its rows make up; or 0, if that is no whole number."""
        sizes, error = (values, 0.0) if self.unit == 1 else (values * counts.rows, self._rounding(values) * counts.rows)
        multiples = np.round(counts.equal / sizes)
        return np.where(np.abs(counts.equal - multiples * sizes) <= multiples * error, multiples, 0)

    def _has_counts(self, everything: ValueCounts, training: ValueCounts) -> bool:
        if not self._may_count or not np.ptp(everything.equal):  # a balanced design has equal counts
            return False
        multiples = self._multiples(self.distinct, everything)
        if (multiples > 0).mean() < 0.95 or not 0 < multiples[-1] <= 2:
            return False
        resolution = 1 if self.unit == 1 else max(2 * self._rounding(self.distinct) * everything.rows, 1)
        bits = np.log2(np.maximum(everything.equal / multiples / resolution, 1))[multiples > 0].sum()
        holds_in_training = (self._multiples(self.distinct, training) > 0) | (training.equal == 0)
        return bool(bits >= _LEAST_BITS and holds_in_training.mean() < 0.8)

    @cached_property
    def _rank_scale(self) -> str | None:
        """On which scale the values could be ranks, if on any."""
        if len(self.distinct) < _MANY_VALUES or self.rows < 100:
            return None
        low, middle, high = self.values[np.arange(1, 4) * len(self.values) // 4]
        if self.distinct[0] >= 0 and self.distinct[-1] <= 1 and high - low > 0.3:
            return "share"
        if self.distinct[0] >= 0 and self.unit >= 0.1 and self.rows / 2 < self.distinct[-1] <= self.rows:
            return "rows"
        return "normal" if abs(middle) < 0.3 and 5 < self.distinct[-1] < 5.3 else None  # scikit-learn clips at 5.2

    def _as_ranks(self, values: Array, counts: ValueCounts) -> Array:
        """Mark the values that equal their own rank: the lowest of their ties, the middle one, or the highest."""
        shares = {"rows": values / counts.rows, "normal": special.ndtr(values)}.get(self._rank_scale or "", values)
        error = 1.5 / counts.rows + (self._rounding(1) if self.unit < 0.1 else 0)
        if self._rank_scale != "rows" and counts.rows <= 20_000:
            error += _QUANTILE_GRID
        ranks = counts.below + np.array([[0], [0.5], [1]]) * counts.equal
        return np.asarray(np.abs(ranks / counts.rows - shares) <= error)

    def _has_ranks(self, everything: ValueCounts, training: ValueCounts) -> bool:
        if not self._rank_scale or self.unit == 0.01:
            return False
        on_all, on_training = (self._as_ranks(self.distinct, side).mean(1).max() for side in (everything, training))
        return bool(on_all >= 0.97 and on_training < 0.8)

    def _was_ranked(self, counts: ValueCounts, context: RankContext) -> bool:
        """An index, a time trend or an even grid equals its ranks too, so it takes more to show a ranking."""
        if np.ptp(counts.equal[1:-1]) >= 2:  # uneven ties
            return True
        is_untied_share = self._rank_scale != "rows" and np.median(counts.equal) == 1
        return not context.is_in_order and (bool(is_untied_share) or context.has_source)


def _drift(sides: Sides) -> float:
    """Compute the standard error of the mean of all rows about that of the training rows."""
    rows, training_rows = sides.everything.counts.rows, sides.training.counts.rows
    return float(sides.everything.std * np.sqrt(1 / training_rows - 1 / rows))
