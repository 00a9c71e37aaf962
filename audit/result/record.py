"""The result as a whole: everything that a report shows, and no row of the data."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from audit.checks.baseline.result import Comparison
from audit.checks.calibration.result import Calibration, ClassWeighting
from audit.checks.data.result import Data
from audit.checks.leakage.result import FeatureRecord, Leakage
from audit.checks.metric.result import Advice, ClassDetail, Errors
from audit.checks.stability.result import Drift
from audit.checks.threshold.result import Curve, Operating, TradeOff
from audit.core.estimate import Confusion, Count, Estimate, Part
from audit.core.finding import Finding, WaiverRecord
from audit.core.metrics import METRICS
from audit.core.status import Verdict
from audit.core.threshold import Threshold
from audit.errors import InputError
from audit.result.change import Change, Past, Snapshot
from audit.result.provenance import Provenance, RuleRecord, Style
from audit.result.rows import Rows
from audit.result.slices import Slice, Slicing

FORMAT = 1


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
    task: Literal["binary", "multiclass", "regression"]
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
    yardstick: str | None = None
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
    splits: Slicing | None = None
    timeline: Slicing | None = None  # outcomes over all rows, training included
    segments: list[Slicing] = []
    periods: Slicing | None = None
    folds: Slicing | None = None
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
    def threshold_is_assumed(self) -> bool:
        """Whether the decisions rest on 0.5 only because the spec says nothing. Nothing may fail on that."""
        return bool(self.threshold and self.threshold.source == "default" and self.model and not self.model.decided)

    def best_trivial(self, metric: str) -> Comparison | None:
        values = [
            (each.metrics.get(metric, Estimate()).value, each) for each in self.baselines if each.kind == "trivial"
        ]
        defined = [(round(value * METRICS[metric].better, 12), each) for value, each in values if value is not None]
        return max(defined, key=lambda pair: pair[0])[1] if defined else None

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
        path = path / "result.json" if path.is_dir() else path
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read the result '{path}': {error.strerror}.") from None
        return cls.from_json(_attached(path) if content.startswith(b"%PDF") else content, path.name)


def _attached(path: Path) -> bytes:
    from pypdf import PdfReader

    try:
        return PdfReader(path).attachments["result.json"][0]
    except Exception:  # pypdf reports damage in many ways
        raise InputError(f"'{path.name}' holds no result.json. It is damaged, or was printed or saved again.") from None
