"""Whatever a notebook holds, as data frames whose rows match by position."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from audit.errors import InputError
from audit.io.in_memory import to_arrow


def aligned(given: Mapping[str, object]) -> dict[str, pd.DataFrame]:
    """Convert each array that is not None to a data frame, and check that their rows match."""
    frames = {name: _as_frame(values, name) for name, values in given.items() if values is not None}
    if len(set(map(len, frames.values()))) > 1:
        lengths = ", ".join(f"{name} has {len(frame):,} rows" for name, frame in frames.items())
        raise InputError(f"The arrays differ in length: {lengths}.")
    indexes = [(name, values.index) for name, values in given.items() if isinstance(values, pd.Series | pd.DataFrame)]
    for (first, index), (name, other) in combinations(indexes, 2):
        if not other.equals(index) and other.isin(index).all():
            raise InputError(
                f"{first} and {name} have the same index in different orders, so position and index disagree. "
                "Align them with .reindex(), or pass .to_numpy() to match by position."
            )
    return frames


def _as_frame(values: object, name: str) -> pd.DataFrame:
    if isinstance(values, pd.Series | pd.DataFrame):
        return pd.DataFrame(values).reset_index(drop=True)
    if hasattr(values, "columns"):
        return to_arrow(values).to_pandas()
    # Through Arrow, since numpy would drop a time zone. The stubs do not know that Arrow takes these protocols.
    if hasattr(values, "__arrow_c_stream__"):
        return to_arrow({name: pa.chunked_array(values)}).to_pandas()  # type: ignore[call-overload]
    if hasattr(values, "__arrow_c_array__"):
        return to_arrow({name: pa.array(values)}).to_pandas()  # type: ignore[call-overload]
    if not isinstance(values, list | tuple | pd.Index | pd.api.extensions.ExtensionArray | np.ma.MaskedArray):
        values = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    if getattr(values, "ndim", 1) not in (1, 2):
        raise InputError(f"{name} must be a list, array or table, with one value or one row of values for each case.")
    return pd.DataFrame(values)


def one_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return a table's only column. `name` is what the error calls it."""
    if table.shape[1] != 1:
        raise InputError(f"{name} must be one column with at least one row, and has the shape {table.shape}.")
    return table.iloc[:, 0]
