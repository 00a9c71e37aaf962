"""Numbers and lists as a reader expects to see them."""

import math
import re
from collections.abc import Iterable
from typing import Literal

IN_MEMORY = "table in memory"  # the name of a source that has none
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def percent(share: float) -> str:
    """Format a share as a percentage with one decimal, or more where that would round to all or nothing."""
    if share in (0, 1):
        return f"{share:.0%}"
    margin = min(abs(share), abs(1 - share))
    decimals = 1 if margin >= (0.01 if share < 0.5 else 0.001) else min(6, -math.floor(math.log10(margin)) - 1)
    return f"{share:.{decimals}%}"


def number(value: float) -> str:
    """Format a number to three significant digits, without an exponent in the everyday range."""
    if value == 0:
        return "0"
    if abs(value) >= 1e15 or abs(value) < 1e-5:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def exact(value: float) -> str:
    """Format a setting such as a threshold, with the digits that a reader needs to copy it."""
    return f"{value:.10g}" if float(f"{value:.8g}") == value or abs(value) > 1e4 else f"{value:.4g}"


def count(value: float, noun: str = "") -> str:
    """Format a count, with its noun in the singular or plural."""
    figure = f"{value:,.0f}" if abs(value - round(value)) < 1e-6 else f"{value:,.1f}"
    if not noun or value == 1:
        return f"{figure} {noun}".strip()
    plural = noun[:-1] + "ies" if re.search("[^aeiou]y$", noun) else noun + ("es" if noun.endswith("s") else "s")
    return f"{figure} {plural}"


def duration(seconds: float) -> str:
    """Format a length of time in its largest whole unit, up to days."""
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return count(round(seconds / length, 1), unit)
    return count(round(seconds), "second") if seconds >= 1 else "under a second"


def quoted(name: str) -> str:
    """Put a name in quotation marks, shortened if it is very long."""
    return f"“{shortened(name, 150)}”"


def shortened(text: str, length: int) -> str:
    """Cut the middle out of a long text, since long names tend to differ at either end."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length // 2 - 1) :]}"


def listing(items: Iterable[str], most: int = 5) -> str:
    """Join items as "a, b and c", and only count those after the first `most`."""
    names = list(items)
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(text: str) -> str:
    """Capitalise the first letter, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def printable(text: str) -> str:
    """Replace control characters, which could steer a terminal or break XML."""
    return _CONTROL.sub("\ufffd", text)


def natural_order(text: str) -> str:
    """Build a sort key by which part-2 comes before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def sentences(*parts: str | Literal[False] | None) -> str:
    """Join the parts that are not empty, False or None."""
    return " ".join(part for part in parts if part)


def words_of(name: str) -> list[str]:
    """Split a column's name into lower-case words, whether it is written as refund_date or as refundDate."""
    return re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())
