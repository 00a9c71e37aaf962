"""Calling the function of a metric that is not built from sums alone, such as a user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from audit.errors import InputError, describe_error
from audit.stats.arrays import Array


@dataclass(frozen=True)
class MetricFunction:
    """The function behind `Metric.from_loss` or `Metric.from_confusion`, with the values of its parameters."""

    metric: str
    function: Callable[..., ArrayLike]
    params: Mapping[str, float]
    bounds: tuple[float, float]

    def __call__(self, *arguments: Array) -> Array:
        """Return one checked value for each element of the first argument. Whatever is not finite is undefined."""
        shape = np.shape(arguments[0])
        if 0 in shape:  # a partition may hold no evaluated row
            return np.zeros(shape)
        arrays = [np.atleast_1d(argument) for argument in arguments]
        values = self._evaluate(arrays)
        low, high = self.bounds
        if (values < low - 1e-9).any() or (values > high + 1e-9).any():
            raise InputError(f"The metric '{self.metric}' returned a value outside its bounds, {low:g} to {high:g}.")
        if len(values) > 2:
            self._refuse_reduction(arrays, values)
        return values.reshape(shape)

    def of_baseline(self, y_true: Array, y_pred: Array) -> Array:
        """Compute the loss of predictions that the audit made up. Where the function refuses those, it is undefined."""
        try:
            return self(y_true, y_pred)
        except InputError:
            return np.full(len(y_true), np.nan)

    def _evaluate(self, arrays: list[Array]) -> Array:
        try:
            with np.errstate(all="ignore"):
                # Copies, so that a function which works in place cannot change the other metrics.
                values = np.asarray(self.function(*(array.copy() for array in arrays), **self.params), float)
        except InputError as error:
            raise InputError(f"{self.metric}: {error}") from None
        except (Exception, SystemExit) as error:  # an exit would pass for the audit's own
            raise InputError(
                f"The metric '{self.metric}' raised {describe_error(error)}. Its function is given numpy arrays."
            ) from error
        if values.shape != arrays[0].shape:
            returned = f"an array of shape {values.shape}" if values.ndim else "a single number"
            raise InputError(
                f"The metric '{self.metric}' returned {returned}. It must return one value for each element of its "
                "first argument, and not their mean, since the audit does the averaging."
            )
        return np.where(np.isfinite(values), values, np.nan)

    def _refuse_reduction(self, arrays: list[Array], values: Array) -> None:
        """The arrays hold any mix of slices, partitions and resamples, so a mean or sum over them means nothing."""
        sizes = np.nan_to_num(values).reshape(len(values), -1).sum(1)
        for position in (sizes.argmin(), sizes.argmax()):
            alone = self._evaluate([array[[position, position]] for array in arrays])
            if not np.allclose(alone, values[position], rtol=1e-5, atol=1e-12, equal_nan=True):
                raise InputError(
                    f"The metric '{self.metric}' gives an element a value that depends on the other elements. Do not "
                    "take a mean, sum or maximum over its arrays: write `tp + fp`, not `np.sum([tp, fp])`, and give a "
                    "figure such as the mean of the target as a constant."
                )
