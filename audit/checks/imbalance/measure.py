"""The shape of a numeric target, which is its counterpart to the balance of classes."""

import numpy as np

from audit.checks.imbalance.result import TargetShape
from audit.scoring.evaluation import Evaluation
from audit.stats import ranking
from audit.stats.arrays import Array, bin_of, ratio, sum_by
from audit.utils.wording import percent

_MOSTLY = 0.5
_LARGEST_COUNT = 20  # on average, among the rows that are not zero


def target_shape(model: Evaluation, has_exposure: bool, is_forecast: bool) -> TargetShape | None:
    """Measure the mean, median, skewness, zeros and tail of a numeric target, and count its histogram."""
    target = model.tallies.target
    if target is None:
        return None
    weight, edges = target.weight / target.weight.sum(), model.predictor.edges["target"]
    centred = target.keys - target.keys @ weight
    furthest_first = np.argsort(-np.abs(centred))
    scaled = centred / np.abs(centred).max() if centred.any() else centred  # so that its cube is still a number
    shape = TargetShape(
        mean=target.keys @ weight,
        median=float(ranking.weighted_median(target.keys, weight)),
        skew=float(ratio(scaled**3 @ weight, (scaled**2 @ weight) ** 1.5)),
        zeros=weight[target.keys == 0].sum(),
        tail_share=ranking.top_share(weight[furthest_first], (weight * scaled**2)[furthest_first], 0.01),
        edges=edges.tolist(),
        shares=sum_by(bin_of(edges[1:-1], target.keys), (len(edges) - 1,), weight).tolist(),
    )
    metric, reason = _suited_metric(shape, target.keys, has_exposure, is_forecast)
    return shape.model_copy(update={"suited_metric": metric, "suited_because": reason})


def _suited_metric(shape: TargetShape, values: Array, has_exposure: bool, is_forecast: bool) -> tuple[str, str]:
    """Choose the loss whose variance grows with the mean as the target's does. The true mean minimises every one."""
    skew, zeros = shape.skew or 0.0, f"{percent(shape.zeros)} of which are zero"
    if is_forecast and shape.zeros < _MOSTLY:
        return "rmse", "the target is a series that is seldom zero, and squared error rewards forecasting its mean"
    if values[0] >= 0 and shape.zeros < 1:
        is_small_count = not (values % 1).any() and shape.mean / (1 - shape.zeros) <= _LARGEST_COUNT
        if is_small_count and (has_exposure or (shape.zeros and skew > 0.5)):
            return "poisson_deviance", f"the targets are counts, {zeros}, so squared error would mostly measure chance"
        if shape.zeros and (has_exposure or (shape.zeros >= 0.1 and skew > 1)):
            return (
                "tweedie_deviance",
                f"the targets are amounts, {zeros}, so a few large ones would decide squared error",
            )
        if not shape.zeros and (has_exposure or skew > 2):
            return "gamma_deviance", "the target is a positive amount, whose errors grow with its size"
    return "rmse", "the target is neither a small count nor a highly skewed amount"
