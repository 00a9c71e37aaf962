"""What a figure shows, apart from how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from audit.core.estimate import Estimate

Values = Sequence[float | None]
UNIT = (0.0, 1.0)
MOST_BARS = 12


@dataclass(frozen=True)
class Series:
    label: str
    y: Values
    x: Values = ()
    look: str = "model"  # one look for one meaning, throughout the report
    low: Values = ()
    high: Values = ()
    sizes: Values = ()  # dots of these areas, in place of a line
    texts: Sequence[str] = ()  # beside each bar

    @classmethod
    def of(cls, estimates: Sequence["Estimate"], texts: Sequence[str] = (), x: Values = ()) -> Self:
        """With their intervals."""
        y, low, high = ([getattr(each, name) for each in estimates] for name in ("value", "low", "high"))
        return cls("", y, x or range(len(estimates)), low=low, high=high, texts=texts)

    @classmethod
    def flat(cls, label: str, level: float | None, x: Values) -> Self:
        return cls(label, [level, level], [x[0], x[-1]], "trivial")

    @classmethod
    def diagonal(cls, label: str, low: float = 0, high: float = 1) -> Self:
        return cls(label, [low, high], [low, high], "trivial")


@dataclass(frozen=True)
class Lines:
    title: str
    series: list[Series]
    x_label: str
    y_label: str
    percent: str = ""  # which axes: x, y or both
    y_range: tuple[float | None, float | None] = (None, None)
    x_range: tuple[float | None, float | None] = (None, None)
    marks: dict[str, float] = field(default_factory=dict)  # upright lines
    point: tuple[float | None, float | None] | None = None  # where the model operates
    x_names: Sequence[str] = ()
    markers: bool = False


def square(title: str, series: list[Series], x_label: str, y_label: str, **details: Any) -> Lines:
    """One share against another."""
    return Lines(title, series, x_label, y_label, "xy", UNIT, UNIT, **details)


@dataclass(frozen=True)
class Bars:
    title: str
    labels: Sequence[str]
    series: list[Series]
    axis_label: str = ""
    start: float = 0
    reference: tuple[str, float] | None = None
    looks: Sequence[str] = ()  # by bar, where they differ


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix too large for a table, as shares of each actual class. It takes the page's whole width."""

    title: str
    names: Sequence[str]
    shares: Sequence[Sequence[float]]


Chart = Lines | Bars | Matrix
DrawAll = Callable[[dict[str, Chart]], dict[str, str]]  # to SVG, by name
