"""What a figure shows, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

if TYPE_CHECKING:
    from audit.core.estimate import Estimate

Values = Sequence[float | None]  # None is undefined, and leaves a gap
Range = tuple[float | None, float | None]  # an end that is None follows the data
Look = Literal["model", "second", "third", "trivial", "leak"]  # one look for one meaning, throughout the report
PercentAxes = Literal["", "x", "y", "xy"]
UNIT = (0.0, 1.0)
MOST_BARS = 12


@dataclass(frozen=True)
class Series:
    """One line, set of dots or set of bars."""

    label: str
    y: Values
    x: Values = ()
    look: Look = "model"
    low: Values = ()
    high: Values = ()
    sizes: Values = ()  # dots of these areas, in place of a line
    texts: Sequence[str] = ()  # beside each bar

    @classmethod
    def of(cls, estimates: Sequence["Estimate"], texts: Sequence[str] = (), x: Values = ()) -> Self:
        """Make a series of estimates, with their intervals."""
        return cls(
            "",
            y=[estimate.value for estimate in estimates],
            x=x or range(len(estimates)),
            low=[estimate.low for estimate in estimates],
            high=[estimate.high for estimate in estimates],
            texts=texts,
        )

    @classmethod
    def flat(cls, label: str, level: float | None, x: Values) -> Self:
        """Make a horizontal reference line, from the first `x` to the last."""
        return cls(label, [level, level], [x[0], x[-1]], "trivial")

    @classmethod
    def diagonal(cls, label: str, low: float = 0, high: float = 1) -> Self:
        """Make the reference line y = x."""
        return cls(label, [low, high], [low, high], "trivial")


@dataclass(frozen=True)
class Lines:
    """Lines or dots against two axes."""

    title: str
    series: list[Series]
    x_label: str
    y_label: str
    percent: PercentAxes = ""
    y_range: Range = (None, None)
    x_range: Range = (None, None)
    marks: dict[str, float] = field(default_factory=dict)  # vertical lines, by label
    point: tuple[float | None, float | None] | None = None  # where the model operates
    x_names: Sequence[str] = ()  # of the positions 0, 1, 2 and so on
    markers: bool = False


@dataclass(frozen=True)
class Bars:
    """Horizontal bars: for each label, one of every series."""

    title: str
    labels: Sequence[str]
    series: list[Series]
    axis_label: str = ""
    start: float = 0
    reference: tuple[str, float] | None = None  # a vertical line's label and position
    looks: Sequence[Look] = ()  # by bar, where they differ


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix too large for a table, as shares of each actual class. It takes the page's whole width."""

    title: str
    names: Sequence[str]
    shares: Sequence[Sequence[float]]


@dataclass(frozen=True)
class TimeSpan:
    """A window of time, with the decision at 0. An end that is None is open."""

    title: str
    start: float | None
    end: float | None
    known_until: float
    start_words: str
    end_words: str


class FigureKey(NamedTuple):
    """Where a figure stands in a report."""

    place: str  # a key of `Check.figures`
    position: int


Chart = Lines | Bars | Matrix | TimeSpan
