"""What a figure shows, apart from how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Values = Sequence[float | None]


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
