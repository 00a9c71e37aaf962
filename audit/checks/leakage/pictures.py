"""A feature's tally as a few labelled bars, none of which singles out a row."""

import numpy as np

from audit import limits
from audit.dataset.binning.features import BinnedFeature
from audit.dataset.binning.plan import Plan
from audit.stats.arrays import Array
from audit.utils import wording
from audit.utils.clock import show_time

_BARS = 8


def _edge(plan: Plan, probe: BinnedFeature, at: int) -> str:
    value = float(probe.edges[min(max(at, 0), len(probe.edges) - 1)])
    if np.isinf(value):
        return "text"
    if probe.kind == "date":
        return show_time(value, plan.table.spec.dataset.read.timezone)
    whole = abs(value - round(value)) < 1e-9
    return (wording.count(value) if whole else wording.number(value)) + (" days" if probe.kind == "gap" else "")


def _is_just_above(probe: BinnedFeature, at: int) -> bool:
    return 0 < at < len(probe.edges) and probe.edges[at] == np.nextafter(probe.edges[at - 1], np.inf)


def bin_label(plan: Plan, probe: BinnedFeature, at: int, form: str = "value") -> str:
    """For one bin, or for the `low` or `high` tail that ends with it."""
    if at == probe.size - 2:
        return "a rare value" if probe.kind == "category" else "text"
    if at >= probe.named_bins:
        return {"low": "low", "high": "high"}.get(form, "one value" if probe.kind == "category" else "in one range")
    if probe.kind == "category":
        return wording.quoted(probe.levels[at])
    if form == "low" or at == 0:
        return f"{_edge(plan, probe, at)} or less" if _is_just_above(probe, at) else f"below {_edge(plan, probe, at)}"
    start = _edge(plan, probe, at - 1)
    if form == "high" or at == len(probe.edges) - 1:
        return f"above {start}" if _is_just_above(probe, at - 1) else f"{start} or more"
    return start if _is_just_above(probe, at) else f"{start} to {_edge(plan, probe, at)}"


def picture(plan: Plan, probe: BinnedFeature, counts: Array) -> tuple[list[str], list[int], list[float]]:
    """Labels, rows, and the share of the outcome in focus (for a quantity, its mean decile as a share of the top)."""
    rows = counts.sum(1)
    bars: list[tuple[str, Array]] = []
    if probe.kind == "category":
        named = [at for at in np.argsort(-rows[:-2], kind="stable")[: _BARS - 1] if rows[at] >= limits.NAMED_ROWS]
        bars = [(probe.levels[at] if at < probe.named_bins else f"value {at + 1}", counts[at]) for at in named]
        bars.append(("others", counts[:-1].sum(0) - counts[named].sum(0)))
    else:
        filled = np.flatnonzero(rows[:-2])
        few = len(filled) <= _BARS and (rows[filled] >= limits.NAMED_ROWS).all()
        middles = (np.cumsum(rows[filled]) - rows[filled] / 2) / max(rows[filled].sum(), 1)
        bar = (
            np.arange(len(filled)) if few else (middles * min(_BARS, rows.sum() // (2 * limits.NAMED_ROWS))).astype(int)
        )
        for each in np.unique(bar):
            first, last = (int(at) for at in filled[bar == each][[0, -1]])
            if not probe.named_bins:
                label = f"range {len(bars) + 1}"
            elif first == last or each in (bar[0], bar[-1]):
                form = "value" if first == last else "low" if each == bar[0] else "high"
                label = bin_label(plan, probe, last if form == "low" else first, form)
            else:
                label = f"{_edge(plan, probe, first - 1)} to {_edge(plan, probe, last)}"
            bars.append((label, counts[first : last + 1].sum(0)))
        bars.append(("text", counts[-2]))
    bars = [(label, each) for label, each in [*bars, ("empty", counts[-1])] if each.sum() >= limits.NAMED_ROWS]
    size = counts.shape[1]
    level = np.arange(size) / (size - 1) if plan.outcomes.edges is not None else np.eye(size)[plan.focus]
    return (
        [label for label, _ in bars],
        [int(each.sum()) for _, each in bars],
        [float(each @ level / each.sum()) for _, each in bars],
    )
