"""Which features look as if they came from the future. docs/leakage.md lists the shapes."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from audit.checks.leakage import shapes as screen
from audit.checks.leakage.pictures import bin_label, picture
from audit.checks.leakage.result import Suspicion
from audit.dataset.binning.features import BinnedFeature
from audit.dataset.binning.plan import Plan
from audit.dataset.splits import TEST
from audit.stats import ALPHA, CRITICAL_Z
from audit.stats.arrays import Array, ratio
from audit.utils import wording

_DECISIVE = {False: 0.99, True: 0.95}  # by whether the target is a quantity, whose concordance runs lower
_STRONG = 0.78
_VERY_STRONG = 0.85
_LEAD = 1.7  # times the next feature's separation
_LEAD_BESIDE_A_LEAK = 1.5
_NEAR_COPY = 0.95
_TIME_WORD = re.compile("time|days?|weeks|months|years|end|stop|followup|futime|survival|duration")


@dataclass(frozen=True)
class Screening:
    strengths: dict[str, float]
    suspicions: dict[str, Suspicion]
    positions: dict[str, float]  # the strength of the rows' order and of their id, where beyond chance


@dataclass(frozen=True)
class _Clue:
    shape: str
    description: str
    decisive: bool = False
    shown: int | None = None  # the probe to picture, where it is not the feature's own


def screen_features(plan: Plan, tallies: dict[int, Array], sample_bins: Array, design_effect: float) -> Screening:
    screened = _Screen(plan, tallies, sample_bins, design_effect)
    clues, names = screened.clues(), [feature.name for feature in plan.table.features]
    suspicions = {}
    for index, clue in clues.items():
        shown = index if clue.shown is None else clue.shown
        labels, rows, outcome = picture(plan, plan.probes[shown], screened.counts[shown])
        suspicions[names[index]] = Suspicion(
            shape=clue.shape,
            description=clue.description,
            decisive=clue.decisive,
            labels=labels,
            rows=rows,
            outcome=outcome,
        )
    positions = [at for at, probe in enumerate(plan.probes) if probe.kind == "position" and screened.is_real(at)]
    return Screening(
        dict(zip(names, screened.strengths, strict=False)),
        suspicions,
        {plan.probes[at].name: screened.strengths[at] for at in positions},
    )


class _Screen:
    def __init__(self, plan: Plan, tallies: dict[int, Array], sample_bins: Array, design_effect: float) -> None:
        self.plan, self.tallies, self.sample_bins, self.design_effect = plan, tallies, sample_bins, design_effect
        self.probes, self.quantity = plan.probes, plan.outcomes.edges is not None
        self.features = range(len(plan.table.features))
        self.counts = [tallies[at].sum((0, 1)) for at in range(len(self.probes))]
        self.strengths = [self._strength(at, tallies[at].sum(0)) for at in range(len(self.probes))]
        self.measure = "concordance" if self.quantity else "AUC"
        self.critical = float(-special.ndtri(ALPHA / 2 / max(len(self.probes), 1)))

    def _strength(self, at: int, by_fold: Array) -> float:
        return screen.strength(by_fold, self.probes[at].kind != "category", self.quantity)

    def _error(self, counts: Array) -> float:
        return screen.chance_error(counts.sum(0) / self.design_effect, self.quantity)

    @cached_property
    def error(self) -> float:
        return self._error(self.counts[0])

    def is_real(self, at: int) -> bool:
        return self.strengths[at] - 0.5 > self.critical * self.error

    def _strength_text(self, at: int) -> str:
        return f"{self.measure} {self.strengths[at]:.2f} on its own"

    def clues(self) -> dict[int, _Clue]:
        """Leaks come in families, so weaker signs count once the table has shown a strong one."""
        found: dict[int, _Clue] = {}
        for at in self.features:
            if clue := self._decides(at) or self._pocket(at, strict=True) or self._follow_up(at) or self._jump(at):
                found[at] = clue
        for at, clue in self._dates():
            found.setdefault(at, clue)
        while leaders := self._leaders(found, as_group=any(clue.decisive for clue in found.values())):
            found |= leaders
        if any(clue.decisive for clue in found.values()):
            found |= {at: clue for at in self.features if at not in found and (clue := self._pocket(at, strict=False))}
        return {at: clue for at in self.features if (clue := found.get(at) or self._kin(at, found))}

    def _decides(self, at: int) -> _Clue | None:
        if self.strengths[at] >= _DECISIVE[self.quantity] and self.is_real(at):
            return _Clue("decides", f"it all but decides the outcome ({self._strength_text(at)})", True)
        return None

    def _pocket(self, at: int, strict: bool) -> _Clue | None:
        probe, counts = self.probes[at], self.counts[at]
        tests = 3 * counts.size * len(self.probes)
        rare = 1 / np.count_nonzero(counts.sum(0))
        for pocket in sorted(
            screen.pockets(counts, probe.kind != "category", self.design_effect), key=lambda each: each.p
        ):
            by_presence = pocket.form in ("present", "missing")
            # Ruling out the usual outcome's opposite is what many honest features do, so that must cover more.
            least = 0.05 if pocket.base <= rare or by_presence else 0.5 if strict else 0.25
            if self.quantity and not by_presence and pocket.base < 0.2:
                continue  # any feature that a quantity follows closely has a value that falls in one decile
            if pocket.p * tests < ALPHA and pocket.coverage >= least and pocket.rows >= 10:
                where = {"present": "it is filled in", "missing": "it is empty"}.get(pocket.form)
                where = where or f"it is {bin_label(self.plan, probe, pocket.at, pocket.form)}"
                return _Clue(
                    "presence" if by_presence else "pocket",
                    f"where {where}, {wording.count(pocket.hits)} of {wording.count(pocket.rows, 'row')} are "
                    f"{wording.quoted(self.plan.outcomes.names[pocket.outcome])}, against "
                    f"{wording.percent(pocket.base)} of all rows",
                    strict,
                )
        return None

    def _follow_up(self, at: int) -> _Clue | None:
        probe, known = self.probes[at], self.counts[at][:-1]
        if (
            probe.kind != "number"
            or known.shape[1] != 2
            or not any(map(_TIME_WORD.fullmatch, wording.words_of(probe.name)))
        ):
            return None
        if self.strengths[at] < _STRONG or not self.is_real(at):
            return None
        events, position = known[:, known.sum(0).argmin()], np.cumsum(known.sum(1)) / known.sum()
        early, late = (ratio(events[part].sum(), known[part].sum()) for part in (position <= 0.15, position > 0.7))
        if early >= 0.8 and late <= 0.15:
            text = (
                f"it looks like a follow-up time, which ends early when the event happens ({self._strength_text(at)})"
            )
            return _Clue("follow-up", text)
        return None

    def _jump(self, at: int) -> _Clue | None:
        sides = self.tallies[at][[0, TEST]]
        if not sides.sum((1, 2, 3)).all() or self.probes[at].kind == "date" or not self.is_real(at):
            return None
        early, late = (self._strength(at, side) for side in sides)
        error = math.hypot(*(self._error(side.sum(0)) for side in sides))
        if max(early, late) >= _STRONG and abs(early - late) >= max(0.2, self.critical * error):
            first, second = ("training", "test") if self.plan.has_training_rows else ("earlier", "later")
            return _Clue(
                "jump", f"its {self.measure} jumps from {early:.2f} on the {first} rows to {late:.2f} on the {second}"
            )
        return None

    def _dates(self) -> Iterator[tuple[int, _Clue]]:
        index = {probe.column: at for at, probe in enumerate(self.probes[: len(self.features)])}
        for at, probe in enumerate(self.probes):
            if probe.kind != "gap" or not (rows := self.counts[at][:-1].sum(1)).any():
                continue
            positive = rows[1:][probe.edges > 0].sum() / rows.sum()
            if probe.minus not in index:
                if positive >= 0.01:
                    text = (
                        f"it is a date that falls after the decision on {wording.percent(positive)} of the rows that "
                        "have one"
                    )
                    yield index[probe.column], _Clue("future-date", text, shown=at)
                continue
            earlier, later = (index[probe.minus], index[probe.column])[:: 1 if positive >= 0.5 else -1]
            alone = max(screen.separation(self.strengths[each]) for each in (earlier, later))
            ahead = screen.separation(self.strengths[at]) >= _LEAD * alone
            if ahead and self.strengths[at] >= _VERY_STRONG and self.is_real(at):
                other = wording.quoted(self.probes[earlier].name)
                text = f"its distance from {other} gives the outcome away ({self.measure} {self.strengths[at]:.2f})"
                yield later, _Clue("date-gap", text, self.strengths[at] >= _DECISIVE[self.quantity], at)

    def _encoded(self, at: int) -> Array:
        bins, counts = self.sample_bins[at], self.counts[at]
        if self.probes[at].kind != "category":
            return np.asarray(bins, float)
        return np.asarray(np.nan_to_num(ratio(counts @ np.arange(counts.shape[1]), counts.sum(1)))[bins])

    def _near_copies(self, one: int, other: int) -> bool:
        if abs(self.strengths[one] - self.strengths[other]) > 0.03:
            return False
        first, second = (values - values.mean() for values in map(self._encoded, (one, other)))
        return bool((first @ second) ** 2 > _NEAR_COPY**2 * (first @ first) * (second @ second))

    def _leaders(self, found: dict[int, _Clue], as_group: bool) -> dict[int, _Clue]:
        """One feature, or its near-copies, far ahead of all the rest. Beside a plain leak, any few may be."""
        features = self.plan.table.features
        left = [
            at for at in self.features if at not in found and features[at].known != "after" and self.strengths[at] > 0
        ]
        left.sort(key=lambda at: -self.strengths[at])
        for size in range(1, min(len(left) - 1, 8)):
            last, runner_up = left[size - 1], left[size]
            in_family = as_group and self.strengths[last] >= _VERY_STRONG
            together = size == 1 or (in_family and size <= len(left) / 4) or self._near_copies(left[0], last)
            if self.strengths[last] < _STRONG or not self.is_real(last) or not together:
                break
            own, next_best = self.strengths[last], self.strengths[runner_up]
            lead = _LEAD_BESIDE_A_LEAK if in_family else _LEAD
            ahead = screen.separation(own) >= lead * screen.separation(next_best)
            if ahead and own - next_best >= CRITICAL_Z * self.error:
                text = f"against {next_best:.2f} for the next, {wording.quoted(self.probes[runner_up].name)}"
                return {
                    at: _Clue("far-ahead", f"it is far ahead of the other features ({self._strength_text(at)}, {text})")
                    for at in left[:size]
                }
        return {}

    def _kin(self, at: int, found: dict[int, _Clue]) -> _Clue | None:
        """A name never flags alone: the feature must also be strong, or nearly pure somewhere."""
        for other in found if self.is_real(at) else ():
            name = wording.quoted(self.probes[other].name)
            if self._near_copies(at, other):
                return _Clue("kin", f"it is a near-copy of the suspect {name} ({self._strength_text(at)})")
            if self.strengths[at] >= _STRONG and _same_family(self.probes[at], self.probes[other]):
                return _Clue("kin", f"it is strong ({self._strength_text(at)}) and named like the suspect {name}")
        return None


def _same_family(one: BinnedFeature, other: BinnedFeature) -> bool:
    """Names such as `refund_date` and `refund_amount`. Numbered names such as x1 and x2 say nothing."""
    first, second = wording.words_of(one.name), wording.words_of(other.name)
    return len(first) > 1 and len(second) > 1 and first != second and first[0] == second[0]
