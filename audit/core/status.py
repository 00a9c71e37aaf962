"""The fixed words of an audit: its tasks, and the statuses of its findings."""

from collections.abc import Iterable
from typing import Literal

from audit.errors import InputError, nearest

TaskName = Literal["binary", "multiclass", "regression"]
BINARY: tuple[TaskName, ...] = ("binary",)
MULTICLASS: tuple[TaskName, ...] = ("multiclass",)
REGRESSION: tuple[TaskName, ...] = ("regression",)
CLASSIFICATION = BINARY + MULTICLASS
ALL_TASKS = CLASSIFICATION + REGRESSION

Status = Literal["pass", "note", "warn", "fail", "unchecked"]
Verdict = Literal["pass", "warn", "fail"]
Gate = Literal["fail", "warn", "never"]  # the least finding that fails a run
SEVERITY: dict[str, int] = {"unchecked": 0, "pass": 1, "note": 2, "warn": 3, "fail": 4}


def parse_tasks(given: str | Iterable[str], owner: str) -> tuple[TaskName, ...]:
    """Check the tasks that a rule or a metric is declared for."""
    names = [given] if isinstance(given, str) else list(given)
    for name in names or [""]:
        if name not in ALL_TASKS:
            raise InputError(f"{owner}: '{name}' is not a task. {nearest(name, ALL_TASKS)}")
    return tuple(task for task in ALL_TASKS if task in names)
