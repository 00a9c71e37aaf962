"""Where a result came from, and the declarations under which it was judged."""

import operator
import os
from datetime import UTC, datetime
from math import inf
from typing import Any, Literal, Self

from pydantic import Field

from audit.core.estimate import Part, Real
from audit.core.metric import Metric
from audit.core.status import TaskName
from audit.errors import InputError
from audit.utils.wording import IN_MEMORY


class Input(Part):
    role: str
    name: str
    sha256: str
    rows: int
    skipped: int = 0  # lines passed over as titles, totals or notes, or all those of a copy
    total_rows: list[int] = []  # the first ten totals, counting from the row below the header
    copy_of: str | None = None  # an earlier file of the same source


class Provenance(Part):
    time: datetime
    spec_sha256: str
    overrides: dict[str, Any] = {}
    inputs: list[Input]
    fingerprint: str  # of the evaluated labels, predictions, times and weights
    versions: dict[str, str]
    engine: Literal["memory", "cluster"] = "memory"

    @property
    def had_tables(self) -> bool:
        """Whether any input was a table in memory, which only Python can supply again."""
        return any(source.name == IN_MEMORY for source in self.inputs)


class RuleRecord(Part):
    id: str
    title: str
    why: str
    limits: dict[str, float] = {}
    defaults: dict[str, float] = {}  # of the limits that the spec changed
    plugin: bool = Field(default=False, exclude_if=operator.not_)  # whether it is the user's own


class MetricRecord(Part):
    """As much of a metric as rules and reports read, so that a result opens without the plugin that defined it."""

    name: str
    label: str
    formula: str
    better: Literal[1, -1, 0]
    bounds: tuple[Real, Real]  # null is unbounded
    percent: bool
    by_threshold: bool
    listed: bool = Field(default=True, exclude_if=bool)  # false for a figure that is compared with no baseline
    rescaled: bool = Field(default=False, exclude_if=operator.not_)
    maxed_by: str = ""  # the trivial rule that gets a perfect score
    params: dict[str, float]
    plugin: bool  # whether it is the user's own
    automatic: bool = Field(default=False, exclude_if=operator.not_)  # the audit added it, since it suits the target

    @classmethod
    def of(cls, metric: Metric, plugin: bool) -> Self:
        function = metric.row_loss or metric.of_confusion
        shared = {name: getattr(metric, name) for name in cls.model_fields if hasattr(metric, name)}
        return cls(**shared, params=dict(function.params) if function else {}, plugin=plugin)

    def as_metric(self, task: TaskName) -> Metric:
        """Return a metric that can be compared and printed, but not computed."""
        low, high = self.bounds
        return Metric(
            self.name,
            self.label,
            self.formula,
            (task,),
            needs="tp" if self.by_threshold else "",
            better=self.better,
            bounds=(-inf if low is None else low, inf if high is None else high),
            percent=self.percent,
            listed=self.listed,
            rescaled=self.rescaled,
            maxed_by=self.maxed_by,
        )


class Style(Part):
    paper: Literal["A4", "Letter"] = "A4"
    logo: str | None = None  # a data URL
    frameworks: list[str] = []
    sign_off: list[str] = []


def run_time() -> datetime:
    """Return the time of a run: now, unless SOURCE_DATE_EPOCH fixes it."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if epoch and not (epoch.isascii() and epoch.isdigit() and len(epoch) <= 10):
        raise InputError("SOURCE_DATE_EPOCH must be a whole number of seconds since 1970.")
    return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC).replace(microsecond=0)
