"""Columns whose values may single out a person or an account. No report names those values."""

import re
from collections.abc import Collection

import numpy as np

from audit.spec.dataset import Dataset
from audit.stats.arrays import Array
from audit.utils.wording import words_of

_HOLDER = (
    "(customer|cust|client|user|patient|person|subject|member|employee|staff|student|applicant|borrower|owner|holder"
    "|driver|agent|manager|physician|doctor|contact|guest|passenger|household|account|acct|card|policy|loan|contract"
    "|device)"
)
_CONTACT = "(e ?mail|tel|phone|mobile|ip|ssn|iban|passport|address|login|name|surname|(first|last|full) ?name)"
# Each with the number of distinct values past which it marks an identifier. With fewer, the column is a flag or a kind.
_NAMES = {
    re.compile(rf"(.* )?{_HOLDER} ?(id|no|nr|num|number|name|holder)"): 2,
    re.compile(rf"{_CONTACT}|.* (?!name){_CONTACT}|.*{_CONTACT} (number|no)"): 5,
    re.compile("(.* )?(id|uuid|guid)"): 10,
    re.compile(rf"{_HOLDER}( key| ref| code)?"): 20,
}
_VALUES = {
    re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-|[0-9a-fA-F]{16}|(?<![\d.])\d{9}"): 5,  # UUIDs, hashes, long numbers
    re.compile(r"^(\d{1,3}\.){3}\d{1,3}$|^([0-9a-fA-F]{0,4}:){3}"): 5,  # IP addresses
    re.compile(r"^[+(0]([ ()-]*\d){9,}$|^\d{2,4}[ -]\d{2,4}[ -]\d{3,4}([ -]\d{3,4})?$"): 5,  # telephones and cards
    re.compile(r"^(?!\D*(19|20)\d\d(-?\d\d){0,2}(\D|$))\S*(\d{6}|[^\W\d]\D?\d{4})\S*$"): 20,  # C-0042, but no date
}
_EMAIL = re.compile(r"[^\s@]@[^\s@]+\.\w")


def is_identifier(name: str, values: Collection[str], dataset: Dataset) -> bool:
    """Tell an identifier by the spec, the column's name, or the form of most of its distinct values."""
    forms = [form for form, least in _VALUES.items() if len(values) > least]
    matching = sum(any(form.search(value[:200]) for form in forms) for value in values)
    looks_so = matching > len(values) / 2 or any(_EMAIL.search(value[:200]) for value in values)
    return _is_private(name, len(values), looks_so, dataset)


def is_numeric_identifier(name: str, distinct: Array, dataset: Dataset) -> bool:
    """Tell an identifier from its sorted distinct numbers. Amounts differ in length, and serial numbers do not."""
    if len(distinct) <= 2 or (distinct != np.floor(distinct)).any():
        return False
    shortest, longest = (len(f"{value:.0f}") for value in distinct[[0, -1]])
    is_serial = distinct[0] > 0 and shortest == longest >= 7 and not 1900_00_00 < distinct[0] < 2100_00_00
    return _is_private(name, len(distinct), bool(is_serial), dataset)


def _is_private(name: str, values: int, looks_so: bool, dataset: Dataset) -> bool:
    words = " ".join(words_of(name))
    is_named_so = any(values > least and form.fullmatch(words) for form, least in _NAMES.items())
    return name not in dataset.public and (looks_so or is_named_so or name in (*dataset.id, *dataset.entity))
