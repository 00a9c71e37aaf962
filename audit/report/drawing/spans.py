"""A window of time against the moment of decision. Lengths on the page are in inches."""

from matplotlib.figure import Figure

from audit.core.chart import TimeSpan
from audit.report.drawing.canvas import INK, LOOKS, SMALL_FONT, blank, label_column

_HEIGHT = 1.0
_BAR = 0.5  # of the axes' height
_LEAST_SHARE = 0.12  # of the width, for a stretch that must be seen


def draw_span(chart: TimeSpan) -> Figure:
    """Draw the window as one bar: solid where it was known at the decision, and hatched where it was not."""
    figure, axes = blank(_HEIGHT, left=0.08, bottom=0.22, right=0.08, top=0.2)
    finite = [abs(time) for time in (chart.start, chart.end, chart.known_until) if time]
    open_end = max(finite, default=1) * 1.5
    start = -open_end if chart.start is None else chart.start
    end = open_end if chart.end is None else chart.end
    low, high = min(start, chart.known_until), max(end, 0)
    margin = _LEAST_SHARE * (high - low)
    axes.set_xlim(low - margin, high + margin)
    axes.set_ylim(0, 1)

    known_end = max(min(chart.known_until, end), start)
    axes.barh(0.4, known_end - start, _BAR, start, color=LOOKS["model"].colour, linewidth=0)
    red = LOOKS["leak"].colour
    axes.barh(0.4, end - known_end, _BAR, known_end, facecolor="white", edgecolor=red, hatch="//////", linewidth=0.8)
    axes.axvline(0, color=INK, linewidth=1.2)
    label_column(axes, 0, "decision", 1.08)
    # The labels of the two ends start from the two sides, so that they never meet.
    axes.text(0, -0.2, f"from {chart.start_words}", transform=axes.transAxes, va="center_baseline", size=SMALL_FONT)
    axes.text(
        1, -0.2, f"to {chart.end_words}", transform=axes.transAxes, ha="right", va="center_baseline", size=SMALL_FONT
    )
    if known_end > start:
        axes.text(
            0, 0.8, "solid: known in time", transform=axes.transAxes, color=LOOKS["model"].colour, size=SMALL_FONT
        )
    axes.text(1, 0.8, "hatched: not yet known", transform=axes.transAxes, ha="right", color=red, size=SMALL_FONT)
    return figure
