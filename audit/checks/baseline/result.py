"""The baseline check's part of the result."""

from typing import Literal

from pydantic import Field

from audit.core.estimate import Difference, Estimate, Part
from audit.core.threshold import Threshold


class Comparison(Part):
    """A trivial rule, a simple model or a challenger. Differences are the model's value less this one's."""

    name: str
    kind: Literal["trivial", "simple", "challenger"]
    metrics: dict[str, Estimate]
    differences: dict[str, Difference] = {}
    threshold: Threshold | None = None
    unfair: list[str] = []  # why a challenger's figures may flatter it
    constant_class: str | None = Field(default=None, exclude=True)  # if it predicts one for everyone; only in a run
