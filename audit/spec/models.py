"""The spec as a whole, and its models. docs/spec.md and the published JSON Schema describe every key."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from audit.spec.dataset import Dataset, Forecast, Timing
from audit.spec.decision import Decision
from audit.spec.metric_keys import ANY_LOSS, TuningMetric, metric_value, registry_of, spellings_by_metric
from audit.spec.section import Section
from audit.spec.values import (
    FilePath,
    Length,
    Moment,
    Number,
    OptionalSource,
    Query,
    Text,
    Texts,
    members,
)

Framework = Literal["eu-ai-act", "sr-26-2", "nist-ai-rmf", "tripod-ai"]
Positive = Annotated[Number, Field(gt=0)]


class About(Section):
    purpose: Text | None = None
    owner: Text | None = None
    limitations: Texts = []


class Claim(float):
    """A claimed figure on its metric's own scale, which also remembers how the owner wrote it."""

    written: str


def _claims(given: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> dict[str, float]:
    registry, numbers = registry_of(info), validate(given)
    assert isinstance(given, dict)
    claims: dict[str, float] = {}
    for name, spelling in spellings_by_metric(numbers, registry).items():
        claim = Claim(metric_value(spelling, numbers[spelling], registry))
        written = str(given[spelling]).strip()
        claim.written = written if claim == numbers[spelling] else written.lstrip("-")  # as for neg_log_loss
        claims[name] = claim
    return claims


class Model(Section):
    name: Text | None = None
    version: Text | None = None
    source: OptionalSource = None
    score: Text | None = None
    direction: Literal["higher", "lower"] = "higher"
    predicted: Text | None = None
    class_scores: dict[Text, Text] = {}
    value: Text | None = None
    grade: Text | None = None
    threshold: Number | None = None
    features: Texts | None = None
    excludes: Texts | None = None
    trained_until: Moment | None = None
    tuned_on: TuningMetric | None = None
    class_weight: dict[Text, Positive] = {}
    claims: Annotated[dict[str, Number], WrapValidator(_claims)] = {}

    @property
    def names_features(self) -> bool:
        """Whether the spec says which features it uses. If not, it is assumed to use them all."""
        return self.features is not None or self.excludes is not None

    @property
    def outputs(self) -> list[str]:
        """The numeric columns that hold its predictions."""
        return [*filter(None, [self.score, self.value]), *self.class_scores.values()]

    @property
    def columns(self) -> list[str]:
        """All the columns that hold its predictions, hard decisions included."""
        return [*self.outputs, *filter(None, [self.predicted])]

    @property
    def own_columns(self) -> list[str]:
        """All the columns that it puts out: its predictions, and its grade."""
        return [*self.columns, *filter(None, [self.grade])]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.grade and not (self.score or self.value):
            raise ValueError("'grade' needs the 'score' or 'value' that each row's grade stands for")
        if not self.columns:
            raise ValueError("name the predictions' column: 'score', 'predicted', 'class_scores' or 'value'")
        if sum(map(bool, [self.score, self.class_scores, self.value])) > 1 or (self.value and self.predicted):
            raise ValueError("'score' is for two classes, 'class_scores' for more, 'value' for regression; give one")
        if not self.score and (self.threshold is not None or self.direction == "lower"):
            raise ValueError("'threshold' and 'direction' need a 'score'")
        if self.features is not None and self.excludes is not None:
            raise ValueError("give 'features' or 'excludes', not both")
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
    forecast: Forecast = Field(default_factory=Forecast)
    timing: Timing = Field(default_factory=Timing)
    model: Model | None = None
    challengers: list[Model] = []
    reference: FilePath | None = None
    decision: Decision = Field(default_factory=Decision)
    rules: dict[str, dict[str, Number]] = {}
    waivers: list[Waiver] = []
    report: Report = Field(default_factory=Report)

    @property
    def models(self) -> list[Model]:
        """The model and then its challengers, or nothing in an audit of a dataset alone."""
        return [self.model, *self.challengers] if self.model else []

    @property
    def named_metrics(self) -> list[str]:
        """The metrics that it names as the headline, in requirements, as tuned on or in claims."""
        named = [self.decision.metric, *self.decision.requirements]
        for model in self.models:
            named += [model.tuned_on, *model.claims]
        return [name for name in named if name and name != ANY_LOSS]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        timing, capacity = self.timing, self.decision.capacity
        needs_time = {
            "forecast": self.forecast.season or self.forecast.origin,
            "timing.known_at": timing.known_at,
            "timing.history": timing.history,
            "timing.events": timing.events,
            "timing.outcome_at": timing.outcome_at,
            "timing.horizon": isinstance(timing.horizon, Length),
            "model.trained_until": any(model.trained_until for model in self.models),
            "a capacity per day": capacity and capacity.per,
        }
        for key, given in needs_time.items():
            if given and not self.dataset.time:
                raise ValueError(f"{key} needs dataset.time, the column with each prediction's time")
        if self.forecast.origin and self.forecast.origin == self.dataset.time:
            raise ValueError("forecast.origin is when a forecast was made, and dataset.time the time that it is for")
        if timing.tables and not self.dataset.entity:
            key = "timing.history" if timing.history else "timing.events"
            raise ValueError(f"{key} needs dataset.entity, the column by which rows are looked up")
        defined = [name for table in timing.events for name in table.features]
        if twice := [name for name in defined if defined.count(name) > 1]:
            raise ValueError(f"timing.events defines '{twice[0]}' twice")
        if self.dataset.labels and not self.dataset.id:
            raise ValueError("dataset.labels needs dataset.id, the column by which labels are joined")
        if any(model.source is None and self.dataset.target in model.own_columns for model in self.models):
            raise ValueError(f"'{self.dataset.target}' is named as both the target and the prediction")
        if not self.dataset.id and any(model.source is not None for model in self.models):
            declared = [self.dataset.source, *(model.source for model in self.models)]
            queries = [
                member for source in declared for member in members(source).values() if isinstance(member, Query)
            ]
            if not all(re.search(r"(?i)\border\s+by\b", query.sql) for query in queries):
                raise ValueError("a query's rows come in no set order. Set dataset.id, or give the query an ORDER BY")
        if self.challengers and not self.model:
            raise ValueError("challengers need a 'model' to be compared with")
        names = [model.name for model in self.challengers if model.name]
        if len(set(names)) < len(names):
            raise ValueError("two challengers have the same name")
        return self
