"""How the outcome itself differs between splits, segments, periods and folds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audit.core.estimate import Estimate
from audit.dataset.binning.plan import TIMELINE, Plan, SliceBy
from audit.dataset.data import EvaluationData
from audit.dataset.splits import NONE, TEST
from audit.limits import NAMED_ROWS
from audit.result.slices import Shift, Slice, Slicing
from audit.scoring.predictors import SLICE_BUCKETS
from audit.scoring.sampling import SamplingDesign
from audit.stats import ALPHA
from audit.stats.arrays import Array, ratio, sum_by, weigh
from audit.stats.intervals import Statistic, g_test, resample
from audit.utils.threads import run_all

TOO_FEW_ROWS = f"there are fewer than {NAMED_ROWS} rows"


@dataclass(frozen=True, eq=False)
class OutcomeSums:
    """Each is by slice, then bucket, then bin of the outcome."""

    rows: Array
    weight: Array
    value: Array | None  # the weighted sum of a numeric target


def sum_outcomes(
    data: EvaluationData, bucket: Array, outcome: Array, slices: dict[SliceBy, Array], plan: Plan
) -> dict[SliceBy, OutcomeSums]:
    """Sum one partition's outcomes in every slicing, given each row's bin of the outcome and its slices."""
    bins, usable, once = len(plan.outcomes.names), data.split != NONE, data.counted_once().split
    within = (bucket % SLICE_BUCKETS) * np.int16(bins) + outcome

    def by_slice(by: SliceBy, count: int) -> OutcomeSums:
        split = data.split if by.is_resampling else once
        counted = (split != NONE if by.covers_training else split == TEST) & (slices[by] >= 0)
        group = np.where(counted, slices[by], np.int16(count)).astype(np.intp)  # one more slice, which is dropped
        add_up = partial(sum_by, group * (SLICE_BUCKETS * bins) + within, (count + 1, SLICE_BUCKETS, bins))
        rows = add_up()[:-1]
        value = add_up(weigh(np.where(usable, data.y, 0), data.weight))[:-1] if plan.outcomes.are_ordered else None
        return OutcomeSums(rows, rows if data.weight is None else add_up(data.weight)[:-1], value)

    return run_all({by: partial(by_slice, by, len(names)) for by, names in plan.slice_names.items()}, len(data))


def withheld(name: str, rows: int, metrics: Iterable[str] = ()) -> Slice:
    """Make a slice of a handful of rows. Its figures would say nothing of the model, and could show a row's outcome."""
    blank = Estimate(why=TOO_FEW_ROWS)
    return Slice(name=name, rows=rows, outcome=blank, metrics=dict.fromkeys(metrics, blank))


@dataclass(frozen=True, eq=False)
class OutcomeSlicer:
    plan: Plan
    sums: dict[SliceBy, OutcomeSums]
    design: SamplingDesign

    def outcome(self, by: SliceBy, code: int) -> Estimate:
        """Estimate one slice's share of the class in focus, or its mean of a numeric target."""
        sums = self.sums[by]
        occupied = sums.rows[code].sum(1) > 0
        if not occupied.any():
            return Estimate(why="there are no rows")
        whole = sums.weight[code].sum(1)
        part = sums.weight[code][:, self.plan.outcomes.focus] if sums.value is None else sums.value[code].sum(1)
        draws = ratio(*resample(np.stack([part, whole], 1)[occupied]).T)
        statistic = Statistic(float(part.sum() / whole.sum()), draws, int(occupied.sum()))
        if sums.value is None:
            statistic = self.design.as_proportion(replace(statistic, bounds=(0, 1)), sums.rows[code].sum(), whole)
        return self.design.estimate(statistic)

    def slicing(self, by: SliceBy) -> Slicing:
        """Describe the outcome in each slice that has rows, and its largest shift between slices."""
        rows = self.sums[by].rows.sum((1, 2))
        slices = [self._slice(by, int(code)) for code in np.flatnonzero(rows)]
        title = "period" if by == TIMELINE else by.column or by.kind
        return Slicing(name=title, slices=slices, shift=self._largest_shift(by))

    def _slice(self, by: SliceBy, code: int) -> Slice:
        name, rows = self.plan.slice_names[by][code], self.sums[by].rows[code]
        if rows.sum() < NAMED_ROWS:
            return withheld(name, int(rows.sum()))
        classes = rows.sum(0).astype(int).tolist() if self.plan.dataset.classes else []
        return Slice(name=name, rows=int(rows.sum()), classes=classes, outcome=self.outcome(by, code))

    def _largest_shift(self, by: SliceBy) -> Shift | None:
        """Test each slice and outcome against the rest. Return the largest significant shift, else the surest one."""
        sums, names = self.sums[by], self.plan.slice_names[by]
        is_shown = (sums.rows.sum((1, 2)) >= NAMED_ROWS)[:, None, None]
        counts = self._effective_counts(sums.rows * is_shown, sums.weight * is_shown)
        weight, present = (sums.weight * is_shown).sum(1), np.flatnonzero(counts.sum(1))
        if len(present) < 2:
            return None
        outcomes = np.array([1]) if self.plan.dataset.task.has_positive_class else np.flatnonzero(counts.sum(0))
        tests = len(outcomes) * (len(present) if len(present) > 2 else 1)
        shifts = []
        for code in present[::-1]:
            own_and_rest = np.stack([counts[code], counts.sum(0) - counts[code]]).clip(min=0)
            # The test counts independent cases, but a printed share is one of weight.
            weights = np.stack([weight[code], np.delete(weight, code, 0).sum(0)])
            for outcome in outcomes:
                with_outcome = own_and_rest[:, outcome]
                table = np.stack([with_outcome, (own_and_rest.sum(1) - with_outcome).clip(min=0)], 1)
                odds = (table[:, 0] + 0.5) / (table[:, 1] + 0.5)
                share, rest = weights[:, outcome] / weights.sum(1)
                shift = Shift(
                    slice=names[code],
                    outcome=self.plan.outcomes.names[outcome],
                    share=share,
                    rest=rest,
                    odds_ratio=round(odds.max() / odds.min(), 9),
                    p=min(g_test(table) * tests, 1.0),
                )
                shifts.append(shift)
        if significant := [shift for shift in shifts if shift.p < ALPHA]:
            return max(significant, key=lambda shift: shift.odds_ratio)
        return min(shifts, key=lambda shift: shift.p)

    def _effective_counts(self, rows: Array, weight: Array) -> Array:
        """Scale the rows of each slice and outcome to the number of independent cases that they are worth."""
        shares = np.nan_to_num(ratio(weight.sum(1), weight.sum((1, 2))[:, None]))
        cases = rows.sum((1, 2))
        if not self.design.independent:
            residuals = weight - weight.sum(2, keepdims=True) * shares[:, None]
            variance = ratio((residuals**2).sum((1, 2)), weight.sum((1, 2)) ** 2)
            estimated = ratio((shares * (1 - shares)).sum(1), variance)
            cases = np.fmin(cases, np.where(estimated > 0, estimated, cases / self.design.design_effect))
        return np.asarray(shares * cases[:, None])
