"""Observed over expected in one slice, with its interval and its test."""

import math
from typing import Literal

from audit.core.estimate import Estimate
from audit.core.metric import Metric
from audit.core.metrics import METRICS, RATIO
from audit.core.status import BINARY
from audit.result.slices import Level
from audit.scoring.evaluation import Evaluation
from audit.stats.arrays import Array, Sums, ratio
from audit.stats.intervals import jeffreys_p, two_sided


def _events(sums: Sums) -> tuple[Array, Array]:
    return sums["actual"][..., 1], sums["total"]


_EVENT_RATE = Metric("event rate", "", "", BINARY, "actual", lambda sums: ratio(*_events(sums)), share=_events)


def dispersion(overall: Evaluation) -> float:
    """Estimate the variance of the actual total for each unit of it, which is 1 for independent Poisson counts."""
    if overall.task.has_classes or not overall.has(METRICS[RATIO]):
        return 0.0
    statistic = overall.statistic(METRICS[RATIO])
    if not statistic.value > 0 or not statistic.error > 0:
        return 0.0
    return float(statistic.error**2 * overall.inputs.point["predicted"] / statistic.value)


def level_of(part: Evaluation, overall_dispersion: float) -> Level | None:
    """Compare what was observed with what was predicted: for probabilities, and for a target that is never negative."""
    if not part.has(METRICS[RATIO]):
        return None
    return _of_probabilities(part) if part.task.has_classes else _of_amounts(part, overall_dispersion)


def _of_probabilities(part: Evaluation) -> Level:
    """Use Wilson's interval and the Jeffreys test, both on the effective number of rows."""
    inputs, rate = part.inputs.point, part.statistic(_EVENT_RATE)
    predicted, observed = min(float(inputs["predicted"] / inputs["total"]), 1.0), part.design.estimate(rate)
    too_low = jeffreys_p(rate.value * rate.cases, rate.cases, predicted)
    over_expected = Estimate(why=METRICS[RATIO].undefined)
    if predicted > 0:
        figures = observed.model_dump(include={"value", "low", "high", "error"}, exclude_none=True)
        over_expected = Estimate(**{key: each / predicted for key, each in figures.items()}, reliable=observed.reliable)
    return Level(
        predicted=predicted,
        observed=rate.value,
        ratio=over_expected,
        p=min(2 * (too_low if rate.value > predicted else 1 - too_low), 1.0),
        jeffreys_p=too_low,
        weight=float(inputs["total"]),
        exposure=float(inputs["total"]),
    )


def _of_amounts(part: Evaluation, overall_dispersion: float) -> Level:
    """Test the square root of the ratio, whose variance depends least on the ratio itself.

    A slice that happened to get no large amount also looks steady, so the dispersion of all rows is a floor.
    """
    inputs, statistic = part.inputs.point, part.statistic(METRICS[RATIO])
    p = 1.0
    if math.isfinite(statistic.value):
        root = math.sqrt(statistic.value)
        own_error = statistic.error / root if root and statistic.error > 0 else 0.0
        error = max(own_error, math.sqrt(overall_dispersion / inputs["predicted"]))
        p = two_sided(2 * (root - 1), error, statistic.freedom)
    return Level(
        predicted=float(inputs["predicted"] / inputs["exposure"]),
        observed=float(inputs["observed"] / inputs["exposure"]),
        ratio=part.estimate(METRICS[RATIO]),
        p=p,
        weight=float(inputs["total"]),
        exposure=float(inputs["exposure"]),
    )


def outcome_of_slice(part: Evaluation, per: Literal["total", "exposure"] = "total") -> Estimate:
    """Estimate the share of the positive class, or the mean of the target for each row or unit of exposure."""
    if part.task.has_classes:
        return part.estimate(_EVENT_RATE) if part.task.has_positive_class else Estimate()
    value, draws = (ratio(sums["observed"], sums[per]) for sums in (part.inputs.point, part.inputs.draws))
    return part.design.estimate(part.statistic_from(value, draws))
