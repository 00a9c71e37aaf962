"""Which aggregate of the records is most like a feature: first on a grid of usual windows, then one end at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product

import numpy as np
import pandas as pd

from audit.checks.leakage.formulas.event_windows import DECISION, Edge, EventFormula, Known, Measure, Timeline
from audit.checks.leakage.formulas.reproduction import Line, LineFitter, Precision
from audit.dataset.binning.identifiers import is_identifier
from audit.dataset.categories import count_values
from audit.io.clock import DAY
from audit.limits import NAMED_ROWS
from audit.spec.dataset import Dataset
from audit.spec.values import Length, Unit
from audit.stats.arrays import Array, commonest, squared_correlations

_Ends = tuple[Edge | None, Edge | None]
_Score = Callable[[Measure, list[_Ends]], Array]  # gives a number for each window, and more is better
_LEAST_FIT = 0.5  # R², from which a window is worth refining
_FINALISTS = 3
_ROUNDS = 3
_MOST_LEVELS = 8


def _edges(unit: Unit, *amounts: int) -> list[Edge]:
    return [Edge(Length(amount, unit)) for amount in amounts]


# Of windows that fit equally well the first is taken, so the likelier come first, and the honest before the others.
_PAST = [*_edges("days", -30, -7, -90, -365, -14, -60, -180, -1, -3, -730), *_edges("hours", -1, -6)]
_FUTURE = [*_edges("days", 30, 7, 1, 90, 14, 3, 365), *_edges("hours", 1)]
_STARTS: list[Edge | None] = [None, *_PAST, DECISION]
_ENDS: list[Edge | None] = [DECISION, replace(DECISION, after=True), *_PAST[:3], None, *_FUTURE]
_FINE = [
    *_edges("days", *range(-400, 401), *(sign * 365 * years for years in range(2, 11) for sign in (-1, 1))),
    *_edges("days", *(sign * days for days in range(420, 1100, 30) for sign in (-1, 1))),
    *_edges("months", *range(-60, 61)),
    *_edges("hours", *range(-72, 73)),
]


def usual_measures(timeline: Timeline, dataset: Dataset) -> list[Measure]:
    """List the counts, the times since a record and each numeric column's statistics; and some by kind of record."""
    columns = timeline.records.features
    numeric = [name for name, column in columns.items() if not isinstance(column, pd.Categorical)]
    measures = [Measure("count"), Measure("last", days_since="exact"), Measure("first", days_since="exact")]
    measures += [Measure("last"), *(Measure(each, name) for name in numeric for each in ("sum", "mean", "max", "min"))]
    measures += [Measure(statistic, name) for name in numeric for statistic in ("std", "last")]
    for name, column in columns.items():
        if isinstance(column, pd.Categorical) and len(counts := count_values(column)) <= _MOST_LEVELS:
            of_level = partial(Measure, hides_value=is_identifier(name, list(counts), dataset))
            for level in sorted(level for level, records in counts.items() if records >= NAMED_ROWS):
                measures += [of_level("count", where=(name, level))]
                measures += [of_level("sum", amount, (name, level)) for amount in numeric[:1]]
    return measures


