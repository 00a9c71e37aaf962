"""The counterparts of a threshold: accuracy against coverage past two classes, and tolerance for regression."""

import numpy as np

from audit.checks.threshold.result import TradeOff
from audit.core.task import inner_quantiles
from audit.stats.arrays import Array, bin_of, from_top
from audit.stats.tally import Tally


def coverage(confidence: Tally, commonest_share: float | None) -> TradeOff:
    """Compute accuracy on the most confident share of the rows. A share that cuts through a tie takes its due part."""
    weight = confidence.weight
    kept, right = (from_top(sums)[::-1] / weight.sum() for sums in (weight, confidence["positive"]))
    shares = np.arange(1, 51) / 50
    accuracy = np.interp(shares, kept, right) / shares
    marks = [
        (share, float(np.interp(share, kept, right) / share), float(confidence.quantiles(np.array(1 - share))))
        for share in (0.5, 0.8, 0.9)
    ]
    return TradeOff(x=shares.tolist(), model=accuracy.tolist(), trivial=[commonest_share] * len(shares), marks=marks)


def tolerance(errors: Tally, trivial_errors: Tally) -> TradeOff:
    """Compute the share of the model's errors, and of a trivial baseline's, that lie within each tolerance."""
    spread = np.r_[0, errors.quantiles(inner_quantiles(50)), trivial_errors.quantiles(inner_quantiles(20))]
    tolerances, marks = _rounded(spread), _rounded(errors.quantiles(np.array([0.5, 0.9, 0.99])))
    return TradeOff(
        x=tolerances.tolist(),
        model=list(_within(errors, tolerances)),
        trivial=list(_within(trivial_errors, tolerances)),
        marks=list(zip(marks.tolist(), _within(errors, marks), _within(trivial_errors, marks), strict=True)),
    )


def _within(errors: Tally, tolerances: Array) -> list[float]:
    return list(np.r_[0, np.cumsum(errors.weight)][bin_of(errors.keys, tolerances)] / errors.weight.sum())


def _rounded(values: Array) -> Array:
    return np.unique([float(f"{value:.3g}") for value in values])
