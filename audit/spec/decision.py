"""The keys under `decision`."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from audit.spec.metric_keys import MetricName, metric_value, registry_of, spellings_by_metric
from audit.spec.section import Column, Section, as_written, mapping_or_plain
from audit.spec.values import Number, Text

Outcome = Literal["false_positive", "false_negative", "true_positive", "true_negative"]


def _cost(value: object) -> float | Column | dict[str, float]:
    if not isinstance(value, dict):
        return TypeAdapter[float](Number).validate_python(value)
    if "column" in value:
        return Column.model_validate(value)
    return TypeAdapter(dict[Text, Number]).validate_python(value)


# The same for every row, a column with each row's own, or an actual class's cost by predicted class.
Cost = Annotated[
    float | Column | dict[str, float],
    PlainValidator(_cost),
    PlainSerializer(as_written),
    WithJsonSchema({"type": ["number", "object"]}),
]


class Capacity(Section):
    share: Annotated[Number, Field(gt=0, le=1)] | None = None
    count: Annotated[int, Field(gt=0, lt=10**15)] | None = None
    per: Literal["day"] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.share is None) == (self.count is None) or (self.per and self.count is None):
            raise ValueError("give a share such as 10%, a count, or {count: 200, per: day}")
        return self


def _capacity(value: object) -> Capacity:
    if isinstance(value, str) and value.strip().endswith("%"):
        return Capacity.model_validate({"share": value})
    if not re.fullmatch(r"\d[\d_]*", str(value)):
        raise ValueError(f"'{value}' could be a share or a count. Write a share as 10%, and a count as a whole number")
    return Capacity(count=int(str(value)))


class Requirement(Section):
    min: Number | None = None
    max: Number | None = None

    def admits(self, value: float | None) -> bool:
        """Tell whether a metric's value meets the requirement. An undefined value never does."""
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
    capacity: Annotated[Capacity | None, *mapping_or_plain(Capacity, _capacity, "string", "integer")] = None
    prevalence: Annotated[Number, Field(gt=0, lt=1)] | None = None
    requirements: Annotated[dict[str, Requirement], AfterValidator(_requirements)] = {}

    @property
    def fixed_costs(self) -> dict[str, float] | None:
        """The costs as numbers, or None unless there are costs and all of them are numbers."""
        numbers = {key: cost for key, cost in self.costs.items() if isinstance(cost, float)}
        return numbers if numbers and len(numbers) == len(self.costs) else None

    @property
    def cost_odds(self) -> float | None:
        """For two classes with fixed costs: the harm of flagging a negative over the gain of flagging a positive."""
        costs = self.fixed_costs
        if costs is None:
            return None
        harm = costs.get("false_positive", 0) - costs.get("true_negative", 0)
        return harm / (costs.get("false_negative", 0) - costs.get("true_positive", 0))

    @property
    def cost_columns(self) -> dict[str, str]:
        """The column's name, for each cost that differs from row to row."""
        return {key: cost.column for key, cost in self.costs.items() if isinstance(cost, Column)}

    @property
    def cost_matrix(self) -> dict[str, dict[str, float]]:
        """The costs of a multiclass audit, by actual and then predicted class. Empty in any other."""
        return {actual: row for actual, row in self.costs.items() if isinstance(row, dict)}
