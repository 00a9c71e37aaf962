"""What a metric is: a function of sums, with its direction, its range and how it is printed."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from math import floor, inf, log10
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from audit.core.metric_function import MetricFunction
from audit.core.signatures import as_declared, keyword_defaults
from audit.core.status import BINARY, TaskName, parse_tasks
from audit.errors import InputError, nearest
from audit.stats.arrays import Array, Sums, ratio
from audit.utils import wording

if TYPE_CHECKING:
    from audit.core.estimate import Estimate

UNBOUNDED = (-inf, inf)
_SUMS_OF_DECISIONS = ("hits", "tp", "cost", "odds")


@dataclass(frozen=True)
class Metric:
    """A figure that is computed from sums over the evaluated rows.

    Make your own with `Metric.from_loss` or `Metric.from_confusion`, and give it to a run as a plugin.

    Attributes
    ----------
    name : str
        Its key in a spec and in ``result.metrics``.
    label, formula : str
        What a report calls it, and how the report defines it.
    tasks : tuple of str
        The tasks that it applies to.
    better : {1, -1, 0}
        Whether a higher value is better, a lower one, or neither.
    bounds : tuple of float
        Its least and greatest possible value.
    """

    name: str
    label: str
    formula: str
    tasks: tuple[TaskName, ...]
    needs: str  # the sum without which it is undefined
    kernel: Callable[[Sums], Array] | None = None  # a built-in metric's formula
    undefined: str = "there are no rows"  # why, where the formula gives NaN
    better: int = 1
    bounds: tuple[float, float] = (0, 1)
    share: Callable[[Sums], tuple[Array, Array]] | None = None  # a proportion's numerator and denominator
    maxed_by: str = ""  # the trivial rule that gets a perfect score
    percent: bool = False
    listed: bool = True  # false for figures that describe a model without judging it
    rescaled: bool = False  # another metric over again, so it adds nothing to a comparison
    aliases: str = ""  # with spaces between
    family: str | None = None  # the metric of which it is a variant with other parameters
    row_loss: MetricFunction | None = None
    per_exposure: bool = False  # its loss is of rates, and is weighted by the exposure
    automatic: bool = False  # the audit added it, because it suits the target
    of_confusion: MetricFunction | None = None

    @classmethod
    def from_loss(
        cls,
        name: str,
        loss: Callable[..., ArrayLike],
        *,
        tasks: str | Iterable[str] = ("binary", "regression"),
        label: str | None = None,
        formula: str | None = None,
        bounds: tuple[float, float] = UNBOUNDED,
        undefined: str = "its loss is not finite on some rows",
    ) -> Self:
        """Make a metric that is the weighted mean of a loss per row. Lower is better.

        Parameters
        ----------
        name : str
            Its key in a spec and in ``result.metrics``, in lower case with underscores.
        loss : callable
            ``loss(y_true, y_pred)`` takes numpy arrays and returns each row's loss, of shape (n_rows,). For regression
            they hold the actual and the predicted values. For two classes they hold 0 or 1, and the probability of 1.
            For more, they hold each row's position in ``result.data.classes``, and probabilities of shape
            (n_rows, n_classes). A row's loss must not depend on the other rows.
            Its keyword-only arguments, with their defaults, are the metric's parameters.
        tasks : str or iterable of str, default ("binary", "regression")
            Any of "binary", "multiclass" and "regression". Other audits leave the metric out.
        label : str, optional
            What a report calls it. By default, its name.
        formula : str, optional
            How a report defines it. By default, the first paragraph of the function's docstring.
        bounds : tuple of float, default (-inf, inf)
            The least and greatest loss of a row. Intervals stay within them.
        undefined : str, optional
            The reason that a report gives if some row's loss is not finite, as in "some predictions are negative".

        Returns
        -------
        Metric
            A plugin for `audit.run` or `audit.evaluate`.

        Examples
        --------
        >>> squared_log = Metric.from_loss("msle", lambda y, p: (np.log1p(p) - np.log1p(y)) ** 2, tasks="regression")
        """
        return cls(
            _checked_name(name),
            label or name.replace("_", " "),
            formula or _summary_of(loss),
            parse_tasks(tasks, f"The metric '{name}'"),
            needs=_sum_of(name),
            undefined=undefined,
            better=-1,
            bounds=bounds,
            row_loss=MetricFunction(name, loss, keyword_defaults(loss, f"The metric '{name}'"), bounds),
        )

    @classmethod
    def from_confusion(
        cls,
        name: str,
        score: Callable[..., ArrayLike],
        *,
        greater_is_better: bool | None = True,
        label: str | None = None,
        formula: str | None = None,
        bounds: tuple[float, float] = UNBOUNDED,
        percent: bool = False,
    ) -> Self:
        """Make a metric of a binary model's decisions, from the four confusion counts.

        Parameters
        ----------
        name : str
            Its key in a spec and in ``result.metrics``, in lower case with underscores.
        score : callable
            ``score(tp=, fp=, fn=, tn=)`` takes the weighted counts as numpy arrays of one shape, since it is computed
            for many resamples and thresholds at once, and returns an array of that shape. Division by zero gives an
            undefined value. Its other keyword-only arguments, with their defaults, are the metric's parameters.
        greater_is_better : bool or None, default True
            Whether a higher value is better. None is for a figure that describes the decisions without judging them.
        label : str, optional
            What a report calls it. By default, its name.
        formula : str, optional
            How a report defines it. By default, the first paragraph of the function's docstring.
        bounds : tuple of float, default (-inf, inf)
            Its least and greatest possible value. Intervals stay within them.
        percent : bool, default False
            Whether a report prints it as a percentage.

        Returns
        -------
        Metric
            A plugin for `audit.run` or `audit.evaluate`.

        Examples
        --------
        >>> jaccard = Metric.from_confusion("jaccard", lambda tp, fp, fn, tn: tp / (tp + fp + fn), bounds=(0, 1))
        """
        params = keyword_defaults(score, f"The metric '{name}'", supplied=("tp", "fp", "fn", "tn"))
        return cls(
            _checked_name(name),
            label or name.replace("_", " "),
            formula or _summary_of(score),
            BINARY,
            needs="tp",
            undefined="its formula has no value for these counts",
            better=0 if greater_is_better is None else 1 if greater_is_better else -1,
            bounds=bounds,
            percent=percent,
            of_confusion=MetricFunction(name, partial(_by_name, score), params, bounds),
        )

    def with_params(self, **params: float) -> Self:
        """Return the metric with other values of its parameters, under a name such as ``fbeta(beta=2)``.

        Parameters
        ----------
        **params : float
            New values for keyword-only arguments of the metric's function.

        Returns
        -------
        Metric
            A copy, or this metric if no value is given.

        Raises
        ------
        InputError
            If the metric has no such parameter.
        """
        function = self.row_loss or self.of_confusion
        known = function.params if function else {}
        for key in params.keys() - known.keys():
            hint = nearest(key, known) if known else "It has none."
            raise InputError(f"{self.name} has no parameter '{key}'. {hint}")
        if not function or not params:
            return self
        settings = ", ".join(f"{key}={params[key]:.12g}" for key in sorted(params))
        name = f"{self.name}({settings})"
        function = replace(function, metric=name, params={**known, **as_declared(params, known)})
        renamed = replace(self, name=name, family=self.name, label=f"{self.label} ({settings})")
        if self.row_loss:
            return replace(renamed, needs=_sum_of(name), row_loss=function)
        return replace(renamed, of_confusion=function)

    def compute(self, sums: Sums) -> Array:
        """Compute the metric, over any leading axes that the sums have, such as resamples or thresholds."""
        if self.of_confusion:
            return self.of_confusion(*np.broadcast_arrays(sums["tp"], sums["fp"], sums["fn"], sums["tn"]))
        if self.kernel:
            return self.kernel(sums)
        return ratio(sums[self.needs], sums["exposure" if self.per_exposure else "total"])

    @property
    def by_threshold(self) -> bool:
        """Whether it judges decisions, and so moves with the threshold."""
        return self.needs in _SUMS_OF_DECISIONS

    def is_material(self, lead: float, level: float, points: float, share: float | None = None) -> bool:
        """Tell whether a lead is large enough to matter.

        A metric that runs to 1 must lead by `points`. Any other must lead by `share` of its `level`, and `share`
        defaults to `points`.
        """
        if self.bounds[1] == 1:
            return lead >= points
        return lead >= (points if share is None else share) * abs(level)

    def show(self, value: float) -> str:
        """Format a value of the metric.

        Parameters
        ----------
        value : float
            On the metric's own scale.

        Returns
        -------
        str
            Such as "0.812", or "81.2%" for a percentage.
        """
        value = value if abs(value) > 1e-11 else 0  # what is left of rounding
        if self.percent:
            return wording.percent(value)
        return f"{value:.3f}" if self.bounds[1] == 1 and abs(value) >= 0.001 else wording.number(value)

    def show_estimate(self, estimate: "Estimate") -> str:
        """Format an estimate's value, or say why it has none."""
        return f"undefined, because {estimate.why}" if estimate.value is None else self.show(estimate.value)

    def show_with_interval(self, estimate: "Estimate") -> str:
        """Format an estimate's value, followed by its interval where it has one.

        Parameters
        ----------
        estimate : Estimate
            An estimate of this metric, as in ``result.metrics``.

        Returns
        -------
        str
            Such as "0.812 (0.790 to 0.834)".
        """
        if estimate.low is None or estimate.high is None:
            return self.show_estimate(estimate)
        return f"{self.show_estimate(estimate)} ({self.show(estimate.low)} to {self.show(estimate.high)})"

    def show_difference(self, difference: "Estimate", sign: int = 1) -> str:
        """Format `sign` times a difference, with its interval; in points where the metric is a percentage."""
        if difference.value is None:
            return self.show_estimate(difference)
        ends = sorted(sign * end for end in (difference.low, difference.high) if end is not None)
        value, *interval = self.show_gaps(sign * difference.value, *ends)
        value = f"{value} points" if self.percent else value
        return f"{value} ({' to '.join(interval)})" if interval else value

    def show_gaps(self, *gaps: float) -> list[str]:
        """Format differences, all to the decimals that suit the largest; in points where it is a percentage."""
        values = [round(gap * (100 if self.percent else 1), 11) for gap in gaps]
        largest = max(map(abs, values))
        if not 1e-5 <= largest < 1e15:
            return [wording.number(value) for value in values]
        decimals = max(0, 2 - floor(log10(largest)))
        if self.bounds[1] == 1 or self.percent:  # these have a scale of their own, on which more digits say nothing
            decimals = max(decimals - 1, 1) if self.percent else max(decimals - 1, 3)
        return [f"{value:z,.{decimals}f}" for value in values]


def _by_name(score: Callable[..., ArrayLike], tp: Array, fp: Array, fn: Array, tn: Array, **params: float) -> ArrayLike:
    """By name, since libraries order the four counts differently, and a mix-up would go unseen."""
    return score(tp=tp, fp=fp, fn=fn, tn=tn, **params)


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        raise InputError(f"'{name}' cannot name a metric. Use lower-case letters, digits and underscores.")
    return name


def _sum_of(name: str) -> str:
    """The key of a loss among the sums. No built-in sum has a space in its name."""
    return f"total {name}"


def _summary_of(function: Callable[..., ArrayLike]) -> str:
    docstring = inspect.getdoc(function) if inspect.isfunction(function) else None
    return " ".join(docstring.split("\n\n")[0].split()) if docstring else "as its plugin defines it"
