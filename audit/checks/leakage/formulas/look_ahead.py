"""Features that a formula of their series' outcomes reproduces: proven to look ahead, or verified."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from audit.checks.leakage.formulas.reproduction import Agreement, Line, LineFitter, Precision
from audit.checks.leakage.formulas.rows import Explanation, FormulaRows, Outcome, RowReader
from audit.checks.leakage.formulas.series import Series, Spacing
from audit.checks.leakage.formulas.series_formulas import Change, Recursion, SeriesFormula, Window
from audit.checks.leakage.formulas.series_sample import SeriesKey, sample_series
from audit.checks.leakage.formulas.series_search import (
    MOST_SHIFTS,
    CandidateFinder,
    related_to_neighbours,
    without_filled_edges,
)
from audit.checks.leakage.formulas.time_windows import explain_by_time_windows
from audit.checks.leakage.result import Formula, TimeWindow
from audit.core.columns import RowIds
from audit.dataset.data import EvaluationData
from audit.engine.local import Partitioned
from audit.stats.arrays import Array
from audit.stats.windows import window_statistic
from audit.utils.wording import count

_SHARE = 0.97  # of the rows that a formula must reproduce
_SHARE_IF_INTRICATE = 0.7  # where it gives many values from several outcomes, which nothing matches by chance
_SHARE_TO_VERIFY = 0.8  # of the evaluated rows; the rest must be ones on which it cannot be computed
_SAME_DIRECTION = 0.6
_RESCALED = 0.9
_EARLIER_TWINS = 31
_LEAST_STEPS = 20


@dataclass(frozen=True, eq=False)
class _Counts:
    """How a formula does on the rows of some series."""

    # Either on all complete windows, or without those that span a gap in time, which may have held rows since removed.
    overall: dict[str, Agreement]
    where_late: dict[str, Agreement]
    reproduced: int
    # The rest are of evaluated rows.
    late: int  # and reproduced
    in_time: int  # surely, and reproduced
    contrary: int  # not reproduced for no reason, or not surely in time
    filled: int
    offending: list[RowIds]


@dataclass(frozen=True)
class _Claim:
    """A formula that reproduces a feature on the sample."""

    formula: SeriesFormula
    line: Line
    spacing: Spacing
    lag: int  # the least at which outcomes are usually known
    share: float

    @property
    def delay(self) -> int:
        """The rows by which the formula must be moved back to be honest, and at least one."""
        return max((self.formula.last or 0) + self.lag, 1)

    def count(self, series: Series, feature: Array) -> _Counts:
        formula, evaluated, filled = self.formula, series.rows.evaluated, np.isfinite(feature)
        values, twin = formula.values(series, feature), formula.earlier(self.delay).values(series, feature)
        reproduced = self.line.reproduces(values, feature)
        is_late, is_in_time = self._timing(series)
        telling = self.line.tells_apart(values, twin)
        complete = formula.is_complete(series) & filled & np.isfinite(values)
        unbroken = complete & series.is_unbroken(*formula.shifts_read, self.spacing)
        judged = {"complete": complete, "unbroken": unbroken}
        checkable = unbroken if self.spacing.is_regular else complete
        offending = evaluated & reproduced & is_late
        return _Counts(
            overall={name: Agreement.of(rows, reproduced, telling) for name, rows in judged.items()},
            where_late={name: Agreement.of(rows & is_late, reproduced, telling) for name, rows in judged.items()},
            reproduced=int(reproduced.sum()),
            late=int(offending.sum()),
            in_time=int((evaluated & reproduced & is_in_time).sum()),
            contrary=int((evaluated & np.where(reproduced, ~is_in_time, checkable)).sum()),
            filled=int((evaluated & filled).sum()),
            offending=series.rows.listed(offending),
        )

    def holds(self, agreements: dict[str, Agreement]) -> bool:
        return any(agreement.holds(self.share) for agreement in agreements.values())

    def _timing(self, series: Series) -> tuple[Array, Array]:
        """Mark the rows whose newest outcome was surely unknown at the decision, and those where all were known."""
        start, stop = series.bounds(self.formula.first, self.formula.last)
        deadline = series.deadline(self.spacing)
        is_late = self.formula.reads_own_outcome | ((series.known[stop - 1] > deadline) & (stop > start))
        is_earlier = (series.time.last[stop - 1] < series.time.first) | (stop == start)
        has_settled = ~(window_statistic(series.known, start, stop, "max") > series.time.first + self.spacing.slack)
        return is_late, is_earlier & has_settled & ~is_late


class _Search:
    """Finds the formula of each feature on a sample of whole series."""

    def __init__(self, sample: Series, outcomes: list[Outcome]) -> None:
        self.sample, self.spacing = sample, sample.spacing()
        self.finders = [CandidateFinder(sample, outcome) for outcome in outcomes if outcome.function == "same"]
        self.transformed = [outcome for outcome in outcomes if outcome.function != "same"]
        self.precisions = {outcome: Precision.of(outcome.of(sample.rows.y)) for outcome in outcomes}
        self.lag = next((lag for lag in range(1, MOST_SHIFTS) if self._are_usually_known(lag)), 1)
        # Many features try the same windows.
        self._plain_directions = lru_cache(2_000)(partial(self._directions_of, feature=sample.rows.y))

    def _are_usually_known(self, lag: int) -> bool:
        wait = self.sample.shifted(self.sample.known, -lag) - self.sample.deadline(self.spacing)
        return bool((wait > 0).sum() <= 0.05 * np.isfinite(wait).sum())

    def claim(self, feature: Array) -> _Claim | None:
        """Choose the formula that reproduces the most rows; of near equals, one that needs no scale."""
        fitter, best, best_rank = LineFitter(feature), None, 0.0
        unfilled = without_filled_edges(self.sample, feature)
        directions = _directions(self.sample, unfilled)
        for formula in self._candidates(unfilled, directions):
            claim = self._fitted(formula, fitter)
            if claim and claim.holds((counts := claim.count(self.sample, feature)).overall):
                rank = counts.reproduced * (1 if claim.line.is_identity else _RESCALED)
                best, best_rank = (claim, rank) if rank > best_rank else (best, best_rank)
            if best_rank == fitter.present.sum():
                break
        if best is None or (best.formula.first, best.formula.last) == (0, 0):
            return None  # values cannot say whether a plain copy is the outcome's cause or its effect
        return None if self._has_earlier_twin(best, fitter, directions) else best

    def _candidates(self, feature: Array, directions: Array) -> Iterator[SeriesFormula]:
        """Yield the proposals that rise and fall with the feature."""
        for finder in self.finders:
            for formula in finder.candidates(feature):
                is_recursion = isinstance(formula, Recursion)
                theirs = self._directions_of(formula, feature) if is_recursion else self._plain_directions(formula)
                if _share_alike(directions, theirs) > _SAME_DIRECTION:
                    yield formula
                    if isinstance(formula, Window | Change):
                        yield from (replace(formula, outcome=outcome) for outcome in self.transformed)

    def _directions_of(self, formula: SeriesFormula, feature: Array) -> Array:
        values = formula.values(self.sample, feature)
        return _directions(self.sample, np.where(self.sample.has_rows(*formula.shifts_read), values, np.nan))

    def _fitted(self, formula: SeriesFormula, fitter: LineFitter) -> _Claim | None:
        values, complete = formula.values(self.sample, fitter.feature), formula.is_complete(self.sample)
        unbroken = complete & self.sample.is_unbroken(*formula.shifts_read, self.spacing)
        inputs = self.precisions[formula.outcome].times(formula.error_gain)
        if isinstance(formula, Recursion):
            inputs = Precision(inputs.exact, inputs.rounded + 2 * fitter.precision.rounded)
        line = fitter.fit(values, inputs, unbroken if self.spacing.is_regular or unbroken.mean() > 0.3 else complete)
        if line is None or (isinstance(formula, Recursion) and not line.is_identity):
            return None
        is_intricate = formula.terms >= 3 and len(np.unique(fitter.feature)) >= 50
        return _Claim(formula, line, self.spacing, self.lag, _SHARE_IF_INTRICATE if is_intricate else _SHARE)

    def _has_earlier_twin(self, claim: _Claim, fitter: LineFitter, directions: Array) -> bool:
        """Tell whether the formula does as well when it is moved back, as under a steady trend or an exact cycle."""
        if isinstance(claim.formula, Recursion):
            return False
        values = claim.formula.values(self.sample, fitter.feature)
        for rows in range(claim.delay, claim.delay + _EARLIER_TWINS):
            earlier = self.sample.shifted(values, -rows)
            if _share_alike(directions, _directions(self.sample, earlier)) > _SHARE:
                twin = self._fitted(claim.formula.earlier(rows), fitter)
                agreement = twin and twin.count(self.sample, fitter.feature).overall["complete"]
                if agreement and agreement.reproduced >= _SHARE * agreement.rows:
                    return True
        return False


def _directions(series: Series, values: Array) -> Array:
    """Return 1 where a series rises, -1 where it falls and 0 where it stays."""
    changes = values - series.shifted(values, -1)
    return np.asarray(np.sign(changes) * (np.abs(changes) > 1e-7 * np.abs(values) + 1e-12), np.float32)


def _share_alike(ours: Array, theirs: Array) -> float:
    """Of the rows on which either of two series moves, compute the share where both go one way, or opposite ways."""
    products = ours * theirs
    moves, alike, opposite = (
        int(np.count_nonzero(side > 0)) for side in (abs(ours) + abs(theirs), products, -products)
    )
    return max(alike, opposite) / max(moves, 1)


def explain_by_series(
    rows: Partitioned[EvaluationData],
    sample: EvaluationData,
    features: list[str],
    outcomes: list[Outcome],
    reader: RowReader,
) -> tuple[dict[str, Explanation], bool]:
    """Search a sample of series and confirm on every row. Also tell whether the series are long enough to search."""
    key = SeriesKey.of(sample, reader)
    some = sample_series(rows, key, features, reader)
    if np.count_nonzero(some.position) < _LEAST_STEPS:
        return {}, False
    related = related_to_neighbours(some, some.rows.features, [each for each in outcomes if each.function == "same"])
    if not related:
        return {}, True

    def whole_series(names: Iterable[str]) -> Partitioned[FormulaRows]:
        read = rows.map(partial(key.read, features=list(names), reader=reader))
        return read if key.by_entity else read.shuffle("key")

    search, found = _Search(some, outcomes), {}
    if claims := {name: claim for name in related if (claim := search.claim(some.rows.features[name]))}:
        counted = whole_series(claims).sum(partial(_count_claims, claims=claims))
        found = {name: each for name, counts in counted.items() if (each := _explain(claims[name], counts))}
    left = [name for name in related if name not in found]
    if left and not search.spacing.is_regular:
        found |= explain_by_time_windows(some, left, whole_series, outcomes, reader.dataset.timezone)
    return found, True


@np.errstate(all="ignore")
def _count_claims(rows: FormulaRows, claims: dict[str, _Claim]) -> dict[str, _Counts]:
    series = Series(rows)
    return {name: claim.count(series, series.rows.features[name]) for name, claim in claims.items() if len(series)}


def _explain(claim: _Claim, counts: _Counts) -> Explanation | None:
    formula, spacing = claim.formula, claim.spacing
    if not claim.holds(counts.where_late if counts.late else counts.overall):
        return None
    described = partial(
        Formula, rule="leakage.look-ahead", words=formula.words(spacing), rescaled=not claim.line.is_identity
    )
    if not counts.late:
        is_verified = not counts.contrary and counts.in_time >= max(_SHARE_TO_VERIFY * counts.filled, 1)
        return Explanation(described(timing="verified", rows=counts.in_time)) if is_verified else None
    window = TimeWindow(
        start=formula.first,
        end=None if formula.last is None else formula.last + 1,
        known_until=1 - claim.lag,
        start_words="start of the series" if formula.first is None else spacing.words(formula.first),
        end_words="end of the series" if formula.last is None else spacing.words(formula.last),
    )
    has_not_settled = formula.last is not None and formula.last < 0
    leak = described(
        timing="late",
        rows=counts.late,
        window=window,
        remark="Those outcomes had not settled at the decision." if has_not_settled else "",
        remedy=_remedy(claim),
    )
    return Explanation(leak, counts.offending)


def _remedy(claim: _Claim) -> str:
    if claim.formula.last is None:
        return "Compute it from earlier outcomes only, and retrain."
    season = claim.formula.season if isinstance(claim.formula, Window) else 1
    delay = -(-claim.delay // season) * season
    return f"Shift the window back by {count(delay, claim.spacing.unit)}, and retrain."
