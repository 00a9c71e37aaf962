"""The shape of a running amount that one outcome settles: a balance ends at zero, a repayment at the sum lent."""

import numpy as np

from audit.checks.leakage.cutoffs import ScreenCutoffs
from audit.dataset.binning.features import EMPTY_BIN, BinnedFeature
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array, bin_of

_RUNNING_VALUES = 30


def may_be_running(feature: BinnedFeature) -> bool:
    """Tell whether a feature is an amount with many values. The amount that it runs up to may have few."""
    return feature.is_amount and feature.distinct >= _RUNNING_VALUES


def rows_at_end(feature: BinnedFeature, counts: Array) -> tuple[Array, Array]:
    """Count the rows of each class where an amount is exactly 0, or a ratio exactly 1, and those where it is not."""
    end = 1.0 if feature.kind == "ratio" else 0.0
    filled = counts[:EMPTY_BIN].sum(0)
    has_own_bin = end in feature.edges and np.nextafter(end, np.inf) in feature.edges
    at_end = counts[bin_of(feature.edges, np.array(end))] if has_own_bin else np.zeros_like(filled)
    return at_end, filled - at_end


def is_settled(feature: BinnedFeature, at_end: Array, elsewhere: Array, cutoffs: ScreenCutoffs) -> bool:
    """Tell whether nearly all of one class is at the end and little of the other, or, for a ratio, only one class is.

    A zero that only one class has is left to the shape `pocket`.
    """
    filled = at_end + elsewhere
    if not filled.all() or min(at_end.sum(), elsewhere.sum()) < NAMED_ROWS:
        return False
    shares = at_end / filled
    settled = shares.argmax()
    if shares.max() >= cutoffs.settled_share and shares.min() <= cutoffs.unsettled_share:
        return True
    is_rarer = filled[settled] <= filled.sum() / 2
    least = cutoffs.rare_coverage if is_rarer else cutoffs.common_coverage_beside_leak
    is_pure = shares.min() <= cutoffs.pocket_impurity * at_end.sum() / filled.sum()
    return bool(feature.kind == "ratio" and is_pure and shares.max() >= least)
