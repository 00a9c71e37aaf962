"""The metric check's part of the result."""

from audit.core.estimate import Count, Estimate, Part, Real


class ClassDetail(Part):
    name: str
    rows: int
    predicted: Count
    metrics: dict[str, Estimate]


class Errors(Part):
    top_squared_share: Real  # held by the worst 1% of rows
    top_absolute_share: Real
    small_target_share: Real  # of the percentage error, held by the 5% of rows nearest zero
    density: list[list[int]]  # rows by bin of the actual, then of the predicted, on the target's edges


class Advice(Part):
    tune_on: str
    operate_by: str | None
    reason: str
