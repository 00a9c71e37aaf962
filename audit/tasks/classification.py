"""What two classes and many have in common: a tally of scores by outcome, its bins, and the best constant."""

from collections.abc import Mapping

import numpy as np

from audit.core.metric_function import MetricFunction
from audit.core.task import Groups, inner_quantiles
from audit.stats.arrays import Array, Sums, bin_of, sum_by
from audit.stats.tally import Tally

FINE_BINS = 100  # from each class
BEST_CONSTANT = "the best constant probability"
_COARSE_STEP = 6


def outcome_columns(positive: Array, weight: Array | None) -> Sums:
    """Return the columns of a tally by outcome: each class's weight and, if that differs, its rows."""
    if weight is None:
        return {"negative": ~positive, "positive": positive}
    weights = {"negative": weight * ~positive, "positive": weight * positive}
    return weights | {"negative_rows": ~positive, "positive_rows": positive}


def class_edges(tally: Tally, bins: int) -> Array:
    """Return bin edges at each class's own quantiles. Pooled ones would put a rare class into a few bins."""
    if len(tally.keys) <= 2 * bins:
        return tally.keys[1:]
    sides = [Tally(tally.keys, {"weight": side}) for side in tally.ranks if side.any()]
    # The negatives that score highest decide the precision of a rare class.
    shares = np.r_[inner_quantiles(bins), 1 - 0.5 ** np.arange(1, 11) / bins]
    return np.unique(np.concatenate([side.quantiles(shares) for side in sides]))


def binned(score: Array, positive: Array, edges: Array, groups: Groups, weights: Mapping[str, Array | None]) -> Sums:
    """Sum each of `weights` by group, outcome and bin of the score. None counts the rows."""
    edges = edges[::_COARSE_STEP] if groups.coarse and len(edges) > 40 else edges
    bins = len(edges) + 1
    codes = (groups.codes * 2 + positive) * bins + bin_of(edges, score)
    return {name: sum_by(codes, (groups.count, 2, bins), values) for name, values in weights.items()}


def discordant(y: Array, first: Array, second: Array) -> Array:
    """Count the rows that only the second, and only the first, of two models gets right."""
    _, only_second, only_first, _ = sum_by((first == y) * 2 + (second == y), (4,))
    return np.array([only_second, only_first])


def least_losses(losses: Mapping[str, MetricFunction], classes: Array, candidates: Array, inputs: Sums) -> Sums:
    """Compute the least total of each loss that any one of the candidate predictions gives, when made for all rows."""
    least = {"total": inputs["total"]}
    for name, loss in losses.items():
        by_class = np.stack([loss.of_baseline(np.full(len(candidates), code), candidates) for code in classes])
        least[name] = np.fmin.reduce(inputs["actual"] @ by_class, axis=-1)
    return least


def base_rates(actual: Array) -> Array:
    """Compute each class's share of the weight, over all resamples together."""
    by_class = actual.reshape(-1, actual.shape[-1]).sum(0)
    return np.asarray(by_class / by_class.sum())
