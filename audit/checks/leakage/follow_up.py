"""The shapes of a follow-up time, which ends early when the event happens and otherwise runs until it is censored."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import special

from audit.checks.leakage.cutoffs import ScreenCutoffs
from audit.checks.leakage.screen_stats import separation
from audit.dataset.binning.features import OTHER_BIN, BinnedFeature
from audit.stats import ALPHA, CRITICAL_Z
from audit.stats.arrays import Array, ratio
from audit.stats.intervals import g_test
from audit.utils.wording import words_of

_TIME_WORD = re.compile("time|days?|weeks|months|years|end|stop|followup|futime|survival|duration")
_MIN_BINS = 5
_COUNT_VALUES = 60  # with no more, a feature may be years of service, which honestly has a floor too
_NAMED_SLACK = 1.5
_MAX_ENDPOINTS = 3  # a study may have a few times that rise together, such as to relapse and to death
_FAMILY_CORRELATION = 0.7
_CORRELATED_ROWS = 1000
_MAX_SPIKE_SHARE = 0.25  # of the events at the lowest value: more is a count or an amount that is often zero


@dataclass(frozen=True)
class Floor:
    """A value that many events fall short of, and few non-events."""

    event: int  # the class
    event_share: float  # of the events, below the floor
    other_share: float  # of the non-events


def is_named_like_a_time(name: str) -> bool:
    return any(_TIME_WORD.fullmatch(word) for word in words_of(name))


def events_come_early(counts: Array, event: int, cutoffs: ScreenCutoffs) -> bool:
    """Tell whether nearly all low values are events, and few high ones. `counts` is by bin and class."""
    quantile = np.cumsum(counts.sum(1)) / counts.sum()
    early, late = quantile <= cutoffs.follow_up_early, quantile > cutoffs.follow_up_late
    early_rate, late_rate = (ratio(counts[bins, event].sum(), counts[bins].sum()) for bins in (early, late))
    return bool(early_rate >= cutoffs.follow_up_early_rate and late_rate <= cutoffs.follow_up_late_rate)


def find_censoring(
    feature: BinnedFeature, counts: Array, design_effect: float, tests: int, cutoffs: ScreenCutoffs
) -> Floor | None:
    """Find the floor of a censored duration, from counts by bin and class. The event is the class that is lower.

    Any strong feature has a pure low tail. So the tail must hold more events than the feature's AUC explains, or
    one class must pile up at its end of the range. A name like a time's lets weaker evidence count. `tests` is the
    number of features that are screened.
    """
    counts, is_named = counts[:OTHER_BIN], _is_named_like_a_duration(feature)
    if feature.lowest < 0 or np.count_nonzero(counts.sum(1)) < _MIN_BINS or not counts.sum(0).all():
        return None
    is_share_or_count = feature.highest <= 1 or feature.distinct <= _COUNT_VALUES
    if is_share_or_count and not is_named:
        return None
    duration = _Duration(feature, counts, design_effect)
    if not duration.runs_from_zero_to_an_end(cutoffs, slack=_NAMED_SLACK if is_named else 1):
        return None
    edges = np.flatnonzero(_floors(duration, is_named, cutoffs)).tolist()
    floors = [edge for edge in edges if duration.p_value(edge) * len(counts) * tests < ALPHA]
    if not floors:
        return None
    best = max(floors, key=lambda edge: duration.events_below[edge] - duration.others_below[edge])
    return Floor(duration.event, float(duration.events_below[best]), float(duration.others_below[best]))


def is_one_of_many_totals(feature: BinnedFeature, bins: Array, number_bins: Array) -> bool:
    """Tell whether a feature that no name marks as a time rises with many others, as the totals of a career do.

    When observation ends has little to do with a row's other features. The bins are the sample's, of this feature
    and of every numeric one, which includes it.
    """
    if _is_named_like_a_duration(feature):
        return False
    step = len(bins) // _CORRELATED_ROWS + 1
    own, others = bins[::step].astype(float), number_bins[:, ::step].astype(float)
    own, others = own - own.mean(), others - others.mean(1, keepdims=True)
    correlations = ratio(others @ own, np.linalg.norm(others, axis=1) * np.linalg.norm(own))
    return bool(np.sum(correlations >= _FAMILY_CORRELATION) > _MAX_ENDPOINTS)


def _is_named_like_a_duration(feature: BinnedFeature) -> bool:
    """Compounds such as `rfstime` count here, since the values must look like a duration as well."""
    words = words_of(feature.name)
    if "years" in words and feature.distinct <= _COUNT_VALUES:
        return False  # whole years are an age or a seniority
    return is_named_like_a_time(feature.name) or any(word.endswith("time") for word in words)


def _floors(duration: "_Duration", is_named: bool, cutoffs: ScreenCutoffs) -> Array:
    """Mark the edges of the bins that are floors, by any of three kinds of evidence."""
    surplus, error = duration.surplus()
    has_few_others = duration.others_below <= cutoffs.censored_floor
    has_coverage = duration.events_below >= cutoffs.censored_coverage

    has_clear_surplus = surplus >= np.maximum(cutoffs.censored_surplus, CRITICAL_Z * error)
    is_floor = has_few_others & has_clear_surplus & (has_coverage | is_named)
    if not duration.runs_from_zero_to_an_end(cutoffs):
        return np.asarray(is_floor)

    is_strong = duration.auc >= (cutoffs.strong if is_named else cutoffs.very_strong)
    if is_strong and duration.falls_steeply(cutoffs) and duration.piles_up(cutoffs):
        is_floor |= has_few_others & has_coverage

    if is_named and duration.others_stay_clear_of_zero(cutoffs):
        least_surplus = np.where(has_coverage, cutoffs.censored_named_surplus, cutoffs.censored_surplus)
        # Twice as many non-events may lie below the floor, as some drop out early.
        is_floor |= (surplus >= least_surplus) & (duration.others_below <= 2 * cutoffs.censored_floor)
    return np.asarray(is_floor)


class _Duration:
    """A feature's distribution among the events and among the non-events. Arrays are by the upper edge of each bin."""

    def __init__(self, feature: BinnedFeature, counts: Array, design_effect: float) -> None:
        shares = counts / counts.sum(0)
        below = np.cumsum(shares, 0)
        first_is_lower = float(shares[:, 1] @ (below[:, 0] - shares[:, 0] / 2))
        self.event, self.auc = int(first_is_lower < 0.5), max(first_is_lower, 1 - first_is_lower)
        order = [self.event, 1 - self.event]
        self.events_below, self.others_below = below[:, order].T
        self.events, self.others = counts.sum(0)[order] / design_effect
        self.bounds = np.r_[feature.lowest, np.minimum(feature.edges, feature.highest)]

    def _quantile(self, below: Array, share: float) -> float:
        return float(np.interp(share, np.r_[0, below], self.bounds))

    def runs_from_zero_to_an_end(self, cutoffs: ScreenCutoffs, slack: float = 1) -> bool:
        """Tell a duration from a measurement, which stays clear of zero, and from an amount, which has a long tail."""
        typical = self._quantile(self.others_below, 0.5)
        starts_at_zero = self._quantile(self.events_below, 0.1) <= slack * cutoffs.censored_start * typical
        has_an_end = self._quantile(self.others_below, 0.99) <= slack * cutoffs.censored_end * typical
        has_spike = np.isclose(self._quantile(self.events_below, _MAX_SPIKE_SHARE), self.bounds[0])
        return starts_at_zero and has_an_end and not has_spike

    def others_stay_clear_of_zero(self, cutoffs: ScreenCutoffs) -> bool:
        """Tell a follow-up time from a customer's tenure, where many of those who stay are new as well."""
        return self._quantile(self.others_below, 0.1) >= cutoffs.censored_gap * self._quantile(self.others_below, 0.5)

    def piles_up(self, cutoffs: ScreenCutoffs) -> bool:
        """Tell whether the events crowd towards zero, or the non-events towards the end of observation."""
        typical = self._quantile(self.others_below, 0.5)
        near_zero = self._quantile(self.events_below, 0.5) <= cutoffs.censored_crowding * typical
        return near_zero or self._quantile(self.others_below, 0.95) <= (1 + cutoffs.censored_pile) * typical

    def falls_steeply(self, cutoffs: ScreenCutoffs) -> bool:
        """Apply the limits of `events_come_early`, splitting bins where need be, as a small table has few."""
        share_of_events = self.events / (self.events + self.others)
        events = np.r_[0, self.events_below] * share_of_events
        rows = events + np.r_[0, self.others_below] * (1 - share_of_events)
        early, late = np.interp([cutoffs.follow_up_early, cutoffs.follow_up_late], rows, events)
        early_rate = ratio(early, cutoffs.follow_up_early)
        late_rate = ratio(share_of_events - late, 1 - cutoffs.follow_up_late)
        return bool(early_rate >= cutoffs.follow_up_early_rate and late_rate <= cutoffs.follow_up_late_rate)

    def surplus(self) -> tuple[Array, Array]:
        """Compute how far the ROC curve lies above the binormal one of the same AUC, and the standard error of that."""
        # Half a row is added, as a share of exactly 0 would explain no events at all.
        others = (self.others_below * self.others + 0.5) / (self.others + 1)
        cut, distance = special.ndtri(others), separation(self.auc)
        expected = special.ndtr(cut + distance)
        slope = np.exp(-distance * (cut + distance / 2))
        variance = expected * (1 - expected) / self.events + slope**2 * others * (1 - others) / self.others
        return self.events_below - expected, np.sqrt(variance)

    def p_value(self, edge: int) -> float:
        """Test whether the same share of both classes lies below an edge."""
        below = np.clip([self.events_below[edge], self.others_below[edge]], 0, 1)
        return g_test(np.array([below, 1 - below]) * [self.events, self.others])
