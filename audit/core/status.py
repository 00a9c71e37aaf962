"""The statuses of a finding, and their order."""

from typing import Literal

Status = Literal["pass", "note", "warn", "fail", "unchecked"]
Verdict = Literal["pass", "warn", "fail"]
SEVERITY: dict[str, int] = {"unchecked": 0, "pass": 1, "note": 2, "warn": 3, "fail": 4}

Gate = Literal["fail", "warn", "never"]  # the least finding that fails a run
