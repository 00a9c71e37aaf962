"""Whether predictions with no id can be joined by position."""

from functools import partial

import numpy as np
import pyarrow as pa

from audit.data.headers import INDEX
from audit.data.keys import category_hashes
from audit.data.sources import SPLIT, Raw, Source
from audit.data.texts import categories
from audit.errors import InputError
from audit.stats.arrays import Array, scramble

_COMPARED_COLUMNS = 4
_ROW = "(row)"


def first_row(predictions: Source, dataset: Source) -> int:
    """The dataset's row to which the first prediction belongs."""
    whole = predictions.rows == dataset.rows and predictions.split_rows in (dataset.split_rows, {None: dataset.rows})
    if not whole and list(predictions.split_rows.values()) != [dataset.split_rows.get("test")]:
        raise InputError(
            f"'{predictions.name}' has {predictions.rows:,} rows and the dataset has {dataset.rows:,}, so they cannot "
            "be joined by position. Set dataset.id to a column that both hold."
        )
    _refuse_other_order(predictions, dataset)
    return dataset.rows - predictions.rows


def _refuse_other_order(predictions: Source, dataset: Source) -> None:
    """A column that both hold shows it, by having the same values in other rows."""
    held = {*dataset.head.column_names, INDEX} - {SPLIT}
    names = [name for name in predictions.head.column_names if name in held][:_COMPARED_COLUMNS]
    if not names:
        return
    theirs = predictions.parts.sum(partial(_digests, names=[*names, _ROW], skipped=0))
    ours = dataset.parts.sum(partial(_digests, names=names, skipped=dataset.rows - predictions.rows))
    for name in sorted(names, key=lambda name: name == INDEX):
        is_fresh_index = name == INDEX and (theirs[name] == theirs[_ROW]).all()  # which says nothing of the order
        same_values, same_order = theirs[name] == ours[name]
        if same_values and not same_order and not is_fresh_index:
            join = (
                f"Set dataset.id to '{name}' if it tells rows apart"
                if name in dataset.head.column_names
                else "Set dataset.id"
            )
            raise InputError(
                f"'{predictions.name}' is not in the dataset's order: its column '{name}' has the same values in other "
                f"rows. {join}, or save both in one order."
            )


def _digests(raw: Raw, names: list[str], skipped: int) -> dict[str, Array]:
    """For each column, a sum of its values' hashes, and one that also depends on their rows."""
    rows = raw.start + np.arange(len(raw.table)) - skipped
    digests = {}
    for name in names:
        column = raw[name] if name in raw.table.column_names else pa.chunked_array([rows])
        hashes = scramble(category_hashes(categories(column)))[rows >= 0]
        digests[name] = np.array([hashes.sum(), scramble(hashes + rows[rows >= 0].astype(np.uint64)).sum()])
    return digests
