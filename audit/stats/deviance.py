"""The unit deviances of the Tweedie family. They are NaN outside their domain."""

import numpy as np

from audit.errors import InputError
from audit.stats.arrays import Array


def poisson(y_true: Array, y_pred: Array) -> Array:
    """mean of 2 (actual × ln(actual / predicted) − actual + predicted)"""
    deviance = 2 * (np.where(y_true == 0, 0, y_true * np.log(y_true / y_pred)) - y_true + y_pred)
    return np.where((y_true >= 0) & (y_pred >= 0), deviance.clip(min=0), np.nan)


def gamma(y_true: Array, y_pred: Array) -> Array:
    """mean of 2 (ln(predicted / actual) + actual / predicted − 1)"""
    relative = np.where(y_pred > 0, y_true / y_pred, np.nan)
    return np.asarray(2 * (relative - 1 - np.log(relative))).clip(min=0)


def tweedie(y_true: Array, y_pred: Array, *, power: float = 1.5) -> Array:
    """mean deviance of a Tweedie distribution, whose variance grows as the mean to that power"""
    if not 1 <= power <= 3:
        raise InputError("the power must lie from 1 to 3, as in 1.5.")
    if power in (1, 2):
        return poisson(y_true, y_pred) if power == 1 else gamma(y_true, y_pred)
    of_actual = y_true ** (2 - power) / ((1 - power) * (2 - power))
    of_both = np.where(y_true == 0, 0, y_true * y_pred ** (1 - power) / (1 - power))
    deviance = 2 * (of_actual - of_both + y_pred ** (2 - power) / (2 - power))
    return np.where((y_true >= 0) & (y_pred >= 0), deviance.clip(min=0), np.nan)
