"""Which features look as if they came from the future. docs/leakage.md lists the shapes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from audit.checks.leakage.cutoffs import ScreenCutoffs
from audit.checks.leakage.feature_stats import FeatureStats
from audit.checks.leakage.follow_up import (
    events_come_early,
    find_censoring,
    is_named_like_a_time,
    is_one_of_many_totals,
)
from audit.checks.leakage.result import Suspicion
from audit.checks.leakage.screen_stats import Pocket, chance_error, find_pockets, separation, univariate_auc
from audit.checks.leakage.settled import is_settled, may_be_running, rows_at_end
from audit.checks.leakage.suspect_bins import bin_label, picture
from audit.dataset.binning.features import EMPTY_BIN
from audit.dataset.binning.plan import Plan
from audit.dataset.features import Feature
from audit.dataset.splits import TEST, TRAIN
from audit.limits import NAMED_ROWS
from audit.spec.dataset import UNVOUCHED
from audit.stats import ALPHA, CRITICAL_Z
from audit.stats.arrays import Array, ratio
from audit.stats.intervals import g_test
from audit.utils.wording import count, percent, quoted, words_of


@dataclass(frozen=True)
class Screening:
    measure: str  # the name of the strengths
    strengths: dict[str, float]  # each feature's univariate AUC
    suspicions: dict[str, Suspicion]
    positions: dict[str, float]  # the strength of the rows' order and of their id, where beyond chance


@dataclass(frozen=True)
class _Sign:
    """A shape that a feature shows."""

    shape: str
    description: str
    decisive: bool = False
    pictured: int | None = None  # the derived feature to draw, in place of the feature itself


def screen_features(
    plan: Plan,
    stats: FeatureStats,
    sample_bins: Array,
    design_effect: float,
    cutoffs: ScreenCutoffs,
    settled: Mapping[str, str],
) -> Screening:
    """Measure every feature's strength, and look for the shapes of a leak.

    `settled` names the features whose timing is "late" or "verified". A verified one is no suspect, however strong.
    """
    screen = _Screen(plan, stats, sample_bins, design_effect, cutoffs, settled)
    suspicions = {}
    for index, sign in screen.signs().items():
        pictured = index if sign.pictured is None else sign.pictured
        labels, rows, outcome = picture(plan, plan.features[pictured], screen.counts[pictured])
        suspicions[plan.features[index].name] = Suspicion(
            shape=sign.shape,
            description=sign.description,
            decisive=sign.decisive,
            labels=labels,
            rows=rows,
            outcome=outcome,
        )
    positions = {
        feature.name: screen.strengths[index]
        for index, feature in enumerate(plan.features)
        if feature.kind in ("row", "id") and screen.is_beyond_chance(index)
    }
    strengths = {plan.features[index].name: screen.strengths[index] for index in screen.own}
    return Screening(screen.measure, strengths, suspicions, positions)


def leaking_features(features: list[Feature], settled: Mapping[str, str], screening: Screening) -> list[str]:
    """List the features that are late, the strongest first; and then those suspected without being vouched for."""

    def is_suspect(feature: Feature) -> bool:
        suspicion = screening.suspicions.get(feature.name)
        return suspicion is not None and (suspicion.decisive or feature.basis in UNVOUCHED)

    late = [name for name, timing in settled.items() if timing == "late"]
    late.sort(key=lambda name: -np.nan_to_num(screening.strengths[name]))
    return late + [feature.name for feature in features if feature.name not in settled and is_suspect(feature)]


class _Screen:
    """Features are given by their index among the plan's. There is one method for each shape."""

    def __init__(
        self,
        plan: Plan,
        stats: FeatureStats,
        sample_bins: Array,
        design_effect: float,
        cutoffs: ScreenCutoffs,
        settled: Mapping[str, str],
    ) -> None:
        self.plan, self.stats, self.sample_bins = plan, stats, sample_bins
        self.design_effect, self.cutoffs = design_effect, cutoffs
        self.features, self.numeric_target = plan.features, plan.outcomes.are_ordered
        self.own = range(len(plan.dataset.features))  # the rest are derived
        self.late = {index for index in self.own if settled.get(self.features[index].name) == "late"}
        self.open = [index for index in self.own if settled.get(self.features[index].name) != "verified"]
        everything = range(len(self.features))
        self.counts = [stats.by_bin_and_outcome(index) for index in everything]
        self.strengths = [self._strength(index, stats.counts[index].sum(0)) for index in everything]
        self.index_of = {self.features[index].name: index for index in self.own}
        self.has_two_outcomes = len(plan.outcomes.names) == 2
        self.measure = "concordance" if self.numeric_target else "AUC"
        self.decisive = cutoffs.decisive_concordance if self.numeric_target else cutoffs.decisive_auc
        self.critical_z = float(-special.ndtri(ALPHA / 2 / max(len(self.features), 1)))

    def signs(self) -> dict[int, _Sign]:
        """Find each suspect's shape. Leaks come in families, so weaker signs count once there is a decisive one."""
        found: dict[int, _Sign] = {}

        def has_decisive() -> bool:
            return any(sign.decisive for sign in found.values())

        for index in self.open:
            if sign := self._decides(index) or self._pocket(index) or self._follow_up(index) or self._jump(index):
                found[index] = sign
        for index, sign in self._dates():
            if index in self.open:
                found.setdefault(index, sign)
        while leaders := self._far_ahead(found, beside_leak=has_decisive()):
            found |= leaders
        if has_decisive():
            others = [index for index in self.open if index not in found]
            found |= {index: sign for index in others if (sign := self._pocket(index, beside_leak=True))}
        # These come after `far-ahead`, or the best honest feature would be left with no rival, and be suspected.
        if self.has_two_outcomes and not self.numeric_target:
            others = [index for index in self.open if index not in found]
            found |= {index: sign for index in others if (sign := self._censored(index) or self._settled(index))}
            found |= {index: sign for index, sign in self._ratios(found).items() if index in self.open}
        return {index: sign for index in self.open if (sign := found.get(index) or self._kin(index, found))}

    def is_beyond_chance(self, index: int) -> bool:
        return self.strengths[index] - 0.5 > self.critical_z * self._standard_error

    @cached_property
    def _standard_error(self) -> float:
        """Of a useless feature's strength. Every feature is counted on the same rows, so any will do."""
        return self._error_on(self.counts[0])

    @cached_property
    def _number_bins(self) -> Array:
        return np.asarray(self.sample_bins[[index for index in self.own if self.features[index].kind == "number"]])

    def _error_on(self, counts: Array) -> float:
        return chance_error(counts.sum(0) / self.design_effect, self.numeric_target)

    def _strength(self, index: int, by_fold: Array) -> float:
        return univariate_auc(by_fold, self.features[index].is_ordered, self.numeric_target)

    def _alone(self, index: int) -> str:
        return f"{self.measure} {self.strengths[index]:.2f} on its own"

    def _decides(self, index: int) -> _Sign | None:
        if self.strengths[index] >= self.decisive and self.is_beyond_chance(index):
            return _Sign("decides", f"it all but decides the outcome ({self._alone(index)})", decisive=True)
        return None

    def _pocket(self, index: int, beside_leak: bool = False) -> _Sign | None:
        feature, counts = self.features[index], self.counts[index]
        tests = 3 * counts.size * len(self.features)
        pockets = find_pockets(counts, feature.is_ordered, self.design_effect, self.cutoffs)
        for pocket in sorted(pockets, key=lambda pocket: pocket.p):
            if pocket.p * tests < ALPHA and self._is_large(pocket, counts, beside_leak):
                where = {"present": "filled in", "missing": "empty"}.get(pocket.form)
                where = where or bin_label(self.plan, feature, pocket.bin, pocket.form)
                description = (
                    f"where it is {where}, {count(pocket.hits)} of {count(pocket.rows, 'row')} are "
                    f"{quoted(self.plan.outcomes.names[pocket.outcome])}, against {percent(pocket.base)} of all rows"
                )
                return _Sign("presence" if pocket.by_presence else "pocket", description, decisive=not beside_leak)
        return None

    def _is_large(self, pocket: Pocket, counts: Array, beside_leak: bool) -> bool:
        cutoffs = self.cutoffs
        if self.numeric_target and not pocket.by_presence and pocket.base < cutoffs.min_spike_share:
            return False  # any feature that the target follows closely has a value that falls in one decile
        least = cutoffs.common_coverage_beside_leak if beside_leak else cutoffs.common_coverage
        if pocket.by_presence or pocket.base <= 1 / np.count_nonzero(counts.sum(0)):
            least = cutoffs.rare_coverage
        return pocket.coverage >= least and pocket.rows >= NAMED_ROWS

    def _follow_up(self, index: int) -> _Sign | None:
        feature, filled = self.features[index], self.counts[index][:EMPTY_BIN]
        if feature.kind != "number" or not self.has_two_outcomes or not is_named_like_a_time(feature.name):
            return None
        if self.strengths[index] < self.cutoffs.strong or not self.is_beyond_chance(index):
            return None
        if events_come_early(filled, int(filled.sum(0).argmin()), self.cutoffs):
            description = "it looks like a follow-up time, which ends early when the event happens"
            return _Sign("follow-up", f"{description} ({self._alone(index)})")
        return None

    def _censored(self, index: int) -> _Sign | None:
        feature = self.features[index]
        if feature.kind != "number":
            return None
        floor = find_censoring(feature, self.counts[index], self.design_effect, len(self.features), self.cutoffs)
        if floor is None or is_one_of_many_totals(feature, self.sample_bins[index], self._number_bins):
            return None
        description = (
            "it looks like a follow-up time, which ends early when the event happens: its lowest values hold "
            f"{self._shares(floor.event, floor.event_share, floor.other_share)}"
        )
        return _Sign("censored", description)

    def _settled(self, index: int) -> _Sign | None:
        """Find an amount that one outcome takes to zero or, given a ratio, to the amount that it is divided by."""
        feature = self.features[index]
        if not may_be_running(self.features[self.index_of[feature.name]]):
            return None
        at_end, elsewhere = rows_at_end(feature, self.counts[index])
        if not is_settled(feature, at_end, elsewhere, self.cutoffs):
            return None
        tests = len(self.own) ** 2  # any pair of features might have been chosen
        if g_test(np.array([at_end, elsewhere]) / self.design_effect) * tests >= ALPHA:
            return None
        shares = at_end / (at_end + elsewhere)
        end = "is exactly 0" if feature.base is None else f"equals {quoted(feature.base)}"
        where = self._shares(int(shares.argmax()), shares.max(), shares.min())
        return _Sign("settled", f"it looks like a running amount, as it {end} on {where}", pictured=index)

    def _shares(self, outcome: int, share: float, other_share: float) -> str:
        name = quoted(self.plan.outcomes.names[outcome])
        return f"{percent(share)} of the {name} rows and {percent(other_share)} of the others"

    def _ratios(self, found: dict[int, _Sign]) -> dict[int, _Sign]:
        """Find amounts whose ratio to another gives the outcome away, unless a known leak among the two explains it."""
        signs: dict[int, _Sign] = {}
        for index, feature in enumerate(self.features):
            if feature.base is None:
                continue
            amount, base = self.index_of[feature.name], self.index_of[feature.base]
            is_late = base in self.late
            if is_late or amount in found or base in found or base in signs:
                continue
            if sign := self._settled(index) or self._ratio(index, amount, base):
                signs[amount] = sign
        return signs

    def _ratio(self, index: int, amount: int, base: int) -> _Sign | None:
        strength = self.strengths[index]
        if strength < self.cutoffs.ratio_auc or not may_be_running(self.features[amount]):
            return None
        if not self._is_ahead_of_its_parts(index, amount, base):
            return None
        against = f"AUC {strength:.2f}, against {self.strengths[amount]:.2f} on its own"
        description = f"its ratio to {quoted(self.features[base].name)} gives the outcome away ({against})"
        return _Sign("ratio", description, pictured=index)

    def _is_ahead_of_its_parts(self, derived: int, one: int, other: int) -> bool:
        either_alone = max(separation(self.strengths[one]), separation(self.strengths[other]))
        is_ahead = separation(self.strengths[derived]) >= self.cutoffs.lead * either_alone
        return is_ahead and self.is_beyond_chance(derived)

    def _jump(self, index: int) -> _Sign | None:
        sides = self.stats.counts[index][[TRAIN, TEST]]
        if not sides.sum((1, 2, 3)).all() or self.features[index].kind == "date" or not self.is_beyond_chance(index):
            return None
        before, after = (self._strength(index, side) for side in sides)
        least = max(self.cutoffs.jump, self.critical_z * math.hypot(*(self._error_on(side.sum(0)) for side in sides)))
        if max(before, after) >= self.cutoffs.strong and abs(before - after) >= least:
            first, second = (
                ("training", "test") if self.plan.dataset.summary.has_training_rows else ("earlier", "later")
            )
            change = f"from {before:.2f} on the {first} rows to {after:.2f} on the {second}"
            return _Sign("jump", f"its {self.measure} jumps {change}")
        return None

    def _dates(self) -> Iterator[tuple[int, _Sign]]:
        """Find dates that fall after the decision, and dates whose distance from another gives the outcome away."""
        index_of = self.index_of
        for index, gap in enumerate(self.features):
            rows = self.counts[index][:EMPTY_BIN].sum(1)
            if gap.kind != "gap" or not rows.any():
                continue
            date, share_later = index_of[gap.name], rows[1:][gap.edges > 0].sum() / rows.sum()
            if gap.since is not None:
                earlier, later = (index_of[gap.since], date) if share_later >= 0.5 else (date, index_of[gap.since])
                if sign := self._date_gap(index, earlier, later):
                    yield later, sign
            elif share_later and share_later >= self.cutoffs.future_date_share:
                description = f"it is a date that falls after the decision on {percent(share_later)} of the rows"
                yield date, _Sign("future-date", f"{description} that have one", pictured=index)

    def _date_gap(self, gap: int, earlier: int, later: int) -> _Sign | None:
        strength = self.strengths[gap]
        if not (strength >= self.cutoffs.very_strong and self._is_ahead_of_its_parts(gap, earlier, later)):
            return None
        other = quoted(self.features[earlier].name)
        description = f"its distance from {other} gives the outcome away ({self.measure} {strength:.2f})"
        return _Sign("date-gap", description, decisive=strength >= self.decisive, pictured=gap)

    def _far_ahead(self, found: dict[int, _Sign], beside_leak: bool) -> dict[int, _Sign]:
        """Find one feature, or its near-copies, far ahead of all the rest. Beside a plain leak, any few may be."""
        cutoffs, strengths = self.cutoffs, self.strengths
        left = [index for index in self.own if index not in found and index not in self.late]
        ranked = sorted((index for index in left if strengths[index] > 0), key=lambda index: -strengths[index])
        for size in range(1, min(len(ranked) - 1, int(cutoffs.max_leaders) + 1)):
            last, runner_up = ranked[size - 1], ranked[size]
            in_family = beside_leak and strengths[last] >= cutoffs.very_strong
            is_few = in_family and size <= len(ranked) * cutoffs.max_leader_share
            together = size == 1 or is_few or self._are_near_copies(ranked[0], last)
            if strengths[last] < cutoffs.strong or not self.is_beyond_chance(last) or not together:
                break
            if last not in self.open:  # an honest feature is as strong
                break
            lead = cutoffs.lead_beside_leak if in_family else cutoffs.lead
            is_ahead = separation(strengths[last]) >= lead * separation(strengths[runner_up])
            if is_ahead and strengths[last] - strengths[runner_up] >= CRITICAL_Z * self._standard_error:
                against = f"against {strengths[runner_up]:.2f} for the next, {quoted(self.features[runner_up].name)}"
                return {
                    index: _Sign(
                        "far-ahead", f"it is far ahead of the other features ({self._alone(index)}, {against})"
                    )
                    for index in ranked[:size]
                }
        return {}

    def _kin(self, index: int, found: dict[int, _Sign]) -> _Sign | None:
        """Find a near-copy of a suspect, or a strong feature that is named like one. A name never flags alone."""
        if not found or not self.is_beyond_chance(index):
            return None
        for suspect in found:
            name = self.features[suspect].name
            if self._are_near_copies(index, suspect):
                return _Sign("kin", f"it is a near-copy of the suspect {quoted(name)} ({self._alone(index)})")
            if self.strengths[index] >= self.cutoffs.strong and _are_named_alike(self.features[index].name, name):
                return _Sign("kin", f"it is strong ({self._alone(index)}) and named like the suspect {quoted(name)}")
        return None

    def _are_near_copies(self, one: int, other: int) -> bool:
        if abs(self.strengths[one] - self.strengths[other]) > self.cutoffs.near_copy_strength_gap:
            return False
        first, second = (values - values.mean() for values in map(self._sample_values, (one, other)))
        least = self.cutoffs.near_copy_correlation
        return bool((first @ second) ** 2 > least**2 * (first @ first) * (second @ second))

    def _sample_values(self, index: int) -> Array:
        """Return the sample's bins as numbers that can be correlated. A category stands for its mean outcome."""
        bins, counts = self.sample_bins[index], self.counts[index]
        if self.features[index].is_ordered:
            return np.asarray(bins, float)
        mean_outcome = np.nan_to_num(ratio(counts @ np.arange(counts.shape[1]), counts.sum(1)))
        return np.asarray(mean_outcome[bins])


def _are_named_alike(one: str, other: str) -> bool:
    """Match names such as `refund_date` and `refund_amount`. Numbered names such as x1 and x2 say nothing."""
    first, second = words_of(one), words_of(other)
    return len(first) > 1 and len(second) > 1 and first != second and first[0] == second[0]
