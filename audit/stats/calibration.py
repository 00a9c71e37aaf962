"""Isotonic (CORP) reliability and the calibration slope, from the weight of each class at each probability."""

import numpy as np
from scipy import special

from audit.stats.arrays import Array

EPSILON = float(np.finfo(float).eps)


def isotonic_blocks(positive: Array, weight: Array) -> Array:
    """Find where each block of the isotonic fit starts.

    Pools every falling run at once, which takes a few dozen passes. scipy.optimize does the same,
    but importing it takes longer than a small audit.
    """
    starts = np.arange(len(weight))
    while True:
        rate = positive / weight
        keep = np.flatnonzero(np.r_[True, rate[1:] > rate[:-1]])
        if len(keep) == len(starts):
            return starts
        starts, positive, weight = starts[keep], np.add.reduceat(positive, keep), np.add.reduceat(weight, keep)


def brier_parts(probability: Array, ranks: Array, starts: Array) -> dict[str, float]:
    """Split the Brier score into miscalibration, less discrimination, plus uncertainty, given the isotonic blocks."""
    negative, positive = ranks / ranks.sum()
    brier = negative @ probability**2 + positive @ (1 - probability) ** 2
    others, events = np.add.reduceat(negative, starts), np.add.reduceat(positive, starts)
    recalibrated = (events * others / (events + others)).sum()
    uncertainty = positive.sum() * negative.sum()
    return {
        "miscalibration": float(brier - recalibrated),
        "discrimination": float(uncertainty - recalibrated),
        "uncertainty": float(uncertainty),
    }


def log_odds(probability: Array) -> Array:
    """Compute the logit, kept finite at 0 and 1."""
    return np.asarray(special.logit(np.clip(probability, 1e-12, 1 - 1e-12)))


def newton_step(design: Array, offset: Array, ranks: Array, coefficients: Array) -> Array:
    """Compute one Newton step of a logistic fit. `ranks` may have a leading axis of resamples."""
    fitted = special.expit(offset + coefficients @ design)
    weight = ranks.sum(-2)
    gradient = (ranks[..., 1, :] - weight * fitted) @ design.T
    curvature = (design * (weight.reshape(-1, len(fitted)).mean(0) * fitted * (1 - fitted))) @ design.T
    return np.asarray(gradient @ np.linalg.pinv(curvature))


def logistic_fit(design: Array, offset: Array, ranks: Array) -> Array:
    """Find the coefficients that maximise the likelihood. They are NaN where the classes are separated."""
    coefficients = np.zeros(len(design))
    for _ in range(60):
        step = newton_step(design, offset, ranks, coefficients)
        # A step that moves the typical log odds far can overshoot for good.
        reach = float(np.abs(step @ design) @ ranks.sum(0) / ranks.sum())
        coefficients += step / max(1.0, reach)
        if np.abs(step).max() < 1e-8:
            return coefficients
    return coefficients * np.nan
