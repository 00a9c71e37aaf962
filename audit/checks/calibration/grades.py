"""The table of grades or deciles, with their order and concentration."""

import math

from audit.checks.calibration.result import Grades, Reversal
from audit.dataset.binning.groups import EMPTY_GROUP
from audit.result.slices import Slice
from audit.stats.intervals import Z, two_sided

_REACH = 5  # each grade is compared with so many of the next
_MOST_REVERSALS = 20


def describe_grades(column: str | None, slices: list[Slice], sign: int) -> Grades:
    """Sort grades by their mean prediction, and test their order. `sign` is -1 where a low score is positive."""
    slices = sorted(slices, key=lambda part: math.inf if part.mean_output is None else sign * part.mean_output)
    ordered = [
        part for part in slices if part.outcome.low is not None and not part.is_pool and part.name != EMPTY_GROUP
    ]
    compared = [(safer, riskier) for at, safer in enumerate(ordered, 1) for riskier in ordered[at : at + _REACH]]
    reversals = [found for safer, riskier in compared if (found := _reversal(safer, riskier, len(compared)))]
    rows = sum(part.rows for part in slices)
    return Grades(
        column=column,
        slices=_with_lift(slices),
        reversals=sorted(reversals, key=lambda reversal: reversal.p)[:_MOST_REVERSALS],
        herfindahl=sum((part.rows / rows) ** 2 for part in slices) if rows else 1.0,
    )


def _with_lift(slices: list[Slice]) -> list[Slice]:
    levels = [part.level for part in slices if part.level]
    exposure, observed = sum(each.exposure for each in levels), sum(each.observed * each.exposure for each in levels)

    def lifted(part: Slice) -> Slice:
        if part.level is None or not observed:
            return part
        level = part.level.model_copy(update={"lift": part.level.observed * exposure / observed})
        return part.model_copy(update={"level": level})

    return list(map(lifted, slices))


def _reversal(safer: Slice, riskier: Slice, tests: int) -> Reversal | None:
    """Take the standard error from the two intervals' facing halves, which holds for a rate of zero too."""
    high, low = safer.outcome, riskier.outcome
    if high.value is None or high.low is None or low.value is None or low.high is None or high.value <= low.value:
        return None
    error = math.hypot(high.value - high.low, low.high - low.value) / Z
    return Reversal(
        safer=safer.name,
        riskier=riskier.name,
        safer_observed=high.value,
        riskier_observed=low.value,
        p=min(two_sided(high.value - low.value, error) * tests, 1.0),
    )
