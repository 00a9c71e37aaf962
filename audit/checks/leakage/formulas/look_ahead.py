"""Features that a formula of their series' outcomes reproduces: proven to look ahead, or verified."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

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
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array, commonest
from audit.stats.windows import Windows
from audit.utils.threads import thread_map
from audit.utils.wording import count

_SHARE = 0.97  # of the rows that a formula must reproduce
_SHARE_IF_INTRICATE = 0.7  # where it gives many values from several outcomes, which nothing matches by chance
_SHARE_TO_VERIFY = 0.8  # of the evaluated rows; the rest must be ones on which it cannot be computed
_SAME_DIRECTION = 0.6
_RESCALED = 0.9
_LEAST_STEPS = 20


@dataclass(frozen=True)
class _Claim:
    """A formula and a line that may reproduce a feature."""

    formula: SeriesFormula
    line: Line
    spacing: Spacing
    lag: int  # the least at which outcomes are usually known
    share: float
    is_late_on_sample: bool = False  # beyond doubt

    @property
    def delay(self) -> int:
        """The rows by which the formula must be moved back to be honest, and at least one."""
        return max((self.formula.last or 0) + self.lag, 1)


class _Trial:
    """How a claim does on the sample, where it must be told from its honest twins."""

    def __init__(self, claim: _Claim, sample: Series, feature: Array) -> None:
        formula, self.share = claim.formula, claim.share
        values = formula.values(sample, feature)
        twins = [twin.values(sample, feature) for twin in formula.honest_twins(claim.lag)]
        if not claim.line.is_identity:  # one smooth curve can be scaled to fit another, so the wiggles must match
            twins.append((sample.shifted(values, -1) + sample.shifted(values, 1)) / 2)
        self.reproduced = claim.line.reproduces(values, feature)
        self.telling = np.all([claim.line.tells_apart(values, twin) for twin in twins], 0)
        self.complete = formula.is_complete(sample) & np.isfinite(feature + values)
        self.unbroken = self.complete & sample.is_unbroken(*formula.shifts_read, claim.spacing)

    def holds(self, among: Array | bool = True, least: int = NAMED_ROWS) -> bool:
        """Judge all complete windows; or those that span no gap in time, which may have held rows since removed."""
        judged = (self.complete & among, self.unbroken & among)
        return any(Agreement.of(rows, self.reproduced, self.telling).holds(self.share, least) for rows in judged)

    @property
    def share_reproduced(self) -> float:
        return float(self.reproduced[self.complete].mean()) if self.complete.any() else 0.0


def _is_late(series: Series, formula: SeriesFormula, spacing: Spacing) -> Array:
    """Mark the rows whose window holds their own outcome, or ends with one that was surely unknown at the decision."""
    start, stop = series.bounds(formula.first, formula.last)
    return np.asarray(
        formula.reads_own_outcome | ((series.known[stop - 1] > series.deadline(spacing)) & (stop > start))
    )


class _Search:
    """Finds the formula of each feature on a sample of whole series."""

    def __init__(self, sample: Series, outcomes: list[Outcome]) -> None:
        self.sample, self.spacing = sample, sample.spacing()
        self.finders = [CandidateFinder(sample, outcome) for outcome in outcomes if outcome.function == "same"]
        self.transformed = [outcome for outcome in outcomes if outcome.function != "same"]
        self.precisions = {outcome: Precision.of(outcome.of(sample.rows.y)) for outcome in outcomes}
        self.lag = next((lag for lag in range(1, MOST_SHIFTS) if self._are_usually_known(lag)), 1)
        self.is_unusual = (sample.rows.y != commonest(sample.rows.y)) * 1.0
        # Many features try the same windows.
        self._plain_directions = lru_cache(2_000)(partial(self._directions_of, feature=sample.rows.y))

    def _are_usually_known(self, lag: int) -> bool:
        wait = self.sample.shifted(self.sample.known, -lag) - self.sample.deadline(self.spacing)
        if (origin := self.sample.rows.origin) is not None:
            wait = wait[~np.isnan(origin)]
        return bool((wait > 0).sum() <= 0.05 * np.isfinite(wait).sum())

    def claim(self, feature: Array) -> _Claim | None:
        """Choose the formula that reproduces the most rows; of near equals, one that needs no scale."""
        fitter, unfilled = LineFitter(feature), without_filled_edges(self.sample, feature)
        directions = _directions(self.sample, unfilled)
        best, best_rank = None, 0.0
        for formula in self._candidates(unfilled, directions):
            claim = self._fitted(formula, fitter)
            if not claim or not (trial := _Trial(claim, self.sample, feature)).holds():
                continue
            # Where the outcome is nearly always the same, a calendar or a counter matches on all the other rows.
            if formula.last is not None and not trial.holds(
                among=self.sample.shifted(self.is_unusual, formula.last) > 0, least=0
            ):
                continue
            rank = trial.reproduced.sum() * (1 if claim.line.is_identity else _RESCALED)
            if rank > best_rank:
                is_late = trial.holds(among=_is_late(self.sample, formula, self.spacing))
                best, best_rank = replace(claim, is_late_on_sample=is_late), rank
            if (
                trial.share_reproduced == 1
                and claim.line.is_identity
                and trial.complete.sum() > fitter.present.sum() / 2
            ):
                break
        if best is None or (best.formula.first, best.formula.last) == (0, 0):
            return None  # values cannot say whether a plain copy is the outcome's cause or its effect
        return None if best.is_late_on_sample and self._has_earlier_twin(best, fitter, directions) else best

    def _candidates(self, feature: Array, directions: Array) -> Iterator[SeriesFormula]:
        """Yield the proposals that rise and fall with the feature: first those that do so nearly always."""
        doubtful: list[SeriesFormula] = []
        for finder in self.finders:
            for formula in finder.candidates(feature):
                is_recursion = isinstance(formula, Recursion)
                theirs = self._directions_of(formula, feature) if is_recursion else self._plain_directions(formula)
                share = _share_alike(directions, theirs)
                if share > _SHARE:
                    yield formula
                    if isinstance(formula, Window):
                        doubtful += [replace(formula, logarithm=function) for function in ("log1p", "log")]
                elif share > _SAME_DIRECTION:
                    doubtful.append(formula)
                if share > _SAME_DIRECTION and isinstance(formula, Window | Change):
                    doubtful += [replace(formula, outcome=outcome) for outcome in self.transformed]
        yield from doubtful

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
        is_intricate = formula.terms >= 3 and not formula.selects and len(np.unique(fitter.feature)) >= 50
        return _Claim(formula, line, self.spacing, self.lag, _SHARE_IF_INTRICATE if is_intricate else _SHARE)

    def _has_earlier_twin(self, claim: _Claim, fitter: LineFitter, directions: Array) -> bool:
        """Tell whether the formula does as well when it is moved back, as under a steady trend or an exact cycle."""
        if isinstance(claim.formula, Recursion):
            return False
        own = self._plain_directions(claim.formula)
        for rows in range(claim.delay, min(self.sample.position.max() // 2, MOST_SHIFTS) + 2):
            if _share_alike(directions, self.sample.shifted(own, -rows)) > _SHARE:
                twin = self._fitted(claim.formula.earlier(rows), fitter)
                if twin and _Trial(twin, self.sample, fitter.feature).share_reproduced >= _SHARE:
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


def _is_counter(series: Series, feature: Array) -> bool:
    """A year or an age rises by the same step nearly every time, and so follows any outcome with a steady trend."""
    changes = (feature - series.shifted(feature, -1))[series.steps > 0]
    step = commonest(changes) if len(changes) else 0
    return bool(step != 0 and np.mean(changes == step) > 0.9)


def explain_by_series(
    rows: Partitioned[EvaluationData],
    sample: EvaluationData,
    features: list[str],
    outcomes: list[Outcome],
    reader: RowReader,
) -> tuple[dict[str, Explanation], bool]:
    """Search a sample of series and confirm on every row. Also tell whether the series are long enough to search."""
    key = SeriesKey.of(sample, reader)
    first_rows = sample_series(rows, key, features, reader)
    some = Series(first_rows)
    if np.count_nonzero(some.position) < _LEAST_STEPS:
        return {}, False
    related = related_to_neighbours(some, features, [each for each in outcomes if each.function == "same"])
    related = [name for name in related if not _is_counter(some, some.feature(name))]
    if not related:
        return {}, True

    def whole_series(names: Iterable[str]) -> Partitioned[FormulaRows]:
        read = rows.map(partial(key.read, features=list(names), reader=reader))
        return read if key.by_entity else read.shuffle("key")

    search, found = _Search(some, outcomes), {}
    if claims := {name: claim for name in related if (claim := search.claim(some.feature(name)))}:
        counted = whole_series(claims).sum(partial(_count_claims, claims=claims))
        found = {name: each for name, counts in counted.items() if (each := _explain(claims[name], counts))}
    left = [name for name in related if name not in found]
    if left and not search.spacing.is_regular:
        by_time = explain_by_time_windows(first_rows, left, whole_series, outcomes, reader.dataset.timezone)
        # Those windows end at a row's own time, which verifies nothing for a forecast that was made earlier.
        found |= {
            name: each for name, each in by_time.items() if first_rows.origin is None or each.formula.timing == "late"
        }
    return found, True


@dataclass(frozen=True, eq=False)
class _Counts:
    """Of the evaluated rows that have a value."""

    filled: int
    late: int  # and reproduced
    in_time: int  # surely, and reproduced
    reproduced: int
    missed: int  # though their window is complete
    missed_unbroken: int  # and spans no gap
    offending: list[RowIds]


def _count_claims(rows: FormulaRows, claims: dict[str, _Claim]) -> dict[str, _Counts]:
    series = Series(rows)
    evaluated = series.at(series.rows.evaluated)
    if not len(evaluated):
        return {}
    known, (spacing,) = Windows(series.known), {claim.spacing for claim in claims.values()}

    @cache
    def is_in_time(last: int | None) -> Array:
        """Mark the rows at whose decision every outcome of their series up to a shift was surely known."""
        start, stop = evaluated.bounds(None, last)
        decided = evaluated.decided()
        has_settled = known.statistic(start, stop, "max") <= decided + spacing.slack
        return np.asarray((stop == start) | (has_settled & (series.time.last[stop - 1] < decided)))

    @np.errstate(all="ignore")
    def count_claim(name: str) -> _Counts:
        formula, own = claims[name].formula, evaluated.feature(name)
        values = formula.values(evaluated, series.feature(name) if isinstance(formula, Recursion) else own)
        reproduced, in_time = claims[name].line.reproduces(values, own), is_in_time(formula.last)
        doubtful, missed = evaluated.at(reproduced & ~in_time), evaluated.at(~reproduced & np.isfinite(own + values))
        late, missed = doubtful.index[_is_late(doubtful, formula, spacing)], missed.at(formula.is_complete(missed))
        return _Counts(
            filled=int(np.isfinite(own).sum()),
            late=len(late),
            in_time=int((reproduced & in_time).sum()),
            reproduced=int(reproduced.sum()),
            missed=len(missed),
            missed_unbroken=int(missed.is_unbroken(*formula.shifts_read, spacing).sum()) if len(missed) else 0,
            offending=series.rows.listed(late),
        )

    return dict(zip(claims, thread_map(count_claim, claims, len(rows)), strict=True))


def _explain(claim: _Claim, counts: _Counts) -> Explanation | None:
    formula, spacing = claim.formula, claim.spacing
    described = partial(
        Formula, rule="leakage.look-ahead", words=formula.words(spacing), rescaled=not claim.line.is_identity
    )
    if not counts.late:
        missed = counts.missed_unbroken if spacing.is_regular else counts.missed
        is_verified = not missed and counts.reproduced == counts.in_time >= max(_SHARE_TO_VERIFY * counts.filled, 1)
        return Explanation(described(timing="verified", rows=counts.in_time)) if is_verified else None
    if not claim.is_late_on_sample or counts.reproduced < claim.share * (counts.reproduced + counts.missed_unbroken):
        return None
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
