"""Formulas of a series' outcomes. Each reads those from `first` to `last` rows after the row's own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from audit.checks.leakage.formulas.rows import Outcome
from audit.checks.leakage.formulas.series import Series, Spacing
from audit.stats.arrays import Array
from audit.stats.windows import Statistic, Windows
from audit.utils.wording import count

STATISTIC_WORDS = {"min": "minimum", "max": "maximum", "std": "standard deviation", "var": "variance"}
STATISTIC_WORDS |= {f"p{share}": f"{share}th percentile" for share in (10, 25, 75, 90)}
DepartureKind = Literal["difference", "ratio", "z-score"]


@dataclass(frozen=True)
class SeriesFormula(ABC):
    outcome: Outcome
    first: int | None  # None is the start of the series
    last: int | None  # None is its end

    @abstractmethod
    def values(self, series: Series, feature: Array) -> Array:
        """Compute the formula for each row, from as much of its window as the series holds.

        Only a `Recursion` reads the feature.
        """

    @abstractmethod
    def words(self, spacing: Spacing) -> str:
        """Say what it computes, as the end of a sentence that begins "The feature is"."""

    @property
    def shifts_read(self) -> tuple[int | None, int | None]:
        """The first and last of the rows that `values` reads."""
        return self.first, self.last

    @property
    def terms(self) -> float:
        """How many outcomes `values` reads."""
        return np.inf if self.first is None or self.last is None else self.last - self.first + 1

    @property
    def error_gain(self) -> float:
        """By how much it may multiply the rounding error of one outcome."""
        return 2.0

    @property
    def reads_own_outcome(self) -> bool:
        return (self.first is None or self.first <= 0) and (self.last is None or self.last >= 0)

    def earlier(self, rows: int) -> Self:
        """Return the same formula, moved back in time."""
        first, last = (None if shift is None else shift - rows for shift in (self.first, self.last))
        return replace(self, first=first, last=last)

    def honest_twins(self, lag: int) -> list[Self]:
        """List the nearest formulas that read no outcome within `lag` rows. A leak must be told from each."""
        return [self.earlier(max((self.last or 0) + lag, 1))]

    @property
    def selects(self) -> bool:
        """Whether its value is one outcome of several, which other windows then often give too."""
        return False

    def is_complete(self, series: Series) -> Array:
        """Mark the rows whose series has a label on every row that is read. Code treats the others in many ways."""
        start, stop = series.bounds(*self.shifts_read)
        is_labelled = series.outcomes(self.outcome).statistic(start, stop, "count") == stop - start
        return np.asarray(series.has_rows(*self.shifts_read) & is_labelled & (stop > start))

    def _stretch(self, spacing: Spacing) -> str:
        start = "the start of the series" if self.first is None else spacing.words(self.first)
        return f"from {start} to {'the end of the series' if self.last is None else spacing.words(self.last)}"


@dataclass(frozen=True)
class Window(SeriesFormula):
    """A statistic of the outcomes in a window; with a `season`, of every so manyth of them."""

    statistic: Statistic
    season: int = 1
    logarithm: Literal["log", "log1p"] | None = None  # that is taken of the statistic

    def values(self, series: Series, feature: Array) -> Array:
        values = self._statistic(series)
        if self.logarithm:
            values = getattr(np, self.logarithm)(values)
            return np.where(np.isfinite(values), values, np.nan)
        return values

    def honest_twins(self, lag: int) -> list[Self]:
        """Besides moving the window back, cut off its end; and for a median, as much of its start too."""
        twins = super().honest_twins(lag)
        if self.season == 1 and (self.first is None or self.first <= -lag) and (self.last is None or self.last > -lag):
            twins.append(replace(self, last=-lag))
            if self.statistic == "median" and self.first is not None and self.last is not None:
                twins.append(replace(self, first=min(self.first + self.last + lag, -lag), last=-lag))
        return twins

    @property
    def selects(self) -> bool:
        return self.statistic not in ("mean", "sum", "std", "var")

    def _statistic(self, series: Series) -> Array:
        if self.season == 1:
            return series.outcomes(self.outcome).statistic(*series.bounds(self.first, self.last), self.statistic)
        outcomes = series.outcomes(self.outcome).values
        assert self.first is not None and self.last is not None
        terms = np.stack([series.shifted(outcomes, at) for at in range(self.first, self.last + 1, self.season)], 1)
        start = np.arange(len(series)) * terms.shape[1]
        return Windows(terms.ravel()).statistic(start, start + terms.shape[1], self.statistic)

    @property
    def terms(self) -> float:
        return float(np.ceil(super().terms / self.season))

    @property
    def error_gain(self) -> float:
        return min(self.terms, 100) if self.statistic in ("sum", "var") else 2.0

    @property
    def reads_own_outcome(self) -> bool:
        return super().reads_own_outcome and (self.last or 0) % self.season == 0

    def words(self, spacing: Spacing) -> str:
        of = {"log": "the logarithm of ", "log1p": "the logarithm of 1 plus ", None: ""}[self.logarithm]
        if self.last is not None and self.first == self.last:
            return f"{of}{self.outcome.words} from {spacing.words(self.last)}"
        statistic = STATISTIC_WORDS.get(self.statistic, self.statistic)
        every = f", taken every {count(self.season, spacing.unit)}" if self.season > 1 else ""
        return f"{of}the {statistic} of {self.outcome.words} {self._stretch(spacing)}{every}"


@dataclass(frozen=True)
class Change(SeriesFormula):
    """The last outcome less the first, or over the first."""

    relative: bool

    def values(self, series: Series, feature: Array) -> Array:
        assert self.first is not None and self.last is not None
        outcomes = series.outcomes(self.outcome).values
        before, after = series.shifted(outcomes, self.first), series.shifted(outcomes, self.last)
        return np.where(before != 0, after / before - 1, np.nan) if self.relative else np.asarray(after - before)

    @property
    def terms(self) -> float:
        return 2

    @property
    def reads_own_outcome(self) -> bool:
        return 0 in (self.first, self.last)

    def words(self, spacing: Spacing) -> str:
        return f"the {'relative ' if self.relative else ''}change in {self.outcome.words} {self._stretch(spacing)}"


@dataclass(frozen=True)
class Departure(SeriesFormula):
    """How far the outcome at the shift `own` lies from the mean of the window."""

    kind: DepartureKind
    own: int
    leaves_own_out: bool  # so that the mean ends one row before `last`

    @property
    def _mean(self) -> Window:
        return Window(self.outcome, self.first, self.own - 1 if self.leaves_own_out else self.last, "mean")

    def values(self, series: Series, feature: Array) -> Array:
        own, mean = series.shifted(series.outcomes(self.outcome).values, self.own), self._mean.values(series, feature)
        if self.kind == "difference":
            return np.asarray(own - mean)
        if self.kind == "ratio":
            return np.where(mean != 0, own / mean, np.nan)
        std = replace(self._mean, statistic="std").values(series, feature)
        return np.where(std > 0, (own - mean) / std, np.nan)

    def earlier(self, rows: int) -> Self:
        return replace(super().earlier(rows), own=self.own - rows)

    def words(self, spacing: Spacing) -> str:
        own, stretch = f"{self.outcome.words} from {spacing.words(self.own)}", self._mean._stretch(spacing)
        if self.kind == "z-score":
            return f"the z-score of {own}, among its values {stretch}"
        return f"{own}, {'less' if self.kind == 'difference' else 'divided by'} its mean {stretch}"


@dataclass(frozen=True)
class WeightedSum(SeriesFormula):
    weights: tuple[float, ...]  # from the first outcome to the last

    def values(self, series: Series, feature: Array) -> Array:
        assert self.first is not None
        outcomes = series.outcomes(self.outcome).values
        terms = (weight * series.shifted(outcomes, at) for at, weight in enumerate(self.weights, self.first) if weight)
        return sum(terms, np.zeros(len(series)))

    @property
    def terms(self) -> float:
        return int(np.count_nonzero(self.weights))

    @property
    def error_gain(self) -> float:
        return 2 * float(np.abs(self.weights).sum())

    @property
    def reads_own_outcome(self) -> bool:
        return super().reads_own_outcome and self.weights[-(self.first or 0)] != 0

    def words(self, spacing: Spacing) -> str:
        return f"a weighted sum of {self.outcome.words} {self._stretch(spacing)}"


@dataclass(frozen=True)
class Recursion(SeriesFormula):
    """Updates the feature's previous value with the outcome at `last`, and so survives dropped first rows."""

    def _previous_and_newest(self, series: Series, feature: Array) -> tuple[Array, Array]:
        assert self.last is not None
        return series.shifted(feature, -1), series.shifted(series.outcomes(self.outcome).values, self.last)

    @property
    def shifts_read(self) -> tuple[int | None, int | None]:
        assert self.last is not None
        return min(self.last, 0) - 1, max(self.last, 0)  # the previous value must have had an outcome to read too

    @property
    def terms(self) -> float:
        return 1


