"""What two classes and many have in common: a tally of scores by outcome, and its bins."""

import numpy as np

from audit.core.task import Groups, shares_of
from audit.stats.arrays import Array, Sums, bin_of, sum_by
from audit.stats.tally import Tally

FINE_BINS = 100  # from each class
BRIEF_STEP = 6


def outcome_columns(positive: Array, weight: Array | None) -> Sums:
    if weight is None:
        return {"negative": ~positive, "positive": positive}
    weights = {"negative": weight * ~positive, "positive": weight * positive}
    return weights | {"negative_rows": ~positive, "positive_rows": positive}


def class_edges(tally: Tally, bins: int) -> Array:
    """Each class's own quantiles. Pooled ones would put a rare class into a few bins."""
    if len(tally.keys) <= 2 * bins:
        return tally.keys[1:]
    sides = [Tally(tally.keys, {"weight": side}) for side in tally.ranks if side.any()]
    # The negatives that score highest decide the precision of a rare class.
    shares = np.r_[shares_of(bins), 1 - 0.5 ** np.arange(1, 11) / bins]
    return np.unique(np.concatenate([side.quantiles(shares) for side in sides]))


def binned(score: Array, positive: Array, edges: Array, groups: Groups, weights: dict[str, Array | None]) -> Sums:
    """Each of `weights` by group, outcome and bin."""
    edges = edges[::BRIEF_STEP] if groups.brief and len(edges) > 40 else edges
    shape = (groups.count, 2, len(edges) + 1)
    codes = (groups.codes * 2 + positive) * shape[2] + bin_of(edges, score)
    return {name: sum_by(codes, shape, values) for name, values in weights.items()}


def discordant(y: Array, first: Array, second: Array) -> Sums:
    """For McNemar's test: the rows that only the second, and only the first, of two models gets right."""
    return {"discordant": sum_by((first == y) * 2 + (second == y), (4,))[1:3]}
