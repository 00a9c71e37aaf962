"""The shape of a numeric target, which is its counterpart to the balance of classes."""

import numpy as np

from audit.checks.imbalance.result import TargetShape
from audit.scoring.evaluation import Evaluation
from audit.stats import ranking
from audit.stats.arrays import bin_of, ratio, sum_by


def target_shape(model: Evaluation) -> TargetShape | None:
    """Measure the mean, median, skewness, zeros and tail of a numeric target, and count its histogram."""
    target = model.tallies.target
    if target is None:
        return None
    weight, edges = target.weight / target.weight.sum(), model.predictor.edges["target"]
    centred = target.keys - target.keys @ weight
    furthest_first = np.argsort(-np.abs(centred))
    scaled = centred / np.abs(centred).max() if centred.any() else centred  # so that its cube is still a number
    return TargetShape(
        mean=target.keys @ weight,
        median=float(ranking.weighted_median(target.keys, weight)),
        skew=float(ratio(scaled**3 @ weight, (scaled**2 @ weight) ** 1.5)),
        zeros=weight[target.keys == 0].sum(),
        tail_share=ranking.top_share(weight[furthest_first], (weight * scaled**2)[furthest_first], 0.01),
        edges=edges.tolist(),
        shares=sum_by(bin_of(edges[1:-1], target.keys), (len(edges) - 1,), weight).tolist(),
    )
