"""Which formulas of a series' outcomes are worth trying for a feature.

The feature's changes are regressed on the outcome's changes at every shift. For a moving mean, the weights are its
window. For any other statistic they are noisy, but still step up where the window starts and down where it ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from audit.checks.leakage.formulas.rows import Outcome
from audit.checks.leakage.formulas.series import Series
from audit.checks.leakage.formulas.series_formulas import (
    Change,
    Running,
    RunningMean,
    SeriesFormula,
    WeightedSum,
    Window,
)
from audit.checks.leakage.formulas.usual_windows import UsualWindows
from audit.stats.arrays import Array, commonest, ratio
from audit.stats.windows import Statistic

MOST_SHIFTS = 400
_DESIGN_CELLS = 4_000_000
_ROWS_PER_WEIGHT = 3
_FEW_SHIFTS = 80  # up to which a regression is cheap enough to repeat for each feature's own rows
_EDGES = 4
_MOST_WEIGHTS = 60
_LEAST_CORRELATION = 0.08
_LEAST_CORRELATION_WITH_CHANGES = 0.4
_CLEAR = 6  # standard errors
_FEW_ROWS = 2_000
_LEAST_DECAY = 0.01  # below it, an exponential mean is a copy of the outcome


def related_to_neighbours(series: Series, features: list[str], outcomes: list[Outcome]) -> list[str]:
    """List the features that correlate with their own previous value, with another row's outcome, or with its change.

    Every formula of neighbouring outcomes does one of these, and most honest features do none.
    """
    size = 2 ** int(np.ceil(np.log2(len(series) + MOST_SHIFTS)))
    shifts = np.r_[0 : MOST_SHIFTS + 1, -MOST_SHIFTS:0]
    levels = [outcome.of(series.rows.y) for outcome in outcomes]
    changes = [_relative_changes(series, values) for values in levels]
    spectra = np.fft.rfft([_standard_signs(values) for values in (*levels, *changes)], size).conj()

    def is_related(feature: Array) -> bool:
        signs = _standard_signs(feature)
        if abs(signs[1:] @ signs[:-1]) > _LEAST_CORRELATION:
            return True
        correlations = np.abs(np.fft.irfft(np.fft.rfft(signs, size) * spectra, size)[:, shifts])
        of_levels, of_changes = np.split(correlations, 2)
        return bool(of_levels[:, 1:].max() > _LEAST_CORRELATION or of_changes.max() > _LEAST_CORRELATION_WITH_CHANGES)

    return [name for name in features if is_related(series.feature(name))]


def _relative_changes(series: Series, values: Array) -> Array:
    previous = series.shifted(values, -1)
    return ratio(values - previous, np.abs(values) + np.abs(previous))


def _standard_signs(values: Array) -> Array:
    """Keep only which side of the median a value is on, which no outlier sways; centred, and with a norm of 1."""
    present = ~np.isnan(values)
    signs = np.zeros(len(values), np.float32)
    if present.any():
        known = values[present]
        known = np.sign(known - np.partition(known, len(known) // 2)[len(known) // 2])
        signs[present] = known - known.mean()
    return np.asarray(signs / max(float(np.linalg.norm(signs)), 1e-9))


@dataclass(frozen=True, eq=False)
class _Weights:
    """One feature's regression."""

    shifts: Array
    weights: Array
    errors: Array
    edges: list[int]  # the shifts after which the weights step most clearly, the clearest first
    r2: float

    @property
    def clarity(self) -> float:
        """The largest weight, in standard errors."""
        return float(np.nan_to_num(np.abs(self.weights) / self.errors).max(initial=0))

    def largest(self, share: float) -> list[int]:
        """List the shifts whose weights are beyond chance, and at least a `share` of the largest."""
        sizes = np.abs(self.weights) * (np.abs(self.weights) > 4 * self.errors)
        return [int(shift) for shift in self.shifts[sizes > share * sizes.max()]]