class EventSearch:
    """Searches a small timeline. `last_record` is the time of the last record of all, where that is known."""

    def __init__(self, timeline: Timeline, measures: list[Measure], last_record: float | None) -> None:
        self.timeline, self.measures = timeline, measures
        self.grid = [(start, end) for end in _ENDS for start in _STARTS if _is_window(start, end)]
        if last_record is not None:  # as when a query counts the last 30 days before it was run
            anchors = last_record, np.floor(last_record / DAY) * DAY, np.floor(last_record / DAY + 1) * DAY
            self.grid += [(replace(edge, anchor=anchor), None) for anchor in anchors for edge in _PAST[:7]]

    def best_formulas(self, features: dict[str, Array]) -> dict[str, tuple[EventFormula, Line]]:
        """Find for each feature the formula that reproduces it on the most rows, and on at least half."""
        targets = np.stack(list(features.values()), 1)
        fits = np.stack([self._fits(measure, self.grid, targets) for measure in self.measures])
        found = {}
        for (name, feature), by_measure in zip(features.items(), np.moveaxis(fits, -1, 0), strict=True):
            ranked = np.argsort(-by_measure.max(1), kind="stable")[:_FINALISTS]
            coarse = [
                EventFormula(self.measures[index], *self.grid[by_measure[index].argmax()])
                for index in ranked
                if by_measure[index].max() > _LEAST_FIT
            ]
            if best := self._most_exact(coarse, feature):
                found[name] = best
        return found

    def best_window(self, feature: Array, measure: Measure, line: Line) -> EventFormula | None:
        """Find the window of a known measure and line that reproduces a feature on the most rows."""
        by_fit, by_matches = partial(self._fit_to, feature), partial(self._matches, feature, line)
        finalists = [
            formula
            for score in (by_fit, by_matches)
            for formula in self._refined(self._best_on_grid(measure, score), score).conventions()
        ]
        matches = [line.reproduces(self.timeline.values(formula), feature).sum() for formula in finalists]
        return finalists[int(np.argmax(matches))] if max(matches) else None

    def _most_exact(self, coarse: list[EventFormula], feature: Array) -> tuple[EventFormula, Line] | None:
        fitter, best, most = LineFitter(feature), None, 0
        for formula, known in self._finalists(coarse, feature):
            values = self.timeline.values(formula, known)
            if line := fitter.fit(values, precision_of(formula.measure, self.timeline)):
                reproduced = line.reproduces(values, feature)
                if reproduced.sum() > most:
                    best, most = (formula, line), reproduced.sum()
                missed = fitter.present & ~reproduced
                if np.isnan(values[missed]).all() and len(np.unique(feature[missed])) <= 1:
                    break  # all that is left is one value, filled in where the window is empty
        return best

    def _finalists(self, coarse: list[EventFormula], feature: Array) -> Iterator[tuple[EventFormula, Known]]:
        """Yield each formula in the variants that the search does not tell apart; and then likewise when refined."""
        knowns: list[Known] = ["any"] if self.timeline.records.recorded is None else ["perhaps", "any"]
        seen = set()
        for formula in chain(coarse, self._refinements(coarse, feature)):
            for measure in _near_relatives(formula.measure) if formula not in seen else ():
                yield from product(replace(formula, measure=measure).conventions(), knowns)
            seen.add(formula)

    def _refinements(self, coarse: list[EventFormula], feature: Array) -> Iterator[EventFormula]:
        yield from (self._refined(formula, partial(self._fit_to, feature)) for formula in coarse)
        # Where only some rows were built wrongly, the best fit lies between two windows, and matches neither.
        by_matches = partial(self._matches, feature, Line(Precision.of(feature).rounded))
        yield from (self._refined(self._best_on_grid(each.measure, by_matches), by_matches) for each in coarse[:1])

    def _best_on_grid(self, measure: Measure, score: _Score) -> EventFormula:
        return EventFormula(measure, *self.grid[int(score(measure, self.grid).argmax())])

    def _refined(self, formula: EventFormula, score: _Score) -> EventFormula:
        """Move the end, the start and then both at once, as long as that raises the score."""
        for _ in range(_ROUNDS):
            before = formula
            for moves in (_other_ends, _other_starts, _slides):
                windows = [window for window in moves(formula.start, formula.end) if _is_window(*window)]
                formula = EventFormula(formula.measure, *windows[int(score(formula.measure, windows).argmax())])
            if formula == before:
                break
        return formula

    def _values(self, measure: Measure, windows: list[_Ends]) -> Array:
        start = np.stack([self.timeline.position(edge, -np.inf) for edge, _ in windows])
        stop = np.stack([self.timeline.position(edge, np.inf) for _, edge in windows])
        return self.timeline.measure(measure, start, stop)

    def _matches(self, feature: Array, line: Line, measure: Measure, windows: list[_Ends]) -> Array:
        return np.asarray(line.reproduces(self._values(measure, windows), feature).sum(1))

    def _fit_to(self, feature: Array, measure: Measure, windows: list[_Ends]) -> Array:
        return self._fits(measure, windows, feature[:, None])[:, 0]

    def _fits(self, measure: Measure, windows: list[_Ends], targets: Array) -> Array:
        """Compute each window's R² with each target, times the share of the target's rows on which it has a value."""
        values = self._values(measure, windows)
        # Where a window is empty, a feature usually holds one filled-in value, which need not be explained.
        unusual = np.isfinite(targets) & (targets != [commonest(target) for target in targets.T])
        coverage = (np.isfinite(values) * 1.0) @ unusual / np.maximum(unusual.sum(0), 1)
        return np.asarray((coverage * squared_correlations(values, targets)).round(9))


def precision_of(measure: Measure, timeline: Timeline) -> Precision:
    """Estimate the error that a measure inherits from its column."""
    column = timeline.records.features.get(measure.column or "")
    if column is None or isinstance(column, pd.Categorical) or measure.statistic == "count":
        return Precision()
    return Precision.of(np.asarray(column, float)).times(10 if measure.statistic == "sum" else 2)


def _is_window(start: Edge | None, end: Edge | None) -> bool:
    return start is None or end is None or start.anchor is not None or start.days < end.days


def _near(edge: Edge | None) -> list[Edge | None]:
    """List an edge itself, and then the finer ones between it and its neighbours on the grid."""
    if edge is None:
        return [None, *(each for each in _FINE if abs(each.days) > 365)]
    low, high = sorted([edge.days / 3, edge.days * 3]) if edge.days else (-1, 1)
    near = (each for each in _FINE if low <= each.days <= high)
    return [edge, *(replace(each, after=edge.after, anchor=edge.anchor) for each in near)]


def _other_ends(start: Edge | None, end: Edge | None) -> list[_Ends]:
    return [(start, edge) for edge in _near(end)]


def _other_starts(start: Edge | None, end: Edge | None) -> list[_Ends]:
    return [(edge, end) for edge in _near(start)]


def _slides(start: Edge | None, end: Edge | None) -> list[_Ends]:
    """List a window itself, and then moved by some days either way."""
    if not (start and end and start.length.unit == end.length.unit == "days"):
        return [(start, end)]

    def moved(edge: Edge, days: int) -> Edge:
        return replace(edge, length=Length(edge.length.amount + days, "days"))

    return [(moved(start, days), moved(end, days)) for days in sorted(range(-15, 16), key=abs)]


def _near_relatives(measure: Measure) -> list[Measure]:
    if measure.days_since:
        return [replace(measure, days_since=counted) for counted in ("whole", "dates", "exact")]
    relatives = {"mean": [replace(measure, statistic="median")], "std": [replace(measure, statistic="var")]}
    return [measure, *relatives.get(measure.statistic, [])]
