"""Functions of a group's statistics: the plain ones, shrunken means and the weight of evidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from audit.checks.leakage.formulas.group_tables import Statistics
from audit.checks.leakage.formulas.series_formulas import STATISTIC_WORDS
from audit.stats.arrays import Array
from audit.utils.wording import count

_ROUNDS = 3
_LEAST_FOR_ANY_CURVE = 15  # groups, which fall into the right order by chance once in 10^12 times


@dataclass(frozen=True)
class Family:
    """A kind of encoder. `function` takes the statistics, the overall mean and the fitted parameters."""

    function: Callable[..., Array]
    starts: tuple[tuple[float, ...], ...]  # of the fit
    words: Callable[..., str]  # from the parameters


def _blend(groups: Statistics, prior: float, weight: Array, centre: str = "mean") -> Array:
    return np.asarray(prior + weight * (groups[centre] - prior))


def _m_estimate(groups: Statistics, prior: float, log_m: float) -> Array:
    return _blend(groups, prior, groups["count"] / (groups["count"] + np.exp(log_m)))


def _m_estimate_with_own_prior(groups: Statistics, prior: float, log_m: float, factor: float) -> Array:
    return _m_estimate(groups, prior * factor, log_m)


def _shrunken_median(groups: Statistics, prior: float, log_m: float, factor: float) -> Array:
    return _blend(groups, prior * factor, groups["count"] / (groups["count"] + np.exp(log_m)), "median")


def _sigmoid(groups: Statistics, prior: float, midpoint: float, log_width: float) -> Array:
    return _blend(groups, prior, special.expit((groups["count"] - midpoint) / np.exp(log_width)))


def _relative_variance(groups: Statistics, prior: float) -> Array:
    """Put each group's sample variance on a scale on which the fits can start from the same values for any target."""
    return np.asarray(np.nan_to_num(groups["var"]) / groups["overall_var"])


def _empirical_bayes(groups: Statistics, prior: float, log_factor: float) -> Array:
    rows = groups["count"]
    noise = _relative_variance(groups, prior) * (rows - 1) / rows
    return _blend(groups, prior, rows / (rows + np.exp(log_factor) * noise))


def _james_stein(groups: Statistics, prior: float, most: float, log_factor: float) -> Array:
    variance = _relative_variance(groups, prior)
    return _blend(groups, prior, 1 - most * variance / (variance + np.exp(log_factor)))


def _log_odds(groups: Statistics, prior: float, positives: float, negatives: float) -> Array:
    odds = (groups["sum"] + abs(positives)) / (groups["count"] - groups["sum"] + abs(negatives))
    return np.asarray(np.log(odds))


def _plain_log_odds(groups: Statistics, prior: float) -> Array:
    return _log_odds(groups, prior, 0, 0)


def _weight_of_evidence(groups: Statistics, prior: float, added: float, offset: float) -> Array:
    return np.asarray(_log_odds(groups, prior, added, added) - special.logit(prior) + offset)


def _odds(groups: Statistics, prior: float) -> Array:
    return np.asarray(np.exp(_plain_log_odds(groups, prior)))


def _by_rows(log_m: float, *_: float) -> str:
    rows = float(np.exp(min(log_m, 30)))  # the fit to a feature that is no encoding may run off without limit
    return f"shrunk as if by {count(round(rows, 1), 'more row')}"


_WEIGHTS = tuple((float(np.log(m)),) for m in (1, 30))
SHRINKAGES = (
    Family(_m_estimate, _WEIGHTS, lambda *fit: f"the mean of {{}}, {_by_rows(*fit)},"),
    Family(_empirical_bayes, ((0.0,),), lambda *_: "the empirical Bayes mean of {}"),
    Family(_sigmoid, tuple(product((2.0, 20.0, 150.0), (0.5, 3.0))), lambda *_: "the mean of {}, shrunk by a sigmoid,"),
    Family(_m_estimate_with_own_prior, ((1.0, 1.0),), lambda *fit: f"the mean of {{}}, {_by_rows(*fit)},"),
    Family(_james_stein, ((0.9, 0.0),), lambda *_: "the James–Stein mean of {}"),
)
OF_QUANTITIES = (Family(_shrunken_median, ((1.0, 1.0),), lambda *fit: f"the median of {{}}, {_by_rows(*fit)},"),)
OF_CLASSES = (
    Family(_plain_log_odds, ((),), lambda: "the weight of evidence of {}"),
    Family(_weight_of_evidence, ((1.0, 0.0),), lambda *_: "the smoothed weight of evidence of {}"),
    Family(_log_odds, ((0.5, 0.5), (2.0, 10.0)), lambda *_: "the smoothed weight of evidence of {}"),
    Family(_odds, ((),), lambda: "the odds of {}"),
)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Gives a value for each group."""

    values: Callable[[Statistics], Array]
    words: str  # with {} in place of what it is a statistic of
    statistic: str | None = None  # if it is a plain one
    parameters: int = 0  # that were fitted


@dataclass(frozen=True)
class _Plain:
    statistic: str

    def __call__(self, groups: Statistics) -> Array:
        return groups[self.statistic]


@dataclass(frozen=True)
class _Fitted:
    function: Callable[..., Array]
    prior: float
    parameters: tuple[float, ...]

    def __call__(self, groups: Statistics) -> Array:
        values = self.function(groups, self.prior, *self.parameters)
        return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True, eq=False)
class _Curve:
    """A weight that rises with a group's rows, given at some numbers of rows."""

    prior: float
    rows: Array
    weights: Array

    def __call__(self, groups: Statistics) -> Array:
        return _blend(groups, self.prior, np.interp(groups["count"], self.rows, self.weights))


