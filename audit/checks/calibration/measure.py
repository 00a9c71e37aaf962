"""Whether the scores mean what they say."""

import math

import numpy as np

from audit.checks.calibration.result import Calibration, ClassWeighting
from audit.core.estimate import Difference
from audit.core.metrics import spread_of_target
from audit.limits import NAMED_ROWS
from audit.scoring.evaluation import Evaluation
from audit.scoring.levels import dispersion, level_of
from audit.stats import calibration as fit
from audit.stats.arrays import Array, Sums, bin_of, ratio
from audit.stats.intervals import two_sided
from audit.stats.tally import Tally

_POOLED_KEYS = 5_000
_GROUPS = 10
_GROUP_VARIANCE = 20  # about this many events a group
_CURVE_POINTS = 40


def calibration_of_probabilities(model: Evaluation) -> Calibration | None:
    """Measure the calibration of the positive class's probability or, past two classes, of the confidence."""
    if not model.predictor.probability:
        return None
    tally, design = model.score_tally, model.design
    ranks, weight = tally.ranks, tally.weight
    mean_predicted, mean_observed = float(tally.keys @ weight / weight.sum()), float(ranks[1].sum() / weight.sum())
    if not ranks.sum(1).all() or not 0 < mean_predicted < 1:
        return None
    blocks = fit.isotonic_blocks(ranks[1], weight)
    rows_per_weight = model.class_rows.sum() / weight.sum()
    logit, pooled = _pooled_log_odds(tally)
    intercept, intercepts = _refit(model, logit, pooled, with_slope=False)
    tilt, tilts = _refit(model, logit, pooled, with_slope=True)
    odds_factor = model.statistic_from(math.exp(-intercept), np.exp(-np.clip(intercepts, -50, 50)), (0, math.inf))
    shape, shape_p = _grouped_gaps(model, rows_per_weight)
    predicted, observed = _reliability_curve(tally, blocks)
    return Calibration(
        predicted=predicted,
        observed=observed,
        mean_predicted=mean_predicted,
        mean_observed=mean_observed,
        level=_observed_over_expected(model, mean_observed / mean_predicted, rows_per_weight),
        slope=design.difference(model.statistic_from(1 + tilt, 1 + tilts), null=1),
        intercept=design.difference(model.statistic_from(intercept, intercepts)),
        shape=shape,
        shape_p=shape_p,
        odds_factor=design.estimate(odds_factor),
        brier_parts=fit.brier_parts(tally.keys, ranks, blocks),
    )


def _observed_over_expected(model: Evaluation, value: float, rows_per_weight: float) -> Difference:
    draws = ratio(model.draws["ranks"][:, 1].sum(1), model.draws["expected"].sum((1, 2)))
    statistic, tally = model.statistic_from(value, draws, (0, math.inf)), model.score_tally
    # With few events seen, the bootstrap understates the variance that the scores themselves imply.
    implied = math.sqrt(tally.keys * (1 - tally.keys) @ tally.weight / rows_per_weight) / (tally.keys @ tally.weight)
    p = two_sided(value - 1, max(statistic.error, implied), statistic.freedom)
    return model.design.difference(statistic, null=1).model_copy(update={"p": p})


def _refit(model: Evaluation, logit: Array, weights: Array, with_slope: bool) -> tuple[float, Array]:
    """Fit a logistic correction to the log odds, and return its intercept or else its slope, with their resamples.

    Each resample takes one Newton step from the fit, on binned scores.
    """
    sums, draws = model.sums, model.draws["ranks"]
    binned_logit = fit.log_odds(np.nan_to_num(ratio(sums["expected"].sum(0), sums["ranks"].sum(0)), nan=0.5))

    def terms(log_odds: Array) -> Array:
        return np.stack([np.ones_like(log_odds), log_odds] if with_slope else [np.ones_like(log_odds)])

    best = fit.logistic_fit(terms(logit), logit, weights)
    if np.isnan(best).any() or (with_slope and len(logit) < 2):
        return math.nan, np.full(len(draws), np.nan)
    return best[-1], best[-1] + fit.newton_step(terms(binned_logit), binned_logit, draws, best)[:, -1]


def _pooled_log_odds(tally: Tally) -> tuple[Array, Array]:
    """Return log odds and each class's weight there. A long tally is pooled in steps of 0.01, each class apart."""
    logit, ranks = fit.log_odds(tally.keys), tally.ranks
    if len(logit) <= _POOLED_KEYS:
        return logit, ranks
    step = np.floor(logit * 100)
    starts = np.flatnonzero(np.r_[True, step[1:] != step[:-1]])
    weights = np.add.reduceat(ranks, starts, axis=1)
    means = np.nan_to_num(ratio(np.add.reduceat(ranks * logit, starts, axis=1), weights))
    (negatives, positives), none = weights, np.zeros(len(starts))
    return means.ravel(), np.block([[negatives, none], [none, positives]])


