"""A feature's counts as a few labelled bars, none of which singles out a row."""

import numpy as np

from audit.dataset.binning.features import EMPTY_BIN, OTHER_BIN, BinnedFeature
from audit.dataset.binning.plan import Plan
from audit.io.clock import show_time
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array
from audit.utils import wording

_BARS = 8
_UNITS = {"gap": " days", "ratio": " times"}
_Bar = tuple[str, Array]  # a label, and its rows by outcome


def picture(plan: Plan, feature: BinnedFeature, counts: Array) -> tuple[list[str], list[int], list[float]]:
    """Return each bar's label, its rows, and its share of the outcome in focus.

    `counts` is by bin and outcome. For a numeric target, the share is the bar's mean decile over the top decile.
    """
    bars = _range_bars(plan, feature, counts) if feature.is_ordered else _category_bars(feature, counts)
    bars = [(label, rows) for label, rows in [*bars, ("empty", counts[EMPTY_BIN])] if rows.sum() >= NAMED_ROWS]
    outcomes = counts.shape[1]
    level = np.arange(outcomes) / (outcomes - 1) if plan.outcomes.are_ordered else np.eye(outcomes)[plan.outcomes.focus]
    return (
        [label for label, _ in bars],
        [int(rows.sum()) for _, rows in bars],
        [float(rows @ level / rows.sum()) for _, rows in bars],
    )


def bin_label(plan: Plan, feature: BinnedFeature, bin: int, form: str = "value") -> str:
    """Word one bin, or the `low` or `high` tail that ends with it."""
    if bin == feature.size + OTHER_BIN:
        return "text" if feature.is_ordered else "a rare value"
    if bin >= feature.named_bins:
        return form if form in ("low", "high") else "in one range" if feature.is_ordered else "one value"
    if not feature.is_ordered:
        return wording.quoted(feature.levels[bin])
    start, end = _edge(plan, feature, bin - 1), _edge(plan, feature, bin)
    if form == "low" or bin == 0:
        return f"{end} or less" if _ends_a_spike(feature, bin) else f"below {end}"
    if form == "high" or bin == len(feature.edges) - 1:
        return f"above {start}" if _ends_a_spike(feature, bin - 1) else f"{start} or more"
    return start if _ends_a_spike(feature, bin) else f"{start} to {end}"


def _category_bars(feature: BinnedFeature, counts: Array) -> list[_Bar]:
    rows = counts[:OTHER_BIN].sum(1)
    largest = [bin for bin in np.argsort(-rows, kind="stable")[: _BARS - 1] if rows[bin] >= NAMED_ROWS]
    bars = [(feature.levels[bin] if bin < feature.named_bins else f"value {bin + 1}", counts[bin]) for bin in largest]
    return [*bars, ("others", counts[:EMPTY_BIN].sum(0) - counts[largest].sum(0))]


def _range_bars(plan: Plan, feature: BinnedFeature, counts: Array) -> list[_Bar]:
    """Give each filled bin a bar if there are few, and else merge them into bars of about equal size."""
    rows = counts.sum(1)
    filled = np.flatnonzero(rows[:OTHER_BIN])
    bar_of = np.arange(len(filled))
    if len(filled) > _BARS or (rows[filled] < NAMED_ROWS).any():
        middles = (np.cumsum(rows[filled]) - rows[filled] / 2) / rows[filled].sum()
        bar_of = (middles * min(_BARS, rows.sum() // (2 * NAMED_ROWS))).astype(int)
    bars: list[_Bar] = []
    for bar in np.unique(bar_of):
        first, last = int(filled[bar_of == bar].min()), int(filled[bar_of == bar].max())
        if not feature.named_bins:
            label = f"range {len(bars) + 1}"
        elif first == last:
            label = bin_label(plan, feature, first)
        elif bar == bar_of[0]:
            label = bin_label(plan, feature, last, "low")
        elif bar == bar_of[-1]:
            label = bin_label(plan, feature, first, "high")
        else:
            label = f"{_edge(plan, feature, first - 1)} to {_edge(plan, feature, last)}"
        bars.append((label, counts[first : last + 1].sum(0)))
    return [*bars, ("text", counts[OTHER_BIN])]


def _edge(plan: Plan, feature: BinnedFeature, position: int) -> str:
    value = float(feature.edges.take(position, mode="clip"))
    if np.isinf(value):
        return "text"
    if feature.kind == "date":
        return show_time(value, plan.dataset.timezone)
    is_whole = abs(value - round(value)) < 1e-9
    return (wording.count(value) if is_whole else wording.number(value)) + _UNITS.get(feature.kind, "")


def _ends_a_spike(feature: BinnedFeature, position: int) -> bool:
    """Tell whether an edge is the very next number after the one before, so that its bin holds a single value."""
    edges = feature.edges
    return 0 < position < len(edges) and bool(edges[position] == np.nextafter(edges[position - 1], np.inf))