def plain_encoder(statistic: str) -> Encoder:
    return Encoder(_Plain(statistic), f"the {STATISTIC_WORDS.get(statistic, statistic)} of {{}}", statistic)


def resemblance(groups: Statistics, feature: Array) -> float:
    """Compute the adjusted R² of a feature on a blend of shrunken means: a cheap sign of any encoder."""
    usable = np.isfinite(feature) & (groups["count"] > 1)
    if usable.sum() < 3 or not np.ptp(feature[usable]):
        return 0.0
    rows, mean, variance, median = (groups[name][usable] for name in ("count", "mean", "var", "median"))
    weights = [np.ones(len(rows)), rows / (rows + 5), rows / (rows + 100), 1 / (1 + variance / variance.mean())]
    centres = [np.ones(len(rows)), mean, median]
    if mean.min() >= 0 and mean.max() <= 1:
        centres[-1] = special.logit((mean * rows + 0.5) / (rows + 1))
    design = np.nan_to_num(np.stack([weight * centre for weight in weights for centre in centres], 1))
    design, target = design / np.maximum(np.abs(design).max(0), 1e-300), feature[usable] - feature[usable].mean()
    weights_of_blend, _, rank, _ = np.linalg.lstsq(design, target)
    if len(rows) < rank + 5:  # a blend would fit anything
        return float(np.nan_to_num(abs(np.corrcoef(mean, target)[0, 1])) > 0.7)
    residuals = target - design @ weights_of_blend
    return float(np.round(1 - residuals.var(ddof=int(rank)) / target.var(ddof=1), 6))


def fit_encoder(family: Family, groups: Statistics, feature: Array, prior: float, may_rescale: bool) -> Encoder:
    """Fit the parameters by least squares, and then again without the worst groups."""
    from scipy.optimize import least_squares  # slow to import, and seldom needed

    def residuals(parameters: Array, kept: Array) -> Array:
        values = np.nan_to_num(family.function(groups, prior, *parameters), posinf=0, neginf=0)
        if not may_rescale:
            return np.asarray((feature - values) / feature.std())
        values, target = values - values[kept].mean(), (feature - feature[kept].mean()) / feature.std()
        slope = (values[kept] @ target[kept]) / (values[kept] @ values[kept])
        return np.asarray(np.nan_to_num(target - slope * values, nan=1))

    def kept_residuals(parameters: Array, kept: Array) -> Array:
        return residuals(parameters, kept)[kept]

    kept = np.ones(len(feature), bool)
    best = min(family.starts, key=lambda start: float(np.square(residuals(np.array(start), kept)).sum()))
    for _ in range(_ROUNDS if best else 0):
        fitted = least_squares(kept_residuals, best, args=(kept,), x_scale="jac", gtol=1e-15, max_nfev=30)
        best, distances = tuple(fitted.x), np.abs(residuals(fitted.x, kept))
        is_near = distances <= 5 * np.median(distances) + 1e-6
        if (is_near == kept).all() or is_near.sum() < len(best) + 4:
            break
        kept = is_near
    return Encoder(_Fitted(family.function, prior, best), family.words(*best), parameters=len(best))


def any_shrinkage(groups: Statistics, feature: Array, prior: float, tolerance: float) -> Iterator[Encoder]:
    """Yield an encoder if the weight that each group's value implies rises with its rows, by whatever curve."""
    distance = groups["mean"] - prior
    clear = np.flatnonzero(np.abs(distance) > 1000 * tolerance)
    clear = clear[np.lexsort((-np.abs(distance[clear]), groups["count"][clear]))]
    rows, first = np.unique(groups["count"][clear], return_index=True)
    weights, errors = ((feature - prior) / distance)[clear[first]], tolerance / np.abs(distance[clear[first]])
    if len(rows) < _LEAST_FOR_ANY_CURVE or (weights + errors < 0).any() or (weights - errors > 1).any():
        return
    if (np.diff(weights) >= -errors[1:] - errors[:-1]).all():
        yield Encoder(_Curve(prior, rows, weights), "the mean of {}, shrunk by the number of rows,")
