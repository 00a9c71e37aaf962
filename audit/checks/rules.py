"""How a rule is declared, and what it may say."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from audit import wording
from audit.result.base import Estimate, Status
from audit.result.record import Result
from audit.spec.models import Spec
from audit.stats.metrics import ALL_TASKS, METRICS

CHECKS = {
    "imbalance": "Class imbalance",
    "baseline": "Trivial baselines",
    "threshold": "Threshold sensitivity",
    "metric": "Metric choice",
    "leakage": "Temporal leakage",
    "calibration": "Calibration",
    "segments": "Segments",
    "stability": "Stability",
    "data": "Data",
}


@dataclass(frozen=True)
class Case:
    result: Result
    spec: Spec

    @property
    def assumed_threshold(self) -> bool:
        threshold, model = self.result.threshold, self.result.model
        return bool(threshold and threshold.source == "default" and model and not model.decided)

    @property
    def positive(self) -> str:
        return wording.quoted(self.result.data.focus)


@dataclass(frozen=True)
class Said:
    status: Status
    message: str
    subject: str | None = None
    remedy: str | None = None  # in place of the rule's own
    evidence: dict[str, Any] = field(default_factory=dict)


def say(status: Status, message: str, subject: Any = None, remedy: Any = None, **evidence: Any) -> Said:
    return Said(status, message, subject, remedy, evidence)


def unchecked(needs: str) -> Said:
    return Said("unchecked", needs)


Judge = Callable[..., Iterable[Said]]


@dataclass(frozen=True)
class Rule:
    id: str
    title: str
    test: str
    why: str
    remedy: str
    limits: dict[str, float]
    tasks: tuple[str, ...]
    needs_model: bool
    judge: Judge


RULES: dict[str, Rule] = {}


def rule(
    id: str, title: str, *, why: str, remedy: str, tasks: tuple[str, ...] = ALL_TASKS, needs_model: bool = True
) -> Callable[[Judge], Judge]:
    """The function's docstring says what it tests, and its keyword-only defaults are the limits."""

    def register(judge: Judge) -> Judge:
        test, limits = " ".join((judge.__doc__ or "").split()), dict(judge.__kwdefaults__ or {})
        RULES[id] = Rule(id, title, test, why, remedy, limits, tasks, needs_model, judge)
        return judge

    return register


def shown(name: str, estimate: Estimate) -> str:
    return f"undefined, because {estimate.why}" if estimate.value is None else METRICS[name].show(estimate.value)


def with_interval(name: str, estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return shown(name, estimate)
    return f"{shown(name, estimate)} ({METRICS[name].show(estimate.low)} to {METRICS[name].show(estimate.high)})"


def gap(name: str, estimate: Estimate, sign: int = 1) -> str:
    """A difference with its interval; in points where the metric is a percentage."""
    metric = METRICS[name]
    ends = sorted(sign * end for end in (estimate.low, estimate.high) if end is not None)
    value, *interval = (metric.show_gap(each) for each in (sign * (estimate.value or 0), *ends))
    return f"{value}{' points' * metric.percent}" + (f" ({' to '.join(interval)})" if interval else "")
