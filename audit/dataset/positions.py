"""Whether predictions with no id can be joined by position."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from audit.dataset.keys import category_hashes
from audit.errors import InputError
from audit.io.arrow import ArrowColumn
from audit.io.headers import INDEX
from audit.io.pieces import UnparsedRows
from audit.io.sources import SPLIT, Source
from audit.io.text import categories
from audit.stats.arrays import Array, splitmix64

_COMPARED_COLUMNS = 4
_ROW = "(row)"


@dataclass(frozen=True, eq=False)
class _Digest:
    hashes: Array  # a sum of a column's hashes, and one that also depends on their rows
    unit_steps: int  # rows whose number is one more than the last's


def first_row(predictions: Source, dataset: Source, in_order: bool) -> int:
    """Find the dataset's row of the first prediction. `in_order` says that the spec lists the splits as stacked."""
    if not (predictions.is_ordered and dataset.is_ordered):
        raise InputError("A Delta table's rows come in no set order. Set dataset.id to join the predictions.")
    whole = predictions.rows == dataset.rows and predictions.split_rows in (dataset.split_rows, {None: dataset.rows})
    if not whole and list(predictions.split_rows.values()) != [dataset.split_rows.get("test")]:
        raise InputError(
            f"'{predictions.name}' has {predictions.rows:,} rows and the dataset has {dataset.rows:,}, so they cannot "
            "be joined by position. Set dataset.id to a column that both hold."
        )
    if whole and None in predictions.split_rows and not in_order:
        raise InputError(
            f"'{predictions.name}' is joined by position, and could have either split first. List the dataset's "
            "sources in the order train, validation, test if it has that order, or else set dataset.id."
        )
    _refuse_other_order(predictions, dataset)
    return dataset.rows - predictions.rows


def _refuse_other_order(predictions: Source, dataset: Source) -> None:
    """Refuse predictions in another order, as shown by a shared column that has the same values in other rows."""
    held = {name: name for name in dataset.columns}
    if SPLIT in dataset.schema.columns:
        held.setdefault("split", SPLIT)
    held.setdefault(INDEX, _ROW)
    shared = sorted((name for name in predictions.columns if name in held), key=lambda name: name == INDEX)
    names = shared[:_COMPARED_COLUMNS]
    if not names:
        return
    skipped = dataset.rows - predictions.rows
    theirs = predictions.partitions.sum(partial(_digests, names=names, skipped=0))
    ours = dataset.partitions.sum(partial(_digests, names=[held[name] for name in names], skipped=skipped))
    for name in names:
        their, our = theirs[name], ours[held[name]]
        same_values, same_order = (their.hashes == our.hashes).tolist()
        # An index that mostly counts up by one is a fresh one, which may stand beside any other.
        is_fresh = max(their.unit_steps, our.unit_steps) > predictions.rows / 2
        if not same_order and (same_values or (name == INDEX and not is_fresh)):
            raise InputError(
                f"'{predictions.name}' may not be in the dataset's order: its column '{name}' does not follow the "
                f"dataset's rows. Set dataset.id to a column that both hold{_as_id(name, dataset)}. If the order is "
                "right, save the predictions without that column."
            )


def _as_id(name: str, dataset: Source) -> str:
    return f", such as '{name}'" if name == INDEX and name in dataset.columns else ""


def _digests(raw: UnparsedRows, names: list[str], skipped: int) -> dict[str, _Digest]:
    """Digest the named columns of a partition, without the source's first `skipped` rows."""
    rows = raw.start + np.arange(len(raw.table)) - skipped
    kept, rows = UnparsedRows(raw.table.slice(int((rows < 0).sum()))), rows[rows >= 0]
    digests = {}
    for name in names:
        column = pa.chunked_array([rows]) if name == _ROW else kept[name]
        hashes, numbers = _hashed(column)
        sums = np.array([hashes.sum(), splitmix64(hashes + rows.astype(np.uint64)).sum()], np.uint64)
        digests[name] = _Digest(sums, int((numbers[1:] == numbers[:-1] + 1).sum()))
    return digests


def _hashed(column: ArrowColumn) -> tuple[Array, Array]:
    """Hash a column. Also return it as numbers, if that is what it holds."""
    try:
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return splitmix64(category_hashes(categories(column))), np.zeros(0)
    return splitmix64(numbers.view(np.uint64)), numbers
