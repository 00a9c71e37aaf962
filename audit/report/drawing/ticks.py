"""Where an axis has its ticks, and what they say.

`audit verify` compares a filed PDF's numbers with those of a fresh one, so the way in which a tick is written must not
change. That rules out `PercentFormatter` and `ScalarFormatter`, which write 5% as 5.0% beside 2.5%.
"""

from collections.abc import Sequence

from matplotlib.ticker import EngFormatter, MaxNLocator, MultipleLocator, StrMethodFormatter

from audit.report.drawing.text import fitted, text_width

_NAME_ROOM, _NAME_GAP = 1.12, 0.18  # inches


class _Abbreviated(EngFormatter):
    ENG_PREFIXES = {0: "", 3: "k", 6: "m", 9: "bn"}  # noqa: RUF012  (as matplotlib declares it)


def number_ticks(low: float, high: float, *, percent: bool) -> dict[float, str]:
    """Choose round numbers between two limits, and return each with its label."""
    located = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    return {tick: _label(tick, percent) for tick in located if low <= tick <= high}


def _label(tick: float, percent: bool) -> str:
    if percent:
        return StrMethodFormatter("{x:.4g}%")(tick * 100)
    if 1e4 <= abs(tick) < 1e12:
        return _Abbreviated(sep="")(float(f"{tick:.4g}"))
    return StrMethodFormatter("{x:z.5g}")(round(tick, 12))


def name_ticks(names: Sequence[str], room: float) -> dict[float, str]:
    """Choose as many of the names at 0, 1, 2 and so on as fit side by side in `room` inches."""
    labels = [fitted(name, _NAME_ROOM) for name in names]
    step = int(len(labels) * (max(map(text_width, labels)) + _NAME_GAP) / room) + 1
    located = MultipleLocator(step).tick_values(0, len(labels) - 1)
    return {tick: labels[round(tick)] for tick in located if 0 <= tick < len(labels)}
