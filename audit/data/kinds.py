"""Whether a feature holds numbers, dates or categories."""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.data.numbers import parse_numbers
from audit.data.texts import as_text
from audit.data.times import parse_times
from audit.errors import InputError
from audit.spec.dataset import Read

Kind = Literal["number", "date", "category"]
_NUMERIC_SHARE = 0.9
_EXAMINED_ROWS = 2_000


def column_kind(column: Any, options: Read, decimal: str | None) -> Kind:
    """A few words among numbers leave a column numeric. They are counted, and `data.stray-text` reports them."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    for stride in (len(column) // _EXAMINED_ROWS + 1, 1):  # a sparse column takes the closer look
        text = as_text(column.take(np.arange(0, len(column), stride)))
        text = text.filter(pc.not_equal(pc.utf8_trim_whitespace(text), "")).slice(0, _EXAMINED_ROWS)
        if len(text) >= 100:
            break
    if not pc.any(pc.match_substring_regex(text, r"\d")).as_py():
        return "category"
    numbers, stray = parse_numbers(text, "", options.decimal, decimal or ".")
    readable, strays = np.count_nonzero(~np.isnan(numbers)), 0 if stray is None else stray.sum()
    if readable and readable >= _NUMERIC_SHARE * (readable + strays):
        return "number"
    try:
        parse_times(text, "", options)
    except InputError:
        return "category"
    return "date"
