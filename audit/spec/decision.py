"""The keys under `decision`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from audit.spec.metric_keys import MetricName, metric_value, registry_of, spellings_by_metric
from audit.spec.section import Column, Section, either
from audit.spec.values import Number, Text

Outcome = Literal["false_positive", "false_negative", "true_positive", "true_negative"]


def _cost(value: Any) -> Any:
    if isinstance(value, dict) and "column" not in value:
        return TypeAdapter(dict[Text, Number]).validate_python(value)
    return Column.model_validate(value) if isinstance(value, dict) else TypeAdapter(Number).validate_python(value)


Cost = Annotated[Any, PlainValidator(_cost), WithJsonSchema({"type": ["number", "object"]})]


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


def _requirements(given: dict[str, Requirement], info: ValidationInfo) -> dict[str, Requirement]:
    registry, requirements = registry_of(info), {}
    for name, spelling in spellings_by_metric(given, registry).items():
        bounds = {end: metric_value(spelling, value, registry) for end, value in given[spelling] if value is not None}
        _, negated = registry.parse(spelling)
        if negated:  # at least -0.35 is at most 0.35
            bounds = {"max" if end == "min" else "min": value for end, value in bounds.items()}
        requirements[name] = Requirement(**bounds)
    return requirements


class Decision(Section):
    metric: MetricName | None = None
    costs: dict[Text, Cost] = {}
    outcomes: dict[Outcome, Text] = {}
    priority: Literal["recall", "precision", "balanced", "ranking", "probability"] | None = None
    capacity: Annotated[Any, *either(Capacity, _capacity, ["string", "integer"])] = None
    prevalence: Annotated[Number, Field(gt=0, lt=1)] | None = None
    requirements: Annotated[dict[str, Requirement], AfterValidator(_requirements)] = {}
