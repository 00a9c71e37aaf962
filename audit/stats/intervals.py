"""95% intervals and tests: Wilson, DeLong, and the bucketed bootstrap."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from audit.stats.arrays import Array

Z = 1.959963984540054
RESAMPLES = 400
_WIDEST = math.log(100)  # an interval that runs from a hundredth of its estimate to a hundred times it says nothing


@lru_cache(maxsize=16)
def resampling_matrix(buckets: int) -> Array:
    """Count how often each bucket is drawn in each resample. It is seeded, so all models see the same draws."""
    draws = np.random.default_rng(buckets).integers(buckets, size=(RESAMPLES, buckets))
    draws += np.arange(RESAMPLES)[:, None] * buckets
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


def resample(by_bucket: Array) -> Array:
    """Sum an array's first axis, the buckets, in each resample."""
    flat = by_bucket.reshape(len(by_bucket), -1)
    return np.asarray(resampling_matrix(len(by_bucket)) @ flat).reshape(RESAMPLES, *by_bucket.shape[1:])


def student(freedom: float) -> float:
    """Return the multiple of the standard error that gives a 95% interval, by Student's t."""
    return Z if math.isinf(freedom) else float(special.stdtrit(max(freedom, 1), 0.975))


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Compute Wilson's 95% interval for a proportion."""
    centre = share + Z**2 / (2 * rows)
    margin = Z * math.sqrt(max(share * (1 - share), 0) / rows + (Z / (2 * rows)) ** 2)
    low, high = ((centre + sign * margin) / (1 + Z**2 / rows) for sign in (-1, 1))
    return (0.0 if share <= 0 else low), (1.0 if share >= 1 else high)


@dataclass(frozen=True, eq=False)
class Statistic:
    """An estimate with its values in the resamples, which pair it with any other statistic of the same buckets."""

    value: float
    draws: Array
    buckets: int
    bounds: tuple[float, float] = (-math.inf, math.inf)
    cases: float = math.inf  # the independent cases behind it: a proportion's effective rows, else the rarer class's
    proportion: bool = False
    variance: float | None = None  # where a formula gives it
    residuals: Array | None = None  # each bucket's part in its error, where a few large ones may dominate

    @cached_property
    def error(self) -> float:
        """The standard error."""
        if self.proportion:
            return math.sqrt(max(self.value * (1 - self.value), 0) / self.cases)
        if self.variance is not None:
            return math.sqrt(max(self.variance, 0))
        draws = self.draws[np.isfinite(self.draws)]
        if self.buckets < 2 or len(draws) < 2:
            return math.nan
        scale = max(abs(self.value), float(np.abs(draws).max())) or 1  # so that squares stay within range
        spread = float((draws / scale).std(ddof=1)) * math.sqrt(self.buckets / (self.buckets - 1))
        return spread * scale if spread > 1e-12 else 0.0

    @property
    def freedom(self) -> float:
        """The degrees of freedom of that error."""
        return math.inf if self.variance is not None else max(min(self.buckets, self.cases) - 1, 1)

    @property
    def is_fixed(self) -> bool:
        """Whether it is the same in every resample, as a trivial baseline's ROC-AUC is."""
        return math.isfinite(self.value) and self.error == 0 and not self.by_formula

    @property
    def by_formula(self) -> bool:
        """Whether the interval stands without the bootstrap."""
        return self.proportion or self._at_bound or (self.variance is not None and self.error > 0)

    @property
    def _at_bound(self) -> bool:
        low, high = self.bounds
        return math.isfinite(high - low + self.cases) and not low + 1e-12 < self.value < high - 1e-12

    def interval(self) -> tuple[float, float]:
        """Compute the 95% interval. It is symmetric on the logit or log scale, and so stays within the bounds."""
        low, high = self.bounds
        value = min(max(self.value, low), high)
        if self.proportion or self._at_bound:
            ends = wilson((value - low) / (high - low), max(self.cases, 1e-9))
            return low + ends[0] * (high - low), low + ends[1] * (high - low)
        margin = self.error * student(self.freedom)
        if not margin > 0:
            return value - margin, value + margin
        if math.isfinite(high - low) and low < value < high:
            share = (value - low) / (high - low)
            reach = margin / (high - low) / (share * (1 - share))
            start, end = low + (high - low) * special.expit(special.logit(share) + np.array([-reach, reach]))
            return float(start), float(end)
        for bound in (low, high):
            if math.isfinite(bound) and value != bound:
                if margin > _WIDEST * abs(value - bound):
                    return math.nan, math.nan
                nearer, further = (math.exp(reach / abs(value - bound)) for reach in self._margins())
                start, end = sorted([bound + (value - bound) / nearer, bound + (value - bound) * further])
                return start, end
        return max(value - margin, low), min(value + margin, high)

    def _margins(self) -> tuple[float, float]:
        """Compute how far the interval reaches towards its bound, and away from it.

        A sample that missed the largest errors has both a low estimate and a small standard error. So the degrees of
        freedom follow the residuals' kurtosis (Satterthwaite), and the far end moves out with their skewness (the first
        term of the Edgeworth expansion of a t statistic).
        """
        if self.residuals is None or not self.residuals.any():
            return (self.error * student(self.freedom),) * 2
        scaled = self.residuals / np.abs(self.residuals).max()
        squares, cubes, fourths = (float((scaled**power).sum()) for power in (2, 3, 4))
        multiple = student(min(self.freedom, 2 * squares**2 / fourths))
        shift = max(cubes, 0) / squares**1.5 * (2 * Z**2 + 1) / 6
        return self.error * multiple, self.error * (multiple + shift)

    def __sub__(self, other: "Statistic") -> "Statistic":
        cases = min((side.cases for side in (self, other) if not side.proportion), default=math.inf)
        return Statistic(self.value - other.value, self.draws - other.draws, self.buckets, cases=cases)

    def p_value(self, null: float = 0.0) -> float:
        """Test on two sides that the true value is `null`."""
        return two_sided(self.value - null, self.error, self.freedom)


