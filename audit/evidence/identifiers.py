"""Columns whose values may single out a person or an account. No report names those values."""

import re
from collections.abc import Collection

import numpy as np

from audit.spec.dataset import Dataset
from audit.stats.arrays import Array
from audit.wording import words_of

_FEW_VALUES = 5  # a column with no more is a flag or a kind, whatever its name
_MANY_VALUES = 20
_HOLDER = (
    "(customer|cust|client|user|patient|person|subject|member|employee|staff|student|applicant|borrower|owner|holder"
    "|driver|agent|household|account|acct|card|policy|loan|contract|device)"
)
_PERSONAL_NAME = re.compile(
    rf"(.* )?{_HOLDER} ?(id|no|nr|num|number|name|key|ref|code)( .*)?|{_HOLDER}|id|name"
    r"|(.* )?(e ?mail|phone|mobile|ssn|iban|passport|address|login|surname|(first|last|full) ?name)( number| no)?"
)
_EMAIL = re.compile(r"[^\s@]@[^\s@]+\.\w")
_PERSONAL_VALUE = re.compile(
    r"[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-|[0-9a-fA-F]{16}"  # a UUID or a hash
    r"|^(\d{1,3}\.){3}\d{1,3}$"  # an IP address
    r"|^\+\d[\d ()-]{7,}$|^\(?\d{2,4}\)?[ -]\d{2,4}[ -]\d{3,4}([ -]\d{3,4})?$"  # a telephone, card or insurance number
    r"|(?<![\d.])\d{9}"
)
_SERIAL_VALUE = re.compile(r"^(?!(19|20)\d\d(-?\d\d){0,2}\b)\S*(\d{6}|[^\W\d]\D?\d{4})\S*$")  # C-0042, but no date


def is_identifier(name: str, values: Collection[str], dataset: Dataset) -> bool:
    """Whether the spec, the column's name or the form of most of its distinct values says so."""
    if name in (*dataset.id, *dataset.entity):
        return True
    if len(values) > _FEW_VALUES and _PERSONAL_NAME.fullmatch(" ".join(words_of(name))):
        return True
    least_values = {_EMAIL: 0, _PERSONAL_VALUE: _FEW_VALUES, _SERIAL_VALUE: _MANY_VALUES}
    forms = [form for form, least in least_values.items() if len(values) > least]
    matching = sum(any(form.search(value[:200]) for form in forms) for value in values)
    return matching > 0 and matching >= len(values) / 2


def is_numeric_identifier(name: str, distinct: Array, dataset: Dataset) -> bool:
    """For a column of numbers, given its distinct values in order. Amounts differ in length, and serial numbers not."""
    if len(distinct) <= _FEW_VALUES or (distinct != np.floor(distinct)).any():
        return False
    shortest, longest = (len(f"{value:.0f}") for value in distinct[[0, -1]])
    is_serial = distinct[0] > 0 and shortest == longest >= 7 and not 1900_00_00 < distinct[0] < 2100_00_00
    is_named = words_of(name)[-1:] == ["id"] or bool(_PERSONAL_NAME.fullmatch(" ".join(words_of(name))))
    return bool(is_serial or is_named or name in (*dataset.id, *dataset.entity))
