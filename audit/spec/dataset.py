"""The keys under `dataset` and `timing`."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, TypeAdapter, model_validator

from audit.core.status import TaskName
from audit.spec.section import Column, Section, mapping_or_plain
from audit.spec.values import (
    BySplit,
    Duration,
    Encoding,
    Length,
    Moment,
    Source,
    Text,
    Texts,
    Window,
    Zone,
    parse_length,
)


class Read(Section):
    encoding: Encoding = "utf-8"
    sheet: Text | None = None
    date_format: str | None = None
    timezone: Zone | None = None
    decimal: Literal[".", ","] | None = None
    totals: Literal["skip", "keep"] = "skip"


class Labels(Section):
    source: Source
    absent: Literal["negative", "unknown"] | None = None


class TestFrom(Section):
    test_from: Moment


def _column_name(value: object) -> str:
    return TypeAdapter[str](Text).validate_python(value)


Split = Annotated[str | TestFrom | None, *mapping_or_plain(TestFrom, _column_name, "string")]
Horizon = Annotated[Length | Column | None, *mapping_or_plain(Column, parse_length, "string")]


class Dataset(Section):
    source: Source
    read: Read = Field(default_factory=Read)
    target: Text
    labels: Labels | None = None
    task: TaskName | None = None
    positive: Texts = []
    negative: Texts = []
    id: Texts = []
    time: Text | None = None
    split: Split = None
    held_out: bool = False
    fold: Text | None = None
    window: Window | None = None
    entity: Texts = []
    weight: Text | None = None
    segments: Texts = []
    public: Texts = []
    ignore: Texts = []

    @property
    def is_split(self) -> bool:
        """Whether the rows are split, by a column, by a date or into one table for each split."""
        return self.split is not None or isinstance(self.source, BySplit)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if isinstance(self.source, BySplit) and self.split is not None:
            raise ValueError("'source' already has one table for each split, so remove 'split'")
        if self.is_split and self.fold:
            raise ValueError("'fold' stands in place of a split; give one of them")
        if not self.time and (self.window or isinstance(self.split, TestFrom)):
            raise ValueError("'window' and 'test_from' need 'time', the column with each prediction's time")
        if self.negative and not self.positive:
            raise ValueError("'negative' needs 'positive' beside it")
        return self


class FeatureHistory(Section):
    source: Source
    features: Annotated[Texts, Field(min_length=1)]
    time: Text
    recorded: Text | None = None


EventStatistic = Literal["count", "sum", "mean", "min", "max", "median", "std", "last"]


class EventAggregate(Section):
    count: Text | None = None  # "*" or true for every record; or a column, for those that have a value in it
    sum: Text | None = None
    mean: Text | None = None
    min: Text | None = None
    max: Text | None = None
    median: Text | None = None
    std: Text | None = None
    last: Text | None = None
    days_since: Literal["first", "last"] | None = None
    window: Duration | None = None

    @property
    def _statistics(self) -> list[EventStatistic]:
        return [name for name in get_args(EventStatistic) if getattr(self, name) is not None]

    @property
    def statistic(self) -> EventStatistic:
        """The statistic, unless it is `days_since`."""
        return self._statistics[0]

    @property
    def column(self) -> str | None:
        """The column of the records that it reads, if any."""
        if self.days_since or self.count in ("*", "true"):
            return None
        return str(getattr(self, self.statistic))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self._statistics) + bool(self.days_since) != 1:
            raise ValueError(
                "give one statistic, as in {sum: amount, window: 30d}, {count: '*'} or {days_since: last}. "
                f"The statistics of a column are {', '.join(get_args(EventStatistic))}"
            )
        if self.window and not self.window.amount:
            raise ValueError("'window' must be longer than nothing. Leave it out for all earlier records")
        return self


class Events(Section):
    source: Source
    time: Text
    recorded: Text | None = None
    features: dict[Text, EventAggregate] = {}

    @property
    def columns(self) -> list[str]:
        """The columns that its declared features read."""
        return list(dict.fromkeys(filter(None, (each.column for each in self.features.values()))))


class Timing(Section):
    decision: Text | None = None
    known_before: Texts = []
    known_after: Texts = []
    known_at: dict[Text, Text] = {}
    history: list[FeatureHistory] = []
    events: list[Events] = []
    outcome_at: Text | None = None
    horizon: Horizon = None
    as_of: Moment | None = None

    @property
    def tables(self) -> list[FeatureHistory | Events]:
        """The tables of dated records, which are looked up by entity."""
        return [*self.history, *self.events]


Basis = Literal["timestamps", "history", "events", "name", "glob", "unknown"]
UNVOUCHED: tuple[Basis, ...] = ("glob", "unknown")  # nothing speaks for this feature in particular
