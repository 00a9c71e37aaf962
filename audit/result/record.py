"""The result as a whole: everything that a report shows, and no row of the data."""

import json
import math
import operator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from audit.checks.baseline.result import Comparison
from audit.checks.calibration.result import Calibration, ClassWeighting, Grades
from audit.checks.data.result import Data
from audit.checks.forecast.result import Forecast
from audit.checks.leakage.result import FeatureRecord, Leakage
from audit.checks.metric.result import Advice, ClassDetail, Errors
from audit.checks.stability.result import Drift
from audit.checks.threshold.result import Curve, Operating, TradeOff
from audit.core.estimate import Confusion, Count, Estimate, Part
from audit.core.finding import Finding, WaiverRecord
from audit.core.metric import Metric
from audit.core.metrics import METRICS
from audit.core.status import TaskName, Verdict
from audit.core.task import Task
from audit.core.threshold import Threshold
from audit.errors import InputError
from audit.result.change import Change, Past, Snapshot
from audit.result.provenance import MetricRecord, Provenance, RuleRecord, Style
from audit.result.rows import Rows
from audit.result.slices import Slice, Slicing
from audit.tasks.catalog import TASKS

FORMAT = 1
RESULT_FILE = "result.json"
_NAIVE_COVERAGE = 0.25


class ModelRecord(Part):
    name: str | None = None
    version: str | None = None
    scored: bool
    probability: bool
    decided: bool  # hard decisions were given
    disagreements: int | None = None  # between those and the scores
    score_quantiles: list[float] = []
    score_drift: Drift | None = None
    auc_error_bound: float | None = None  # where a cluster had to coarsen the scores
    class_weighting: ClassWeighting | None = None


