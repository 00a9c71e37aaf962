"""A plain reference model: points for each bin of each feature, added up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from audit.dataset.binning.features import OTHER_BIN, BinnedFeature
from audit.stats import ranking
from audit.stats.arrays import Array, sum_by
from audit.stats.tally import Tally

_MOST_FEATURES = 25
_SHORTLIST = 4
_PASSES = 4
_PRIOR_ROWS = 25  # pulls the points of a thin bin towards the feature's trend
_BLOCK_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Scorecard:
    intercept: Array  # one for each output
    points: dict[int, Array]  # by feature: bins, then outputs

    def predict(self, bins: Array) -> Array:
        scores = np.tile(self.intercept, (bins.shape[1], 1))
        for feature, points in self.points.items():
            scores += points.take(bins[feature], axis=0)
        return scores


def _by_bin(bins: Array, size: int, values: Array) -> Array:
    return np.stack([sum_by(bins, (size,), column) for column in values], -1)


def _trend(bins: Array, feature: BinnedFeature) -> Array:
    """Compute each bin's normal score. Text, missing values and categories have none."""
    trend = np.zeros(feature.size)
    rows = sum_by(bins, (feature.size,))[:OTHER_BIN]
    if feature.is_ordered and rows.any():
        trend[:OTHER_BIN] = special.ndtri((np.cumsum(rows) - rows / 2 + 0.5) / (rows.sum() + 1))
    return trend


def _relevance(bins: Array, feature: BinnedFeature, centred: Array) -> float:
    """Compute the variance that a feature's bins, or its trend alone, explain beyond what noise would."""
    rows, sums, noise = sum_by(bins, (feature.size,)), _by_bin(bins, feature.size, centred), centred.var(1).sum()
    by_bins = (sums**2).sum(1) @ (1 / np.maximum(rows, 1)) - (np.count_nonzero(rows) - 1) * noise
    trend = _trend(bins, feature)
    return float(max(by_bins, ((trend @ sums) ** 2).sum() / max(rows @ trend**2, 1) - noise))


def _smoothed(pull: Array, curvature: Array, trend: Array, prior: Array, noise: Array) -> Array:
    """Fit a line through the bins, and keep only as much of each bin's departure as chance does not explain.

    `pull` is each bin's unsmoothed points times its curvature. Unsmoothed, small data would be fitted so noisily that
    any model beat the scorecard.
    """
    line = np.outer(trend, trend @ pull / (trend**2 @ curvature + prior / _PRIOR_ROWS))
    rest = pull - curvature * line
    excess = (rest**2 / (curvature + 1e-12)).sum(0) / noise - (curvature > 0).sum(0)
    return np.asarray(line + rest / (curvature + np.maximum(prior, curvature.sum(0) / np.maximum(excess, 1e-3))))


def _roc_auc(scores: Array, positive: Array) -> float:
    return float(ranking.roc_auc(Tally.of(scores, {"negative": 1 - positive, "positive": positive}).ranks))


def _fit(
    bins: Array, features: list[BinnedFeature], candidates: Sequence[int], target: Array, logistic: bool, most: int
) -> Scorecard:
    """Keep the `most` relevant candidates, and fit their points by damped Newton steps, one feature at a time.

    `target` has a row for each output.
    """
    mean = target.mean(1, keepdims=True)
    codes = {index: bins[index].astype(np.intp) for index in candidates} if len(candidates) <= 100 else bins
    centred = target - mean
    ranked = sorted(candidates, key=lambda index: -_relevance(codes[index], features[index], centred))
    if most == 1 and len(ranked) > 1 and logistic and len(target) == 1:  # it is judged by ROC-AUC, so chosen by that
        alone = [_fit(bins, features, [index], target, logistic, 1) for index in ranked[:_SHORTLIST]]
        return max(alone, key=lambda card: _roc_auc(card.predict(bins)[:, 0], target[0]))
    trends = {index: _trend(codes[index], features[index]) for index in ranked[: min(most, _MOST_FEATURES)]}
    intercept = special.logit(np.clip(mean, 1e-6, 1 - 1e-6)) if logistic else mean
    scores = np.tile(intercept, (1, target.shape[1]))
    points = {index: np.zeros((features[index].size, len(target))) for index in trends}
    prior = _PRIOR_ROWS * ((mean * (1 - mean))[:, 0] + 1e-9 if logistic else np.array(0.4))
    for index in [*trends] * _PASSES:
        fitted = special.expit(scores) if logistic else scores
        residuals, by_bin = target - fitted, partial(_by_bin, codes[index], features[index].size)
        curvature = by_bin(fitted * (1 - fitted) if logistic else np.ones_like(fitted))
        noise = np.ones(1) if logistic else np.maximum(residuals.var(1), 1e-12 * centred.var(1) + 1e-300)
        pull = by_bin(residuals) + curvature * points[index]
        step = _smoothed(pull, curvature, trends[index], prior, noise) - points[index]
        step = np.clip(step, -2, 2) if logistic else step
        points[index] += step
        scores += step.T.take(codes[index], axis=1)
    return Scorecard(intercept[:, 0], points)


@dataclass(frozen=True, eq=False)
class FittingRows:
    bins: Array  # by feature, then row
    y: Array
    bucket: Array
    is_training: Array  # may mark none, and then all are cross-fitted

    @property
    def folds(self) -> int:
        return 5 if len(self.y) < 5_000 else 2

    @property
    def can_be_fitted(self) -> bool:
        """Whether there are training rows, or entities in two folds or more."""
        return bool(self.is_training.any()) or len(np.unique(self.bucket % self.folds)) > 1


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """One scorecard for each fold, fitted on the others. With training rows there is only one."""

    cards: list[Scorecard]
    offsets: Array  # restore the classes' own shares, which the sample evened out
    logistic: bool

    def predict(self, bins: Array, bucket: Array) -> Array:
        """Predict a score where there is one output, and else the likeliest class."""
        predicted = np.empty(len(bucket))
        block = max(_BLOCK_CELLS // len(self.offsets), 1)
        for fold, card in enumerate(self.cards):
            rows = np.flatnonzero(bucket % len(self.cards) == fold)
            for start in range(0, len(rows), block):
                chunk = rows[start : start + block]
                scores = card.predict(bins[:, chunk] if len(chunk) < len(bucket) else bins) + self.offsets
                predicted[chunk] = scores[:, 0] if len(self.offsets) == 1 else scores.argmax(1)
        return predicted.round(3) if self.logistic else predicted  # whole points keep the scores' tally short


def cross_fit(
    rows: FittingRows, features: list[BinnedFeature], candidates: Sequence[int], offsets: Array, most: int
) -> CrossFitted:
    """Fit scorecards on at most `most` of the candidate features, with an output for each of `offsets`."""
    y, logistic = rows.y, rows.y.dtype.kind != "f"
    target = (y[None] if len(offsets) == 1 else y == np.arange(len(offsets))[:, None]).astype(float)
    folds = rows.folds
    masks = [rows.is_training] if rows.is_training.any() else [rows.bucket % folds != fold for fold in range(folds)]
    cards = [_fit(rows.bins[:, mask], features, candidates, target[:, mask], logistic, most) for mask in masks]
    if logistic and len(offsets) == 1:  # folds differ in their share of positives, which must not enter the ranking
        cards = [Scorecard(card.intercept * 0, card.points) for card in cards]
    return CrossFitted(cards, offsets, logistic)
