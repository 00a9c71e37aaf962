"""What the threshold check counts in each partition, where the capacity is per day."""

from audit.dataset.binning.plan import Plan
from audit.dataset.splits import TEST
from audit.stats.arrays import Array, sum_by


def count_rows_by_day(day: Array | None, split: Array, plan: Plan) -> Array | None:
    """Count the evaluated rows on each of the plan's days."""
    if day is None or plan.days is None:
        return None
    return sum_by(day[(split == TEST) & (day >= 0)], (len(plan.days),))


def count_flagged_by_day(day: Array | None, flags: Array | None, plan: Plan) -> Array | None:
    """Count how many of the evaluated rows are flagged on each of the plan's days."""
    if day is None or flags is None or plan.days is None:
        return None
    dated = day >= 0
    return sum_by(day[dated], (len(plan.days),), flags[dated])
