"""Statistics of a ranking. `ranks` weighs the negatives, then the positives, by rising score on its last axis."""

import numpy as np

from audit.stats.arrays import Array, ratio, total


def _split(ranks: Array) -> tuple[Array, Array]:
    return ranks[..., 0, :], ranks[..., 1, :]


def placements(weights: Array) -> Array:
    """Compute the share of a class that lies below each score, with ties counted half."""
    return ratio(np.cumsum(weights, -1) - weights / 2, weights.sum(-1, keepdims=True))


def roc_auc(ranks: Array) -> Array:
    """Compute the chance that a positive outranks a negative, with ties counted half."""
    negative, positive = _split(ranks)
    below = np.cumsum(negative, -1) - negative / 2
    return ratio(total(positive * below), total(positive) * total(negative))


def average_precision(ranks: Array) -> Array:
    """Compute the mean of the precision at each positive's score.

    Ties are one step. Trapezoids would give constant scores 0.5 at any prevalence.
    """
    negative, positive = _split(ranks[..., ::-1])
    found = np.cumsum(positive, -1)
    flagged = np.maximum(found + np.cumsum(negative, -1), np.finfo(float).tiny)
    return ratio(total(positive * (found / flagged)), total(positive))


def ks(ranks: Array) -> Array:
    """Compute the Kolmogorov-Smirnov distance between the two classes' scores."""
    shares = ratio(np.cumsum(ranks, -1), ranks.sum(-1, keepdims=True))
    return np.asarray(np.abs(shares[..., 0, :] - shares[..., 1, :]).max(-1))


def delong_variance(ranks: Array) -> float:
    """Compute the variance of ROC-AUC for independent rows (DeLong, DeLong and Clarke-Pearson, 1988)."""
    negative, positive = _split(ranks)
    area = roc_auc(ranks)
    squares = np.array(
        [negative @ (1 - placements(positive) - area) ** 2, positive @ (placements(negative) - area) ** 2]
    )
    return variance_of_placements(squares, total(ranks))


def variance_of_placements(centred_squares: Array, class_rows: Array) -> float:
    """Compute DeLong's variance from each class's sum of squared placements about their mean."""
    return float(ratio(centred_squares, class_rows * (class_rows - 1)).sum())


def weighted_median(values: Array, weights: Array) -> Array:
    """Compute the median of ascending values. Where half the weight ends exactly on one, it is midway to the next."""
    running = np.cumsum(weights, -1)
    half = running[..., -1:] / 2
    lower, upper = (running >= half * (1 - 1e-12)).argmax(-1), (running > half * (1 + 1e-12)).argmax(-1)
    return np.where(half[..., 0] > 0, (values[lower] + values[upper]) / 2, np.nan)


def top_share(weight: Array, values: Array, share: float) -> float:
    """Compute how much of the sum of `values` the first rows hold, up to a share of the weight."""
    held = np.interp(share * weight.sum(), np.r_[0, np.cumsum(weight)], np.r_[0, np.cumsum(values)])
    return float(ratio(held, values.sum()))


def lorenz_gini(lorenz: Array) -> Array:
    """Compute 1 less twice the area under the Lorenz curve. Tied predictions give a straight stretch.

    `lorenz` has the exposure, and then the actual total, by rising prediction on its last axis.
    """
    exposure, actual = _split(ratio(lorenz, lorenz.sum(-1, keepdims=True)))
    return np.asarray(1 - 2 * total(exposure * (np.cumsum(actual, -1) - actual / 2)))


def top_decile_lift(lorenz: Array) -> Array:
    """Compute the actual rate in the tenth of the exposure that is predicted highest, over the overall rate."""
    exposure, actual = _split(ratio(lorenz, lorenz.sum(-1, keepdims=True)))
    in_top = np.nan_to_num(np.clip(ratio(np.cumsum(exposure, -1) - 0.9, exposure), 0, 1))
    return np.asarray(total(actual * in_top) / 0.1)