class Result(Part):
    format: Literal[1] = 1
    name: str
    title: str
    task: TaskName
    verdict: Verdict = "warn"
    rows: Rows
    data: Data
    model: ModelRecord | None = None
    threshold: Threshold | None = None
    confusion: Confusion | None = None
    confusion_weighted: dict[str, float] | None = None
    confusion_matrix: list[list[Count]] | None = None  # multiclass: actual, then predicted
    metrics: dict[str, Estimate] = {}
    sampled_metrics: dict[str, Estimate] = {}  # where a deployment prevalence is declared
    extra_metrics: list[MetricRecord] = Field(default=[], exclude_if=operator.not_)  # those that not every audit has
    yardstick: str | None = None  # the name of the primary metric
    yardstick_reason: str | None = None  # why it is that one, as a clause
    advice: Advice | None = None
    findings: list[Finding] = []
    baselines: list[Comparison] = []
    challengers: list[Comparison] = []
    curve: Curve | None = None
    operating: Operating = Field(default_factory=Operating)
    trade_off: TradeOff | None = None
    class_details: list[ClassDetail] = []
    errors: Errors | None = None
    calibration: Calibration | None = None
    grades: Grades | None = None
    forecast: Forecast | None = None
    splits: Slicing | None = None
    samples: Slicing | None = None  # the model's metrics in each split, where several have predictions
    timeline: Slicing | None = None  # outcomes over all rows, training included
    segments: list[Slicing] = []
    periods: Slicing | None = None
    folds: Slicing | None = None
    repeats: Slicing | None = None
    training: Slice | None = None
    features: list[FeatureRecord] = []
    leakage: Leakage = Field(default_factory=Leakage)
    waivers: list[WaiverRecord] = []
    past: Past | None = None
    change: Change | None = None
    reference: Snapshot | None = None
    rules: list[RuleRecord] = []
    spec: dict[str, Any]
    style: Style = Field(default_factory=Style)
    provenance: Provenance

    @property
    def task_type(self) -> type[Task]:
        """The class that holds what differs between tasks."""
        return TASKS[self.task]

    @property
    def metric_definitions(self) -> dict[str, Metric]:
        """Every metric that the result may name: the built-in ones, then its `extra_metrics`."""
        return METRICS | {record.name: record.as_metric(self.task) for record in self.extra_metrics}

    @property
    def extra_metric_names(self) -> list[str]:
        """The names of the metrics that the user added, by a plugin or by naming them."""
        return [record.name for record in self.extra_metrics if not record.automatic]

    @property
    def cases(self) -> int:
        """The evaluated rows, with a case counted once however many repeats predict it."""
        return self.data.cases or self.rows.evaluated

    def metric(self, name: str) -> Metric:
        """Return the definition of a metric: its label, direction and formatting. `metrics` has its estimate."""
        return METRICS[name] if name in METRICS else self.metric_definitions[name]

    @property
    def primary_metric(self) -> Metric | None:
        """The metric on which the model must beat the trivial baselines. Reports call it the yardstick."""
        return self.metric(self.yardstick) if self.yardstick else None

    @property
    def threshold_is_assumed(self) -> bool:
        """Whether the decisions rest on 0.5 only because the spec says nothing. Nothing may fail on that."""
        return bool(self.threshold and self.threshold.source == "default" and self.model and not self.model.decided)

    @property
    def is_overstated(self) -> bool:
        """Whether the model uses a feature that is known to leak, or was judged on synthetic rows."""
        has_leak = any(feature.used and feature.is_late for feature in self.features)
        return self.model is not None and (has_leak or self.leakage.synthetic is not None)

    @property
    def is_forecast_in_time(self) -> bool:
        """Whether the rows are evenly spaced series, with no training row later than an evaluated one."""
        order = self.leakage.order
        return bool(self.forecast and self.forecast.step) and order is not None and order.is_by_time

    @property
    def constant_rules(self) -> list[Comparison]:
        """The trivial baselines that read nothing of a row's past."""
        return [baseline for baseline in self.baselines if baseline.kind == "trivial" and not baseline.is_naive]

    @property
    def naive_rules(self) -> list[Comparison]:
        """The naive forecasts that have a value on enough of the rows to stand for all."""
        return [baseline for baseline in self.baselines if (baseline.rows or 0) >= _NAIVE_COVERAGE * max(self.cases, 1)]

    def best_trivial(self, metric: str, among: list[Comparison] | None = None) -> Comparison | None:
        """Return the trivial baseline that does best on a metric, if any has a value.

        A naive rule may cover only some rows, so it is placed by how far it is from the model on those.
        """
        best, best_score, own = None, -math.inf, self.metrics.get(metric, Estimate()).value
        for baseline in [*self.constant_rules, *self.naive_rules] if among is None else among:
            value, gap = (by.get(metric, Estimate()).value for by in (baseline.metrics, baseline.differences))
            if baseline.is_naive and own is not None and gap is not None:
                value = own - gap
            if value is not None and (score := round(value * self.metric(metric).better, 12)) > best_score:
                best, best_score = baseline, score
        return best

    def to_json(self) -> str:
        return self.model_dump_json() + "\n"

    @classmethod
    def from_json(cls, content: bytes, name: str) -> Self:
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("format",):
                raise InputError(
                    f"'{name}' has result format {json.dumps(first['input'])}, and this version reads format {FORMAT}. "
                    "Upgrade prediction-audit."
                ) from None
            place = ".".join(map(str, first["loc"]))
            raise InputError(
                f"'{name}' is not a whole audit result ({place}: {first['msg']}).".replace("(: ", "(")
            ) from None

    @classmethod
    def read(cls, path: Path) -> Self:
        """From result.json, a run's folder, or a PDF report."""
        path = path / RESULT_FILE if path.is_dir() else path
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read the result '{path}': {error.strerror}.") from None
        return cls.from_json(_attached(path) if content.startswith(b"%PDF") else content, path.name)


def _attached(path: Path) -> bytes:
    from pypdf import PdfReader

    try:
        return PdfReader(path).attachments[RESULT_FILE][0]
    except Exception:  # pypdf reports damage in many ways
        raise InputError(f"'{path.name}' holds no result.json. It is damaged, or was printed or saved again.") from None
