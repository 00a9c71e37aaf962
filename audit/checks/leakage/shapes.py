"""The shapes that leakage leaves in a feature's tally. A tally counts rows by fold, bin and outcome."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from audit.stats.arrays import Array, ratio

FOLDS = 5
_PRIOR_ROWS = 5


def _concordance(scores: Array, pairs: Array) -> float:
    """`pairs[..., i, j]` counts the pairs whose higher outcome is in bin i and whose lower is in bin j."""
    agree = (np.sign(scores[..., :, None] - scores[..., None, :]) * pairs).sum()
    return float(0.5 + ratio(agree, 2 * pairs.sum()))


def strength(counts: Array, ordered_bins: bool, ordered_outcomes: bool) -> float:
    """The AUC of one feature alone, each fold scored from the others.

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
    """The standard error of a useless feature's strength."""
    rows = outcome_rows[outcome_rows > 0]
    if len(rows) < 2:
        return np.inf
    if ordered_outcomes:  # as for two classes: the commonest group, or half the rows, against the rest
        larger = max(rows.max(), rows.sum() / 2)
        rows = np.array([larger, rows.sum() - larger])
    return float(np.sqrt(np.mean(1 / rows + 1 / (rows.sum() - rows)) / 12))


def separation(area: float) -> float:
    """An AUC as the distance between the classes in standard deviations, on which scale strengths have ratios."""
    return float(np.sqrt(2) * special.ndtri(np.clip(area, 0.5, 0.9999)))


@dataclass(frozen=True)
class Pocket:
    """A set of bins in which nearly every row has one outcome."""

    form: str  # present, missing, value, low or high
    at: int  # the bin, or the last bin of a tail
    outcome: int
    hits: float
    rows: float
    base: float  # the outcome's share of all rows
    coverage: float  # the share of the outcome's rows that lie here
    p: float


def pockets(counts: Array, ordered_bins: bool, design_effect: float) -> list[Pocket]:
    """For each outcome and form, the largest pocket. `counts` is by bin and outcome.

    Any strong feature has pure tails, so values and tails count only where the rate beside them drops off a cliff.
    """
    totals, known = counts.sum(0), counts[:-1]
    base = totals / totals.sum()
    at = np.flatnonzero(known.sum(1))
    filled = known[at]
    rates = filled / filled.sum(1, keepdims=True)
    rest = np.nan_to_num(ratio(filled.sum(0) - filled, (filled.sum() - filled.sum(1))[:, None]), nan=1)
    above, below = np.r_[rates[1:], rest[-1:]], np.r_[rest[:1], rates[:-1]]
    zero = np.zeros((1, len(base)))
    forms = {"value": (filled, np.maximum(above, below) if ordered_bins else rest, at)}
    if ordered_bins:
        forms["low"] = np.cumsum(filled, 0), np.r_[rates[1:], zero + 1][: len(at)], at
        forms["high"] = np.cumsum(filled[::-1], 0)[::-1], np.r_[zero + 1, rates[:-1]][: len(at)], at
    if counts[-1].any() and len(at):
        forms |= {"present": (known.sum(0)[None], zero, at[:1]), "missing": (counts[-1:], zero, at[:1])}
    found = []
    for form, (hits, beside, places) in forms.items():
        rows = hits.sum(1, keepdims=True)
        # Whether a field is filled in at all is seldom a cause, so there a few exceptions are allowed.
        tolerance = 0.15 if form in ("present", "missing") else 0.007
        pure = (rows - hits <= tolerance * rows * (1 - base)) & (beside <= base + 0.4 * (1 - base)) & (hits > 0)
        for outcome in np.flatnonzero(pure.any(0) & (base < 1)):
            best = int(np.argmax(hits[:, outcome] * pure[:, outcome]))
            right, size = float(hits[best, outcome]), float(rows[best, 0])
            p = float(special.betainc(right / design_effect, (size - right) / design_effect + 1, base[outcome]))
            found.append(
                Pocket(form, int(places[best]), int(outcome), right, size, base[outcome], right / totals[outcome], p)
            )
    return found
