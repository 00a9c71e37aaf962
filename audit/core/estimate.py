"""Estimates with their intervals: the pieces of which the rest of a result is made."""

import math
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

# JSON has no NaN, so what is undefined is null.
Real = Annotated[float | None, AfterValidator(lambda value: value if value is None or math.isfinite(value) else None)]
# Whole, except where a capacity cuts through tied scores.
Count = Annotated[
    int | float, AfterValidator(lambda value: round(value) if abs(value - round(value)) < 1e-7 else value)
]


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=True)


class Estimate(Part):
    """A value with its 95% interval, or why there is none."""

    value: Real = None
    low: Real = None
    high: Real = None
    why: str | None = None
    error: Real = None  # standard error
    reliable: bool = True  # false where nothing may pass on the interval


class Difference(Estimate):
    """One estimate less another on the same rows."""

    p: float = 1.0

    def __neg__(self) -> Self:
        swapped = {"value": self.value, "low": self.high, "high": self.low}
        return self.model_copy(update={key: None if end is None else -end for key, end in swapped.items()})


class Confusion(Part):
    tp: Count
    fp: Count
    fn: Count
    tn: Count