def two_sided(difference: float, error: float, freedom: float = math.inf) -> float:
    """Compute the p-value of a t-test. With no variance there is nothing to test against, so it is 1."""
    if not error > 0 or math.isnan(difference):
        return 1.0
    return float(2 * special.stdtr(freedom, -abs(difference) / error))


def g_test(counts: Array) -> float:
    """Compute the p-value of a G-test, with Williams's correction, that a table's rows share one distribution."""
    counts = counts[counts.sum(1) > 0][:, counts.sum(0) > 0]
    if min(counts.shape) < 2:
        return 1.0
    rows, columns, whole = counts.sum(1), counts.sum(0), counts.sum()
    freedom = (len(rows) - 1) * (len(columns) - 1)
    statistic = 2 * special.xlogy(counts, counts * whole / np.outer(rows, columns)).sum()
    correction = 1 + ((whole / rows).sum() - 1) * ((whole / columns).sum() - 1) / (6 * whole * freedom)
    return float(special.chdtrc(freedom, max(statistic, 0) / correction))


def binomial_sf(successes: float, trials: float, chance: float) -> float:
    """Compute the chance of at least this many successes. Counts may be fractional, as effective sizes are."""
    return float(special.betainc(successes, trials - successes + 1, chance)) if successes > 0 else 1.0


def jeffreys_p(events: float, rows: float, chance: float) -> float:
    """Compute the one-sided p-value of the Jeffreys test. It is small where the true rate lies above `chance`."""
    return float(special.betainc(events + 0.5, rows - events + 0.5, chance))


def ratio_interval(top: tuple[float, float, float], bottom: tuple[float, float, float]) -> tuple[float, float]:
    """Compute the interval of a ratio of two independent, positive estimates, each given as value, low and high.

    This is the method of variance estimates recovery (Donner and Zou, 2012), which keeps each interval's asymmetry.
    """
    (a, a_low, a_high), (b, b_low, b_high) = top, bottom

    def end(own: float, other: float, sign: int) -> float:
        of_top, of_bottom = own * (2 * a - own), other * (2 * b - other)
        if sign < 0:  # the same root, in a form that holds where the denominator's term is zero or below
            return of_top / (a * b + math.sqrt(max((a * b) ** 2 - of_top * of_bottom, 0))) if of_top > 0 else 0.0
        return (a * b + math.sqrt(max((a * b) ** 2 - of_top * of_bottom, 0))) / of_bottom if of_bottom > 0 else math.inf

    return end(a_low, b_high, -1), end(a_high, b_low, 1)


def psi(first: Array, second: Array) -> float:
    """Compute the population stability index of two sets of bin counts. Half a row keeps empty bins finite."""
    one, other = ((counts + 0.5) / (counts + 0.5).sum() for counts in (first, second))
    return float((one - other) @ np.log(one / other))