def _reliability_curve(tally: Tally, blocks: Array) -> tuple[list[float], list[float]]:
    """Return the isotonic fit's predicted and observed shares, with blocks merged until none can show a row."""
    weight, positive = tally.weight, tally["positive"]
    weight_before = np.r_[0, np.cumsum(weight)][blocks] / weight.sum()
    events_before = np.r_[0, np.cumsum(positive)][blocks] / positive.sum()
    point = np.floor((weight_before + events_before) / 2 * np.clip(tally.row_ranks.sum() // 50, 3, _CURVE_POINTS))
    starts = blocks[np.r_[True, point[1:] != point[:-1]]]
    whole, expected, observed = (np.add.reduceat(sums, starts) for sums in (weight, tally.keys * weight, positive))
    return (expected / whole).tolist(), (observed / whole).tolist()


def _grouped_gaps(model: Evaluation, rows_per_weight: float) -> tuple[float, float]:
    """Compare observed with expected in groups of equal information, which shows what level and slope miss.

    Returns the gaps' total as a share of the rarer outcome, and the p-value of the largest, corrected for the scan.
    """
    expected, weight = model.sums["expected"].sum(0), model.sums["ranks"].sum(0)
    variance = np.nan_to_num(expected * (1 - ratio(expected, weight))).clip(min=0)
    groups = int(min(_GROUPS, variance.sum() * rows_per_weight // _GROUP_VARIANCE))
    if groups < 2:
        return 0.0, 1.0
    middles = (np.cumsum(variance) - variance / 2) / variance.sum()
    membership = np.eye(groups)[bin_of(np.arange(1, groups) / groups, middles)]

    def gaps_of(sums: Sums) -> Array:
        return np.asarray((sums["ranks"][..., 1, :] - sums["expected"].sum(-2)) @ membership)

    gaps = gaps_of(model.sums)
    errors = np.maximum(gaps_of(model.draws).std(0), np.sqrt(variance @ membership / rows_per_weight))
    p = min(two_sided(gap, error, model.inputs.buckets - 1) for gap, error in zip(gaps, errors, strict=True))
    return float(np.abs(gaps).sum() / model.sums["ranks"].sum(1).min()), min(p * groups, 1.0)


def calibration_of_values(model: Evaluation, centre: float) -> Calibration | None:
    """Measure a regression's bias, overall and by decile of the prediction, and its slope."""
    point, draws, design = model.inputs.point, model.inputs.draws, model.design
    if not spread_of_target(point):
        return None
    weight, actual, error = point["by_prediction"]
    drawn_weight, _, drawn_error = np.moveaxis(draws["by_prediction"], 1, 0)
    rows = weight / weight.sum() * model.class_rows.sum()
    filled, drawn_bias = np.flatnonzero(rows > NAMED_ROWS - 0.5), ratio(drawn_error, drawn_weight)
    biases = [model.statistic_from(error[decile] / weight[decile], drawn_bias[:, decile]) for decile in filled]
    mean = float(centre + point["centred"] / point["total"])
    level = level_of(model, dispersion(model))
    return Calibration(
        ratio=Difference(**dict(level.ratio), p=level.p) if level else None,
        predicted=(centre + (actual + error)[filled] / weight[filled]).tolist(),
        observed=(centre + actual[filled] / weight[filled]).tolist(),
        mean_predicted=mean + float(point["signed"] / point["total"]),
        mean_observed=mean,
        level=design.difference(model.statistic_from(_standardised_bias(point), _standardised_bias(draws))),
        slope=design.difference(model.statistic_from(_slope(point), _slope(draws)), null=1),
        biases=[design.estimate(bias) for bias in biases],
    )


def _standardised_bias(sums: Sums) -> Array:
    return ratio(sums["signed"], np.sqrt(spread_of_target(sums) * sums["total"]))


def _slope(sums: Sums) -> Array:
    """Regress the actual value on the predicted, which is the actual value plus the error."""
    of_target = spread_of_target(sums)
    cross = sums["cross"] - sums["signed"] * sums["centred"] / sums["total"]
    of_prediction = of_target + 2 * cross + sums["squared"] - sums["signed"] ** 2 / sums["total"]
    return ratio(of_target + cross, np.where(of_prediction > 1e-9 * of_target, of_prediction, 0))


def class_weighting(model: Evaluation, weights: Array) -> ClassWeighting:
    """Compute the log loss under the class weights, and the threshold's equivalent on unweighted scores."""
    if not model.predictor.probability:
        return ClassWeighting(weights=weights.tolist())
    by_class = model.sums["losses"][:, 0] if "losses" in model.sums else model.sums["class_loss"]
    threshold, equivalent = model.predictor.threshold, None
    if threshold and 0 < threshold.value < 1:
        of_negatives, of_positives = weights
        odds = threshold.value / (1 - threshold.value) * of_negatives / of_positives
        equivalent = float(odds / (1 + odds))
    loss = float(by_class @ weights / (model.inputs.point["actual"] @ weights))
    return ClassWeighting(weights=weights.tolist(), weighted_log_loss=loss, equivalent_threshold=equivalent)
