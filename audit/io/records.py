"""Read JSON records, as an array or one on each line."""

from collections.abc import Iterator

import pyarrow as pa
from pydantic_core import from_json

from audit.errors import InputError
from audit.io.delimited import decode
from audit.io.headers import Contents, ReadRequest
from audit.io.in_memory import to_arrow_array
from audit.io.size import refuse_mostly_empty, refuse_too_wide


def read_json(content: bytes, request: ReadRequest, name: str) -> Contents:
    """Read a file of JSON records.

    Arrow's own reader is quicker, but refuses the NaN that Python writes, and forgets that a time had a zone.
    """
    records: list[dict[str, object]] = []
    keys: dict[str, object] = {}
    try:
        for record in _parse_values(decode(content, request.options.encoding, name)):
            if not isinstance(record, dict) or (not records and all(type(cell) is dict for cell in record.values())):
                raise ValueError(f"record {len(records) + 1:,} is not an object of columns")
            records.append(record)
            keys.update(record)
            refuse_too_wide(len(keys), name)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"'{name}': {error}. Write one JSON object on each line, or an array of them (in pandas, orient='records')."
        ) from None
    refuse_mostly_empty(len(records), len(keys), sum(map(len, records)), name, "Give all records the same keys.")
    return Contents(
        pa.table([to_arrow_array([record.get(key) for record in records]) for key in keys], names=list(keys))
    )


def _parse_values(text: str) -> Iterator[object]:
    if text[:1_000].lstrip().startswith("["):
        yield from from_json(text)
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield from [from_json(line)] if line.strip() else []
        except ValueError:
            raise ValueError(f"line {number} is not a JSON object") from None
