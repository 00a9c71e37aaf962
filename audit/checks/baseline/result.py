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
    # A naive rule of a forecast is compared only on the rows where it has a value.
    rows: int | None = None
    model_metrics: dict[str, Estimate] = {}
    constant_class: str | None = Field(default=None, exclude=True)  # if it predicts one for everyone; only in a run

    @property
    def is_naive(self) -> bool:
        """Whether it is a trivial rule that reads each series' own past."""
        return self.rows is not None
