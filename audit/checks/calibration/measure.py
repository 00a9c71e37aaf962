"""Whether the scores mean what they say."""

import math

import numpy as np

from audit.checks.calibration.result import Calibration, ClassWeighting
from audit.core.metrics import spread_of_target
from audit.scoring.scores import Scored
from audit.stats import calibration as fit
from audit.stats.arrays import Array, bin_of, ratio
from audit.stats.intervals import two_sided
from audit.stats.tally import Tally

_POOLED_KEYS = 5_000
_GROUPS = 10
_GROUP_VARIANCE = 20  # about this many events a group
_CURVE_POINTS = 40


def of_probabilities(scored: Scored) -> Calibration | None:
    """For two classes, of the positive one's probability; for more, of the confidence in the class chosen."""
    tally = scored.tallies["score"]
    ranks, weight = tally.ranks, tally.weight
    expected = tally.keys @ weight / weight.sum()
    if not scored.predictor.probability or not ranks.sum(1).all() or not 0 < expected < 1:
        return None
    starts = fit.isotonic_blocks(ranks[1], weight)
    mean_predicted, mean_observed = float(expected), float(ranks[1].sum() / weight.sum())
    sums, draws = scored.sums, scored.draws
    level = scored.reading(
        mean_observed / mean_predicted, ratio(draws["ranks"][:, 1].sum(1), draws["expected"].sum((1, 2))), (0, math.inf)
    )
    level_gap = scored.design.difference(level, null=1)
    # With few events seen the bootstrap understates the variance that the scores themselves imply.
    rows_a_weight = scored.class_rows.sum() / weight.sum()
    implied = math.sqrt(tally.keys * (1 - tally.keys) @ weight / rows_a_weight) / (tally.keys @ weight)
    level_gap.p = two_sided(level.value - 1, max(level.error, implied), level.freedom)

    logit, pooled = _pooled(tally)
    bin_logit = fit.log_odds(np.nan_to_num(ratio(sums["expected"].sum(0), sums["ranks"].sum(0)), nan=0.5))

    def coefficient(terms: int) -> tuple[float, Array]:
        """The last coefficient of a refit on the log odds. Each resample takes one Newton step from it."""
        exact, binned = (np.stack([np.ones_like(each), each][:terms]) for each in (logit, bin_logit))
        best = fit.logistic_fit(exact, logit, pooled)
        if np.isnan(best).any() or (terms > 1 and len(logit) < 2):
            return math.nan, np.full(len(draws["ranks"]), np.nan)
        return best[-1], best[-1] + fit.newton_step(binned, bin_logit, draws["ranks"], best)[:, -1]

    (shift, shifts), (tilt, tilts) = coefficient(1), coefficient(2)
    shape, shape_p = _shape(scored, rows_a_weight)
    predicted, observed = _curve(tally, starts)
    return Calibration(
        predicted=predicted,
        observed=observed,
        mean_predicted=mean_predicted,
        mean_observed=mean_observed,
        level=level_gap,
        slope=scored.design.difference(scored.reading(1 + tilt, 1 + tilts), null=1),
        shape=shape,
        shape_p=shape_p,
        odds_factor=scored.design.estimate(
            scored.reading(math.exp(-shift), np.exp(-np.clip(shifts, -50, 50)), (0, math.inf))
        ),
        brier_parts=fit.brier_parts(tally.keys, ranks, starts),
    )


def _pooled(tally: Tally) -> tuple[Array, Array]:
    """Log odds and their weights. A long tally is pooled in steps of 0.01, each class at its own mean."""
    logit, ranks = fit.log_odds(tally.keys), tally.ranks
    if len(logit) <= _POOLED_KEYS:
        return logit, ranks
    step = np.floor(logit * 100)
    starts = np.flatnonzero(np.r_[True, step[1:] != step[:-1]])
    weights = np.add.reduceat(ranks, starts, axis=1)
    means = np.nan_to_num(ratio(np.add.reduceat(ranks * logit, starts, axis=1), weights))
    return means.ravel(), np.block([[weights[0], weights[1] * 0], [weights[0] * 0, weights[1]]])


