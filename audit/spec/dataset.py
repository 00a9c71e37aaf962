"""The keys under `dataset`, `forecast` and `timing`."""

from typing import Annotated, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)

from audit.core.status import TaskName
from audit.spec.section import Column, Section, as_written, mapping_or_plain
from audit.spec.values import (
    SPLITS,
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


class NamedSplits(Section):
    column: Text
    train: Texts = []
    validation: Texts = []
    test: Annotated[Texts, Field(min_length=1)]

    @property
    def names(self) -> dict[str, list[str]]:
        """The user's own names for each split."""
        return {split: getattr(self, split) for split in SPLITS}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [name.casefold() for own in self.names.values() for name in own]
        if len(set(names)) < len(names):
            raise ValueError("a name stands twice. Each sample belongs to one split")
        return self


def _split(value: object) -> str | TestFrom | NamedSplits:
    if not isinstance(value, dict):
        return TypeAdapter[str](Text).validate_python(value)
    is_named = value.keys() & NamedSplits.model_fields.keys()
    return NamedSplits.model_validate(value) if is_named else TestFrom.model_validate(value)


class Protected(Section):
    reference: Text | None = None  # the group with which the others are compared
    favourable: Literal["positive", "negative"] | None = None  # the predicted class that a person would want


def _protected(value: object) -> object:
    """Accept columns that have no settings: alone, in a list, or with nothing after them."""
    if not isinstance(value, dict):
        value = dict.fromkeys(TypeAdapter[list[str]](Texts).validate_python(value))
    return {column: {} if settings is None else settings for column, settings in value.items()}


def _one_target(value: object) -> object:
    if isinstance(value, list) and len(value) > 1:
        raise ValueError("give one column. This audit does not fit a multilabel or censored task")
    return value


def _task(value: object) -> object:
    if str(value).lower().replace("-", "") in ("ranking", "multilabel", "survival"):
        raise ValueError(f"this audit does not fit a {value} task. It takes binary, multiclass and regression models")
    return value


Split = Annotated[
    str | TestFrom | NamedSplits | None,
    PlainValidator(_split),
    PlainSerializer(as_written),
    WithJsonSchema({"type": ["string", "object"]}),
]
Horizon = Annotated[Length | Column | None, *mapping_or_plain(Column, parse_length, "string")]


class Dataset(Section):
    source: Source
    read: Read = Field(default_factory=Read)
    target: Annotated[Text, BeforeValidator(_one_target)]
    labels: Labels | None = None
    task: Annotated[TaskName | None, BeforeValidator(_task)] = None
    positive: Texts = []
    negative: Texts = []
    id: Texts = []
    time: Text | None = None
    split: Split = None
    held_out: bool = False
    fold: Text | None = None
    repeat: Text | None = None
    window: Window | None = None
    entity: Texts = []
    weight: Text | None = None
    exposure: Text | None = None
    segments: Texts = []
    protected: Annotated[
        dict[Text, Protected], BeforeValidator(_protected, json_schema_input_type=dict[str, Protected | None] | Texts)
    ] = {}
    public: Texts = []
    ignore: Texts = []

    @property
    def is_split(self) -> bool:
        """Whether the rows are split, by a column, by a date or into one table for each split."""
        return self.split is not None or isinstance(self.source, BySplit)

    @property
    def split_column(self) -> str | None:
        """The column that says which split a row is in, if there is one."""
        if isinstance(self.split, NamedSplits):
            return self.split.column
        return self.split if isinstance(self.split, str) else None

    @property
    def group_columns(self) -> list[str]:
        """The segments, and then the other protected columns."""
        return list(dict.fromkeys([*self.segments, *self.protected]))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.repeat and not self.id:
            raise ValueError("'repeat' needs 'id', the column by which a case is found in each repeat")
        if isinstance(self.source, BySplit) and self.split is not None:
            raise ValueError("'source' already has one table for each split, so remove 'split'")
        if self.is_split and self.fold:
            raise ValueError("'fold' stands in place of a split; give one of them")
        if not self.time and (self.window or isinstance(self.split, TestFrom)):
            raise ValueError("'window' and 'test_from' need 'time', the column with each prediction's time")
        if self.negative and not self.positive:
            raise ValueError("'negative' needs 'positive' beside it")
        return self


class Forecast(Section):
    season: Annotated[int, Field(ge=1, le=10**6)] | None = None  # in steps of time; 1 is no season
    origin: Text | None = None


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
