"""Trying a metric of the confusion counts on made-up decisions, to learn what its declaration does not say."""

from dataclasses import replace

import numpy as np

from audit.core.metric import Metric
from audit.errors import InputError

# The counts tp, fp, fn and tn of some decisions on 300 positives and 700 negatives.
_PERFECT, _GOOD, _POOR = (300, 0, 0, 700), (270, 70, 30, 630), (30, 630, 270, 70)
_TRIVIAL = {
    "flagging everyone": (300, 700, 0, 0),
    "flagging nobody": (0, 0, 300, 700),
    "flagging only the single surest case": (1, 0, 299, 700),
    "clearing only the single safest case": (300, 699, 0, 1),
}


def with_trivial_optimum(metric: Metric) -> Metric:
    """Note which trivial rule scores as well as perfect decisions do, as flagging everyone does on recall.

    Such a metric cannot be the primary one. A total, or a metric whose declared direction is backwards, is refused.
    """
    if metric.of_confusion is None:
        return metric
    of_few, of_many = (metric.of_confusion(*np.array([_GOOD, _POOR], float).T * scale) for scale in (1e3, 1e4))
    if (np.abs(of_many - of_few) > 0.5 * np.abs(of_few) + 1e-3).any():
        raise InputError(
            f"The metric '{metric.name}' changes with the number of rows, so neither segments nor runs could be "
            "compared on it. If it is a total, divide it by tp + fp + fn + tn."
        )
    if not metric.better:
        return metric
    counts = np.array([_PERFECT, _GOOD, _POOR, *_TRIVIAL.values()], float)
    perfect, good, poor, *trivial = metric.better * metric.of_confusion(*counts.T)
    if good < poor:
        raise InputError(
            f"The metric '{metric.name}' rates decisions that are 90% wrong above ones that are 90% right. Set "
            f"greater_is_better={metric.better < 0}, or None if neither direction is better."
        )
    maxed_by = [rule for rule, score in zip(_TRIVIAL, trivial, strict=True) if score >= perfect]
    return replace(metric, maxed_by=next(iter(maxed_by), ""))
