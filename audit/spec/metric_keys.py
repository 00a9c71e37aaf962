"""Mappings whose keys are metrics, in any of their spellings."""

import re
from typing import Any

from audit.core.metrics import METRICS, canonical


def is_negated(spelling: str) -> bool:
    """scikit-learn's scorers, such as `neg_log_loss`, are a loss with its sign turned."""
    return "neg" in re.split(r"[\s_-]+", spelling.lower())


def spellings_by_metric(given: dict[str, Any]) -> dict[str, str]:
    """Each metric's own name, with the key that stands for it."""
    spellings: dict[str, str] = {}
    for spelling in given:
        name = canonical(spelling)
        if name in spellings:
            raise ValueError(f"'{spellings[name]}' and '{spelling}' are both {name}. Keep one of them")
        spellings[name] = spelling
    return spellings


def metric_value(spelling: str, value: float) -> float:
    """The value on the metric's own scale, within whose range it must lie."""
    low, high = METRICS[canonical(spelling)].bounds
    negated = is_negated(spelling)
    if negated:
        low, high = 0.0 - high, 0.0 - low
    if not low <= value <= high:
        advice = "Write it with its minus sign, or drop 'neg_'" if negated else "Write 0.91 or 91%"
        raise ValueError(f"{spelling} lies between {low:g} and {high:g}, not at {value:g}. {advice}")
    return 0.0 - value if negated else value