class _ShiftRegression:
    """Regresses changes in a feature on changes in one `signal` at every shift within reach."""

    def __init__(self, series: Series, signal: Array) -> None:
        self.series = series
        changes = np.nan_to_num(signal - series.shifted(signal, -1))
        # Each series is put on its own scale, so that the largest does not drown the others.
        scales = np.bincount(series.number, np.abs(changes)) / np.maximum(np.bincount(series.number, changes != 0), 1)
        self.scale = np.where(scales > 0, scales, np.inf)[series.number]
        room = min(_DESIGN_CELLS // len(series), int(np.count_nonzero(series.position)) // _ROWS_PER_WEIGHT)
        longest = min(int(series.position.max()), MOST_SHIFTS)
        ahead = min(longest, room // 3)
        back = min(longest, room - ahead)
        self.shifts = np.arange(-back, ahead + 1)
        self.design = series.at_shifts((changes / self.scale).astype(np.float32), self.shifts, outside=0)

    @cached_property
    def _shared_inverse(self) -> Array:
        return _inverse_gram(self.design)

    def fit(self, feature: Array) -> _Weights:
        changes = (feature - self.series.shifted(feature, -1)) / self.scale
        present = np.isfinite(changes)
        changes = np.where(present, changes, 0)
        if changes.any():
            limit = np.quantile(np.abs(changes[changes != 0]), 0.98)
            changes = np.clip(changes / limit, -1, 1)
        inverse = _inverse_gram(self.design[present]) if len(self.shifts) <= _FEW_SHIFTS else self._shared_inverse
        products = changes.astype(np.float32) @ self.design
        weights = inverse @ products
        r2 = float(np.clip(weights @ products / max(changes @ changes, 1e-9), 0, 1 - 1e-6))
        noise = (1 - r2) * (changes @ changes) / max(present.sum() - len(weights), 1)
        variances = np.diag(inverse)
        step_variances = variances[1:] + variances[:-1] - 2 * np.diag(inverse, 1)
        z = np.nan_to_num(np.abs(np.diff(weights)) / np.sqrt(noise * step_variances))
        # On few rows a true edge is faint, and trying a false one costs little.
        least_z = min(4.5, np.sqrt(len(feature)) / 15)
        edges = [int(self.shifts[at]) for at in np.argsort(-z)[:_EDGES] if z[at] > least_z]
        return _Weights(self.shifts, weights, np.sqrt(noise * variances), edges, r2)


def _inverse_gram(design: Array) -> Array:
    gram = (design.T @ design).astype(float)
    ridge = 1e-5 * gram.diagonal().max(initial=0) + 1e-9
    return np.linalg.inv(gram + ridge * np.eye(len(gram)))


class CandidateFinder:
    """Proposes formulas of one form of the outcome, the plainest and cheapest first."""

    def __init__(self, series: Series, outcome: Outcome) -> None:
        self.series, self.outcome, self.outcomes = series, outcome, outcome.of(series.rows.y)
        self._usual = UsualWindows(series, outcome)

    @cached_property
    def _on_levels(self) -> _ShiftRegression:
        return _ShiftRegression(self.series, self.outcomes)

    @cached_property
    def _on_spreads(self) -> _ShiftRegression:
        """A standard deviation follows how far the outcomes lie from those around them."""
        around = Window(self.outcome, -5, 5, "mean").values(self.series, self.outcomes)
        return _ShiftRegression(self.series, np.abs(self.outcomes - around))

    @cached_property
    def _neighbours(self) -> Array:
        return self.series.at_shifts(self.outcomes.astype(np.float32), self._on_levels.shifts, outside=np.nan)

    def candidates(self, unfilled: Array) -> Iterator[SeriesFormula]:
        """Propose formulas for a feature whose filled-in edge rows are blank."""
        fit = self._on_levels.fit(unfilled)
        yield from self._few_terms(fit)
        yield from self._windows(fit, ("mean", "sum"))
        for last in fit.edges[:2]:
            yield from self._running_means(unfilled, last)
        yield from self._totals(unfilled)
        yield from self._extremes(unfilled)
        of_spreads = self._on_spreads.fit(unfilled)
        yield from self._windows(of_spreads, ("std", "var"))
        yield from self._windows(fit, ("max", "min", "std", "var", "median"))
        for last in fit.edges[:2]:
            yield from (Running(self.outcome, None, last, statistic) for statistic in ("sum", "max", "min"))
        if fit.r2 > 0.5:
            yield from self._weighted_sum(unfilled, fit.largest(0.01))
        if max(fit.clarity, of_spreads.clarity) > _CLEAR or len(self.series) < _FEW_ROWS:
            yield from self._usual.proposals(unfilled)

    def _few_terms(self, fit: _Weights) -> Iterator[SeriesFormula]:
        """Propose a single outcome, and the change between two."""
        strongest = [int(fit.shifts[at]) for at in np.argsort(-np.abs(fit.weights) / fit.errors)[:2]]
        if fit.edges and len(strongest) == 2:
            yield from (Window(self.outcome, shift, shift, "mean") for shift in strongest)
            yield from (Change(self.outcome, min(strongest), max(strongest), relative) for relative in (False, True))

    def _totals(self, feature: Array) -> Iterator[SeriesFormula]:
        """A total of large outcomes grows too steadily for the regression. But what it grows by is a single outcome."""
        growth = feature - self.series.shifted(feature, -1)
        if _is_mostly_of_one_sign(growth):
            fit = self._on_levels.fit(growth)
            shift = int(fit.shifts[np.argmax(np.abs(fit.weights) / fit.errors)])
            yield from (Window(self.outcome, None, shift, "sum"), Window(self.outcome, shift + 1, None, "sum"))
            yield Running(self.outcome, None, shift, "sum")

    def _extremes(self, feature: Array) -> Iterator[SeriesFormula]:
        """A moving maximum changes too seldom for a regression. But no outcome within its window exceeds it."""
        present = ~np.isnan(feature)
        if np.isin(feature[present].astype(np.float32), self.outcomes.astype(np.float32)).sum() <= present.sum() / 2:
            return
        neighbours, column = self._neighbours[present], feature[present, None].astype(np.float32)
        compared = (~np.isnan(neighbours)).sum(0)
        beyond: dict[Statistic, Array] = {"max": neighbours > column, "min": neighbours < column}
        for statistic, is_beyond in beyond.items():
            shares = is_beyond.sum(0) / compared
            inside = self._on_levels.shifts[(shares <= 0.03 * np.nan_to_num(shares).max()) & (compared >= 10)]
            if len(inside) > 1:
                season = int(np.gcd.reduce(np.diff(inside)))
                yield Window(self.outcome, int(inside[0]), int(inside[-1]), statistic, season)

    def _windows(self, fit: _Weights, statistics: tuple[Statistic, ...]) -> Iterator[SeriesFormula]:
        # Most windows end at the row itself or just before, or are centred, so one clear end is enough to try those.
        pairs = [*combinations(fit.edges, 2), *((edge, usual) for edge in fit.edges for usual in (0, -1, -1 - edge))]
        bounds: list[tuple[int | None, int | None]] = [(min(pair) + 1, max(pair)) for pair in pairs]
        bounds = [(first, last) for first, last in bounds if (last or 0) > (first or 0)]
        for first, last in dict.fromkeys(bounds):
            yield from (Window(self.outcome, first, last, statistic) for statistic in statistics)
        terms = fit.largest(0.4)
        if len(terms) > 1 and (season := int(np.gcd.reduce(np.diff(terms)))) > 1:
            yield from (Window(self.outcome, terms[0], terms[-1], statistic, season) for statistic in statistics)
        for edge in fit.edges[:2]:
            for statistic in statistics:
                if statistic != "median" or self.series.position.max() <= MOST_SHIFTS:
                    yield Window(self.outcome, None, edge, statistic)
                    yield Window(self.outcome, edge + 1, None, statistic)

    def _running_means(self, feature: Array, last: int) -> Iterator[SeriesFormula]:
        """Estimate a running mean's parameters from the weight that each row's update implies."""
        previous, newest = self.series.shifted(feature, -1), self.series.shifted(self.outcomes, last)
        units = [(1.0, 0.0)]
        settled = self.series.position >= np.median(self.series.position)
        if (fitted := _trimmed_least_squares(np.c_[previous, newest][settled], feature[settled])) is not None:
            decay, gain, constant = fitted
            units += [(gain / (1 - decay), constant / (1 - decay))] if 0 < decay < 1 else []
        for scale, offset in units:
            implied = (scale * newest + offset - previous) / (feature - previous)
            is_sound = np.isfinite(implied) & (implied > 1 - 1e-3)
            if is_sound.sum() < 0.7 * np.count_nonzero(np.abs(feature - previous) > 0):
                continue
            size = np.abs(feature - previous)
            decays = (implied - 1) / self.series.shifted(implied, -1)
            decay = _weighted_median(decays, np.minimum(size, self.series.shifted(size, -1)))
            for each in [1.0, decay] if _LEAST_DECAY < decay < 1 else [1.0]:
                kept = each**self.series.position
                added = self.series.position if each == 1 else (1 - kept) / (1 - each)
                first_weight = _weighted_median((implied - added) / kept, size * kept**2 / implied**2)
                yield RunningMean(self.outcome, None, last, each, first_weight, scale, offset)

    def _weighted_sum(self, feature: Array, shifts: list[int]) -> Iterator[SeriesFormula]:
        if not 1 < len(shifts) <= _MOST_WEIGHTS:
            return
        terms = np.stack([self.series.shifted(self.outcomes, shift) for shift in shifts], 1)
        if (fitted := _trimmed_least_squares(terms, feature)) is None:
            return
        weights = np.zeros(shifts[-1] - shifts[0] + 1)
        weights[np.array(shifts) - shifts[0]] = fitted[:-1]
        weights[np.abs(weights) < 1e-4 * np.abs(weights).max()] = 0
        if len(used := np.flatnonzero(weights)) > 1:
            first, last = shifts[0] + int(used[0]), shifts[0] + int(used[-1])
            yield WeightedSum(self.outcome, first, last, tuple(np.trim_zeros(weights)))


def _is_mostly_of_one_sign(values: Array) -> bool:
    positive, negative = np.count_nonzero(values > 0), np.count_nonzero(values < 0)
    return bool(max(positive, negative) > 5 * min(positive, negative))


def without_filled_edges(series: Series, feature: Array) -> Array:
    """Blank the rows at the start and at the end where nearly every series holds one value, such as a filled-in 0."""
    for distance in (series.position, series.stop - 1 - series.index):
        holds_it = feature == commonest(feature[distance == 0])
        is_edge = distance < np.argmin(np.bincount(distance, holds_it) >= 0.9 * np.bincount(distance))
        # Unless it is the usual value of the other rows too, as 0 is of a rare event.
        if holds_it[~is_edge].sum() < 0.8 * np.isfinite(feature[~is_edge]).sum():
            feature = np.where(is_edge, np.nan, feature)
    return feature


def _trimmed_least_squares(terms: Array, target: Array) -> Array | None:
    """Fit weights and then a constant, leaving out the rows that fit worst."""
    usable = np.isfinite(terms).all(1) & np.isfinite(target)
    design, target = np.c_[terms[usable], np.ones(usable.sum())], target[usable]
    if len(target) < 10 + _ROWS_PER_WEIGHT * design.shape[1]:
        return None
    kept = np.ones(len(target), bool)
    for _ in range(4):
        fitted = np.linalg.lstsq(design[kept], target[kept])[0]
        residuals = np.abs(design @ fitted - target)
        kept = residuals <= 3 * np.quantile(residuals, 0.75) + 1e-6 * np.ptp(target)
    return np.asarray(fitted)


def _weighted_median(values: Array, weights: Array) -> float:
    usable = np.isfinite(values) & np.isfinite(weights)
    order = np.argsort(values[usable])
    running = np.cumsum(weights[usable][order])
    return float(values[usable][order][np.searchsorted(running, running[-1] / 2)]) if len(order) else np.nan
