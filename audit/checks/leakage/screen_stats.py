"""The statistics of the leakage screen, on one feature's counts by bin and outcome. The last bin is the empty one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from audit.checks.leakage.cutoffs import ScreenCutoffs
from audit.stats.arrays import Array, ratio

PocketForm = Literal["value", "low", "high", "present", "missing"]
_PRIOR_ROWS = 5


def _concordance(scores: Array, pairs: Array) -> float:
    """Compute the share of pairs of rows that the bins' scores put in the right order, with ties counted half.

    `pairs[..., i, j]` counts the pairs whose higher outcome is in bin i and whose lower is in bin j.
    """
    agree = (np.sign(scores[..., :, None] - scores[..., None, :]) * pairs).sum()
    return float(0.5 + ratio(agree, 2 * pairs.sum()))


def univariate_auc(counts: Array, ordered_bins: bool, ordered_outcomes: bool) -> float:
    """Compute the AUC of one feature alone, from counts by fold, bin and outcome. Each fold is scored from the others.

    Past two classes it is the mean of each against the rest; for a quantity, the concordance of its deciles.
    """
    present = counts.sum((0, 2)) > 0
    has_missing, counts = present[-1], counts[:, present]
    size = counts.shape[-1]
    ordinal = ordered_outcomes or size == 2
    levels = [np.arange(size)] if ordinal else np.eye(size)[counts.sum((0, 1)) > 0]
    areas = []
    for level in levels:
        higher = (level[:, None] > level).astype(float)
        learnt = counts.sum(0) - counts
        usual = ratio(learnt.sum(1) @ level, learnt.sum((1, 2)))[:, None]
        scores = np.nan_to_num((learnt @ level + _PRIOR_ROWS * usual) / (learnt.sum(2) + _PRIOR_ROWS))
        area = _concordance(scores, counts @ higher @ counts.swapaxes(1, 2))
        if ordered_bins:  # a steady rise or fall needs no fitting, and so loses nothing on small data
            whole = counts.sum(0)
            position = np.arange(len(whole), dtype=float)
            pairs = whole @ higher @ whole.T
            known = slice(-1 if has_missing else None)
            share = float(ratio(pairs[known, known].sum(), pairs.sum()))
            area = float(np.fmax(area, 0.5 + share * abs(_concordance(position[known], pairs[known, known]) - 0.5)))
        areas.append(area)
    return float(np.mean(areas)) if areas else np.nan


def chance_error(outcome_rows: Array, ordered_outcomes: bool) -> float:
    """Compute the standard error of a useless feature's strength."""
    rows = outcome_rows[outcome_rows > 0]
    if len(rows) < 2:
        return np.inf
    if ordered_outcomes:  # as for two classes: the commonest group, or half the rows, against the rest
        larger = max(rows.max(), rows.sum() / 2)
        rows = np.array([larger, rows.sum() - larger])
    return float(np.sqrt(np.mean(1 / rows + 1 / (rows.sum() - rows)) / 12))


def separation(area: float) -> float:
    """Convert an AUC to d-prime, the distance between the classes in standard deviations, which can be divided."""
    return float(np.sqrt(2) * special.ndtri(np.clip(area, 0.5, 0.9999)))


@dataclass(frozen=True)
class Pocket:
    """A set of bins in which nearly every row has one outcome."""

    form: PocketForm
    bin: int  # or the innermost bin of a tail
    outcome: int
    hits: float
    rows: float
    base: float  # the outcome's share of all rows
    coverage: float  # the share of the outcome's rows that lie here
    p: float

    @property
    def by_presence(self) -> bool:
        return self.form in ("present", "missing")


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The sets of bins of one form."""

    counts: Array  # by set and outcome
    rate_beside: Array  # of each outcome, in the bins next to each set
    bins: Array


def find_pockets(counts: Array, ordered_bins: bool, design_effect: float, cutoffs: ScreenCutoffs) -> list[Pocket]:
    """Find the largest pocket of each form and outcome.

    Any strong feature has pure tails, so values and tails count only where the rate beside them drops off a cliff.
    """
    totals = counts.sum(0)
    base, pockets = totals / totals.sum(), []
    for form, candidates in _candidates(counts, ordered_bins).items():
        hits, rows = candidates.counts, candidates.counts.sum(1, keepdims=True)
        impurity = cutoffs.presence_impurity if form in ("present", "missing") else cutoffs.pocket_impurity
        is_pure = (rows - hits <= impurity * rows * (1 - base)) & (hits > 0)
        is_pocket = is_pure & (candidates.rate_beside <= base + cutoffs.pocket_cliff * (1 - base))
        for outcome in np.flatnonzero(is_pocket.any(0) & (base < 1)):
            best = int(np.argmax(hits[:, outcome] * is_pocket[:, outcome]))
            right, size = float(hits[best, outcome]), float(rows[best, 0])
            p = float(special.betainc(right / design_effect, (size - right) / design_effect + 1, base[outcome]))
            coverage = right / totals[outcome]
            pockets.append(
                Pocket(form, int(candidates.bins[best]), int(outcome), right, size, base[outcome], coverage, p)
            )
    return pockets


def _candidates(counts: Array, ordered_bins: bool) -> dict[PocketForm, _Candidates]:
    with_value, empty = counts[:-1], counts[-1:]
    bins = np.flatnonzero(with_value.sum(1))
    if not len(bins):
        return {}
    filled = with_value[bins]
    rates = filled / filled.sum(1, keepdims=True)
    elsewhere = np.nan_to_num(ratio(filled.sum(0) - filled, (filled.sum() - filled.sum(1))[:, None]), nan=1)
    no_cliff, any_cliff = np.ones_like(empty), np.zeros_like(empty)
    forms: dict[PocketForm, _Candidates] = {"value": _Candidates(filled, elsewhere, bins)}
    if ordered_bins:
        above, below = np.r_[rates[1:], elsewhere[-1:]], np.r_[elsewhere[:1], rates[:-1]]
        forms["value"] = _Candidates(filled, np.maximum(above, below), bins)
        forms["low"] = _Candidates(np.cumsum(filled, 0), np.r_[rates[1:], no_cliff], bins)
        forms["high"] = _Candidates(np.cumsum(filled[::-1], 0)[::-1], np.r_[no_cliff, rates[:-1]], bins)
    if empty.any():
        forms["present"] = _Candidates(with_value.sum(0)[None], any_cliff, bins[:1])
        forms["missing"] = _Candidates(empty, any_cliff, bins[:1])
    return forms