def _curve(tally: Tally, starts: Array) -> tuple[list[float], list[float]]:
    """The isotonic fit, with its blocks merged until none is small enough to show a row."""
    weight = tally.weight
    before = np.r_[0, np.cumsum(weight)][starts] / weight.sum()
    rows = tally.row_ranks.sum()
    events = np.r_[0, np.cumsum(tally["positive"])][starts] / tally["positive"].sum()
    slot = np.floor((before + events) / 2 * np.clip(rows // 50, 3, _CURVE_POINTS))
    starts = starts[np.r_[True, slot[1:] != slot[:-1]]]
    whole, expected, observed = (
        np.add.reduceat(each, starts) for each in (weight, tally.keys * weight, tally["positive"])
    )
    return (expected / whole).tolist(), (observed / whole).tolist()


def _shape(scored: Scored, rows_a_weight: float) -> tuple[float, float]:
    """Observed against expected in groups that hold equal information. A fault that level and slope miss shows here."""
    sums, draws = scored.sums, scored.draws
    expected, weight = sums["expected"].sum(0), sums["ranks"].sum(0)
    variance = np.nan_to_num(expected * (1 - ratio(expected, weight))).clip(min=0)
    groups = int(min(_GROUPS, variance.sum() * rows_a_weight // _GROUP_VARIANCE))
    if groups < 2:
        return 0.0, 1.0
    group = np.eye(groups)[bin_of(np.arange(1, groups) / groups, (np.cumsum(variance) - variance / 2) / variance.sum())]
    gaps, drawn = ((each["ranks"][..., 1, :] - each["expected"].sum(-2)) @ group for each in (sums, draws))
    errors = np.maximum(drawn.std(0), np.sqrt(variance @ group / rows_a_weight))
    p = min(two_sided(gap, error, scored.view.buckets - 1) for gap, error in zip(gaps, errors, strict=True))
    return float(np.abs(gaps).sum() / sums["ranks"].sum(1).min()), min(p * groups, 1.0)


def of_quantities(scored: Scored, centre: float) -> Calibration | None:
    point, draws = scored.view.point, scored.view.draws
    if not spread_of_target(point):
        return None

    def level(view: dict[str, Array]) -> Array:
        return ratio(view["signed"], np.sqrt(spread_of_target(view) * view["total"]))

    def slope(view: dict[str, Array]) -> Array:
        """Of the actual value on the predicted."""
        cross = view["cross"] - view["signed"] * view["centred"] / view["total"]
        spread = spread_of_target(view) + 2 * cross + view["squared"] - view["signed"] ** 2 / view["total"]
        return ratio(spread_of_target(view) + cross, np.where(spread > 1e-9 * spread_of_target(view), spread, 0))

    weight, actual, error = point["by_prediction"]
    filled = np.flatnonzero(weight)
    drawn = ratio(draws["by_prediction"][:, 2], draws["by_prediction"][:, 0])
    design, mean = scored.design, float(centre + point["centred"] / point["total"])
    return Calibration(
        predicted=(centre + (actual + error)[filled] / weight[filled]).tolist(),
        observed=(centre + actual[filled] / weight[filled]).tolist(),
        mean_predicted=mean + float(point["signed"] / point["total"]),
        mean_observed=mean,
        level=design.difference(scored.reading(float(level(point)), level(draws))),
        slope=design.difference(scored.reading(float(slope(point)), slope(draws)), null=1),
        biases=[design.estimate(scored.reading(error[at] / weight[at], drawn[:, at])) for at in filled],
    )


def class_weighting(scored: Scored, weights: Array) -> ClassWeighting:
    found, sums = ClassWeighting(weights=weights.tolist()), scored.sums
    if scored.predictor.probability:
        losses = sums["losses"][:, 0] if "losses" in sums else sums["class_loss"]
        found.weighted_log_loss = float(losses @ weights / (scored.view.point["actual"] @ weights))
        if (threshold := scored.predictor.threshold) and 0 < threshold.value < 1:
            odds = threshold.value / (1 - threshold.value) * weights[0] / weights[1]
            found.equivalent_threshold = float(odds / (1 + odds))
    return found
