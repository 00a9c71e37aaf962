"""The windows that people write most, tried one by one on a few rows.

They serve where a regression cannot find a window's ends: on few rows, on a very smooth outcome, or for a statistic
that is far from a sum.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import get_args

import numpy as np

from audit.checks.leakage.formulas.rows import Outcome
from audit.checks.leakage.formulas.series import Series
from audit.checks.leakage.formulas.series_formulas import Change, Departure, DepartureKind, SeriesFormula, Window
from audit.stats.arrays import Array
from audit.stats.windows import Statistic

_WIDTHS = (*range(2, 16), 18, 20, 21, 24, 26, 28, 30, 36, 48, 52, 60, 90)
_STATISTICS: tuple[Statistic, ...] = ("mean", "std", "median", "range", "p10", "p25", "p75", "p90")
_ROWS = 300
_LEAST_SHARE = 0.9
_MOST_PROPOSALS = 4


class UsualWindows:
    """Proposes the usual formulas that rise and fall with a feature. All of them read the row's own outcome."""

    def __init__(self, series: Series, outcome: Outcome) -> None:
        self.series, self.outcome = series, outcome
        # The last rows on which the outcome moves, since those have the longest past.
        outcomes = outcome.of(series.rows.y)
        moving = np.flatnonzero(np.abs(outcomes - series.shifted(outcomes, -1)) > 0)
        self.rows = moving[np.argsort(-series.position[moving], kind="stable")[:_ROWS]]

    def proposals(self, feature: Array) -> list[SeriesFormula]:
        """List the few formulas that move most like the feature."""
        ours = np.sign(feature[self.rows] - feature[self.rows - 1])
        formulas, theirs = self._directions
        compared = np.isfinite(theirs * ours)
        alike = np.maximum((theirs == ours).sum(1), (theirs == -ours).sum(1))
        shares = alike / np.maximum(compared.sum(1), _ROWS // 10)
        best = np.argsort(-shares, kind="stable")[:_MOST_PROPOSALS]
        return [formulas[index] for index in best if shares[index] > _LEAST_SHARE]

    @cached_property
    def _directions(self) -> tuple[list[SeriesFormula], Array]:
        """Each formula, and a row of whether it rises or falls."""
        formulas, pairs = list(self._formulas()), self.series.at(np.r_[self.rows, self.rows - 1])
        values = np.array(
            [np.where(pairs.has_rows(*each.shifts_read), each.values(pairs, self.rows), np.nan) for each in formulas]
        )
        now, before = np.split(values, 2, axis=1)
        return formulas, np.sign(now - before) * (np.abs(now - before) > 1e-7 * np.abs(now))

    def _formulas(self) -> Iterator[SeriesFormula]:
        widths = [width for width in _WIDTHS if width <= self.series.position.max()]
        trailing: list[tuple[int | None, int | None]] = [(1 - width, 0) for width in widths]
        centred = [(-(width // 2), (width - 1) // 2) for width in widths if 2 < width < 8]
        for (first, last), statistic in product([*trailing, *centred], _STATISTICS):
            yield Window(self.outcome, first, last, statistic)
        yield Window(self.outcome, None, 0, "std")
        for width, relative in product([1, *widths], (False, True)):
            yield Change(self.outcome, -width, 0, relative)
        earlier = [(-width, -1) for width in widths]
        for (first, last), kind in product([(None, None), *trailing, *earlier], get_args(DepartureKind)):
            yield Departure(self.outcome, first, 0 if last == -1 else last, kind, own=0, leaves_own_out=last == -1)
