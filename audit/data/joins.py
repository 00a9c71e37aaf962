"""Joining predictions and labels to the dataset, by id or by position."""

import numpy as np
import pandas as pd

from audit.data.columns import frame
from audit.data.splits import TEST, split_codes
from audit.errors import InputError
from audit.stats.arrays import Array, scramble


class RepeatedIds(InputError):
    """Raised apart, since ids that differ only in leading zeros look repeated at first."""


def _example(rows: pd.DataFrame, marked: Array) -> str:
    first = int(np.argmax(marked))
    return ", ".join(str(rows[name].iloc[first]) for name in rows.columns if name.startswith("id:"))


def _keys(rows: pd.DataFrame, by_split: bool) -> pd.Index:
    keys = rows["key"].to_numpy()
    return pd.Index(keys ^ scramble(split_codes(rows["split"])) if by_split else keys)


def refuse_repeated_ids(rows: pd.DataFrame) -> int:
    by_split = "split" in rows
    if (repeated := _keys(rows, by_split).duplicated()).any():
        raise RepeatedIds(
            f"The id '{_example(rows, repeated)}' stands more than once in {'one split of ' * by_split}the dataset. "
            "Remove the repeats, or list under dataset.id all the columns that tell rows apart. "
            "For several rows of one customer, use dataset.entity."
        )
    return 0


def join(rows: pd.DataFrame, other: pd.DataFrame, what: str, source: str) -> pd.DataFrame:
    """Adds the other table's columns. `what` is 'prediction' or 'label'."""
    by_split = "split" in other and "split" in rows
    theirs, ours = _keys(other, by_split), _keys(rows, by_split)
    if not theirs.is_unique:
        raise InputError(
            f"'{source}' has more than one {what} for the id '{_example(other, theirs.duplicated())}'. "
            f"Keep one {what} for each id."
        )
    found = theirs.get_indexer(ours)
    orphans = np.bincount(found + 1, minlength=len(other) + 1)[1:] == 0
    # A table of outcomes often covers more than the rows that were scored.
    if orphans.any() and what == "prediction":
        raise InputError(
            f"'{source}' has predictions for ids that are not in the dataset, such as '{_example(other, orphans)}'. "
            "Check that both files are from the same run, and that dataset.id names the right column."
        )
    if "split" in rows and not by_split and not ours.is_unique:
        shared = ours.duplicated(keep=False)
        found[shared & (split_codes(rows["split"]) != TEST)] = -1
    added = {
        name: other[name].array.take(found, allow_fill=True)
        for name in other.columns
        if name not in ("row", "key", "split") and not name.startswith("id:")
    }
    if what == "label":
        added["absent"] = found < 0
    return frame({**dict(rows.items()), **{name: pd.Series(values, rows.index) for name, values in added.items()}})
