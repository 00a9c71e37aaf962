"""How a rule is declared, and what it may say."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from audit.core.metrics import ALL_TASKS
from audit.core.status import Status
from audit.result.record import Result
from audit.spec.models import Spec
from audit.utils import wording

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

    def share(self, rows: int) -> str:
        return f"{wording.count(rows, 'evaluated row')} ({wording.percent(rows / self.result.rows.evaluated)})"

    @property
    def owner_decided(self) -> bool:
        """A good model never fails on decisions that its owner did not choose."""
        model, threshold = self.result.model, self.result.threshold
        return bool((model and model.decided) or (threshold and threshold.source == "declared"))

    def how_to_run(self, threshold: float) -> str:
        """Given decisions are judged as they were made, so there a threshold in the spec would change nothing."""
        if self.result.model and self.result.model.decided:
            return f"Remove model.predicted and set model.threshold to {wording.exact(threshold)}"
        return f"Set model.threshold to {wording.exact(threshold)}"

    def outcome(self, name: str) -> str:
        return wording.quoted(name) if self.result.data.classes else f"a target {name}"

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


def say(
    status: Status, message: str, *, subject: str | None = None, remedy: str | None = None, **evidence: Any
) -> Said:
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
