"""Tables of figures, which the `grid` macro prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from audit.core.estimate import Estimate
from audit.core.metric import Metric
from audit.result.record import Result
from audit.utils.wording import number, percent, quoted, shortened

DASH = "–"  # for what is undefined
Formatter = Callable[[float], str]


@dataclass(frozen=True)
class Cell:
    text: str
    note: str | None = None  # in small print, such as an interval
    style: str = ""  # a CSS class; "inline" sets the note beside the text, and not below it
    outcome: str = ""  # of a challenger against the model


@dataclass(frozen=True)
class Row:
    head: str | None
    cells: Sequence[Cell]
    chief: bool = False  # whether it stands out


@dataclass(frozen=True)
class Table:
    caption: str
    heads: Sequence[str]
    rows: Sequence[Row]
    style: str = "figures"  # CSS classes


def or_dash(show: Formatter, value: float | None) -> str:
    """Format a value that may be undefined."""
    return DASH if value is None else show(value)


def value_text(metric: Metric, estimate: Estimate | None) -> str:
    """Format an estimate's value, or give a dash where there is none."""
    return or_dash(metric.show, estimate.value if estimate else None)


def interval_text(show: Formatter, estimate: Estimate | None) -> str:
    """Format an estimate's interval, or give nothing where there is none."""
    if estimate is None or estimate.low is None or estimate.high is None:
        return ""
    return f"{show(estimate.low)} to {show(estimate.high)}"


def metric_cell(metric: Metric, estimate: Estimate | None, style: str = "") -> Cell:
    """Make the cell of a metric's value and interval."""
    return Cell(value_text(metric, estimate), interval_text(metric.show, estimate), style)


def estimate_cell(show: Formatter, estimate: Estimate, style: str = "") -> Cell:
    """Make the cell of an estimate that is not a metric's."""
    return Cell(or_dash(show, estimate.value), interval_text(show, estimate) or None, style)


def outcome_head(result: Result, letters: int) -> str:
    """Head the column of outcomes, with at most so many letters of a class's name."""
    return f"share of {quoted(shortened(result.data.focus, letters))}" if result.task_type.has_classes else "mean"


def outcome_cell(result: Result, outcome: Estimate, style: str = "") -> Cell:
    """Make the cell of a class's share, or of the target's mean."""
    return estimate_cell(percent if result.task_type.has_classes else number, outcome, style)
