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

    def __call__(self, first: Array, *others: Array) -> Array:
        """Return one checked value for each element of `first`. Whatever is not finite is undefined."""
        if not np.size(first):  # a partition may hold no evaluated row
            return np.zeros(np.shape(first))
        try:
            with np.errstate(all="ignore"):
                # Copies, so that a function which works in place cannot change the other metrics.
                arguments = [np.array(argument) for argument in (first, *others)]
                values = np.asarray(self.function(*arguments, **self.params), float)
        except (Exception, SystemExit) as error:  # an exit would pass for the audit's own
            raise InputError(
                f"The metric '{self.metric}' raised {describe_error(error)}. Its function is given numpy arrays."
            ) from error
        if values.shape != np.shape(first):
            raise InputError(
                f"The metric '{self.metric}' returned the shape {values.shape}, where {np.shape(first)} is needed. "
                "Return one value for each element of the first argument, and not their mean."
            )
        values = np.where(np.isfinite(values), values, np.nan)
        low, high = self.bounds
        if (values < low - 1e-9).any() or (values > high + 1e-9).any():
            raise InputError(f"The metric '{self.metric}' returned a value outside its bounds, {low:g} to {high:g}.")
        return values
