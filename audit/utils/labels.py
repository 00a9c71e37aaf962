"""Recognising a class that is really a list of labels."""

import re
from collections.abc import Iterable


def listed_labels(classes: Iterable[str]) -> str | None:
    """Return a class such as "cat|dog", which lists labels that are also classes by themselves."""
    parts = {name: {part.strip(" '\"") for part in re.split(r"[,;|+]", name.strip("[](){}"))} for name in classes}
    single = set().union(*(own for own in parts.values() if len(own) == 1))
    return next((name for name, own in parts.items() if len(own & single) > 1), None)