@dataclass(frozen=True)
class Running(Recursion):
    """A running total or extreme, which may start afresh, as a year-to-date total does."""

    statistic: Literal["sum", "min", "max"]

    def values(self, series: Series, feature: Array) -> Array:
        previous, newest = self._previous_and_newest(series, feature)
        update = {"sum": np.add, "min": np.minimum, "max": np.maximum}[self.statistic]
        if self.statistic != "sum":
            return np.asarray(update(previous, newest))
        starts_afresh = np.isclose(feature[series.index], newest) & (np.abs(previous) > 3 * np.abs(newest))
        return np.where(starts_afresh, newest, update(previous, newest))

    def words(self, spacing: Spacing) -> str:
        assert self.last is not None
        statistic = STATISTIC_WORDS.get(self.statistic, "total")
        return f"a running {statistic} of {self.outcome.words} up to {spacing.words(self.last)}"


@dataclass(frozen=True)
class RunningMean(Recursion):
    """A mean in which earlier outcomes lose weight by the factor `decay` with each row. With 1, it is a plain mean."""

    decay: float
    first_weight: float  # of all the outcomes that the series' first row holds
    scale: float = 1.0  # this and the offset take an outcome to the feature's units
    offset: float = 0.0

    def values(self, series: Series, feature: Array) -> Array:
        previous, newest = self._previous_and_newest(series, feature)
        kept = self.decay**series.position
        added = series.position if self.decay == 1 else (1 - kept) / (1 - self.decay)
        weight = kept * self.first_weight + added
        return np.asarray(previous + (self.scale * newest + self.offset - previous) / weight)

    def words(self, spacing: Spacing) -> str:
        assert self.last is not None
        outcomes = f"{self.outcome.words} up to {spacing.words(self.last)}"
        if self.decay == 1:
            return f"a running mean of {outcomes}"
        return f"an exponential mean of {outcomes}, with a span of {count(round(2 / (1 - self.decay) - 1, 1))}"
