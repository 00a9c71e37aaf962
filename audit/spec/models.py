"""The keys of a spec. docs/spec.md and the published JSON Schema describe them."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from audit.errors import nearest
from audit.spec.values import (
    BySplit,
    Encoding,
    FilePath,
    Length,
    MetricName,
    Moment,
    Number,
    Source,
    Text,
    Texts,
    Window,
    Zone,
    parse_length,
)
from audit.stats.metrics import METRICS, canonical

TaskName = Literal["binary", "multiclass", "regression"]
Framework = Literal["eu-ai-act", "sr-26-2", "nist-ai-rmf", "tripod-ai"]
Outcome = Literal["false_positive", "false_negative", "true_positive", "true_negative"]
Positive = Annotated[Number, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                context = {"key": str(key), "hint": nearest(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key. {hint}", context)
        return {key: value for key, value in given.items() if value is not None}


class About(Section):
    purpose: Text | None = None
    owner: Text | None = None
    limitations: Texts = []


class Read(Section):
    encoding: Encoding = "utf-8"
    sheet: Text | None = None
    date_format: str | None = None
    timezone: Zone | None = None
    decimal: Literal[".", ","] | None = None


class Labels(Section):
    source: Source
    absent: Literal["negative", "unknown"] | None = None


class Column(Section):
    column: Text


class TestFrom(Section):
    test_from: Moment


def _either(mapping: type[Section], plain: Any, plain_type: str | list[str]) -> tuple[Any, ...]:
    """A key that takes a plain value or a mapping. A union would report the errors of both."""

    def parse(value: Any) -> Any:
        return mapping.model_validate(value) if isinstance(value, dict) else plain(value)

    def write(value: Any) -> Any:
        if isinstance(value, Section):
            return value.model_dump(mode="json")
        return str(value) if isinstance(value, Length) else value

    kinds = [plain_type] if isinstance(plain_type, str) else plain_type
    return PlainValidator(parse), PlainSerializer(write), WithJsonSchema({"type": [*kinds, "object"]})


def _cost(value: Any) -> Any:
    if isinstance(value, dict) and "column" not in value:
        return TypeAdapter(dict[Text, Number]).validate_python(value)
    return Column.model_validate(value) if isinstance(value, dict) else TypeAdapter(Number).validate_python(value)


Split = Annotated[Any, *_either(TestFrom, lambda value: TypeAdapter(Text).validate_python(value), "string")]
Horizon = Annotated[Any, *_either(Column, parse_length, "string")]
Cost = Annotated[Any, PlainValidator(_cost), WithJsonSchema({"type": ["number", "object"]})]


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
    ignore: Texts = []

    @property
    def is_split(self) -> bool:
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


class Timing(Section):
    decision: Text | None = None
    known_before: Texts = []
    known_after: Texts = []
    known_at: dict[Text, Text] = {}
    history: list[FeatureHistory] = []
    outcome_at: Text | None = None
    horizon: Horizon = None
    as_of: Moment | None = None


def _within_range(name: str, value: float | None) -> None:
    low, high = METRICS[name].bounds
    if value is not None and not low <= value <= high:
        raise ValueError(f"{name} lies between {low:g} and {high:g}, not at {value:g}. Write 0.91 or 91%")


def _tuning_metric(name: Any) -> str:
    """Squared error and RMSE pick the same model. A bare loss could be any of them."""
    plain = str(name).lower().removeprefix("val_").removeprefix("neg_")
    if plain == "loss":
        return plain
    return "rmse" if plain in ("mse", "mean_squared_error", "l2") else canonical(str(name))


class Model(Section):
    name: Text | None = None
    version: Text | None = None
    source: Source = None
    score: Text | None = None
    direction: Literal["higher", "lower"] = "higher"
    predicted: Text | None = None
    class_scores: dict[Text, Text] = {}
    value: Text | None = None
    threshold: Number | None = None
    features: Texts | None = None
    excludes: Texts | None = None
    trained_until: Moment | None = None
    tuned_on: Annotated[str, BeforeValidator(_tuning_metric)] | None = None
    class_weight: dict[Text, Positive] = {}
    claims: dict[MetricName, Number] = {}

    @property
    def names_features(self) -> bool:
        """If not, it is assumed to use them all."""
        return self.features is not None or self.excludes is not None

    @property
    def outputs(self) -> list[str]:
        """The numeric columns that hold its predictions."""
        return [*filter(None, [self.score, self.value]), *self.class_scores.values()]

    @property
    def columns(self) -> list[str]:
        return [*self.outputs, *filter(None, [self.predicted])]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.columns:
            raise ValueError("name the predictions' column: 'score', 'predicted', 'class_scores' or 'value'")
        if sum(map(bool, [self.score, self.class_scores, self.value])) > 1 or (self.value and self.predicted):
            raise ValueError("'score' is for two classes, 'class_scores' for more, 'value' for regression; give one")
        if not self.score and (self.threshold is not None or self.direction == "lower"):
            raise ValueError("'threshold' and 'direction' need a 'score'")
        if self.features is not None and self.excludes is not None:
            raise ValueError("give 'features' or 'excludes', not both")
        for name, value in self.claims.items():
            _within_range(name, value)
        return self


class Capacity(Section):
    share: Annotated[Number, Field(gt=0, le=1)] | None = None
    count: Annotated[int, Field(gt=0, lt=10**15)] | None = None
    per: Literal["day"] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.share is None) == (self.count is None) or (self.per and self.count is None):
            raise ValueError("give a share such as 10%, a count, or {count: 200, per: day}")
        return self


def _capacity(value: Any) -> Capacity:
    if isinstance(value, str) and value.strip().endswith("%"):
        return Capacity.model_validate({"share": value})
    if not re.fullmatch(r"\d[\d_]*", str(value)):
        raise ValueError(f"'{value}' could be a share or a count. Write a share as 10%, and a count as a whole number")
    return Capacity(count=int(value))


class Requirement(Section):
    min: Number | None = None
    max: Number | None = None

    def admits(self, value: float | None) -> bool:
        if value is None:
            return False
        return (self.min is None or value >= self.min - 1e-12) and (self.max is None or value <= self.max + 1e-12)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give 'min' or 'max'")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("'min' is above 'max'")
        return self


class Decision(Section):
    metric: MetricName | None = None
    costs: dict[Text, Cost] = {}
    outcomes: dict[Outcome, Text] = {}
    priority: Literal["recall", "precision", "balanced", "ranking", "probability"] | None = None
    capacity: Annotated[Any, *_either(Capacity, _capacity, ["string", "integer"])] = None
    prevalence: Annotated[Number, Field(gt=0, lt=1)] | None = None
    requirements: dict[MetricName, Requirement] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, requirement in self.requirements.items():
            _within_range(name, requirement.min)
            _within_range(name, requirement.max)
        return self


class Waiver(Section):
    rule: str
    subject: Text | None = None
    reason: Annotated[Text, Field(min_length=1)]
    by: Annotated[Text, Field(min_length=1)]
    until: Annotated[date, BeforeValidator(str)]


class Report(Section):
    templates: FilePath | None = None
    logo: FilePath | None = None
    paper: Annotated[Literal["A4", "Letter"], BeforeValidator(lambda paper: str(paper).capitalize())] = "A4"
    frameworks: list[Framework] = []
    sign_off: Texts = ["Owner", "Reviewer"]


class Spec(Section):
    name: Annotated[Text, Field(min_length=1, max_length=100)] | None = None
    title: Text | None = None
    about: About = Field(default_factory=About)
    dataset: Dataset
    timing: Timing = Field(default_factory=Timing)
    model: Model | None = None
    challengers: list[Model] = []
    reference: FilePath | None = None
    decision: Decision = Field(default_factory=Decision)
    rules: dict[str, dict[str, Annotated[Number, Field(ge=0)]]] = {}
    waivers: list[Waiver] = []
    report: Report = Field(default_factory=Report)

    @property
    def models(self) -> list[Model]:
        return [self.model, *self.challengers] if self.model else []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        timing, capacity = self.timing, self.decision.capacity
        needs_time = {
            "timing.known_at": timing.known_at,
            "timing.history": timing.history,
            "timing.outcome_at": timing.outcome_at,
            "timing.horizon": isinstance(timing.horizon, Length),
            "model.trained_until": any(model.trained_until for model in self.models),
            "a capacity per day": capacity and capacity.per,
        }
        for key, given in needs_time.items():
            if given and not self.dataset.time:
                raise ValueError(f"{key} needs dataset.time, the column with each prediction's time")
        if timing.history and not self.dataset.entity:
            raise ValueError("timing.history needs dataset.entity, the column by which rows are looked up")
        if self.dataset.labels and not self.dataset.id:
            raise ValueError("dataset.labels needs dataset.id, the column by which labels are joined")
        if any(model.source is None and self.dataset.target in model.columns for model in self.models):
            raise ValueError(f"'{self.dataset.target}' is named as both the target and the prediction")
        if self.challengers and not self.model:
            raise ValueError("challengers need a 'model' to be compared with")
        names = [model.name for model in self.challengers if model.name]
        if len(set(names)) < len(names):
            raise ValueError("two challengers have the same name")
        return self
