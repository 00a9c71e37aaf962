"""Turning a statistic into an estimate with its interval, in the way that suits how the rows were sampled."""

import math
from dataclasses import dataclass, replace

from audit.core.estimate import Difference, Estimate
from audit.stats.arrays import Array
from audit.stats.intervals import Statistic, Z, student

ENOUGH_UNITS = 50
_FEW_CASES = 5


@dataclass(frozen=True)
class SamplingDesign:
    independent: bool  # no weights and no entities, so that the textbook formulas hold
    entities: float = math.inf
    design_effect: float = 1.0  # how many rows count as one independent case at worst

    def estimate(self, statistic: Statistic, why: str = "there are no rows") -> Estimate:
        """Give a statistic its 95% interval. `why` is the reason if it is undefined."""
        if not math.isfinite(statistic.value):
            return Estimate(why=why)
        low, high = statistic.interval()
        enough_buckets = statistic.buckets >= ENOUGH_UNITS or ENOUGH_UNITS <= self.entities < math.inf
        has_interval = statistic.by_formula or (enough_buckets and statistic.error > 0)
        reliable = self.entities >= ENOUGH_UNITS and has_interval
        return Estimate(value=statistic.value, low=low, high=high, error=statistic.error, reliable=reliable)

    def difference(self, statistic: Statistic, other: Statistic | None = None, null: float = 0.0) -> Difference:
        """Estimate a statistic less another on the same resamples, and test it against `null`.

        Against a fixed figure, such as a ROC-AUC of 0.5, the statistic keeps its own interval.
        """
        if other is not None and other.is_fixed and math.isfinite(statistic.value):
            own = self.estimate(statistic)
            value, low, high = (None if end is None else end - other.value for end in (own.value, own.low, own.high))
            p = statistic.p_value(other.value)
            return Difference(value=value, low=low, high=high, error=own.error, reliable=own.reliable, p=p)
        gap = statistic if other is None else statistic - other
        return Difference(**dict(self.estimate(gap, "one of the two is undefined")), p=gap.p_value(null))

    def as_proportion(self, statistic: Statistic, rows: float, denominators: Array | None) -> Statistic:
        """Mark a statistic for Wilson's interval: on its rows if they are independent, else on what they are worth.

        That effective sample size needs the proportion's denominator in each bucket.
        """
        cases, share = rows, statistic.value
        if not self.independent and denominators is not None:
            if statistic.error > 0:
                effective = share * (1 - share) / statistic.error**2 * (Z / student(statistic.buckets - 1)) ** 2
                cases = min(cases, effective)
            if not statistic.error > 0 or min(share, 1 - share) * rows < _FEW_CASES:
                # Too few exceptions to show the variance, so take the worst case: each entity is one case.
                spread = float(((denominators - denominators.mean()) ** 2).sum())
                cases = min(cases, self.entities, float(denominators.sum()) ** 2 / spread if spread else cases)
        return replace(statistic, cases=max(cases, 1e-9), proportion=True)
